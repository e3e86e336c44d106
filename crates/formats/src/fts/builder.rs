//! Making a model from named states and transitions.

use kindred_model::{
    ActionId, ActionKind, ActionType, Edge, Expr, Feature, FeatureId, Label, Location, LocationId, Machine, MachineId,
    Model, Presentation, Process,
};
use kindred_source::Span;
use rustc_hash::FxHashMap;

use super::Fts;

/// States, actions and features are declared by their first use.
pub struct Builder {
    model: Model,
    machine: Machine,
    states: FxHashMap<String, usize>,
    actions: FxHashMap<String, usize>,
    features: FxHashMap<String, usize>,
}

fn intern<T>(known: &mut FxHashMap<String, usize>, name: &str, table: &mut Vec<T>, new: impl FnOnce() -> T) -> usize {
    known.get(name).copied().unwrap_or_else(|| {
        known.insert(name.to_owned(), table.len());
        table.push(new());
        table.len() - 1
    })
}

impl Builder {
    pub fn new(name: &str, span: Span) -> Self {
        let start = LocationId::new(0);
        let machine = Machine { name: name.to_owned(), locations: Vec::new(), start, provided: None, span };
        let (states, actions, features) = Default::default();
        Self { model: Model::default(), machine, states, actions, features }
    }

    pub fn state(&mut self, name: &str, span: Span) -> LocationId {
        let new = || Location { names: vec![name.to_owned()], span, ..Location::default() };
        LocationId::new(intern(&mut self.states, name, &mut self.machine.locations, new))
    }

    pub fn feature(&mut self, name: &str, span: Span) -> FeatureId {
        let new = || Feature { name: name.to_owned(), span };
        FeatureId::new(intern(&mut self.features, name, &mut self.model.features, new))
    }

    pub fn features(&mut self) -> &mut Vec<Feature> {
        &mut self.model.features
    }

    pub fn location(&mut self, state: LocationId) -> &mut Location {
        &mut self.machine[state]
    }

    /// With no action it is silent.
    pub fn transition(
        &mut self,
        (source, action, target): (LocationId, Option<&str>, LocationId),
        guard: Option<Expr>,
        span: Span,
    ) {
        let label = action.map(|name| {
            let new = || ActionType { name: name.to_owned(), kind: ActionKind::Plain, parameters: Vec::new(), span };
            let action = ActionId::new(intern(&mut self.actions, name, &mut self.model.actions, new));
            Label { action, arguments: Vec::new() }
        });
        self.machine[source].edges.push(Edge { guard, label, ..Edge::skip(target, span) });
    }

    pub fn finish(self, start: LocationId) -> Fts {
        let mut model = Model {
            machines: vec![Machine { start, ..self.machine }],
            processes: vec![Process { machine: MachineId::new(0), priority: 1 }],
            presentation: Presentation::Transitions,
            ..self.model
        };
        super::order::arrange_features(&mut model);
        Fts { model, feature_model: None, warnings: Vec::new(), other_features: Vec::new() }
    }
}
