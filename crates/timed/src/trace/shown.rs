//! Single timed runs that are shown as they go: a simulation, or a stored trace.

use fastrand::Rng;
use kindred_model::{Model, Requirement};
use kindred_products::Sets;
use kindred_semantics::{Move, Program, Taken, Time};
use kindred_source::{Budget, Diagnostic};
use kindred_verify::{
    Audience, Ending, Misfit, Script, Simulation, Stop, TraceStep, Walked, fixed_features, random_product,
    scripted_product,
};

use super::run::{Run, Window};
use crate::check::require_one_rate;
use crate::goal::Goal;

/// A simulation waits at most this much longer than it must where nothing limits it.
const LONGEST_IDLING: i64 = 10;

fn step(taken: Taken) -> TraceStep {
    TraceStep { taken, is_endless: false }
}

/// A whole number of units later than the earliest, or else the middle, which keeps fractions short.
fn random_delay(window: &Window, rng: &mut Rng) -> Time {
    let earliest = &window.earliest.0;
    let latest = window.latest.as_ref().map_or_else(|| earliest + Time::from(LONGEST_IDLING), |it| it.0.clone());
    let units = i64::try_from((&latest - earliest).floor()).unwrap_or(0);
    let offsets = [rng.i64(0..=units), 1, 0].map(|offset| earliest + Time::from(offset));
    offsets.into_iter().find(|delay| window.has(delay)).unwrap_or_else(|| (earliest + latest) / Time::from(2))
}

/// How a run ends at which the witness has no step.
fn halted<S: Sets>(run: &mut Run<S>) -> Stop {
    match run.state.is_empty() || run.network.is_at_rest(&run.state) {
        true => Stop::Finished,
        false => Stop::Ended(Ending::Deadlock(run.network.program().processes_in(&run.state))),
    }
}

/// Runs one of the products up to its end or its first problem. Delays are random.
pub fn simulate<S: Sets>(
    model: &Model,
    mut sets: S,
    Simulation { seed, most_moves, mut chooser }: Simulation,
    audience: &mut dyn Audience,
    budget: &Budget,
) -> Result<Walked, Diagnostic> {
    require_one_rate(model)?;
    let (witness, product) = random_product(model, &mut sets, seed);
    let program = Program::compile_network(model, &fixed_features(model, &mut sets), &[])?;
    let (mut run, mut rng) = (Run::new(&program, &sets, (witness, witness), budget), Rng::with_seed(seed));
    let (mut stop, mut shown) = (Stop::Paused, 0);
    for count in 0..=most_moves {
        let options = run.options();
        if let Err(limit) = budget.check().and(run.network.trust()) {
            stop = Stop::Limit(limit);
            break;
        }
        let chosen = match (&mut chooser, options.len()) {
            (_, 0) => {
                stop = halted(&mut run);
                break;
            }
            (Some(choose), 2..) if count > 0 => choose(&options.iter().map(|it| run.moves(it.0)).collect::<Vec<_>>()),
            (_, count) => Some(rng.usize(..count)),
        };
        let Some((position, _, window)) = chosen.and_then(|chosen| options.get(chosen)) else { break };
        let delay = random_delay(window, &mut rng);
        shown += usize::from(count > 0) + usize::from(delay != Time::ZERO);
        if shown > most_moves {
            break;
        }
        let waited = (delay != Time::ZERO).then(|| run.wait(&delay).expect("the delay is in the window"));
        let taken = run.take(|own, _, _| own == *position).expect("its window has opened");
        let problem = taken.problem;
        if count == 0 {
            audience.start(&product, &taken);
        } else if waited.into_iter().chain([taken]).try_for_each(|taken| audience.step(&step(taken))).is_break() {
            break;
        }
        if let Some(problem) = problem {
            stop = Stop::Ended(Ending::Problem(problem));
            break;
        }
    }
    Ok(Walked { is_violation: matches!(stop, Stop::Ended(_)), stop })
}

/// Follows the script from one of the starts, as far as it fits.
fn follow<S: Sets>(mut run: Run<S>, start: usize, script: &dyn Script, goal: Goal) -> Option<(Vec<Taken>, Walked)> {
    let Goal::Reach { probe, counts_problems, .. } = goal else { return None };
    let (mut taken, mut is_violation) = (vec![run.take(|position, _, _| position == start)?], false);
    let mut positions = 0..script.moves();
    let stop = loop {
        if let Some(problem) = taken.last()?.problem {
            is_violation |= counts_problems;
            break Stop::Ended(Ending::Problem(problem));
        }
        is_violation |= probe.is_some_and(|probe| run.satisfying(probe) != S::EMPTY);
        let Some(position) = positions.next() else {
            break match script.loop_start() {
                Some(start) => Stop::Ended(Ending::Loop(start)),
                None if run.options().is_empty() => halted(&mut run),
                None if is_violation => Stop::Ended(Ending::Violated),
                None => Stop::Paused,
            };
        };
        // An assertion that fails is listed both as a problem and as a step. Only a last one is the problem.
        let mut take = |is_problem: bool| {
            run.take(|_, jumps, jump| jump.problem.is_some() == is_problem && script.names(position, jumps.moves(jump)))
        };
        let is_last = positions.is_empty() && counts_problems;
        let next = match script.delay(position) {
            Some(delay) => run.wait(delay),
            None => take(is_last).or_else(|| take(!is_last)),
        };
        let Some(next) = next else {
            let now = run.options().into_iter().filter(|(_, _, window)| window.has(&Time::ZERO));
            let choices: Vec<Vec<Move>> = now.map(|(position, ..)| run.moves(position).to_vec()).collect();
            is_violation = false;
            break Stop::Misfit(Misfit { position, step: position + 1, is_repeated: false, choices });
        };
        taken.push(next);
    };
    let cut_short = |limit| Walked { stop: Stop::Limit(limit), is_violation: false };
    Some((taken, run.network.trust().map_or_else(cut_short, |()| Walked { stop, is_violation })))
}

/// Follows a stored trace, and judges the states and steps that it shows.
pub fn replay<S: Sets>(
    model: &Model,
    mut sets: S,
    script: &dyn Script,
    requirement: &Requirement,
    audience: &mut dyn Audience,
    budget: &Budget,
) -> Result<Walked, Diagnostic> {
    require_one_rate(model)?;
    let (witness, mut probes) = (scripted_product(model, &mut sets, script)?, Vec::new());
    let goal @ Goal::Reach { is_wanted: false, .. } = Goal::new(requirement, model, &mut probes) else {
        return Err(Diagnostic::error("one timed run cannot decide this property").help("replay it for safety"));
    };
    let program = Program::compile_network(model, &fixed_features(model, &mut sets), &probes)?;
    let run = || Run::new(&program, &sets, (witness, witness), budget);
    // A trace does not say which of several starts it has.
    let runs = (0..run().jumps.list.len()).rev().filter_map(|start| follow(run(), start, script, goal));
    let (taken, walked) = runs.max_by_key(|(taken, walked)| (taken.len(), walked.is_violation)).ok_or_else(|| {
        Diagnostic::error("the product of the trace cannot start").help("an invariant is false at the start")
    })?;
    let mut steps = taken.into_iter();
    steps.next().iter().for_each(|start| audience.start(script.product(), start));
    let is_cut_short = steps.try_for_each(|taken| audience.step(&step(taken))).is_break();
    Ok(if is_cut_short { Walked { stop: Stop::Paused, is_violation: false } } else { walked })
}
