//! A run in the user's own lines, names and values.

use std::io::{self, Write};

use kindred_products::ProductSet;
use kindred_semantics::{Change, Move, ProcessAt, Shown, Taken};
use kindred_verify::{Ending, Trace, TraceStep};
use serde::Serialize;
use serde_json::Value;

use crate::{BAD, Place, Products, QUIET, Subject, UNSURE, printable};

/// A longer trace shows only this many moves at each end as text. JSON has them all.
const MOVES_AT_EACH_END: usize = 150;
const STATEMENT_COLUMN: usize = 44;
const CHANGES_SHOWN: usize = 24;

#[derive(Debug, Serialize)]
pub struct TraceReport {
    pub products: Products,
    /// The features of one of them, among those that the model uses.
    pub product: Vec<String>,
    /// The initial values that are not 0.
    pub start: Vec<ChangeReport>,
    pub steps: Vec<StepReport>,
    pub ending: EndingReport,
}

/// One statement, or the two of a rendezvous.
#[derive(Debug, Serialize)]
pub struct StepReport {
    pub moves: Vec<Statement>,
    pub changes: Vec<ChangeReport>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// The process keeps control, so nobody sees the state after this.
    pub atomic: bool,
    /// The process is now in an atomic loop that it need never leave.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub endless: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Statement {
    pub process: usize,
    pub machine: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Serialize)]
pub struct ChangeReport {
    pub name: String,
    /// The process that it is local to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<usize>,
    pub value: Value,
    #[serde(skip)]
    text: String,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EndingReport {
    Problem {
        problem: String,
        place: Place,
    },
    Deadlock {
        blocked: Vec<Statement>,
    },
    Violated,
    /// The end of a witness.
    Satisfied,
    /// The steps from the one at position `start` on repeat for ever.
    Loop {
        start: usize,
    },
    Stutter {
        blocked: Vec<Statement>,
    },
}

fn json(value: &Shown) -> Value {
    match value {
        Shown::Number(number) => (*number).into(),
        Shown::Boolean(truth) => (*truth).into(),
        Shown::Name(name) => name.as_str().into(),
        Shown::Messages(messages) => messages.iter().map(|fields| fields.iter().map(json).collect::<Value>()).collect(),
    }
}

impl Subject<'_> {
    fn statement(&self, taken: Move) -> Statement {
        Statement {
            process: taken.process,
            machine: self.model[taken.machine].name.clone(),
            place: self.edge_place(taken.machine, taken.location, taken.edge(self.model)),
            action: self.action(taken.edge(self.model)),
        }
    }

    /// The processes that are not at an end, each at the first statement that it waits for.
    fn blocked(&self, processes: &[ProcessAt]) -> Vec<Statement> {
        let location = |at: &ProcessAt| &self.model[at.machine][at.location];
        let statement = |at: &ProcessAt| Statement {
            process: at.process,
            machine: self.model[at.machine].name.clone(),
            place: self.location_place(location(at)),
            action: None,
        };
        processes.iter().filter(|at| !location(at).has(kindred_model::Mark::End)).map(statement).collect()
    }

    /// A local of any process but `mover` is named with its process.
    fn changes(&self, changes: &[Change], mover: Option<usize>) -> Vec<ChangeReport> {
        let change = |Change { owner, name, value }: &Change| {
            let foreign = owner.filter(|&(process, _)| Some(process) != mover);
            let prefix = foreign
                .map_or_else(String::new, |(process, machine)| format!("{}[{process}]:", self.model[machine].name));
            ChangeReport {
                name: name.clone(),
                process: owner.map(|owner| owner.0),
                value: json(value),
                text: format!("{prefix}{name} = {value}"),
            }
        };
        changes.iter().map(change).collect()
    }

    pub fn step(&self, taken: &Taken, endless: bool) -> StepReport {
        StepReport {
            moves: taken.moves.iter().map(|&taken| self.statement(taken)).collect(),
            changes: self.changes(&taken.changes, taken.moves.last().map(|taken| taken.process)),
            output: taken.output.clone(),
            atomic: !taken.ends_step,
            endless,
            problem: taken.problem.map(|problem| problem.kind.to_string()),
        }
    }

    pub fn witness(&self, trace: &Trace<ProductSet>) -> TraceReport {
        let report = self.trace(trace);
        if trace.ending == Ending::Violated {
            TraceReport { ending: EndingReport::Satisfied, ..report }
        } else {
            report
        }
    }

    pub fn trace(&self, trace: &Trace<ProductSet>) -> TraceReport {
        let features = self.model.features.iter().zip(self.space.first_element(&trace.witness).unwrap_or_default());
        TraceReport {
            products: self.products(&trace.products),
            product: features.filter(|(_, has)| *has).map(|(feature, _)| feature.name.clone()).collect(),
            start: self.changes(&trace.start.changes, None),
            steps: trace.steps.iter().map(|TraceStep { taken, is_endless }| self.step(taken, *is_endless)).collect(),
            ending: match &trace.ending {
                Ending::Problem(problem) => {
                    EndingReport::Problem { problem: problem.kind.to_string(), place: self.place(problem.span) }
                }
                Ending::Deadlock(processes) => EndingReport::Deadlock { blocked: self.blocked(processes) },
                Ending::Violated => EndingReport::Violated,
                Ending::Loop(start) => EndingReport::Loop { start: *start },
                Ending::Stutter(processes) => EndingReport::Stutter { blocked: self.blocked(processes) },
            },
        }
    }
}

