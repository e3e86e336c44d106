//! The whole graph of a family with an action on each step, for comparing it or writing it out.

use kindred_model::{ExprKind, Label, Model, Notation};
use kindred_products::Sets;
use kindred_semantics::{Move, Problem, ProcessAt, Purpose, Stepper};
use kindred_source::{Budget, Diagnostic, Limit};
use kindred_store::StateId;

use crate::check::Settings;
use crate::goal::Goals;
use crate::halt::Compiler;
use crate::search::{Search, lock};
use crate::whole;

/// States are numbered breadth first, in the same way at any number of threads.
pub struct Unfolded<Set> {
    pub initial: Vec<(usize, Set)>,
    pub states: Vec<UnfoldedState<Set>>,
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
    /// Its first labelled move, or else its first.
    pub shown: Move,
}

/// An action with its arguments, as in `serve(tea)`. Two models agree on an action when these agree.
pub fn action_text(model: &Model, label: &Label) -> Result<String, Diagnostic> {
    let action = &model[label.action];
    let arguments = label.arguments.iter().zip(&action.parameters).map(|(argument, (_, ty))| {
        let ExprKind::Constant(value) = argument.kind else {
            let error = Diagnostic::error("this command needs actions whose arguments are constants");
            return Err(error.label(argument.span, "this is computed").help("write one edge for each value"));
        };
        Ok(match ty.notation {
            Notation::Boolean => (value != 0).to_string(),
            Notation::Enumeration(names) if let Some(it) = model[names].members.iter().find(|it| it.1 == value) => {
                it.0.clone()
            }
            _ => value.to_string(),
        })
    });
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    Ok(if arguments.is_empty() { action.name.clone() } else { format!("{}({})", action.name, arguments.join(", ")) })
}

/// With `settings.reduce`, states that differ only in values that cannot matter are one.
pub fn unfold<S: Sets>(
    model: &Model,
    mut sets: S,
    settings: Settings,
    budget: &Budget,
) -> Result<Result<Unfolded<S::Set>, Limit>, Diagnostic> {
    let (goals, purpose) = (Goals::default(), if settings.reduce { Purpose::Forgetful } else { Purpose::Exact });
    Compiler::new(model, &mut sets).until_it_fits(|compiler| {
        let program = compiler.compile(purpose, &goals.watched())?;
        let mut search = Search::new(&program, &goals, false, settings.native, &mut sets, budget)?;
        whole::finish(&mut search, settings, &sets)?;

        let (view, mut stepper) = (search.store.view(), Stepper::new(&program, sets.clone(), budget));
        let mut ids = indexmap::IndexSet::<StateId, rustc_hash::FxBuildHasher>::default();
        let initial = search.initial.iter().map(|&(state, products)| (ids.insert_full(state).0, products)).collect();
        let mut states = Vec::new();
        while let Some(&state) = ids.get_index(states.len()) {
            let (source, _) = whole::expand(&mut stepper, &view, state, budget)?;
            let steps = stepper.steps.iter().map(|step| {
                let target = view.find(stepper.state(step.successor)).expect("the search stored every successor");
                let moves = stepper.moves(step.successor);
                let shown = *moves.iter().find(|taken| taken.edge(model).label.is_some()).unwrap_or(&moves[0]);
                UnfoldedStep { target: ids.insert_full(target).0, products: step.products, shown }
            });
            let first_process = program.processes_in(stepper.state(source)).first().copied();
            states.push(UnfoldedState { reached: view.reached(state), first_process, steps: steps.collect() });
        }
        let faulted = lock(&search.findings).faulted.clone();
        Ok(Unfolded { initial, states, faulted: faulted.first_problem.map(|problem| (problem, faulted.products)) })
    })
}
