//! Models that count time, searched on zones, where a window costs the same however wide it is.
//!
//! Counting leaves out orders of steps and unread values, and zones do not. So they get only as much work as
//! counting the instants of the windows would take.
//!
//! Each trace is walked again on the counting model, so it is shown and stored like any other of that model.

use kindred_model::{Expr, ExprKind, MachineId, Model, Property, Requirement};
use kindred_products::{ProductSet, SetTask, Sets, Space};
use kindred_semantics::{Census, Move, Options, Program, Purpose, Time, Walker};
use kindred_source::{Budget, Limit};
use kindred_verify::{Answer, Doubt, Ending, Settings, Trace, TraceStep, fixed_features};
use rustc_hash::FxHashMap;

use crate::explorer::Effort;
use crate::goal::Goal;

/// The earliest times of a loop take some rounds to repeat.
const LAPS: usize = 24;
/// About how many states are counted in the time that one zone takes.
const STATES_FOR_A_ZONE: f64 = 8.0;
const FEWEST_ZONES: f64 = 1e4;
const MOST_ZONES: f64 = 4e6;
/// So many steps are walked even after a limit. An open window makes a step of each instant.
const SHORT_TRACE: usize = 10_000;

/// Gives an answer for each property that zones can decide as counting would, and none for the others.
pub struct CheckCounted<'a> {
    pub model: &'a Model,
    pub properties: &'a [Property],
    pub settings: Settings,
    pub budget: &'a Budget,
}

impl CheckCounted<'_> {
    pub fn on(self, space: &Space) -> Vec<Option<Answer<ProductSet>>> {
        space.run_sparse(self)
    }

    /// A formula must not see the steps of the time process, or what they change.
    fn is_suited(&self, requirement: &Requirement) -> bool {
        let sees_time = |expr: &Expr| {
            expr.contains(|kind| matches!(kind, ExprKind::Deadlock | ExprKind::LastMover))
                || self.model.counted_time.as_ref().is_some_and(|time| time.is_read_by(expr))
        };
        let mut probes = Vec::new();
        match requirement {
            Requirement::Safety | Requirement::Assertions | Requirement::NoDeadlock | Requirement::NoStandstill => true,
            _ if let Goal::Declined(_) | Goal::Extreme { .. } = Goal::new(requirement, self.model, &mut probes) => {
                false
            }
            _ => !probes.iter().any(|probe| sees_time(&probe.condition)),
        }
    }

    /// For the properties at these positions. `model` is the counting one.
    fn answers<S: Sets>(&self, model: &Model, positions: &[usize], sets: &S) -> Option<Vec<Option<Answer<S::Set>>>> {
        let property = |&position: &usize| match &self.properties[position] {
            own @ Property { requirement: Requirement::NoStandstill, .. } => {
                Property { requirement: Requirement::NoDeadlock, ..own.clone() }
            }
            own => own.clone(),
        };
        let (dense, properties) = (model.with_dense_time()?, Vec::from_iter(positions.iter().map(property)));
        let zones = (model.counted_time.as_ref()?.instants() / STATES_FOR_A_ZONE).clamp(FEWEST_ZONES, MOST_ZONES);
        let effort = Effort { laps: LAPS, zones: (zones as i64).into() };
        let answers =
            crate::check::check(&dense, &properties, sets.clone(), self.settings, self.budget, &effort).ok()?;
        if effort.zones.into_inner() < 0 {
            return None;
        }

        let fixed_features = &fixed_features(model, &mut sets.clone());
        let options = Options { purpose: Purpose::Walk, watched: &[], fixed_features };
        let program = Program::compile(model, &Census::new(model), options).ok()?;
        let walked = |traces: Vec<Trace<S::Set>>| -> Option<Vec<_>> {
            traces.iter().map(|trace| recount(&program, trace, sets, self.budget)).collect()
        };
        let counted = |answer: Answer<S::Set>| match answer.doubt {
            None | Some(Doubt::Limit(Limit::Time | Limit::Interrupted)) => {
                Some(Answer { traces: walked(answer.traces)?, witnesses: walked(answer.witnesses)?, ..answer })
            }
            Some(_) => None,
        };
        Some(answers.into_iter().map(counted).collect())
    }
}

