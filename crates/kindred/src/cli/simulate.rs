//! `kindred simulate`

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use clap::Args;
use kindred::model::{Effect, Model};
use kindred::{Diagnostic, Simulation, Stop, StoredTrace, Walked};
use kindred_report::run::{Detail, RunWriter};
use kindred_report::{Subject, write_json};
use kindred_semantics::Move;

use super::input::Input;
use super::outputs::is_svg;
use super::{Context, Outcome, Status};

#[derive(Args)]
#[command(after_help = "Of a family it runs one product: one that --products allows, picked by --seed.\n\n\
                        Example: kindred simulate examples/vending.pml --steps 10 --show-steps")]
pub struct Simulate {
    #[command(flatten)]
    input: Input,
    /// Stop after this many statements
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    steps: usize,
    /// Show each statement and what it changes, beside what the model prints
    #[arg(long, short = 'p')]
    show_steps: bool,
    /// Ask which move to make wherever there is a choice
    #[arg(long, short)]
    interactive: bool,
    /// Store the run, for `kindred replay`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Play the model as a system for `kindred test run`, on standard input and output
    #[arg(long, conflicts_with_all = ["steps", "show_steps", "interactive", "output"])]
    serve: bool,
    /// Serve over TCP instead
    #[arg(long, value_name = "HOST:PORT", requires = "serve")]
    listen: Option<String>,
}

/// Asks until the answer is a choice. There is none once the user quits or the input ends.
fn ask(subject: &Subject, choices: &[&[Move]]) -> Option<usize> {
    let mut err = anstream::stderr();
    writeln!(err, "Choose a move:").and_then(|()| subject.write_choices(&mut err, choices)).ok()?;
    loop {
        write!(err, "1 to {}, or q to quit> ", choices.len()).ok()?;
        let line = io::stdin().lock().split(b'\n').next()?.ok()?;
        match String::from_utf8_lossy(&line).trim() {
            "q" | "quit" => return None,
            answer => match answer.parse::<usize>() {
                Ok(number) if (1..=choices.len()).contains(&number) => return Some(number - 1),
                _ => writeln!(err, "That is none of the choices.").ok()?,
            },
        }
    }
}

/// Makes a run that writes to standard output as it goes.
pub fn print_run(
    context: &Context,
    run: impl FnOnce(&mut dyn Write) -> Result<(Walked, io::Result<()>), Diagnostic>,
) -> Result<Walked, Diagnostic> {
    let mut walked = None;
    context.print(|out| match run(out) {
        Ok((outcome, written)) => {
            walked = Some(Ok(outcome));
            written
        }
        Err(diagnostic) => {
            walked = Some(Err(diagnostic));
            Ok(())
        }
    })?;
    walked.expect("printing calls the writer")
}

pub fn status(walked: &Walked) -> Status {
    Status::of(walked.is_violation, matches!(walked.stop, Stop::Limit(_)))
}

fn prints(model: &Model) -> bool {
    let edges = model.machines.iter().flat_map(|machine| &machine.locations).flat_map(|location| &location.edges);
    edges.flat_map(|edge| &edge.effects).any(|effect| matches!(effect, Effect::Print(_)))
}

impl Simulate {
    pub fn run(self, context: &mut Context) -> Outcome {
        let family = self.input.open(context)?;
        if self.serve {
            return super::serve::serve(&family, self.listen.as_deref(), context);
        }
        if self.output.as_deref().is_some_and(is_svg) {
            let error = Diagnostic::error("a run is stored as JSON, and not drawn");
            return Err(error.help("store it as run.json, and draw that with `kindred replay -o`").into());
        }
        if self.interactive {
            context.quit_on_interrupt();
        }
        let detail = match self {
            _ if context.options.json => Detail::Json,
            Self { interactive: true, .. } => Detail::Live,
            Self { show_steps: true, .. } => Detail::Steps,
            // A design prints nothing.
            _ if family.model().diagram.is_some() => Detail::Steps,
            _ => Detail::Output,
        };
        let (space, mut recording) = (family.space(&context.budget)?, StoredTrace::default());
        let subject = family.subject(&space, &context.sources, &context.budget);
        let walked = print_run(context, |out| {
            let mut writer = RunWriter::simulation(&subject, out, detail, self.output.as_ref().map(|_| &mut recording));
            let mut has_quit = false;
            let mut chooser = |choices: &[&[Move]]| {
                let choice = ask(&subject, choices);
                has_quit = choice.is_none();
                choice
            };
            let chooser = self.interactive.then_some(&mut chooser as _);
            let simulation = Simulation { seed: context.options.seed, most_moves: self.steps, chooser };
            let walked = family.simulate(&subject, simulation, &mut writer)?;
            let written = writer
                .finish(&walked, if has_quit { "no move was chosen" } else { "the limit of --steps was reached" });
            Ok((walked, written))
        })?;
        if matches!(detail, Detail::Output) && !prints(family.model()) {
            context.remark("The model prints nothing. --show-steps shows its steps.");
        }
        if let Some(output) = &self.output {
            context.write_file(output, |out| write_json(out, &recording))?;
        }
        Ok(status(&walked))
    }
}
