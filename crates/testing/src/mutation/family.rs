//! All mutants as one family. Each edge that some mutant has is there once, guarded by the tags that have it.

use kindred_model::{
    BinaryOp, Edge, Expr, ExprKind, Feature, Location, LocationId, MachineId, Model, ProcessRef, UnaryOp,
};
use kindred_source::Span;
use kindred_verify::{EdgeAt, LocationAt};

use super::operators::Change;
use super::tags::{Tags, joined};
use crate::algebra::{Algebra, Set};
use crate::parts::Parts;
use crate::system::System;

/// The numbers of the mutations, by what they change.
pub struct Changes<'a> {
    model: &'a Model,
    parts: &'a Parts,
    replacing: Vec<Vec<(usize, &'a [Edge])>>,
    adding: Vec<Vec<(usize, &'a Edge)>>,
    removing: Vec<Vec<usize>>,
    starting: Vec<(usize, LocationAt)>,
}

/// An edge of the mutants that have the mutation `needs` and none of `unless`.
struct Variant<'a> {
    edge: &'a Edge,
    /// The position of the edge that it is or stands for.
    origin: Option<usize>,
    needs: Option<usize>,
    unless: Vec<usize>,
}

impl<'a> Changes<'a> {
    pub fn new(model: &'a Model, parts: &'a Parts, changes: impl Iterator<Item = &'a Change>) -> Self {
        let (replacing, locations) = (vec![Vec::new(); parts.transitions.len()], parts.locations.len());
        let (adding, removing) = (vec![Vec::new(); locations], vec![Vec::new(); locations]);
        let mut all = Self { model, parts, replacing, adding, removing, starting: Vec::new() };
        for (number, change) in changes.enumerate() {
            match change {
                Change::Replace(at, edges) => all.replacing[parts.transition(*at) as usize].push((number, &edges[..])),
                Change::Add(at, edge) => all.adding[parts.location(*at) as usize].push((number, edge)),
                Change::Remove(at) => all.removing[parts.location(*at) as usize].push(number),
                Change::Start(at) => all.starting.push((number, *at)),
            }
        }
        all
    }

    fn removing(&self, at: LocationAt) -> &[usize] {
        &self.removing[self.parts.location(at) as usize]
    }

