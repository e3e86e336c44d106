//! Running fixed sequences of inputs on an implementation once, and judging them by several machines.

use std::hash::{BuildHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use kindred_formats::suite::Step;
use kindred_model::{ActionId, Model, Sort, Type};
use kindred_source::{Budget, Diagnostic, Error};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::adapter::{Adapter, Breakage, Reply, Target};
use crate::event::Event;
use crate::judge::{Complaint, judge};
use crate::solver::Solver;
use crate::system::System;
use crate::term::Term;
use crate::tracker::{Doubt, Tracker};

/// A parameter with more values than this gets only three of them.
const MOST_VALUES: u32 = 16;
const MOST_EVENTS: usize = 10_000;
/// In reply to one input.
const MOST_OUTPUTS: usize = 10_000;

/// Positions in the alphabet.
pub type Sequence = Vec<usize>;

#[derive(Clone, Debug)]
pub struct Refutation {
    pub inputs: Vec<Step>,
    pub complaint: Complaint,
    pub expected: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Score {
    pub correct: u64,
    /// The shortest, and then the first.
    pub refutation: Option<Refutation>,
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Default)]
pub struct Trial {
    /// By machine.
    pub scores: Vec<Score>,
    pub breakage: Option<Breakage>,
    /// Its last lines of standard error, when it first broke down.
    pub remarks: Vec<String>,
    /// A hash of the replies to each prefix, by the hash of that.
    replies: FxHashMap<u64, u64>,
    pub slowest_start: Duration,
    pub slowest_reply: Duration,
}

/// How a machine stands towards a run so far.
#[derive(Clone)]
enum Stance {
    Following(Tracker),
    /// An input was not specified, so whatever follows is correct.
    Indifferent,
    Refuted,
}

fn values(system: &System, ty: Type) -> Vec<Term> {
    match ty.sort() {
        None if ty.max.abs_diff(ty.min) < MOST_VALUES => (ty.min..=ty.max).map(Term::from).collect(),
        None => [ty.min, ty.min.midpoint(ty.max), ty.max].map(Term::from).into(),
        Some(Sort::Integer | Sort::Rational) => [0, 1, 2].map(Term::from).into(),
        Some(_) => {
            let mut rng = fastrand::Rng::with_seed(0);
            let mut values = Vec::new();
            for value in (0..20).map(|_| system.shapes.random(ty, &mut rng)).filter(Term::is_value) {
                values.extend((values.len() < 3 && !values.contains(&value)).then_some(value));
            }
            values
        }
    }
}

/// Each input of the model with each choice of values.
pub fn alphabet(system: &System) -> Result<Vec<Step>, Diagnostic> {
    let (model, mut events): (&Model, _) = (system.model, Vec::new());
    for action in (0..model.actions.len()).map(ActionId::new).filter(|&action| system.is_input(Some(action))) {
        let mut choices = vec![Vec::new()];
        for (_, ty) in &model[action].parameters {
            let values = values(system, *ty);
            choices = choices
                .iter()
                .flat_map(|it: &Vec<Term>| values.iter().map(|value| [&it[..], std::slice::from_ref(value)].concat()))
                .collect();
            if events.len() + choices.len() > MOST_EVENTS {
                let error = Diagnostic::error(format!("the inputs have more than {MOST_EVENTS} choices of values"));
                return Err(error.label(model[action].span, "the limit is passed here").help("narrow their types"));
            }
        }
        events.extend(choices.into_iter().map(|arguments| Event { action, arguments }.to_step(model)));
    }
    Ok(events)
}

struct Runner<'a> {
    adapter: Adapter<'a>,
    solvers: Vec<Solver<'a>>,
    stances: Vec<Stance>,
    trial: Trial,
}

