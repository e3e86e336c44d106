//! Which variables can still matter at each location. States that differ only in others are searched once.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use kindred_model::{
    Action, Edge, Effect, Expr, ExprKind, LocationId, MachineId, Model, Overflow, Pattern, Type, VariableId,
};

pub struct Relevance {
    /// Those that another process can read.
    shared: FixedBitSet,
    /// By machine and location.
    needed: Vec<Vec<FixedBitSet>>,
}

pub fn for_each_read(expr: &Expr, mut visit: impl FnMut(VariableId)) {
    expr.walk(&mut |expr| {
        if let ExprKind::Read(place) | ExprKind::Remote(_, place) = &expr.kind {
            visit(place.variable);
        }
    });
}

impl Relevance {
    /// With `outputs_matter`, so does all that an action or a bridge shows.
    pub fn new(model: &Model, outputs_matter: bool) -> Self {
        let mut shared = FixedBitSet::with_capacity(model.variables.len());
        shared.extend(
            (0..model.variables.len()).filter(|&it| model.processes.len() > 1 && model.variables[it].owner.is_none()),
        );
        let edges = || model.machines.iter().flat_map(|it| &it.locations).flat_map(|it| &it.edges);
        let others =
            model.bridges.iter().map(|it| &it.condition).chain(model.machines.iter().flat_map(|it| &it.provided));
        for expr in
            edges().flat_map(|it| it.expressions().chain(it.label.iter().flat_map(|it| &it.arguments))).chain(others)
        {
            expr.walk(&mut |expr| {
                shared.extend(if let ExprKind::Remote(_, it) = &expr.kind { Some(it.variable.index()) } else { None })
            });
        }
        let mut relevance = Self { shared, needed: Vec::new() };
        for (id, machine) in model.machines.iter().enumerate() {
            let mut needed = vec![FixedBitSet::with_capacity(model.variables.len()); machine.locations.len()];
            let mut entering = vec![Vec::new(); needed.len()];
            for (source, location) in machine.locations.iter().enumerate() {
                location.edges.iter().for_each(|edge| entering[edge.target.index()].push((source, edge)));
                machine.provided.iter().for_each(|it| for_each_read(it, |it| needed[source].insert(it.index())));
            }
            for bridge in model.bridges.iter().filter(|bridge| outputs_matter && bridge.machine.index() == id) {
                for_each_read(&bridge.condition, |it| needed[bridge.location.index()].insert(it.index()));
            }
            let mut changed: BTreeSet<usize> = (0..needed.len()).filter(|_| !model.variables.is_empty()).collect();
            while let Some(target) = changed.pop_last() {
                for &(source, edge) in &entering[target] {
                    let before = relevance.before(model, edge, needed[target].clone(), outputs_matter);
                    if !before.is_subset(&needed[source]) {
                        needed[source].union_with(&before);
                        changed.insert(source);
                    }
                }
            }
            relevance.needed.push(needed);
        }
        relevance
    }

    fn before(&self, model: &Model, edge: &Edge, mut needed: FixedBitSet, outputs_matter: bool) -> FixedBitSet {
        let note =
            |needed: &mut FixedBitSet, expr: &Expr| for_each_read(expr, |variable| needed.insert(variable.index()));
        for effect in edge.effects.iter().rev() {
            match effect {
                Effect::Assign(place, value) => {
                    let (position, ty) = (place.variable.index(), model[place.variable].ty);
                    let can_overflow = ty.sort().is_none()
                        && ty.overflow == Overflow::Fault
                        && ty != Type::BOOLEAN
                        && !is_copy(model, edge, value, ty);
                    let matters = needed[position] || self.shared[position] || can_overflow;
                    needed.set(position, needed[position] && !place.indices.is_empty());
                    place.indices.iter().chain(deciding(value, matters)).for_each(|expr| note(&mut needed, expr));
                }
                Effect::Assert(condition) => note(&mut needed, condition),
                _ => {}
            }
        }
        match &edge.action {
            Action::Send { channel, values, .. } => values.iter().chain([channel]).for_each(|it| note(&mut needed, it)),
            Action::Receive { channel, patterns, .. } => {
                patterns.iter().flat_map(Pattern::expressions).chain([channel]).for_each(|it| note(&mut needed, it));
            }
            _ => {}
        }
        let arguments =
            edge.label.iter().flat_map(|label| &label.arguments).flat_map(|it| deciding(it, outputs_matter));
        arguments.chain(&edge.guard).for_each(|expr| note(&mut needed, expr));
        needed
    }

    pub fn matters(&self, variable: VariableId, machine: MachineId, location: LocationId) -> bool {
        self.shared[variable.index()] || self.needed[machine.index()][location.index()][variable.index()]
    }
}

/// All of an expression if its value matters, and otherwise what decides whether it faults.
fn deciding(expr: &Expr, value_matters: bool) -> &[Expr] {
    match &expr.kind {
        ExprKind::Read(place) if !value_matters => &place.indices,
        _ if value_matters || expr.may_fault() => std::slice::from_ref(expr),
        _ => &[],
    }
}

/// Whether the value is that of a variable or a parameter of this very type.
fn is_copy(model: &Model, edge: &Edge, value: &Expr, ty: Type) -> bool {
    match &value.kind {
        ExprKind::Read(place) => model[place.variable].ty == ty,
        ExprKind::Parameter(position) => edge.parameters[*position].ty == ty,
        _ => false,
    }
}
