//! A run in the user's own lines, names and values.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use anstyle::Style;
use kindred_model::{DrawnLocation, ElementId, LocationId, MachineId};
use kindred_products::ProductSet;
use kindred_semantics::{Change, Move, ProcessAt, Shown, Taken};
use kindred_source::{Position, Span};
use kindred_verify::{Ending, Trace, TraceStep};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::design::{ElementReport, element};
use crate::{BAD, Place, Products, QUIET, Subject, UNSURE, counted, printable};

/// A longer trace shows only this many moves at each end as text. JSON has them all.
const MOVES_AT_EACH_END: usize = 150;
const STATEMENT_COLUMN: usize = 44;
const CHANGES_SHOWN: usize = 24;

#[derive(Debug, Serialize, Deserialize)]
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
#[derive(Debug, Serialize, Deserialize)]
pub struct StepReport {
    pub moves: Arc<[Statement]>,
    pub changes: Vec<ChangeReport>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// The process keeps control, so nobody sees the state after this.
    pub atomic: bool,
    /// The process is now in an atomic loop that it need never leave.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub endless: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The time that passes in place of a move, as an integer or a fraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delay: Option<String>,
    /// The time since the start, after the delay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
}

/// A long run repeats few statements, so its steps share them.
pub(crate) type KnownMoves = FxHashMap<Vec<Move>, Arc<[Statement]>>;

