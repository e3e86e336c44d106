//! `kindred features configure`

use std::collections::HashSet;
use std::io::{self, BufRead, IsTerminal};

use clap::Args;
use kindred::{Configurator, Diagnostic, FeatureModel, Limit, UBig};
use kindred_formats::unescaped_name;
use kindred_products::{Domain, Lit, State, Var};
use kindred_report::features::{Event, Snapshot};
use kindred_source::Span;

use super::{Input, no_product, report};
use crate::cli::{Context, Outcome, Status};

const COMMANDS: &str = "\
select NAME       or +NAME: have this feature
deselect NAME     or -NAME: do without it
set NAME = VALUE  give an integer feature or an attribute its value
why NAME          what forces it
undo              take back the last choice
status            what is selected, deselected and open
complete          a minimal product with the choices so far
quit";

#[derive(Args)]
#[command(after_help = format!("Commands:\n{COMMANDS}"))]
pub struct Configure {
    #[command(flatten)]
    input: Input,
    /// Commands to run, such as 'select Tea'. With none, they are read from standard input, one a line
    #[arg(value_name = "COMMAND")]
    commands: Vec<String>,
}

enum Line {
    Request(Request),
    Help,
    Quit,
}

enum Request {
    Choose(Vec<Lit>),
    Why(Var),
    Undo,
    Status,
    Complete,
}

impl Configure {
    pub fn run(self, context: &mut Context) -> Outcome {
        context.quit_on_interrupt();
        let line = self.input.read(context)?;
        let budget = context.budget.clone();
        let Some(mut session) = line.configure(&budget)? else {
            context.diagnose(&no_product());
            if context.options.json {
                context.print(|out| report(&line, context).count_json(out, Ok(&UBig::ZERO), &[]))?;
            }
            return Ok(Status::Found);
        };
        let is_interactive = self.commands.is_empty() && io::stdin().is_terminal() && !context.options.json;
        let (origin, mut commands): (_, Box<dyn Iterator<Item = String>>) = if self.commands.is_empty() {
            let lines = io::stdin().lock().split(b'\n').map_while(Result::ok);
            ("standard input", Box::new(lines.map(|line| String::from_utf8_lossy(&line).into_owned())))
        } else {
            ("commands", Box::new(self.commands.into_iter()))
        };
        if is_interactive {
            context.remark("Type `help` for the commands.");
        }

        let (mut events, mut was_refused) = (Vec::new(), false);
        let mut event = Some(Event::Started);
        for lines_before in 0.. {
            if let Some(event) = event.take() {
                was_refused |= matches!(event, Event::Refused { .. });
                let (report, now) = (report(&line, context), snapshot(&session));
                match context.options.json {
                    true => events.push(report.event_json(&event, &now)),
                    false => context.print(|out| report.event_text(out, &event, &now))?,
                }
            }
            if is_interactive {
                context.print(|out| write!(out, "> "))?;
            }
            let Some(command) = commands.next() else { break };
            let command = command.trim_start_matches('\u{feff}').trim();
            if command.is_empty() || command.starts_with('#') {
                continue;
            }
            match parse(command, line.model()) {
                Ok(Line::Quit) => break,
                Ok(Line::Help) => context.remark(COMMANDS),
                Ok(Line::Request(request)) => event = Some(answer(request, &mut session)?),
                Err(error) if is_interactive => context.diagnose(&Diagnostic { labels: Vec::new(), ..error }),
                Err(error) => {
                    let file = context.sources.add(origin, &("\n".repeat(lines_before) + command));
                    let span = Span::new(file, lines_before..lines_before + command.len());
                    return Err(Diagnostic { labels: Vec::new(), ..error }.label(span, "in this command").into());
                }
            }
        }
        if context.options.json {
            context.print(|out| report(&line, context).session_json(out, &events, &snapshot(&session)))?;
        }
        Ok(Status::of(was_refused && !is_interactive, false))
    }
}