impl SetTask for CheckCounted<'_> {
    type Output = Vec<Option<Answer<ProductSet>>>;

    fn run<S: Sets>(self, sets: S) -> Self::Output {
        let mut all = vec![None; self.properties.len()];
        let requirement = |position: usize| &self.properties[position].requirement;
        let suited = (0..all.len()).filter(|&position| self.is_suited(requirement(position)));
        let (endless, others): (Vec<_>, Vec<_>) =
            suited.partition(|&position| matches!(requirement(position), Requirement::NoStandstill));
        for (positions, model) in [(endless, &self.model.without_ends()), (others, self.model)] {
            let answers = (!positions.is_empty()).then(|| self.answers(model, &positions, &sets)).flatten();
            for (position, answer) in positions.into_iter().zip(answers.into_iter().flatten()) {
                all[position] = answer.map(|answer| answer.map(|set| sets.export(set)));
            }
        }
        all
    }
}

struct Recount<'p, S: Sets> {
    walker: Walker<'p, S>,
    time: MachineId,
    steps: Vec<TraceStep>,
    budget: &'p Budget,
}

impl<S: Sets> Recount<'_, S> {
    /// Gives false if the move cannot be made.
    fn take(&mut self, is_wanted: impl Fn(&[Move]) -> bool) -> Option<bool> {
        if self.steps.len() > SHORT_TRACE {
            self.budget.check().ok()?;
        }
        let Some(choice) = self.walker.choices().ok()?.into_iter().find(|choice| is_wanted(&choice.moves)) else {
            return Some(false);
        };
        self.steps.push(TraceStep { taken: self.walker.take(choice).ok()?, is_endless: false });
        Some(true)
    }

    /// Counting jumps over instants that are all alike, so it stops short if a jump would pass the end of the delay.
    fn wait(&mut self, mut delay: Option<Time>) -> Option<()> {
        while delay != Some(Time::ZERO) {
            let (before, time) = (self.walker.state()?.to_vec(), self.time);
            if !self.take(|moves| moves[0].machine == time)? {
                break;
            }
            let elapsed = Time::from(self.steps.last()?.taken.output.parse::<i32>().ok()?);
            delay = delay.map(|delay| delay - elapsed);
            if delay.as_ref().is_some_and(|delay| *delay < Time::ZERO) {
                self.steps.pop();
                self.walker.return_to(before);
                break;
            }
        }
        Some(())
    }
}

/// The same run of the counting model, if it has one.
fn recount<S: Sets>(program: &Program, trace: &Trace<S::Set>, sets: &S, budget: &Budget) -> Option<Trace<S::Set>> {
    let (walker, start) = Walker::start(program, sets.clone(), trace.witness, budget).ok()?;
    let mut run = Recount { walker, time: program.model().counted_time.as_ref()?.machine, steps: Vec::new(), budget };
    let (mut in_loop, mut ending) = (FxHashMap::default(), None);
    for (position, TraceStep { taken, .. }) in trace.steps.iter().enumerate() {
        if let Some(wait) = &taken.wait {
            run.wait(Some(wait.delay.clone()))?;
        } else if taken.moves.first()?.machine != run.time {
            run.take(|moves| moves == taken.moves)?.then_some(())?;
            if matches!(trace.ending, Ending::Loop(first) if position + 1 >= first)
                && let Some(first) = in_loop.insert(run.walker.state()?.to_vec(), run.steps.len())
            {
                ending = Some(Ending::Loop(first));
                break;
            }
        }
    }
    let ending = match &trace.ending {
        Ending::Loop(_) | Ending::Waits => ending?,
        Ending::Violated => Ending::Violated,
        Ending::Problem(_) => Ending::Problem(run.steps.last().map_or(&start, |step| &step.taken).problem?),
        Ending::Deadlock(_) | Ending::Stutter(_) => {
            run.wait(None)?;
            run.walker.choices().ok()?.is_empty().then(|| trace.ending.clone())?
        }
    };
    let products = sets.clone().and(trace.products, run.walker.products());
    Some(Trace { products, witness: trace.witness, start, steps: run.steps, ending })
}
