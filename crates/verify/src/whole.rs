//! A search that leaves out no state, for the engines that work on the finished graph.

use kindred_products::Sets;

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