impl StepReport {
    /// The delay where time is counted, and so passes by a move of its own.
    fn units(&self) -> Option<u64> {
        self.delay.as_ref().filter(|_| self.time.is_none())?.parse().ok()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Statement {
    pub process: usize,
    pub machine: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    #[serde(flatten)]
    pub place: Place,
    /// Where several edges start at this line and column, as in a macro: which of them, from 0.
    #[serde(default, skip_serializing_if = "is_first")]
    pub edge: usize,
    /// In a drawn model: the arrows and boxes that it passes, or waits at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elements: Option<Vec<ElementReport>>,
    /// There is none for a statement that waits, or that was read from a file.
    #[serde(skip)]
    pub taken: Option<Move>,
}

pub(crate) fn is_first(edge: &usize) -> bool {
    *edge == 0
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ChangeReport {
    pub name: String,
    /// The process that it is local to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<usize>,
    pub value: Value,
    /// As the listing shows it.
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize)]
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
    /// Time can pass for ever.
    Waits,
    /// Every process has ended, or waits at an end label.
    Finished,
    /// The run could go on.
    Stopped {
        reason: String,
    },
    /// The model cannot make the next move of a stored trace.
    Misfit {
        step: usize,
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
    /// The line and column of a move's edge, and how many earlier edges of its location share them.
    pub(crate) fn address(&self, taken: Move) -> (Position, usize) {
        let position = self.sources.position(taken.edge(self.model).span);
        let earlier = self.model[taken.machine][taken.location].edges[..taken.edge].iter();
        let is_on_line = |span: Span| self.sources[span.file].line(span.start as usize) == position.line;
        (position, earlier.filter(|edge| is_on_line(edge.span) && self.sources.position(edge.span) == position).count())
    }

    fn elements(
        &self,
        (machine, location): (MachineId, LocationId),
        select: impl Fn(&DrawnLocation) -> &[ElementId],
    ) -> Option<Vec<ElementReport>> {
        let diagram = self.model.diagram.as_ref()?;
        Some(diagram.location(machine, location).into_iter().flat_map(select).map(|&id| element(diagram, id)).collect())
    }

    pub fn statement(&self, taken: Move) -> Statement {
        Statement {
            edge: self.address(taken).1,
            taken: Some(taken),
            process: taken.process,
            machine: self.model[taken.machine].name.clone(),
            place: self.edge_place(taken.machine, taken.location, taken.edge(self.model)),
            action: self.action(taken.edge(self.model)),
            elements: self.elements((taken.machine, taken.location), |drawn| &drawn.edges[taken.edge].elements),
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
            edge: 0,
            taken: None,
            elements: self.elements((at.machine, at.location), |drawn| &drawn.elements),
        };
        processes.iter().filter(|at| !location(at).has(kindred_model::Mark::End)).map(statement).collect()
    }

    /// Those to what the author has declared.
    pub(crate) fn changes(&self, changes: &[Change], mover: Option<usize>) -> Vec<ChangeReport> {
        self.values(changes.iter().filter(|change| !self.is_generated(change)), mover)
    }

    /// A local of any process but `mover` is named with its process.
    pub(crate) fn values<'c>(
        &self,
        changes: impl Iterator<Item = &'c Change>,
        mover: Option<usize>,
    ) -> Vec<ChangeReport> {
        let change = |Change { owner, name, value }: &Change| {
            let foreign = owner.filter(|&(process, _)| Some(process) != mover);
            let prefix = foreign.map_or_else(String::new, |(process, machine)| match self.model.diagram {
                Some(_) => format!("{}.", self.model[machine].name),
                None => format!("{}[{process}]:", self.model[machine].name),
            });
            ChangeReport {
                name: name.clone(),
                process: owner.map(|owner| owner.0),
                value: json(value),
                text: format!("{prefix}{name} = {value}"),
            }
        };
        let mut reports = Vec::with_capacity(changes.size_hint().1.unwrap_or(0));
        reports.extend(changes.map(change));
        reports
    }

    pub(crate) fn delay(&self, taken: &Taken) -> Option<u64> {
        taken.moves.first().filter(|first| self.is_time(first.machine))?;
        taken.output.parse().ok()
    }

    pub(crate) fn step(&self, TraceStep { taken, is_endless }: &TraceStep, known: &mut KnownMoves) -> StepReport {
        let units = self.delay(taken);
        let moves = known.get(&taken.moves).cloned().unwrap_or_else(|| {
            let moves = taken.moves.iter().map(|&taken| self.statement(taken)).collect();
            known.entry(taken.moves.clone()).or_insert(moves).clone()
        });
        StepReport {
            moves,
            changes: self.changes(&taken.changes, taken.moves.last().map(|taken| taken.process)),
            output: if units.is_some() { String::new() } else { taken.output.clone() },
            atomic: !taken.ends_step,
            endless: *is_endless,
            problem: taken.problem.map(|problem| problem.kind.to_string()),
            delay: taken.wait.as_ref().map(|wait| wait.delay.to_string()).or(units.map(|units| units.to_string())),
            time: taken.wait.as_ref().map(|wait| wait.until.to_string()),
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

    /// The names of the model's features that have the value true.
    pub(crate) fn selected(&self, product: &[bool]) -> Vec<String> {
        self.model.product_names(product)
    }

    /// The features and attributes that the model uses.
    pub(crate) fn feature_names(&self) -> Vec<String> {
        let names = self.model.boolean_features().map(|(_, feature)| &feature.name);
        let attributes = self.model.quantities.iter().filter(|it| it.name != self.model[it.owner].name);
        names.chain(attributes.map(|quantity| &quantity.name)).cloned().collect()
    }

    pub(crate) fn ending(&self, ending: &Ending) -> EndingReport {
        match ending {
            Ending::Problem(problem) => {
                EndingReport::Problem { problem: problem.kind.to_string(), place: self.place(problem.span) }
            }
            Ending::Deadlock(processes) => EndingReport::Deadlock { blocked: self.blocked(processes) },
            Ending::Violated => EndingReport::Violated,
            Ending::Waits => EndingReport::Waits,
            Ending::Loop(start) => EndingReport::Loop { start: *start },
            Ending::Stutter(processes) => EndingReport::Stutter { blocked: self.blocked(processes) },
        }
    }

    pub fn trace(&self, trace: &Trace<ProductSet>) -> TraceReport {
        let mut known = KnownMoves::default();
        TraceReport {
            products: self.products(&trace.products),
            product: self.selected(&self.space.first_element(&trace.witness).unwrap_or_default()),
            start: self.changes(&trace.start.changes, None),
            steps: trace.steps.iter().map(|step| self.step(step, &mut known)).collect(),
            ending: self.ending(&trace.ending),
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
    pub fn process_name(&self) -> String {
        match self.elements {
            Some(_) => printable(&self.machine, 100),
            None => format!("{}[{}]", self.machine, self.process),
        }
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

    pub(crate) fn write(
        self,
        out: &mut dyn Write,
        number: &str,
        statement: &Statement,
        effect: &str,
    ) -> io::Result<()> {
        let (Self([digits, process, place, text]), name) = (self, statement.process_name());
        let text = if effect.is_empty() { 0 } else { text + 2 };
        let gap = if effect.is_empty() { "" } else { " " };
        // A line of a drawing's file tells its author nothing.
        if statement.elements.is_some() {
            return writeln!(
                out,
                "    {number:>digits$}  {name:process$}  {:text$}{gap}{gap}{effect}",
                statement.place.text
            );
        }
        writeln!(
            out,
            "    {number:>digits$}  {name:process$}  {QUIET}{:place$}{QUIET:#}  {:text$}{gap}{effect}",
            statement.place, statement.place.text
        )
    }

    fn write_delay(self, out: &mut dyn Write, number: Option<usize>, delay: u64) -> io::Result<()> {
        let (number, digits) = (number.unwrap_or_default(), self.0[0]);
        writeln!(out, "    {number:>digits$}  {QUIET}wait {delay}{QUIET:#}")
    }

    /// `number` is left out for a move inside an atomic step.
    pub fn write_step(self, out: &mut dyn Write, number: Option<usize>, step: &StepReport) -> io::Result<()> {
        if let Some(delay) = step.units() {
            return self.write_delay(out, number, delay);
        }
        let mut number = number.map(|number| number.to_string());
        for (position, statement) in step.moves.iter().enumerate() {
            let effect = if position + 1 == step.moves.len() { listed(&step.changes) } else { String::new() };
            self.write(out, &number.take().unwrap_or_default(), statement, &effect)?;
        }
        if let Some((delay, time)) = step.delay.as_ref().zip(step.time.as_ref()) {
            let (number, digits, clocks) = (number.unwrap_or_default(), self.0[0], listed(&step.changes));
            let colon = if clocks.is_empty() { "" } else { ": " };
            writeln!(out, "    {number:>digits$}  {QUIET}wait {delay}, until {time}{colon}{clocks}{QUIET:#}")?;
        }
        let indent = self.0[0] + 6;
        step.output.lines().try_for_each(|line| writeln!(out, "{:indent$}| {}", "", printable(line, 2000)))?;
        if step.endless {
            writeln!(out, "{:indent$}{UNSURE}This atomic loop need never end.{UNSURE:#}", "")?;
        }
        Ok(())
    }
}

impl EndingReport {
    pub fn blocked(&self) -> &[Statement] {
        match self {
            EndingReport::Deadlock { blocked } | EndingReport::Stutter { blocked } => blocked,
            _ => &[],
        }
    }

    pub fn loop_start(&self) -> Option<usize> {
        if let EndingReport::Loop { start } = self { Some(*start) } else { None }
    }
}

/// The text of a run, written one move at a time.
pub(crate) struct Listing {
    pub columns: Columns,
    loop_start: Option<usize>,
    moves: usize,
    /// Of the last step, and of the first one in the loop.
    number: usize,
    loop_number: usize,
    begins_step: bool,
}

impl Listing {
    pub fn new(columns: Columns, loop_start: Option<usize>) -> Self {
        Self { columns, loop_start, moves: 0, number: 0, loop_number: 0, begins_step: true }
    }

    pub fn start(&self, out: &mut dyn Write, values: &[ChangeReport]) -> io::Result<()> {
        if values.is_empty() { Ok(()) } else { writeln!(out, "    {QUIET}At the start: {}{QUIET:#}", listed(values)) }
    }

    /// Counts a move, and marks the loop if it starts there. Gives the number of the step that it begins.
    pub fn count(&mut self, out: &mut dyn Write, ends_step: bool) -> io::Result<Option<usize>> {
        let begins_step = std::mem::replace(&mut self.begins_step, ends_step);
        self.number += usize::from(begins_step);
        if self.loop_start == Some(self.moves) {
            self.loop_number = self.number;
            writeln!(out, "    {UNSURE}Loop:{UNSURE:#}")?;
        }
        self.moves += 1;
        Ok(begins_step.then_some(self.number))
    }

    pub fn end(&self, out: &mut dyn Write, ending: &EndingReport, style: Style) -> io::Result<()> {
        let Self { number, loop_number, .. } = *self;
        let text = match ending {
            EndingReport::Problem { problem, place } => format!("Error at {place}: {problem}: {}", place.text),
            EndingReport::Deadlock { blocked } if blocked.is_empty() => "Deadlock. Every process has stopped.".into(),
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
            EndingReport::Waits => "Time can now pass for ever, with no further step.".into(),
            EndingReport::Finished => format!("The run has ended after {}.", counted(number, "step")),
            EndingReport::Stopped { reason } => format!("Stopped after {}: {reason}.", counted(number, "step")),
            EndingReport::Misfit { .. } => return Ok(()),
        };
        writeln!(out, "    {style}{text}{style:#}")?;
        ending.blocked().iter().try_for_each(|statement| self.columns.write(out, "", statement, ""))
    }
}

impl TraceReport {
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        // Delays in a row are one line.
        let (mut lines, loop_start) = (Vec::<Range<usize>>::new(), self.ending.loop_start());
        for (position, step) in self.steps.iter().enumerate() {
            let joins = |line: &&mut Range<usize>| step.units().and(self.steps[line.start].units()).is_some();
            match lines.last_mut().filter(|line| joins(line) && loop_start != Some(position)) {
                Some(line) => line.end += 1,
                None => lines.push(position..position + 1),
            }
        }
        let count = lines.len();
        let is_shown = |position: usize| position < MOVES_AT_EACH_END || count - position <= MOVES_AT_EACH_END;
        let shown = lines.iter().enumerate().filter(|(position, _)| is_shown(*position));
        let moves = shown
            .map(|(_, line)| &self.steps[line.start])
            .filter(|step| step.units().is_none())
            .flat_map(|step| &*step.moves);
        let columns = Columns::fitting(self.steps.len(), moves.chain(self.ending.blocked()));
        let mut listing = Listing::new(columns, loop_start);
        listing.start(out, &self.start)?;
        for (position, line) in lines.into_iter().enumerate() {
            let (step, steps) = (&self.steps[line.start], &self.steps[line]);
            let number = listing.count(out, !step.atomic || step.endless)?;
            steps[1..].iter().try_for_each(|_| listing.count(out, true).map(drop))?;
            if is_shown(position) && step.units().is_some() {
                columns.write_delay(out, number, steps.iter().flat_map(|step| step.units()).sum())?;
            } else if is_shown(position) {
                columns.write_step(out, number, step)?;
            } else if position == MOVES_AT_EACH_END {
                writeln!(
                    out,
                    "    {QUIET}... {} moves, which --json lists ...{QUIET:#}",
                    count - 2 * MOVES_AT_EACH_END
                )?;
            }
        }
        listing.end(out, &self.ending, if matches!(self.ending, EndingReport::Satisfied) { crate::GOOD } else { BAD })
    }
}
