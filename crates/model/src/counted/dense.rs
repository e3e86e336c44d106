//! A model that counts time, as one with real clocks.
//!
//! No bound is strict, so both have the same sequences of steps (Henzinger, Manna and Pnueli, ICALP 1992).
//!
//! A candidate may turn up after its latest time, and must then stop time without barring the step that brought it.
//! So its bound is an invariant only while a flag is up. Each step lowers the flag, which stops time, and the time
//! process raises it if no candidate is overdue.

use std::collections::BTreeMap;

use super::{CountedTime, Waiting, Watched, both, less, not};
use crate::{Edge, Effect, Expr, ExprKind, Initial, LocationId, Model, Place, Type, UnaryOp, Variable, VariableId};

impl CountedTime {
    /// About how many combinations of instants its windows allow, if all were open at once.
    pub fn instants(&self) -> f64 {
        let width = |edge: &Watched| {
            let [earliest, latest] = edge.bounds.as_ref()?;
            Some((f64::from(latest.as_constant()?) - f64::from(earliest.as_constant()?)) / f64::from(self.unit))
        };
        let widest = |own: &[Watched]| 1.0 + own.iter().filter_map(width).fold(0.0, f64::max);
        let can_overlap = self.clocks.len() + self.countdowns.len() > 1;
        self.edges.chunk_by(|a, b| a.machine == b.machine).filter(|_| can_overlap).map(widest).product()
    }

    /// Whether the expression reads how much of a countdown is left.
    pub fn is_read_by(&self, expr: &Expr) -> bool {
        expr.contains(|kind| matches!(kind, ExprKind::Read(place) if self.countdowns.contains(&place.variable)))
    }

    /// The countdown of which the condition asks whether it has run out.
    fn expired(&self, condition: &Expr) -> Option<VariableId> {
        let ExprKind::Unary(UnaryOp::Not, inner) = &condition.kind else { return None };
        let ExprKind::Read(place) = &inner.kind else { return None };
        Some(place.variable).filter(|variable| self.countdowns.contains(variable))
    }
}

/// A clock, and the time that it must not pass while its edge is a candidate.
type Deadline = (VariableId, Expr);

impl Model {
    /// Locations and edges keep their positions, and the time process has one edge that only lets time go on.
    ///
    /// There is none if some candidate waits for two clocks, since the times before that are no zone. Nor is there
    /// if a time is computed, since zones need a limit for each clock.
    pub fn with_dense_time(&self) -> Option<Model> {
        let (time, mut dense) = (self.counted_time.as_ref()?, self.clone());
        if time.edges.iter().flat_map(|edge| edge.bounds.iter().flatten()).any(|bound| bound.as_constant().is_none())
            || time.countdowns.iter().any(|&left| self[left].ty.max == i32::MAX)
        {
            return None;
        }
        let span = self[time.machine].span;
        let mut clock = |name: String| dense.declare(Variable::scalar(name, Type::CLOCK, None, span));
        let since_step = clock("since the last step".into());
        let timers: BTreeMap<VariableId, VariableId> =
            time.countdowns.iter().map(|&left| (left, clock(format!("{} set", self[left].element_name(0))))).collect();
        for &clock in time.clocks.values().chain(timers.values()).chain([&since_step]) {
            (dense[clock].ty, dense[clock].initial) = (Type::CLOCK, Initial::Values(Vec::new()));
        }
        let flag = dense.declare(Variable::scalar("time passes", Type::BOOLEAN, None, span));
        let read = |variable| Expr::read(variable, span);
        let assign = |variable, value| Effect::Assign(Place::of(variable, span), Expr::constant(value, span));

        // A countdown keeps the time that it was set to, and a clock runs up to that.
        for (id, machine) in dense.machines.iter_mut().enumerate() {
            let own = time.clocks.get(&crate::MachineId::new(id));
            for edge in machine.locations.iter_mut().flat_map(|location| &mut location.edges) {
                let set: Vec<&VariableId> = edge.writes().filter_map(|place| timers.get(&place.variable)).collect();
                edge.effects.extend(set.into_iter().chain(own).chain([&since_step, &flag]).map(|&it| assign(it, 0)));
                edge.guard.iter_mut().for_each(|guard| {
                    guard.rewrite(&mut |expr| {
                        if let Some(left) = time.expired(expr) {
                            *expr = not(less(&read(timers[&left]), &read(left)));
                        }
                    });
                });
            }
        }

        let (mut untimed, mut deadlines) = (Vec::new(), Vec::<Option<Deadline>>::new());
        for edge in &time.edges {
            let parts = edge.ready.conjuncts();
            let expiries = parts.iter().filter_map(|part| time.expired(part)).map(|left| (timers[&left], read(left)));
            let delay = edge.bounds.iter().map(|[_, latest]| (time.clocks[&edge.machine], latest.clone()));
            let mut own = delay.chain(expiries);
            deadlines.push(own.next());
            let ready = Expr::all(parts.iter().copied().filter(|part| time.expired(part).is_none()).cloned(), span);
            if own.next().is_some() || time.is_read_by(&ready) {
                return None;
            }
            untimed.push(Watched { ready, bounds: None, ..edge.clone() });
        }
        let edges = || untimed.iter().zip(&deadlines);
        let waiting = |edges| Waiting { edges, clocks: &time.clocks, countdowns: &[], span };
        for (edge, (clock, latest)) in edges().filter_map(|(edge, deadline)| Some((edge, deadline.as_ref()?))) {
            let opposite = edge.rendezvous.map(|(channel, sends)| (channel, !sends));
            let is_partner =
                |it: &Watched| opposite.is_some() && it.rendezvous == opposite && it.machine != edge.machine;
            if edges().any(|(other, deadline)| is_partner(other) && deadline.is_some()) {
                return None;
            }
            let partners: Vec<&Watched> = untimed.iter().filter(|other| is_partner(other)).collect();
            let offers = partners.chunk_by(|a, b| a.machine == b.machine).map(|own| waiting(&[]).offers(own, 0));
            let has_partner = opposite.map(|_| Expr::any(offers, span));
            let applies = Expr::all([read(flag), edge.ready.clone()].into_iter().chain(has_partner), span);
            let bound = Expr::any([not(applies), not(less(latest, &read(*clock)))], span);
            let invariant = &mut dense[edge.machine][edge.location].invariant;
            *invariant = Some(Expr::all(invariant.take().into_iter().chain([bound]), span));
        }

        let prompt: Vec<Watched> = edges().filter(|(_, deadline)| deadline.is_none()).map(|it| it.0.clone()).collect();
        let is_worth_waiting = both(not(waiting(&prompt).has_candidate(0)), waiting(&untimed).has_candidate(0));
        let (guard, effects) = (Some(both(not(read(flag)), is_worth_waiting)), vec![assign(flag, 1)]);
        let location = &mut dense[time.machine][LocationId::new(0)];
        location.edges = vec![Edge { guard, effects, ..Edge::skip(LocationId::new(0), span) }];
        location.invariant =
            Some(Expr::any([read(flag), not(less(&Expr::constant(0, span), &read(since_step)))], span));
        Some(Model { counted_time: None, ..dense })
    }
}
