//! A simulation or a replay, written while it goes on.

use std::io::{self, Write};
use std::ops::ControlFlow;

use kindred_model::{LocationId, MachineId};
use kindred_semantics::{Move, Taken};
use kindred_verify::{Audience, Stop, TraceStep, Walked};
use serde_json::json;

use crate::json::FORMAT;
use crate::stored::StoredTrace;
use crate::trace::{Columns, EndingReport, KnownMoves, Listing, StepReport};
use crate::{BAD, GOOD, QUIET, Subject, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// What the model prints, and how the run ends.
    Output,
    Steps,
    /// Steps, each written out at once for a person who is waiting.
    Live,
    Json,
}

#[derive(Default)]
pub struct KeptRun {
    pub steps: Vec<StepReport>,
    pub ending: Option<EndingReport>,
}

pub struct RunWriter<'a> {
    subject: &'a Subject<'a>,
    out: &'a mut dyn Write,
    detail: Detail,
    listing: Listing,
    known: KnownMoves,
    /// The trace that is replayed.
    replayed: Option<&'a StoredTrace>,
    recording: Option<&'a mut StoredTrace>,
    kept: Option<&'a mut KeptRun>,
    has_started: bool,
    moves: usize,
    /// The model's own output has left a line unfinished.
    is_mid_line: bool,
    written: io::Result<()>,
}

impl Subject<'_> {
    /// Wide enough for any statement of the model.
    fn columns(&self, steps: usize) -> Columns {
        let (process, mut statements) = (self.model.processes.len().saturating_sub(1), Vec::new());
        for (machine, own) in self.model.machines.iter().enumerate() {
            for (location, _) in own.locations.iter().enumerate().filter(|(_, at)| !at.edges.is_empty()) {
                let (machine, location) = (MachineId::new(machine), LocationId::new(location));
                let edges = 0..self.model[machine][location].edges.len().min(8);
                statements.extend(edges.map(|edge| self.statement(Move { process, machine, location, edge })));
            }
        }
        Columns::fitting(steps, statements.iter())
    }

    /// The moves that a person can choose from, numbered from 1.
    pub fn write_choices(&self, out: &mut dyn Write, choices: &[&[Move]]) -> io::Result<()> {
        let statements = |moves: &&[Move]| moves.iter().map(|&taken| self.statement(taken)).collect();
        let choices: Vec<Vec<_>> = choices.iter().map(statements).collect();
        let columns = Columns::fitting(10 * choices.len(), choices.iter().flatten());
        for (index, statements) in choices.iter().enumerate() {
            let mut number = Some(format!("{})", index + 1));
            statements.iter().try_for_each(|it| columns.write(out, &number.take().unwrap_or_default(), it, ""))?;
        }
        Ok(())
    }
}

impl<'a> RunWriter<'a> {
    /// For a simulation, which is also put in `recording`.
    pub fn simulation(
        subject: &'a Subject,
        out: &'a mut dyn Write,
        detail: Detail,
        recording: Option<&'a mut StoredTrace>,
    ) -> Self {
        Self {
            subject,
            out,
            detail,
            listing: Listing::new(subject.columns(1000), None),
            known: KnownMoves::default(),
            replayed: None,
            recording,
            kept: None,
            has_started: false,
            moves: 0,
            is_mid_line: false,
            written: Ok(()),
        }
    }

    pub fn replay(subject: &'a Subject, out: &'a mut dyn Write, detail: Detail, trace: &'a StoredTrace) -> Self {
        let listing = Listing::new(subject.columns(trace.moves()), trace.loop_start());
        Self { listing, replayed: Some(trace), ..Self::simulation(subject, out, detail, None) }
    }

    pub fn keeping(self, kept: Option<&'a mut KeptRun>) -> Self {
        Self { kept, ..self }
    }

