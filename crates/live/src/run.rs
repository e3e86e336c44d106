//! Testing a system against one product of a model, on the fly or from a suite.

use kindred_formats::suite::{Step, Test};
use kindred_model::Model;
use kindred_source::{Budget, Diagnostic, Limit};

use crate::adapter::{Adapter, Target};
use crate::event::{Event, action_of};
use crate::generate::Standing;
use crate::plan::Plan;
use crate::purpose::plan_of;
use crate::search::Visit;
use crate::session::{Failure, Halt, Session};
use crate::shrink::shrink;
use crate::solver::{Program, Solver};
use crate::strategy::Strategy;
use crate::survey::Survey;
use crate::system::System;
use crate::term::Term;
use crate::tracker::{Doubt, Tracker};

/// With no bound given, a run makes this many steps, and more only to cover the switches.
const USUAL_STEPS: u64 = 1000;
const MOST_STEPS: u64 = 1_000_000;
/// The system may rightly take another way than a test does.
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Testing<'a> {
    pub seed: u64,
    /// Of inputs and outputs together.
    pub most_steps: Option<u64>,
    /// An SMT solver to use in place of the built-in one.
    pub program: Option<&'a Program>,
}

/// Why a run with no failure is no pass.
#[derive(Clone, Debug)]
pub enum Reservation {
    Doubt(Doubt),
    Limit(Limit),
    /// The positions of the tests that the system, within its rights, did not follow to their end.
    Missed(Vec<usize>),
    NoTests,
    /// The system waited for an input, and got none.
    NoInputs,
    /// The system could not be reached again.
    Lost(Diagnostic),
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Pass,
    /// After shrinking, and with the length of the trace before that.
    Fail(Box<Failure>, usize),
    Inconclusive(Reservation),
}

pub struct Tested {
    pub verdict: Verdict,
    /// Up to the first failure.
    pub steps: u64,
    pub resets: u64,
    /// The tests that only other products can run.
    pub skipped: usize,
    /// By switch, going by what the system did.
    pub standings: Vec<Standing>,
}

/// Whether the product allows the test, as far as its steps have values. The last of a negative one need not be.
fn can_run(solver: &mut Solver, test: &Test) -> bool {
    let model = solver.system.model;
    let has_only_inputs = test.steps.iter().all(|step| solver.system.is_input(action_of(model, step)));
    let mut tracker = Tracker::starting(solver, has_only_inputs);
    let steps = &test.steps[..test.steps.len().saturating_sub(test.refused_by.iter().len())];
    steps.iter().map_while(|step| Event::of(model, step)).all(|event| tracker.follow(solver, &event))
        || tracker.loss.is_some()
}

/// The step with its own values, or with any that the model takes if it has none.
fn input_for(session: &mut Session, step: &Step) -> Option<Event> {
    let model = session.solver.system.model;
    if !step.args.is_empty() || Event::of(model, step).is_some() {
        return Event::of(model, step);
    }
    let (action, situations) = (action_of(model, step), Vec::from_iter(session.tracker.situations().cloned()));
    situations.into_iter().find_map(|situation| {
        let mut plan = Plan::new(situation);

        plan.reach(&mut session.solver, 1, &mut |it| {
            if it.step.action == action { Visit::Stop(Term::TRUE) } else { Visit::Drop }
        })?;
        plan.input(&mut session.solver)
    })
}

/// Sends the test's inputs. Gives whether its outputs came too.
fn recite(session: &mut Session, test: &Test) -> Result<bool, Halt> {
    let (model, mut position) = (session.solver.system.model, 0);
    for (number, step) in (1..).zip(&test.steps) {
        let is_forbidden = test.refused_by.is_some() && number == test.steps.len();
        if !session.solver.system.is_input(action_of(model, step)) {
            let seen = session.trace.get(position).map(|event| event.to_step(model));
            let is_same = |seen: Step| {
                seen.action == step.action
                    && (step.args.is_empty() || Event::of(model, &seen) == Event::of(model, step))
            };
            position += 1;
            // The model has judged whether a forbidden output came.
            if !is_forbidden && !seen.is_some_and(is_same) {
                return Ok(false);
            }
            continue;
        }
        let Some(input) = input_for(session, step) else { return Ok(false) };
        position = session.trace.len() + 1;
        if !session.give(input.clone())? {
            return if is_forbidden && !session.is_cut_off {
                session.expect_refusal(input).map(|()| true)
            } else {
                Ok(false)
            };
        }
    }
    Ok(true)
}

