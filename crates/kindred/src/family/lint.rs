//! Finding the ambiguities of a model, and repairing those of an explicit transition system.

use std::collections::{HashMap, HashSet};

use kindred_formats::fts::{Listing, Transition};
use kindred_model::Model;
use kindred_products::{Formula, ProductSet, SetTask, Sets, Space};
use kindred_source::{Budget, Diagnostic, with_deep_stack};
use kindred_verify::{EdgeAt, Lints, Settings};

use super::Family;
use crate::Error;

/// The findings, and the space that their sets are in.
pub struct Linted {
    pub space: Space,
    pub lints: Lints<ProductSet>,
}

struct Lint<'a>(&'a Model, Settings, &'a Budget);

impl SetTask for Lint<'_> {
    type Output = Result<Lints<ProductSet>, Error>;

    fn run<S: Sets>(self, sets: S) -> Self::Output {
        let (lints, mut known) = (kindred_verify::lint(self.0, sets.clone(), self.1, self.2)??, HashMap::new());
        Ok(lints.map(|set| known.entry(set).or_insert_with(|| sets.export(set)).clone()))
    }
}

impl Family {
    pub fn lint(&self, settings: Settings, budget: &Budget) -> Result<Linted, Error> {
        with_deep_stack(|| {
            let space = self.space(budget)?;
            let lints = space.run(Lint(&*self.searched_model(&[])?, settings, budget))?;
            Ok(Linted { space, lints })
        })
    }

    /// Drops dead transitions and false optional guards, and gives each hidden deadlock a transition
    /// `deadlock` to a new state that has none. Every product keeps its other runs.
    pub fn repaired(&self, lints: &Lints<ProductSet>) -> Result<Listing, Diagnostic> {
        let edges = |found: &[(EdgeAt, ProductSet)]| found.iter().map(|(edge, _)| *edge).collect::<HashSet<_>>();
        let (dead, false_optional) = (edges(&lints.dead), edges(&lints.false_optional));
        let guard = |edge, guard| match false_optional.contains(&edge) {
            true => Some(Formula::TRUE),
            false => (!dead.contains(&edge)).then_some(guard),
        };
        let mut listing = with_deep_stack(|| self.listing_of_text(guard))?.ok_or_else(|| {
            Diagnostic::error("only an explicit transition system, with its features, can be repaired")
                .help("change the model's text, or write it as one with `kindred convert`")
        })?;
        let mut guards = vec![Vec::new(); listing.states.len()];
        listing.transitions.iter().for_each(|it| guards[it.source].push(it.guard.clone()));
        let target = listing.states.len();
        for ((_, location), _) in &lints.hidden_deadlocks {
            let (source, guards) = (location.index(), std::mem::take(&mut guards[location.index()]));
            if !guards.is_empty() {
                let (action, guard) = (Some("deadlock".to_owned()), !Formula::or(guards));
                listing.transitions.push(Transition { source, action, guard, target });
            }
        }
        let mut names = std::iter::successors(Some("DEADLOCK".to_owned()), |name| Some(format!("{name}_")));
        listing.states.extend(names.find(|name| !listing.states.contains(name)));
        listing.drop_isolated_states();
        Ok(listing)
    }
}