    /// A replacement comes before the edge that it replaces, and an added edge last.
    fn variants(&self, location: LocationAt) -> Vec<Variant<'a>> {
        let mut variants = Vec::new();
        let mut add = |edge: &'a Edge, origin, needs, replaced: &[(usize, &[Edge])]| {
            let unless = replaced.iter().map(|it| it.0).chain(self.removing((location.0, edge.target)).iter().copied());
            variants.push(Variant { edge, origin, needs, unless: unless.collect() });
        };
        for (position, edge) in self.model[location.0][location.1].edges.iter().enumerate() {
            let transition = self.parts.transition(EdgeAt { location, edge: position }) as usize;
            let replacing = &self.replacing[transition];
            if self.parts.transitions[transition].at.edge == position {
                for &(number, edges) in replacing {
                    edges.iter().for_each(|edge| add(edge, Some(position), Some(number), &[]));
                }
            }
            add(edge, Some(position), None, replacing);
        }
        let added = &self.adding[self.parts.location(location) as usize];
        added.iter().for_each(|&(number, edge)| add(edge, None, Some(number), &[]));
        variants
    }

    /// The graph of an explicit system's mutants. There is none if a change makes it more than that.
    pub fn listed(&self, tags: &Tags, sets: &mut Algebra) -> Option<System> {
        let having = |needs: Option<usize>, unless: &[usize], sets: &mut Algebra| {
            let barred = sets.union(unless.iter().map(|&number| tags.having[number]));
            sets.minus(needs.map_or(Set::ALL, |number| tags.having[number]), barred)
        };
        let (mut system, machine) = (System::listed(), &self.model.machines[0]);
        for source in 0..machine.locations.len() {
            for variant in self.variants((MachineId::new(0), LocationId::new(source))) {
                let among = having(variant.needs, &variant.unless, sets);
                system.add_edge(source, variant.edge, among, &[], sets)?;
            }
        }
        let moving: Vec<usize> = self.starting.iter().map(|&(number, _)| number).collect();
        let mut initial = vec![(machine.start.index() as u32, having(None, &moving, sets))];
        let mut stuck = Set::EMPTY;
        for &(number, at) in &self.starting {
            let present = having(Some(number), self.removing(at), sets);
            initial.push((at.1.index() as u32, present));
            let lacking = sets.minus(tags.having[number], present);
            sets.add(&mut stuck, lacking);
        }
        // A mutant that lacks its start still has the empty trace.
        initial.push((machine.locations.len() as u32, stuck));
        Some(system.finish(machine.locations.len() + 1, initial))
    }

    /// A model with the bits of the tags as more features. A machine with another start gets a silent first step.
    pub fn model(&self, tags: &Tags) -> Model {
        let mut model = Model { properties: Vec::new(), ..self.model.clone() };
        model.features.extend((0..tags.bits()).map(|bit| Feature { name: format!("#{bit}"), span: Span::default() }));
        let conditions = |needs: Option<usize>, unless: &[usize], span| -> Vec<Expr> {
            let barred = unless.iter().map(|&number| Expr::unary(UnaryOp::Not, tags.guard(number, span)));
            needs.map(|number| tags.guard(number, span)).into_iter().chain(barred).collect()
        };
        let starts_of = |machine| self.starting.iter().filter(move |(_, at)| at.0 == machine);
        // Nobody may move, and so notice, while a process has yet to take that step.
        let mut has_begun = Vec::new();
        for (id, process) in model.processes.iter().enumerate().filter(|(_, it)| starts_of(it.machine).count() > 0) {
            let (machine, span) = (process.machine, self.model[process.machine].span);
            let process = ProcessRef { machine, id: Some(Box::new(Expr::constant(id as i32, span))) };
            let waiting = ExprKind::At(process, vec![LocationId::new(self.model[machine].locations.len())]);
            has_begun.push(Expr::unary(UnaryOp::Not, Expr::new(waiting, span)));
        }
        if model.processes.len() == 1 {
            has_begun.clear();
        }
        for &(location, _) in &self.parts.locations {
            let (variants, mut edges) = (self.variants(location), Vec::new());
            for (position, Variant { edge, needs, unless, .. }) in variants.iter().enumerate() {
                let is_preferred =
                    |&other: &usize| variants[other].origin.is_some_and(|it| edge.yields_to.contains(&it));
                let mut guards = conditions(*needs, unless, edge.span);
                guards.extend(has_begun.iter().chain(&edge.guard).cloned());
                edges.push(Edge {
                    yields_to: (0..if edge.yields_to.is_empty() { 0 } else { position }).filter(is_preferred).collect(),
                    guard: Some(joined(BinaryOp::And, guards, edge.span)),
                    ..Edge::clone(edge)
                });
            }
            model[location.0][location.1].edges = edges;
        }
        for (id, machine) in model.machines.iter_mut().enumerate() {
            let (starts, span) = (starts_of(MachineId::new(id)), machine.span);
            let moving: Vec<usize> = starts.clone().map(|&(number, _)| number).collect();
            let edge =
                |target, guards| Edge { guard: Some(joined(BinaryOp::And, guards, span)), ..Edge::skip(target, span) };
            if !moving.is_empty() {
                let others = starts.map(|&(number, at)| edge(at.1, conditions(Some(number), self.removing(at), span)));
                let edges = others.chain([edge(machine.start, conditions(None, &moving, span))]).collect();
                machine.start = LocationId::new(machine.locations.len());
                machine.locations.push(Location { edges, span, ..Location::default() });
            }
        }
        model
    }
}