fn run_suite(session: &mut Session, tests: &[(usize, &Test)], missed: &mut Vec<usize>) -> Result<(), Halt> {
    for &(position, test) in tests {
        let (plan, mut has_followed) = (plan_of(&mut session.solver, test), false);
        for _ in 0..ATTEMPTS {
            session.reset()?;
            has_followed = match plan.clone() {
                Some(mut plan) => session.pursue(&mut plan, 0, &mut |_| Ok(()))?,
                None => recite(session, test)?,
            };
            if has_followed {
                break;
            }
        }
        missed.extend((!has_followed).then_some(position));
    }
    Ok(())
}

/// `product` has a value for each of the model's features. `tests` have their positions in a suite.
pub fn run(
    model: &Model,
    product: Vec<bool>,
    target: &Target,
    tests: Option<&[(usize, &Test)]>,
    testing: Testing,
    budget: &Budget,
) -> Result<Tested, Diagnostic> {
    let system = System::new(model, product)?;
    let mut solver = Solver::new(&system, testing.seed, testing.program, budget);
    let survey = Survey::quick(&mut solver);
    let is_for_product = |(_, test): &(usize, &Test)| model.features.is_empty() || can_run(&mut solver, test);
    let own = tests.map(|tests| Vec::from_iter(tests.iter().copied().filter(is_for_product)));
    let (skipped, tests) = (tests.map_or(0, <[_]>::len) - own.as_ref().map_or(0, Vec::len), own.as_deref());
    let most_steps = testing.most_steps.unwrap_or(if tests.is_some() { u64::MAX } else { MOST_STEPS });
    let (session, mut missed) =
        (&mut Session::new(solver, Adapter::new(target, &system.evaluator, budget), most_steps), Vec::new());
    let ending = match tests {
        Some(tests) => run_suite(session, tests, &mut missed),
        None => Strategy::new(&survey).run(session, testing.most_steps.unwrap_or(USUAL_STEPS)),
    };
    let ending = if matches!(ending, Ok(()) | Err(Halt::Spent)) { session.finish() } else { ending };
    let standing = |switch: crate::system::SwitchId| match session.covered[switch.0] {
        true => Standing::Covered,
        false if survey.is_unreachable(switch) => Standing::Unreachable,
        false => Standing::Missed,
    };
    let (standings, steps, resets) = (system.switch_ids().map(standing).collect(), session.steps, session.resets);
    let is_untested = tests.is_none() && session.has_waited && !session.has_sent;
    let verdict = match (ending, session.doubt) {
        (Err(Halt::Failed(failure)), _) => {
            let length = failure.trace.len();
            Verdict::Fail(Box::new(shrink(session, *failure)), length)
        }
        (Err(Halt::Unusable(error)), _) if steps == 0 => return Err(error),
        (Err(Halt::Unusable(error)), _) => Verdict::Inconclusive(Reservation::Lost(error)),
        (Err(Halt::Doubtful(doubt)), _) | (_, Some(doubt)) => Verdict::Inconclusive(Reservation::Doubt(doubt)),
        (Err(Halt::Stopped(limit)), _) => Verdict::Inconclusive(Reservation::Limit(limit)),
        _ if !missed.is_empty() => Verdict::Inconclusive(Reservation::Missed(missed)),
        _ if tests.is_some_and(<[_]>::is_empty) => Verdict::Inconclusive(Reservation::NoTests),
        _ if is_untested => Verdict::Inconclusive(Reservation::NoInputs),
        _ => Verdict::Pass,
    };
    Ok(Tested { verdict, steps, resets, skipped, standings })
}