    fn write_start(&mut self, product: &[bool], start: &Taken) -> io::Result<()> {
        let (subject, values) = (self.subject, self.subject.changes(&start.changes, None));
        if self.detail == Detail::Json {
            let head = json!({
                "format": FORMAT,
                "model": subject.path.to_string_lossy(),
                "property": self.replayed.map(StoredTrace::property_name),
                "features_ignored": subject.ignores_features,
                "product": subject.selected(product),
                "start": values,
            });
            // The object stays open for the steps.
            let head = head.to_string();
            return write!(self.out, "{},\"steps\":[", &head[..head.len() - 1]);
        }
        let literal = |(position, feature): (usize, &kindred_model::Feature)| {
            let has = *product.get(position)?;
            let name = subject.space.model().find(&feature.name).map(kindred_products::Formula::Var);
            let name = name.map_or_else(|| feature.name.clone(), |name| subject.space.model().show(&name).to_string());
            Some(format!("{}{}", if has { "" } else { "!" }, printable(&name, 100)))
        };
        let values_of =
            subject.model.quantities_in(product).map(|(name, value)| format!("{} == {value}", printable(name, 100)));
        let literals: Vec<String> = subject.model.boolean_features().filter_map(literal).chain(values_of).collect();
        if !literals.is_empty() {
            writeln!(self.out, "{QUIET}Product: {}{QUIET:#}", literals.join(" && "))?;
        }
        if self.detail != Detail::Output {
            self.listing.start(self.out, &values)?;
        }
        self.flush_if_live()
    }

    fn flush_if_live(&mut self) -> io::Result<()> {
        if self.detail == Detail::Live { self.out.flush() } else { Ok(()) }
    }

    /// There is a report unless only the model's output is shown.
    fn write_step(
        &mut self,
        TraceStep { taken, is_endless }: &TraceStep,
        report: Option<&StepReport>,
    ) -> io::Result<()> {
        if self.detail == Detail::Json {
            self.out.write_all(if self.moves > 1 { b"," } else { b"" })?;
            return Ok(serde_json::to_writer(&mut *self.out, &report)?);
        }
        let number = self.listing.count(self.out, taken.ends_step || *is_endless)?;
        if let Some(report) = report {
            self.listing.columns.write_step(self.out, number, report)?;
        } else if !taken.output.is_empty() && self.subject.delay(taken).is_none() {
            self.is_mid_line = !taken.output.ends_with('\n');
            self.out.write_all(printable(&taken.output, usize::MAX).as_bytes())?;
        }
        self.flush_if_live()
    }

    /// `pause` says why a run that could go on has not.
    pub fn finish(mut self, walked: &Walked, pause: &str) -> io::Result<()> {
        if !self.has_started {
            self.start(&[], &Taken { ends_step: true, ..Taken::default() });
        }
        self.written?;
        let ending = || match &walked.stop {
            Stop::Ended(ending) => self.subject.ending(ending),
            Stop::Finished => EndingReport::Finished,
            Stop::Paused => EndingReport::Stopped { reason: pause.to_owned() },
            Stop::Limit(limit) => EndingReport::Stopped { reason: limit.to_string() },
            Stop::Misfit(misfit) => EndingReport::Misfit { step: misfit.step },
        };
        self.kept.iter_mut().for_each(|kept| kept.ending = Some(ending()));
        let ending = ending();
        if self.detail == Detail::Json {
            return writeln!(self.out, "],\"ending\":{},\"violation\":{}}}", json!(ending), walked.is_violation);
        }
        if self.is_mid_line {
            writeln!(self.out)?;
        }
        self.listing.end(self.out, &ending, if walked.is_violation { BAD } else { QUIET })?;
        let Some(trace) = self.replayed.filter(|_| !matches!(walked.stop, Stop::Limit(_) | Stop::Misfit(_))) else {
            return Ok(());
        };
        let (style, verdict) = if walked.is_violation { (BAD, "violates") } else { (GOOD, "does not violate") };
        writeln!(self.out, "This run {style}{verdict}{style:#} {}", printable(trace.property_name(), 2000))
    }
}

impl Audience for RunWriter<'_> {
    fn start(&mut self, product: &[bool], start: &Taken) {
        if let Some(recording) = &mut self.recording {
            (recording.product, recording.features_ignored) =
                (self.subject.selected(product), self.subject.ignores_features);
        }
        self.has_started = true;
        self.written = self.write_start(product, start);
    }

    fn step(&mut self, step: &TraceStep) -> ControlFlow<()> {
        self.moves += 1;
        let is_shown = self.detail != Detail::Output;
        let is_needed = is_shown || self.kept.is_some() || self.recording.is_some();
        let report = is_needed.then(|| self.subject.step(step, &mut self.known));
        if self.written.is_ok() {
            self.written = self.write_step(step, report.as_ref().filter(|_| is_shown));
        }
        if let Some(recording) = &mut self.recording {
            recording.steps.extend(report.as_ref().map(Into::into));
        }
        if let Some(kept) = &mut self.kept {
            kept.steps.extend(report);
        }
        if self.written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
