//! A family as an explicit featured transition system.

use std::collections::HashMap;

use kindred_formats::fts::{Listing, Transition, guard_formula};
use kindred_model::{LocationId, MachineId, Model};
use kindred_products::{FeatureModel, Formula, SetTask, Sets, Space};
use kindred_semantics::Move;
use kindred_source::{Budget, Diagnostic, Sources, Span, with_deep_stack};
use kindred_verify::{EdgeAt, Settings, unfold};

use super::Family;
use crate::Error;

impl Family {
    /// A transition system stays as it is, unless products are selected. Of any other model it is the graph
    /// that some product reaches. If the model has no actions, a step's action is its first statement.
    pub fn listing(&self, sources: &Sources, settings: Settings, budget: &Budget) -> Result<Listing, Error> {
        with_deep_stack(|| {
            if let Some(listing) = self.listing_of_text(|_, guard| Some(guard))?.filter(|_| self.selection.is_none()) {
                return Ok(listing);
            }
            let (space, model) = (&self.space(budget)?, &*self.searched_model(&[])?);
            let settings = Settings { reduce: false, ..settings };
            space.run(List { family: self, model, space, sources, settings, budget })
        })
    }

    fn selected_features(&self) -> FeatureModel {
        let mut features = self.features.clone();
        self.selection.iter().for_each(|selection| features.add_constraint(selection.clone(), Span::default()));
        features
    }

    /// The transitions for which `keep` gives a guard, if the model is an explicit system.
    pub(super) fn listing_of_text(
        &self,
        keep: impl Fn(EdgeAt, Formula) -> Option<Formula>,
    ) -> Result<Option<Listing>, Diagnostic> {
        if !self.behaviour.is_explicit() || self.ignores_features {
            return Ok(None);
        }
        let (model, vars, mut transitions) = (self.model(), self.mentioned()?, Vec::new());
        let machine = &model.machines[0];
        for (source, location) in machine.locations.iter().enumerate() {
            for (position, edge) in location.edges.iter().enumerate() {
                let at = EdgeAt { location: (MachineId::new(0), LocationId::new(source)), edge: position };
                let guard = edge.guard.as_ref().map_or(Formula::TRUE, |it| guard_formula(it, &|id| vars[id.index()]));
                let (action, target) =
                    (edge.label.as_ref().map(|it| model[it.action].name.clone()), edge.target.index());
                transitions.extend(keep(at, guard).map(|guard| Transition { source, action, guard, target }));
            }
        }
        let states = machine.locations.iter().map(|location| location.names[0].clone()).collect();
        let (name, start) = (machine.name.clone(), machine.start.index());
        Ok(Some(Listing { name, states, start, transitions, features: self.selected_features() }))
    }
}

struct List<'a> {
    family: &'a Family,
    model: &'a Model,
    space: &'a Space,
    sources: &'a Sources,
    settings: Settings,
    budget: &'a Budget,
}

impl List<'_> {
    fn statement(&self, taken: Move) -> Option<String> {
        if !self.model.actions.is_empty() || self.family.behaviour.is_explicit() {
            return None;
        }
        let edge = taken.edge(self.model);
        let words: Vec<&str> = self.sources.text(edge.span).split_whitespace().collect();
        Some(format!("{}[{}]: {}", self.model[taken.machine].name, taken.process, words.join(" ")))
    }
}

impl SetTask for List<'_> {
    type Output = Result<Listing, Error>;

    fn run<S: Sets>(self, sets: S) -> Self::Output {
        let graph = unfold(self.model, sets.clone(), self.settings, self.budget)??;
        if let Some((problem, _)) = graph.faulted {
            let error = Diagnostic::error("a transition system cannot say that a run ends in a fault");
            let error = error.label(problem.span, problem.kind.to_string());
            return Err(error.help("`kindred check --assertions` shows the run and its products").into());
        }
        let mut guards = HashMap::new();
        // A guard need only tell apart the products that reach its source.
        let mut guard = |products: S::Set, among: S::Set| {
            self.budget.check()?;
            let formula = || self.space.formula_among(&sets.export(products), &sets.export(among), self.budget);
            guards.entry((products, among)).or_insert_with(formula).clone().ok_or_else(|| {
                let error = Diagnostic::error("the products of a transition have no formula that is short enough");
                Error::from(error.help("narrow the family with --products"))
            })
        };
        let (mut states, mut transitions, mut start) = (Vec::new(), Vec::new(), 0);
        for (source, state) in graph.states.iter().enumerate() {
            let named = state.first_process.filter(|_| self.family.behaviour.is_explicit());
            states.push(
                named.map_or_else(|| format!("s{source}"), |at| self.model[at.machine][at.location].names[0].clone()),
            );
            for step in &state.steps {
                let action = step.action.map(|it| graph.actions[it].clone()).or_else(|| self.statement(step.shown));
                let guard = guard(step.products, state.reached)?;
                transitions.push(Transition { source, action, guard, target: step.target });
            }
        }
        if states.len() > 1 && graph.initial.iter().any(|&(state, _)| state != 0) {
            start = states.len();
            states.push("start".to_owned());
            for &(target, products) in &graph.initial {
                transitions.push(Transition {
                    source: start,
                    action: None,
                    guard: guard(products, sets.all())?,
                    target,
                });
            }
        }
        let (features, mut compared) = (&self.family.features, None);
        for Transition { guard, .. } in &transitions {
            let value = |var| features.values().iter().find(|value| value.bits().any(|bit| bit == var));
            guard.for_each_var(&mut |var| compared = compared.or_else(|| value(var)));
        }
        if let Some(value) = compared {
            let error = Diagnostic::error(format!(
                "a guard of a transition system cannot depend on the value of `{}`",
                value.name
            ));
            return Err(error.help(format!("fix it, as in --products '{} == VALUE'", value.name)).into());
        }
        let name = self.model.machines.first().map_or_else(String::new, |machine| machine.name.clone());
        Ok(Listing { name, states, start, transitions, features: self.family.selected_features() })
    }
}
