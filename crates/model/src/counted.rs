//! Time that is counted in whole units, and the ordinary process that makes it pass.
//!
//! Each process has one clock, which every step of it resets. A *candidate* is an edge that is enabled, time
//! aside, or the two edges of such a rendezvous. It may be taken once the clock of each of its processes has reached
//! the earliest time of its edge. Time stands still while, for some candidate, each has reached the latest.
//!
//! A clock stops at the last bound that its process waits for. Time goes straight to the next bound of a clock that
//! runs: nothing is enabled or disabled in between. Only where a candidate may be taken or put off, and two
//! clocks run, do the instants in between differ. There it goes by the greatest common divisor of all bounds.

mod dense;

use std::collections::BTreeMap;

use kindred_source::Span;

use crate::{
    Action, BinaryOp, ChannelQuery, Edge, Effect, Expr, ExprKind, Initial, Location, LocationId, Machine, MachineId,
    Mark, Model, Notation, Place, Process, Text, Type, UnaryOp, Variable, VariableId,
};

/// When an edge may be taken. An edge with no delay has both bounds at 0. Reversed bounds are swapped.
#[derive(Clone, Debug)]
pub struct Delay {
    pub earliest: Expr,
    /// With none, it is the earliest.
    pub latest: Option<Expr>,
}

/// By machine, location and edge. The bounds read only variables of their own machine.
pub type Delays = BTreeMap<(MachineId, LocationId, usize), Delay>;

/// What [`Model::count_time`] was given, and what it added. The machines and variables carry all of its meaning.
#[derive(Clone, Debug)]
pub struct CountedTime {
    pub delays: Delays,
    /// Global variables that fall with time until they are 0. A guard may only ask whether they are.
    pub countdowns: Vec<VariableId>,
    /// Its one edge lets time pass, and prints how much.
    pub machine: MachineId,
    pub clocks: BTreeMap<MachineId, VariableId>,
    /// The greatest common divisor of all bounds.
    unit: i32,
    edges: Vec<Watched>,
}

/// An edge as the time process sees it.
#[derive(Clone, Debug)]
struct Watched {
    machine: MachineId,
    location: LocationId,
    /// Its guard holds, and its buffer has room or a message.
    ready: Expr,
    /// The part of its guard that cannot change while its process waits.
    awaited: Expr,
    /// The earliest and the latest time.
    bounds: Option<[Expr; 2]>,
    /// The channel, and whether this end sends.
    rendezvous: Option<(VariableId, bool)>,
}

fn both(left: Expr, right: Expr) -> Expr {
    let span = left.span;
    Expr::all([left, right], span)
}

fn less(left: &Expr, right: &Expr) -> Expr {
    Expr::binary(BinaryOp::Less, left.clone(), right.clone())
}

fn not(condition: Expr) -> Expr {
    Expr::unary(UnaryOp::Not, condition)
}

fn gcd(a: i32, b: i32) -> i32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The smallest type that holds the times up to the greatest of these. `None` is a time that is not known.
fn time_type(times: impl Iterator<Item = Option<i32>>) -> Type {
    let most = times.map(|time| time.unwrap_or(i32::MAX)).fold(1, i32::max);
    Type::wrapping(0, (u32::MAX >> most.leading_zeros()) as i32, Notation::Number)
}

