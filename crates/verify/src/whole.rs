//! A search that leaves out no state, for the engines that work on the finished graph.

use kindred_products::Sets;
use kindred_semantics::{Record, Stepper};
use kindred_source::Budget;
use kindred_store::{StateId, View};

use crate::check::Settings;
use crate::halt::{Halt, trust};
use crate::search::Search;

/// The search must have no goals.
pub fn finish<S: Sets>(search: &mut Search<S>, settings: Settings, sets: &S) -> Result<(), Halt> {
    search.run(1, settings.warm_up, sets)?;
    if !search.is_over() {
        search.run(settings.threads, u64::MAX, sets)?;
    }
    Ok(trust(sets)?)
}

/// Lists the steps of a state for all products that reach it. Gives its record, and the products with no step.
pub fn expand<S: Sets>(
    stepper: &mut Stepper<S>,
    view: &View<S>,
    state: StateId,
    budget: &Budget,
) -> Result<(Record, S::Set), Halt> {
    if state.0.is_multiple_of(64) {
        budget.check()?;
    }
    stepper.clear();
    let (source, words) = stepper.new_source();
    view.read(state, words);
    let stuck = stepper.expand(source, view.reached(state));
    stepper.interruption()?;
    trust(&stepper.sets)?;
    Ok((source, stuck))
}
