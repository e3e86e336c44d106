//! The whole graph of a family with an action on each step, for comparing it or writing it out.

use kindred_model::Model;
use kindred_products::Sets;
use kindred_semantics::{Move, Problem, ProcessAt, Purpose, Stepper};
use kindred_source::{Budget, Diagnostic, Limit};
use kindred_store::StateId;

use crate::actions::{END_OF_ACTION, printing_actions};
use crate::check::Settings;
use crate::goal::Goals;
use crate::halt::Compiler;
use crate::search::{NativeCode, Search, lock};
use crate::whole;

/// States are numbered breadth first, in the same way at any number of threads.
pub struct Unfolded<Set> {
    pub initial: Vec<(usize, Set)>,
    pub states: Vec<UnfoldedState<Set>>,
    /// Each with its arguments, as in `serve(tea)`.
    pub actions: Vec<String>,
    /// The moves of the steps that have several, by source and position there.
    pub long_steps: Vec<((usize, usize), Vec<Move>)>,
    /// The products with a run that ends in a fault, and one such fault.
    pub faulted: Option<(Problem, Set)>,
}

pub struct UnfoldedState<Set> {
    pub reached: Set,
    pub first_process: Option<ProcessAt>,
    pub steps: Vec<UnfoldedStep<Set>>,
}

#[derive(Clone, Copy)]
pub struct UnfoldedStep<Set> {
    pub target: usize,
    /// Those that reach the state and have the step.
    pub products: Set,
    /// A position in [`Unfolded::actions`]. With none, the step is silent.
    pub action: Option<usize>,
    /// Its first labelled move, or else its first.
    pub shown: Move,
}

/// With `settings.reduce`, states that differ only in values that cannot matter are one.
pub fn unfold<S: Sets>(
    model: &Model,
    mut sets: S,
    settings: Settings,
    budget: &Budget,
) -> Result<Result<Unfolded<S::Set>, Limit>, Diagnostic> {
    let (goals, printing) = (Goals::default(), printing_actions(model));
    let (purpose, native) = match printing {
        Some(_) => (Purpose::Walk, NativeCode::Never),
        None => (if settings.reduce { Purpose::Forgetful } else { Purpose::Exact }, settings.native),
    };
    Compiler::new(printing.as_ref().unwrap_or(model), &mut sets).until_it_fits(|compiler| {
        let program = compiler.compile(purpose, &goals.watched())?;
        let mut search = Search::new(&program, &goals, false, native, &mut sets, budget)?;
        whole::finish(&mut search, settings, &sets)?;

        let (view, mut stepper) = (search.store.view(), Stepper::new(&program, sets.clone(), budget).keeping_paths());
        let mut ids = indexmap::IndexSet::<StateId, rustc_hash::FxBuildHasher>::default();
        let initial = search.initial.iter().map(|&(state, products)| (ids.insert_full(state).0, products)).collect();
        let (mut states, mut actions) = (Vec::new(), indexmap::IndexSet::new());
        let mut long_steps = Vec::new();
        while let Some(&state) = ids.get_index(states.len()) {
            let (source, _) = whole::expand(&mut stepper, &view, state, budget)?;
            let steps = stepper.steps.iter().enumerate().map(|(position, step)| {
                let target = view.find(stepper.state(step.successor)).expect("the search stored every successor");
                let moves = stepper.moves(step.successor);
                let shown = *moves.iter().find(|taken| taken.edge(model).label.is_some()).unwrap_or(&moves[0]);
                let action = shown.edge(model).label.as_ref().map(|label| {
                    let output = stepper.output(step.successor);
                    let text = output.split_once(END_OF_ACTION).map_or(&*model[label.action].name, |(first, _)| first);
                    actions.get_index_of(text).unwrap_or_else(|| actions.insert_full(text.to_owned()).0)
                });
                if moves.len() > 1 {
                    long_steps.push(((states.len(), position), moves));
                }
                UnfoldedStep { action, target: ids.insert_full(target).0, products: step.products, shown }
            });
            let first_process = program.processes_in(stepper.state(source)).first().copied();
            let steps = steps.collect();
            states.push(UnfoldedState { reached: view.reached(state), first_process, steps });
        }
        let faulted = lock(&search.findings).faulted.clone();
        Ok(Unfolded {
            initial,
            states,
            long_steps,
            actions: actions.into_iter().collect(),
            faulted: faulted.first_problem.map(|problem| (problem, faulted.products)),
        })
    })
}