impl Model {
    /// Gives the edges their delays. Locations and edges keep their positions.
    ///
    /// Each machine must run as one process, with its variables local. Channels must be named directly, receives
    /// must take any message, and no edge may yield to another or keep control.
    pub fn count_time(&mut self, delays: Delays, countdowns: Vec<VariableId>, span: Span) {
        if delays.is_empty() && countdowns.is_empty() {
            return;
        }
        let constants = self.constants();
        let edges = self.watched_edges(&delays, &constants);
        let mut times: Vec<Option<i32>> =
            edges.iter().flat_map(|edge| edge.bounds.iter().flatten()).map(Expr::as_constant).collect();
        for &countdown in &countdowns {
            let stored = self.all_edges().flat_map(|edge| &edge.effects).filter_map(|effect| match effect {
                Effect::Assign(place, value) if place.variable == countdown => Some(folded(value, &constants)),
                _ => None,
            });
            let stored: Vec<Option<i32>> = stored.map(|value| value.as_constant()).collect();
            self[countdown].ty = time_type(stored.iter().copied());
            times.extend(stored);
        }
        let unit = times.iter().map(|time| time.unwrap_or(1).max(0)).fold(0, gcd).max(1);

        let mut clocks = BTreeMap::new();
        for own in edges.chunk_by(|a, b| a.machine == b.machine) {
            let (machine, latest) = (own[0].machine, own.iter().flat_map(|edge| &edge.bounds).map(|it| &it[1]));
            if latest.clone().next().is_some() {
                let ty = time_type(latest.map(Expr::as_constant));
                let name = format!("{} waited", self[machine].name);
                clocks.insert(machine, self.declare(Variable::scalar(name, ty, None, span)));
            }
        }
        for edge in &edges {
            let clock = clocks.get(&edge.machine);
            if let Some(&clock) = clock.filter(|_| edge.bounds.is_some()) {
                self.reset_on_leaving(edge.machine, edge.location, clock);
            }
        }
        for (edge, &(machine, location, position)) in edges.iter().filter(|it| it.bounds.is_some()).zip(delays.keys()) {
            let earliest = edge.bounds.as_ref().map(|[earliest, _]| local(earliest));
            let edge = &mut self[machine][location].edges[position];
            let is_due = earliest.map(|earliest| not(less(&Expr::read(clocks[&machine], span), &earliest)));
            edge.guard = Some(Expr::all(edge.guard.take().into_iter().chain(is_due), span));
        }

        let elapsed_type = time_type(times.into_iter());
        let elapsed = self.declare(Variable::scalar("elapsed", elapsed_type, None, span));
        let wait = Waiting { edges: &edges, clocks: &clocks, countdowns: &countdowns, span };
        let passing = vec![wait.edge(elapsed, elapsed_type.max, unit)];
        let locations = vec![Location { marks: vec![Mark::End], edges: passing, span, ..Location::default() }];
        let machine = MachineId::new(self.machines.len());
        self.machines.push(Machine { name: "time".into(), locations, start: LocationId::new(0), provided: None, span });
        self.processes.push(Process { machine, priority: 1 });
        self.counted_time = Some(CountedTime { delays, countdowns, machine, clocks, unit, edges });
    }

    fn all_edges(&self) -> impl Iterator<Item = &Edge> {
        self.machines.iter().flat_map(|machine| &machine.locations).flat_map(|location| &location.edges)
    }

    /// By variable: its value, if it is a number that is never written.
    fn constants(&self) -> Vec<Option<i32>> {
        let initial = |variable: &Variable| match &variable.initial {
            Initial::Values(values) if values.len() == 1 => values[0].as_constant(),
            _ => None,
        };
        let mut constants: Vec<Option<i32>> = self.variables.iter().map(initial).collect();
        self.all_edges().flat_map(Edge::writes).for_each(|place| constants[place.variable.index()] = None);
        constants
    }

    fn reset_on_leaving(&mut self, machine: MachineId, location: LocationId, clock: VariableId) {
        for edge in &mut self[machine][location].edges {
            if !edge.writes().any(|place| place.variable == clock) {
                edge.effects.push(Effect::Assign(Place::of(clock, edge.span), Expr::constant(0, edge.span)));
            }
        }
    }

    /// In the order of the keys of the delays.
    fn watched_edges(&self, delays: &Delays, constants: &[Option<i32>]) -> Vec<Watched> {
        let outside = |expr: &Expr| self.seen_from_outside(folded(expr, constants));
        let is_shared = |kind: &ExprKind| match kind {
            ExprKind::Read(place) => self[place.variable].owner.is_none(),
            _ => false,
        };
        let watched = |machine, location, position, edge: &Edge| {
            debug_assert!(edge.yields_to.is_empty() && edge.control == crate::Control::Release);
            let (mut ready, mut rendezvous) = (Vec::from_iter(edge.guard.as_ref().map(outside)), None);
            if let Action::Send { channel, .. } | Action::Receive { channel, .. } = &edge.action {
                let ExprKind::Read(Place { variable, .. }) = channel.kind else {
                    panic!("a channel is named directly")
                };
                let query = |query| Expr::new(ExprKind::Channel(query, Box::new(channel.clone())), edge.span);
                match (&self[variable].initial, matches!(edge.action, Action::Send { .. })) {
                    (&Initial::Channels(ty), sends) if self[ty].capacity == 0 => rendezvous = Some((variable, sends)),
                    (_, true) => ready.push(not(query(ChannelQuery::Full))),
                    (_, false) => ready.push(less(&Expr::constant(0, edge.span), &query(ChannelQuery::Length))),
                }
            }
            let awaited = edge.guard.iter().flat_map(Expr::conjuncts).filter(|part| !part.contains(is_shared));
            let bounds = delays.get(&(machine, location, position)).map(|Delay { earliest, latest }| {
                let Some(latest) = latest else { return [outside(earliest), outside(earliest)] };
                let either = |yes: &Expr, no: &Expr| Expr::conditional(less(latest, earliest), yes.clone(), no.clone());
                [outside(&either(latest, earliest)), outside(&either(earliest, latest))]
            });
            let (ready, awaited) = (Expr::all(ready, edge.span), Expr::all(awaited.map(outside), edge.span));
            Watched { machine, location, ready, awaited, bounds, rendezvous }
        };
        let mut all = Vec::new();
        for (machine, drawn) in self.machines.iter().enumerate() {
            for (location, place) in drawn.locations.iter().enumerate() {
                let (machine, location) = (MachineId::new(machine), LocationId::new(location));
                all.extend(place.edges.iter().enumerate().map(|(at, edge)| watched(machine, location, at, edge)));
            }
        }
        all
    }