fn listed(changes: &[ChangeReport]) -> String {
    let mut texts: Vec<String> =
        changes.iter().take(CHANGES_SHOWN).map(|change| printable(&change.text, 200)).collect();
    texts.extend((changes.len() > CHANGES_SHOWN).then(|| format!("and {} more", changes.len() - CHANGES_SHOWN)));
    texts.join(", ")
}

/// The widths of the number, the process, the place and the statement.
#[derive(Clone, Copy)]
pub struct Columns([usize; 4]);

impl Statement {
    fn process_name(&self) -> String {
        format!("{}[{}]", self.machine, self.process)
    }
}

impl Columns {
    pub fn fitting<'a>(steps: usize, statements: impl Iterator<Item = &'a Statement>) -> Self {
        statements.fold(Self([steps.to_string().len(), 0, 0, 0]), |Self([number, process, place, text]), statement| {
            let widths = [statement.process_name(), statement.place.to_string(), statement.place.text.clone()]
                .map(|text| text.chars().count());
            Self([number, process.max(widths[0]), place.max(widths[1]), text.max(widths[2]).min(STATEMENT_COLUMN)])
        })
    }

    fn write(self, out: &mut dyn Write, number: &str, statement: &Statement, effect: &str) -> io::Result<()> {
        let (Self([digits, process, place, text]), name) = (self, statement.process_name());
        let text = if effect.is_empty() { 0 } else { text + 2 };
        let gap = if effect.is_empty() { "" } else { " " };
        writeln!(
            out,
            "    {number:>digits$}  {name:process$}  {QUIET}{:place$}{QUIET:#}  {:text$}{gap}{effect}",
            statement.place, statement.place.text
        )
    }

    /// `number` is left out for a move inside an atomic step.
    pub fn write_step(self, out: &mut dyn Write, number: Option<usize>, step: &StepReport) -> io::Result<()> {
        let mut number = number.map(|number| number.to_string());
        for (position, statement) in step.moves.iter().enumerate() {
            let effect = if position + 1 == step.moves.len() { listed(&step.changes) } else { String::new() };
            self.write(out, &number.take().unwrap_or_default(), statement, &effect)?;
        }
        let indent = self.0[0] + 6;
        step.output.lines().try_for_each(|line| writeln!(out, "{:indent$}| {}", "", printable(line, 2000)))?;
        if step.endless {
            writeln!(out, "{:indent$}{UNSURE}This atomic loop need never end.{UNSURE:#}", "")?;
        }
        Ok(())
    }
}

impl TraceReport {
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (count, blocked) = (
            self.steps.len(),
            match &self.ending {
                EndingReport::Deadlock { blocked } | EndingReport::Stutter { blocked } => &blocked[..],
                _ => &[],
            },
        );
        let is_shown = |position: usize| position < MOVES_AT_EACH_END || count - position <= MOVES_AT_EACH_END;
        let shown = self.steps.iter().enumerate().filter(|(position, _)| is_shown(*position));
        let columns = Columns::fitting(count, shown.flat_map(|(_, step)| &step.moves).chain(blocked));
        if !self.start.is_empty() {
            writeln!(out, "    {QUIET}At the start: {}{QUIET:#}", listed(&self.start))?;
        }
        let (mut number, mut begins_step, mut loop_number) = (0, true, 0);
        for (position, step) in self.steps.iter().enumerate() {
            number += usize::from(begins_step);
            if matches!(self.ending, EndingReport::Loop { start } if start == position) {
                loop_number = number;
                writeln!(out, "    {UNSURE}Loop:{UNSURE:#}")?;
            }
            if is_shown(position) {
                columns.write_step(out, begins_step.then_some(number), step)?;
            } else if position == MOVES_AT_EACH_END {
                writeln!(
                    out,
                    "    {QUIET}... {} moves, which --json lists ...{QUIET:#}",
                    count - 2 * MOVES_AT_EACH_END
                )?;
            }
            begins_step = !step.atomic || step.endless;
        }
        let ending = match &self.ending {
            EndingReport::Problem { problem, place } => format!("Error at {place}: {problem}: {}", place.text),
            EndingReport::Deadlock { .. } => "Deadlock. These processes wait for ever:".into(),
            EndingReport::Satisfied => "The property is now satisfied, whatever follows.".into(),
            EndingReport::Violated => "The property is now violated, whatever follows.".into(),
            EndingReport::Loop { .. } if loop_number == number => format!("Step {number} repeats for ever."),
            EndingReport::Loop { .. } => format!("Steps {loop_number} to {number} repeat for ever."),
            EndingReport::Stutter { blocked } if blocked.is_empty() => {
                "The run has ended, and its last state stays for ever.".into()
            }
            EndingReport::Stutter { .. } => {
                "Nothing can move, so this state stays for ever. These processes wait:".into()
            }
        };
        let style = if matches!(self.ending, EndingReport::Satisfied) { crate::GOOD } else { BAD };
        writeln!(out, "    {style}{ending}{style:#}")?;
        blocked.iter().try_for_each(|statement| columns.write(out, "", statement, ""))
    }
}
