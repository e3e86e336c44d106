//! Single runs of one product, shown as they go: a simulation, or a stored trace.
//!
//! When a run starts a process that does not fit, the model is compiled again and the run is
//! repeated, unseen, up to that point.

mod replay;
mod simulate;

use std::ops::ControlFlow;
use std::time::Duration;

use kindred_products::Sets;
use kindred_semantics::{
    Choice, Interruption, Move, Newcomer, Problem, ProblemKind, ProcessAt, Program, Stepper, Taken, Walker,
};
use kindred_source::{Budget, Limit};

use crate::answer::{Ending, TraceStep};
use crate::halt::{Halt, trust};
pub use replay::{Misfit, Script, replay, scripted_product};
pub use simulate::{Chooser, Simulation, random_product, simulate};

/// How long to look for more processes. The run is the same whatever is found.
const GLANCE: Duration = Duration::from_millis(10);

/// Sees a run as it goes.
pub trait Audience {
    /// `product` has a value for each feature of the model.
    fn start(&mut self, product: &[bool], start: &Taken);
    /// Breaking ends the run.
    fn step(&mut self, step: &TraceStep) -> ControlFlow<()>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Ended(Ending),
    /// Nothing can move, and every process may stay where it is.
    Finished,
    /// The run could go on.
    Paused,
    Limit(Limit),
    Misfit(Misfit),
}

#[derive(Clone, Debug)]
pub struct Walked {
    pub stop: Stop,
    /// Whether the run violates its property, which for a simulation is safety.
    pub is_violation: bool,
}

impl Walked {
    fn harmless(stop: Stop) -> Self {
        Self { stop, is_violation: false }
    }
}

/// The audience, and how much it has seen of any attempt at the run.
struct Stage<'a> {
    audience: &'a mut dyn Audience,
    product: &'a [bool],
    /// The start counts as one.
    shown: usize,
    has_left: bool,
}

/// One attempt at the run.
struct Tour<'a, 's, S: Sets> {
    walker: Walker<'a, S>,
    program: &'a Program<'a>,
    stage: &'a mut Stage<'s>,
    budget: &'a Budget,
    moves: usize,
    /// What went wrong in the last move, or at the start.
    problem: Option<Problem>,
    /// In the middle of a step: the state in which it began, and the process that began it.
    open_step: Option<(Vec<u64>, usize)>,
}

impl<'a, 's, S: Sets> Tour<'a, 's, S> {
    fn start(
        program: &'a Program,
        sets: &S,
        witness: S::Set,
        stage: &'a mut Stage<'s>,
        budget: &'a Budget,
    ) -> Result<Self, Halt> {
        let (mut walker, start) = Walker::start(program, sets.clone(), witness, budget)?;
        walker.narrow(witness);
        trust(sets)?;
        if stage.shown == 0 {
            stage.audience.start(stage.product, &start);
            stage.shown = 1;
        }
        Ok(Self { walker, program, stage, budget, moves: 0, problem: start.problem, open_step: None })
    }

    /// In an order that does not depend on how the model was compiled.
    fn choices(&mut self) -> Result<Vec<Choice<S::Set>>, Halt> {
        self.budget.check()?;
        let (mut choices, key) = (self.walker.choices()?, |taken: &Move| (taken.process, taken.edge));
        choices.sort_by(|a, b| a.moves.iter().map(key).cmp(b.moves.iter().map(key)));
        Ok(choices)
    }

    /// If the move is said to enter an atomic loop that never ends, and does, the step goes back to its start.
    fn take(&mut self, choice: Choice<S::Set>, is_endless: bool) -> Result<TraceStep, Halt> {
        let begun =
            self.open_step.take().or_else(|| Some((self.walker.state()?.to_vec(), choice.moves.first()?.process)));
        let taken = match self.walker.take(choice) {
            Err(Interruption::Outgrown(mut newcomers)) => {
                newcomers.extend(begun.map_or_else(Vec::new, |(before, _)| self.started_from(&before)));
                return Err(Halt::Outgrown(newcomers, 0));
            }
            taken => taken?,
        };
        (self.problem, self.open_step) = (taken.problem, begun.filter(|_| !taken.ends_step));
        let is_endless = is_endless && self.look_ahead()?.0;
        if let Some((before, _)) = self.open_step.take_if(|_| is_endless) {
            self.walker.return_to(before);
        }
        Ok(TraceStep { taken, is_endless })
    }

    /// An atomic step may start many processes, and one compilation should make room for all that are soon found.
    fn started_from(&mut self, state: &[u64]) -> Vec<Newcomer> {
        let (witness, budget) = (self.walker.products(), Budget::default().with_time(GLANCE));
        let Some((own, _)) = self.walker.load() else { return Vec::new() };
        let mut stepper = Stepper::new(self.program, own.sets.clone(), &budget);
        let source = stepper.load(state);
        stepper.expand(source, witness);
        if let Err(Interruption::Outgrown(newcomers)) = stepper.interruption() { newcomers } else { Vec::new() }
    }

    fn show(&mut self, step: &TraceStep) {
        self.moves += 1;
        if self.moves == self.stage.shown {
            self.stage.shown += 1;
            self.stage.has_left |= self.stage.audience.step(step).is_break();
        }
    }

    /// Whether the process that began the step under way can make it go on for ever: as an atomic loop, and as a fault.
    fn look_ahead(&mut self) -> Result<(bool, Option<Problem>), Halt> {
        let (Some((before, starter)), witness) = (&self.open_step, self.walker.products()) else {
            return Ok((false, None));
        };
        let Some((stepper, _)) = self.walker.load() else { return Ok((false, None)) };
        let source = stepper.load(before);
        stepper.expand(source, witness);
        stepper.interruption()?;
        let is_ours = |record| stepper.moves_backwards(record).last().is_some_and(|first| first.process == *starter);
        let loops = stepper.steps.iter().any(|step| stepper.is_endless(step.successor) && is_ours(step.successor));
        let mut endless = stepper.failures.iter().filter(|it| it.problem.kind == ProblemKind::EndlessIndivisible);
        Ok((loops, endless.find(|failure| is_ours(failure.record)).map(|failure| failure.problem)))
    }

    /// If nothing can move: the processes, and whether that is a deadlock.
    fn standstill(&mut self) -> Result<Option<(Vec<ProcessAt>, bool)>, Halt> {
        let is_stuck = self.walker.choices()?.is_empty();
        let last = self.walker.load().filter(|_| is_stuck);
        Ok(last
            .map(|(stepper, source)| (self.program.processes_in(stepper.state(source)), !stepper.is_at_rest(source))))
    }

    /// How the run ends here, as far as safety goes.
    fn stop(&mut self) -> Result<Stop, Halt> {
        if let Some(problem) = self.problem.or(self.look_ahead()?.1) {
            return Ok(Stop::Ended(Ending::Problem(problem)));
        }
        Ok(match self.standstill()? {
            Some((processes, true)) => Stop::Ended(Ending::Deadlock(processes)),
            Some((_, false)) => Stop::Finished,
            None => Stop::Paused,
        })
    }
}

/// The products that have the feature, or else lack it.
fn with<S: Sets>(sets: &mut S, products: S::Set, feature: usize, has: bool) -> S::Set {
    let having = sets.with_feature(feature);
    if has { sets.and(products, having) } else { sets.minus(products, having) }
}