fn parse(command: &str, model: &FeatureModel) -> Result<Line, Diagnostic> {
    let (verb, rest) = match command.starts_with(['+', '-']) {
        true => command.split_at(1),
        false => command.split_once(char::is_whitespace).unwrap_or((command, "")),
    };
    let feature = || model.find(rest.trim()).map_or_else(|| model.resolve(&unquoted(rest), Span::default()), Ok);
    let request = match (verb, rest.is_empty()) {
        ("select" | "+", false) => Request::Choose(vec![feature()?.positive()]),
        ("deselect" | "-", false) => Request::Choose(vec![feature()?.negative()]),
        ("set", false) => Request::Choose(assignment(rest, model)?),
        ("why", false) => Request::Why(feature()?),
        ("undo", true) => Request::Undo,
        ("status", true) => Request::Status,
        ("complete", true) => Request::Complete,
        ("help" | "?", true) => return Ok(Line::Help),
        ("quit" | "exit", true) => return Ok(Line::Quit),
        _ => {
            return Err(Diagnostic::error(format!("`{command}` is no command")).help(
                "there are select NAME, deselect NAME, set NAME = VALUE, why NAME, undo, status, complete and quit",
            ));
        }
    };
    Ok(Line::Request(request))
}

fn assignment(text: &str, model: &FeatureModel) -> Result<Vec<Lit>, Diagnostic> {
    let (name, wanted) = text.rsplit_once('=').ok_or_else(|| Diagnostic::error("expected `set NAME = VALUE`"))?;
    let (name, wanted) = (&*unquoted(name), &*unquoted(wanted));
    let value = model.values().iter().find(|value| value.name == name).ok_or_else(|| {
        Diagnostic::error(format!("`{name}` takes no value"))
            .help("name an integer feature, or an attribute as `Feature.attribute`")
            .suggest(name, model.values().iter().map(|value| value.name.as_str()))
    })?;
    let (position, domain) = match &value.domain {
        Domain::Integers { min, max } => {
            let number = wanted.parse::<i64>().ok().filter(|number| (min..=max).contains(&number));
            (number.map(|number| number.abs_diff(*min)), format!("{min} to {max}"))
        }
        Domain::Names(names) => (names.iter().position(|name| name == wanted).map(|at| at as u64), names.join(", ")),
    };
    let position = position.ok_or_else(|| {
        Diagnostic::error(format!("`{name}` cannot be `{wanted}`")).help(format!("its values are {domain}"))
    })?;
    let bits = value.weighted_bits().map(|(weight, bit)| bit.lit(i128::from(position) & weight != 0));
    Ok(std::iter::once(value.owner.positive()).chain(bits).collect())
}

fn unquoted(text: &str) -> String {
    let quoted = text.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.map_or_else(|| text.trim().to_owned(), unescaped_name)
}

fn answer(request: Request, session: &mut Configurator) -> Result<Event, Limit> {
    Ok(match request {
        Request::Choose(choice) => {
            let known: HashSet<Lit> = session.missed_by_propagation().into_iter().collect();
            match session.choose(&choice)? {
                Ok(forced) => {
                    let missed = session.missed_by_propagation().into_iter().filter(|lit| !known.contains(lit));
                    Event::Chosen { choice, forced, missed: missed.collect() }
                }
                Err(because) => Event::Refused { choice, because },
            }
        }
        Request::Why(feature) => match (session.state(feature), session.why(feature)?) {
            (State::Chosen(value) | State::Forced(value), Some(because)) => {
                Event::Explained { fact: feature.lit(value), because }
            }
            _ => Event::IsOpen(feature),
        },
        Request::Undo => Event::Undone(session.undo()),
        Request::Complete => Event::Completed(session.complete()?),
        Request::Status => Event::Status,
    })
}

fn snapshot(session: &Configurator) -> Snapshot {
    let (mut decided, mut open) = (Vec::new(), Vec::new());
    for feature in session.model().feature_vars() {
        match session.state(feature) {
            State::Chosen(value) | State::Forced(value) => decided.push(feature.lit(value)),
            State::Open => open.push(feature),
        }
    }
    let (remaining, missed) = (session.remaining(), session.missed_by_propagation());
    Snapshot { choices: session.choices().to_vec(), decided, open, remaining, missed }
}