impl Runner<'_> {
    fn is_open(&self) -> bool {
        self.stances.iter().any(|stance| matches!(stance, Stance::Following(_)))
    }

    fn send(&mut self, input: &Step) -> Result<(), Error> {
        for ((stance, solver), score) in self.stances.iter_mut().zip(&mut self.solvers).zip(&mut self.trial.scores) {
            let Stance::Following(tracker) = stance else { continue };
            if !Event::of(solver.system.model, input).is_some_and(|event| tracker.follow(solver, &event)) {
                score.doubt = score.doubt.or(tracker.loss);
                *stance = Stance::Indifferent;
            }
        }
        if self.is_open() { self.adapter.send(input).map_err(Error::Input) } else { Ok(()) }
    }

    /// Judges all the replies to the last of these inputs, or to the reset.
    fn listen(&mut self, alphabet: &[Step], prefix: &[usize]) -> Result<(), Error> {
        let (start, mut hasher) = (Instant::now(), FxHasher::default());
        for count in 0.. {
            let reply = if count < MOST_OUTPUTS { self.adapter.receive()? } else { Reply::Broken(Breakage::Flood) };
            for ((stance, solver), score) in self.stances.iter_mut().zip(&mut self.solvers).zip(&mut self.trial.scores)
            {
                let Stance::Following(tracker) = stance else { continue };
                let verdict = judge(tracker, solver, &reply);
                score.doubt = score.doubt.or(tracker.doubt()).or(tracker.loss);
                let Err(complaint) = verdict else {
                    *stance = if tracker.doubt() == Some(Doubt::Unobserved) { Stance::Refuted } else { continue };
                    continue;
                };
                if score.refutation.as_ref().is_none_or(|known| prefix.len() < known.inputs.len()) {
                    let (inputs, expected) =
                        (prefix.iter().map(|&it| alphabet[it].clone()).collect(), complaint.expected(tracker, solver));
                    score.refutation = Some(Refutation { inputs, complaint, expected });
                }
                *stance = Stance::Refuted;
            }
            match reply {
                Reply::Output(step) => (0u8, step.action, step.args).hash(&mut hasher),
                Reply::Refused => 1u8.hash(&mut hasher),
                Reply::Idle(observed) => {
                    observed.iter().for_each(|(name, value)| (name, value.get()).hash(&mut hasher));
                    break;
                }
                Reply::Broken(breakage) => {
                    2u8.hash(&mut hasher);
                    // An adapter that reports an error can still be reset.
                    let remarks = if matches!(breakage, Breakage::Error(_)) {
                        self.adapter.remarks()
                    } else {
                        self.adapter.close()
                    };
                    if self.trial.breakage.is_none() {
                        (self.trial.breakage, self.trial.remarks) = (Some(breakage), remarks);
                    }
                    break;
                }
            }
        }
        let slowest = if prefix.is_empty() { &mut self.trial.slowest_start } else { &mut self.trial.slowest_reply };
        *slowest = start.elapsed().max(*slowest);
        self.trial.replies.insert(FxBuildHasher.hash_one(prefix), hasher.finish());
        Ok(())
    }
}

impl Trial {
    /// The sequences are sorted. One whose start has decided it for all machines is not run.
    pub fn run(
        systems: &[&System],
        alphabet: &[Step],
        sequences: &[Sequence],
        target: &Target,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let mut solvers: Vec<Solver> = systems.iter().map(|system| Solver::new(system, 0, None, budget)).collect();
        let start: Vec<Stance> = solvers.iter_mut().map(|solver| Stance::Following(Tracker::new(solver))).collect();
        let trial = Trial { scores: vec![Score::default(); systems.len()], ..Trial::default() };
        let mut runner = Runner {
            adapter: Adapter::new(target, &systems[0].evaluator, budget),
            solvers,
            stances: Vec::new(),
            trial,
        };
        let mut decided: Option<&[usize]> = None;
        for sequence in sequences {
            if !decided.is_some_and(|prefix| sequence.starts_with(prefix)) {
                runner.adapter.reset()?;
                runner.stances.clone_from(&start);
                for length in 0..=sequence.len() {
                    length.checked_sub(1).map_or(Ok(()), |last| runner.send(&alphabet[sequence[last]]))?;
                    if runner.is_open() {
                        runner.listen(alphabet, &sequence[..length])?;
                    }
                    decided = (!runner.is_open()).then(|| &sequence[..length]);
                    if decided.is_some() {
                        break;
                    }
                }
            }
            for (stance, score) in runner.stances.iter().zip(&mut runner.trial.scores) {
                score.correct += u64::from(!matches!(stance, Stance::Refuted));
            }
        }
        Ok(runner.trial)
    }

    /// Whether some reply of this one differs from the other's.
    pub fn differs_from(&self, other: &Trial) -> bool {
        self.replies.iter().any(|(prefix, reply)| other.replies.get(prefix).is_some_and(|theirs| theirs != reply))
    }
}