    /// The expression as a property, or any other process, can evaluate it.
    pub fn seen_from_outside(&self, mut expr: Expr) -> Expr {
        expr.rewrite(&mut |expr| {
            if let ExprKind::Read(place) = &expr.kind
                && let Some(machine) = self[place.variable].owner
            {
                expr.kind = ExprKind::Remote(crate::ProcessRef { machine, id: None }, place.clone());
            }
        });
        expr
    }
}

fn folded(expr: &Expr, constants: &[Option<i32>]) -> Expr {
    let mut expr = expr.clone();
    expr.rewrite(&mut |expr| match &expr.kind {
        ExprKind::Read(place) => constants[place.variable.index()].into_iter().for_each(|value| {
            *expr = Expr::constant(value, expr.span);
        }),
        _ => expr.fold(),
    });
    expr
}

/// Undoes [`Model::seen_from_outside`].
fn local(expr: &Expr) -> Expr {
    let mut expr = expr.clone();
    expr.rewrite(&mut |expr| {
        if let ExprKind::Remote(_, place) = &expr.kind {
            expr.kind = ExprKind::Read(place.clone());
        }
    });
    expr
}

/// The parts of the edge that lets time pass.
struct Waiting<'a> {
    edges: &'a [Watched],
    clocks: &'a BTreeMap<MachineId, VariableId>,
    countdowns: &'a [VariableId],
    span: Span,
}

impl Waiting<'_> {
    fn clock(&self, machine: MachineId) -> Expr {
        Expr::read(self.clocks[&machine], self.span)
    }

    fn is_at(&self, edge: &Watched) -> Expr {
        Expr::at(edge.machine, vec![edge.location], self.span)
    }

    /// For bounds of one machine, each with its edge and a condition: where and when each applies.
    ///
    /// Equal constants with no condition are one, so that a step of time does not test every location in turn.
    fn applying<'e>(&self, bounds: impl Iterator<Item = (&'e Watched, &'e Expr, &'e Expr)>) -> Vec<(Expr, &'e Expr)> {
        let (mut plain, mut others) = (BTreeMap::new(), Vec::new());
        for (edge, condition, bound) in bounds {
            match bound.as_constant().filter(|_| condition.as_constant() == Some(1)) {
                Some(time) => plain.entry(time).or_insert((edge.machine, bound, Vec::new())).2.push(edge.location),
                None => others.push((both(self.is_at(edge), condition.clone()), bound)),
            }
        }
        let plain = plain.into_values().map(|(machine, bound, places)| (Expr::at(machine, places, self.span), bound));
        plain.chain(others).collect()
    }

    /// Whether one of these edges of one machine is ready, and has reached its bound at this position.
    fn offers(&self, edges: &[&Watched], bound: usize) -> Expr {
        let (mut always, mut sometimes, mut timed) = (Vec::new(), Vec::new(), Vec::new());
        for here in edges.chunk_by(|a, b| a.location == b.location) {
            let prompt = here.iter().filter(|edge| edge.bounds.is_none());
            match Expr::any(prompt.map(|edge| edge.ready.clone()), self.span) {
                offer if offer.as_constant() == Some(1) => always.push(here[0].location),
                offer => {
                    sometimes.extend((offer.as_constant() != Some(0)).then(|| both(self.is_at(here[0]), offer)));
                    timed.extend(here.iter().filter_map(|&it| Some((it, &it.ready, &it.bounds.as_ref()?[bound]))));
                }
            }
        }
        let is_due = |(applies, bound)| both(applies, not(less(&self.clock(edges[0].machine), bound)));
        sometimes.extend(self.applying(timed.into_iter()).into_iter().map(is_due));
        // One test for all of them, so that a step between two stays unnoticed and can be reduced.
        let always = (!always.is_empty()).then(|| Expr::at(edges[0].machine, always, self.span));
        Expr::any(always.into_iter().chain(sometimes), self.span)
    }

    /// Whether all processes of some candidate have reached their bound at this position.
    fn has_candidate(&self, bound: usize) -> Expr {
        let mut ends = BTreeMap::<_, BTreeMap<MachineId, Vec<&Watched>>>::new();
        for edge in self.edges {
            ends.entry(edge.rendezvous).or_default().entry(edge.machine).or_default().push(edge);
        }
        let mut candidates = Vec::new();
        for (&end, machines) in &ends {
            for (machine, edges) in machines {
                match end {
                    None => candidates.push(self.offers(edges, bound)),
                    Some((channel, true)) => {
                        let receivers = ends.get(&Some((channel, false))).into_iter().flatten();
                        let others = receivers.filter(|(other, _)| *other != machine);
                        let taken = Expr::any(others.map(|(_, edges)| self.offers(edges, bound)), self.span);
                        candidates.push(both(self.offers(edges, bound), taken));
                    }
                    Some((_, false)) => {}
                }
            }
        }
        Expr::any(candidates, self.span)
    }

    fn edge(&self, elapsed: VariableId, longest: i32, unit: i32) -> Edge {
        let span = self.span;
        let (number, amount) = (|value| Expr::constant(value, span), Expr::read(elapsed, span));
        let assign = |variable, value| Effect::Assign(Place::of(variable, span), value);
        let shorten = |condition, to: Expr| {
            assign(elapsed, Expr::conditional(both(condition, less(&to, &amount)), to, amount.clone()))
        };
        let (mut effects, mut running, mut has_window) = (vec![assign(elapsed, number(longest))], Vec::new(), false);
        for own in self.edges.chunk_by(|a, b| a.machine == b.machine) {
            let Some(&clock) = self.clocks.get(&own[0].machine) else { continue };
            let (waited, timed) =
                (Expr::read(clock, span), own.iter().filter_map(|it| Some((it, it.bounds.as_ref()?))));
            let is_fixed = |[a, b]: &[Expr; 2]| a.as_constant().is_some() && a.as_constant() == b.as_constant();
            let latest = timed.clone().map(|(edge, bounds)| (edge, &edge.awaited, &bounds[1]));
            let earliest = timed.filter(|it| !is_fixed(it.1)).map(|(edge, bounds)| (edge, &edge.awaited, &bounds[0]));
            let waits_for = |(applies, bound): (Expr, &Expr)| both(applies, less(&waited, bound));
            for (applies, bound) in self.applying(earliest.clone().chain(latest.clone())) {
                let left = Expr::binary(BinaryOp::Subtract, bound.clone(), waited.clone());
                effects.push(shorten(waits_for((applies, bound)), left));
            }
            has_window |= earliest.count() > 0;
            running.push((clock, Expr::any(self.applying(latest).into_iter().map(waits_for), span), BinaryOp::Add));
        }
        for &countdown in self.countdowns {
            let runs = less(&number(0), &Expr::read(countdown, span));
            effects.push(shorten(runs.clone(), Expr::read(countdown, span)));
            running.push((countdown, runs, BinaryOp::Subtract));
        }
        let runs = || running.iter().map(|(_, runs, _)| runs.clone());
        if has_window && running.len() > 1 {
            let count = runs().fold(number(0), |sum, runs| Expr::binary(BinaryOp::Add, sum, runs));
            effects.push(shorten(both(less(&number(1), &count), self.has_candidate(0)), number(unit)));
        }
        for (variable, runs, op) in &running {
            let change = Expr::conditional(runs.clone(), amount.clone(), number(0));
            effects.push(assign(*variable, Expr::binary(*op, Expr::read(*variable, span), change)));
        }
        effects.extend([Effect::Print(vec![Text::Decimal(amount.clone())]), assign(elapsed, number(0))]);
        let guard = both(not(self.has_candidate(1)), Expr::any(runs(), span));
        Edge { guard: Some(guard), effects, ..Edge::skip(LocationId::new(0), span) }
    }
}
