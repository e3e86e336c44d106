//! The edges of a location: which are enabled, and how a step goes on after each.
//!
//! Where at most one edge can be next, the code of a step runs straight on into it. Only a real
//! choice, a loop or a rendezvous hands a half-made step back to the stepper.

use kindred_model::{Action, BinaryOp, Control, Edge, LocationId};

use super::dispatch::Key;
use super::{Lowering, Origin, Path, Scope};
use crate::code::Block;
use crate::program::{Holder, Move, ProblemKind, Purpose, Then};
use crate::value::Value;

/// How much more code one edge may be followed by. Each fork doubles what comes after it.
pub struct Allowance {
    edges: usize,
    forks: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { edges: 128, forks: 6 }
    }
}

impl Lowering<'_, '_> {
    /// The guard and what the action needs, in the order in which they are tested.
    pub(super) fn with_guard(&mut self, edge: &Edge, can_act: impl FnOnce(&mut Self) -> Value) -> Value {
        let [early, late] = edge.guard_parts();
        let early = early.into_iter().map(|part| self.untimed_part(part)).reduce(Value::and).unwrap_or(true.into());
        late.into_iter().fold(early.and(can_act(self)), |earlier, part| earlier.and(self.untimed_part(part)))
    }

    pub(super) fn provided(&mut self) -> Value {
        let machine = self.scope.instance.map(|instance| &self.model[self.layout.instances[instance].machine]);
        machine.and_then(|machine| machine.provided.as_ref()).map_or(true.into(), |provided| self.value(provided))
    }

    /// Whether the process is allowed to move at all.
    pub(super) fn gate(&mut self, instance: usize, is_indivisible: bool) -> Value {
        if is_indivisible {
            return true.into();
        }
        let own = self.layout.instances[instance].process;
        let others = (0..self.layout.slots.len()).filter(|&other| other != own && self.usage.has_priorities);
        let outranks =
            |other| self.priority(other).binary(BinaryOp::Greater, self.priority(own)).and(self.can_move(other));
        Value::any(others.collect::<Vec<_>>().into_iter().map(outranks)).not().and(self.provided())
    }

    /// Whether the edge's guard holds and its action can run.
    pub(super) fn is_ready(&mut self, edge: &Edge, is_indivisible: bool) -> Value {
        self.readiness(edge, is_indivisible.then_some(false))
    }

    /// `partnered`, if given, stands in for the search for a receiver.
    fn readiness(&mut self, edge: &Edge, partnered: Option<bool>) -> Value {
        self.with_guard(edge, |this| match &edge.action {
            Action::Internal | Action::Join(_) => true.into(),
            Action::Exit => {
                let above = this.scope.instance.map_or(0, |instance| this.layout.instances[instance].process + 1);
                if above < this.layout.slots.len() { this.counter(above).not() } else { true.into() }
            }
            Action::Send { channel, values, .. } => {
                this.on_channel(channel, Some(values.len()), |this, queue| match partnered {
                    _ if !queue.is_rendezvous() => queue.has_room(),
                    Some(partnered) => partnered.into(),
                    None => this.has_partner(queue, values, &|_| true),
                })
            }
            Action::Receive { channel, patterns, selection, .. } => this.can_receive(channel, patterns, *selection),
        })
    }

    fn may_offer(&mut self, edge: &Edge, is_indivisible: bool) -> bool {
        !is_indivisible && matches!(&edge.action, Action::Send { channel, .. } if self.may_be_rendezvous(channel))
    }

    /// Whether one of these edges is enabled. `ready` holds their readiness, once it is known.
    pub(super) fn any_enabled(
        &mut self,
        edges: &[Edge],
        rivals: &[usize],
        ready: &mut [Option<Value>],
        is_indivisible: bool,
    ) -> Value {
        self.any_unbarred(edges, rivals, &mut |this, rival| {
            ready[rival].get_or_insert_with(|| this.is_ready(&edges[rival], is_indivisible)).clone()
        })
    }

    /// Whether one of these edges is ready, and yields to none that is so too.
    pub(super) fn any_unbarred(
        &mut self,
        edges: &[Edge],
        rivals: &[usize],
        is_ready: &mut dyn FnMut(&mut Self, usize) -> Value,
    ) -> Value {
        let enabled = |(rival, own)| self.any_unbarred(edges, own, is_ready).not().and(is_ready(self, rival));
        Value::any(kindred_model::contenders(edges, rivals).map(enabled))
    }

    pub(super) fn location(&mut self, instance: usize, location: LocationId, is_indivisible: bool) -> Block {
        let (edges, gate) = (self.edges(instance, location), self.gate(instance, is_indivisible));
        let mut ready = vec![None; edges.len()];
        // The first edges, as long as all later ones yield to them, form a chain of if and else.
        let mut yielders = vec![0; edges.len()];
        edges.iter().flat_map(|edge| &edge.yields_to).for_each(|&rival| yielders[rival] += 1);
        let is_link = |&index: &usize| {
            yielders[index] == edges.len() - index - 1 && !self.may_offer(&edges[index], is_indivisible) && {
                let ready = ready[index].insert(gate.clone().and(self.is_ready(&edges[index], is_indivisible)));
                !ready.is_featured && !ready.is_fallible
            }
        };
        let chained = (0..edges.len()).take_while(is_link).count();
        ready.iter_mut().take(chained).for_each(|ready| *ready = Some(false.into()));

        let mut block = Block::default();
        let mut cases = Vec::new();
        for index in (chained..edges.len()).chain((0..chained).rev()) {
            let (origin, edge) = (Origin { instance, location, edge: index }, &edges[index]);
            let rivals = if index < chained { &[][..] } else { &edge.yields_to };
            let barred = self.any_enabled(edges, rivals, &mut ready, is_indivisible);
            let condition = gate.clone().and(barred.not()).and(self.readiness(edge, Some(!is_indivisible)));
            if index < chained {
                self.dispatch(&mut block, std::mem::take(&mut cases));
                block = self.attempt(origin, condition, is_indivisible, block);
            } else {
                let key = Key::of(edge).filter(|_| !gate.is_fallible);
                cases.push((key, self.attempt(origin, condition, is_indivisible, Block::default())));
            }
        }
        self.dispatch(&mut block, cases);
        block
    }

    pub(super) fn extended(&self, path: &Path, origin: Origin) -> Path {
        let (mut path, running) = (path.clone(), &self.layout.instances[origin.instance]);
        path.moves.push(Move {
            process: running.process,
            machine: running.machine,
            location: origin.location,
            edge: origin.edge,
        });
        path
    }

    fn attempt(&mut self, origin: Origin, condition: Value, is_indivisible: bool, otherwise: Block) -> Block {
        let mut path = self.extended(&Path::to(Then::Stop), origin);
        let condition = condition.split_presence(&mut path.presence);
        if condition.is_false() {
            return otherwise;
        }
        self.deferrable(&path, |this| {
            let body = this.deferrable(&path, |this| this.body(origin, &path, is_indivisible));
            this.guarded(condition, &path, body, otherwise)
        })
    }

    fn body(&mut self, origin: Origin, path: &Path, is_indivisible: bool) -> Block {
        let (edge, mut block, mut is_buffered) = (self.edge(origin), Block::default(), Value::from(true));
        if let Action::Join(port) = &edge.action {
            return self.offer(origin, port, path);
        }
        if let Action::Send { channel, values, .. } = &edge.action
            && self.may_offer(edge, is_indivisible)
        {
            self.for_channel(&mut block, channel, (values.len(), true), |this, queue| {
                this.handshakes(origin, queue, values, path)
            });
            let scope = Scope { is_lenient: true, ..self.scope };
            is_buffered =
                self.within(scope, |this| this.on_channel(channel, None, |_, queue| (!queue.is_rendezvous()).into()));
        }
        if !is_buffered.is_false() {
            let mut path = path.clone();
            let mut alone = self.begin(&mut path);
            self.take(&mut alone, origin, path, &mut Allowance::default());
            let is_buffered = self.settle(&mut block, is_buffered);
            block.when(is_buffered, alone, Block::default());
        }
        block
    }

    /// Takes an enabled edge that is no rendezvous, and goes on to the end of the record.
    fn take(&mut self, block: &mut Block, origin: Origin, path: Path, allowance: &mut Allowance) {
        match &self.edge(origin).action {
            Action::Internal => {}
            Action::Join(_) => unreachable!("no step goes on into a synchronisation"),
            Action::Send { channel, values, placement } => {
                self.for_channel(block, channel, (values.len(), false), |this, queue| {
                    this.send(queue, values, *placement)
                });
            }
            Action::Receive { channel, patterns, selection, keeps_message } => {
                let shape = (patterns.len(), false);
                self.for_channel(block, channel, shape, |this, queue| {
                    this.receive(queue, patterns, *selection, *keeps_message)
                });
            }
            Action::Exit => {
                self.finish_edge(block, origin, None);
                self.exit(block, origin.instance);
                return self.emit(block, &path, Then::Stop);
            }
        }
        self.finish_edge(block, origin, None);
        self.proceed(block, origin, path, allowance);
    }

    /// Runs the effects, and forgets what is dead now, also for the receiver of a rendezvous.
    pub(super) fn finish_edge(&mut self, block: &mut Block, origin: Origin, receiver: Option<Origin>) {
        let (edge, running) = (self.edge(origin), &self.layout.instances[origin.instance]);
        edge.effects.iter().for_each(|effect| self.effect(block, effect, edge.span));
        for variable in self.liveness.dying(running.machine, origin.location, edge) {
            let is_dead_for = |other: Origin| {
                let machine = self.layout.instances[other.instance].machine;
                self.model[variable].owner.is_some()
                    || self.liveness.is_dead(variable, machine, self.edge(other).target)
            };
            if receiver.is_none_or(is_dead_for) {
                self.forget(block, variable);
            }
        }
        block.set(self.layout.last_mover, (running.process as i32).into());
    }

    fn move_to(&self, block: &mut Block, instance: usize, location: LocationId) {
        let running = &self.layout.instances[instance];
        block.set(self.layout.slots[running.process].counter, running.counter_at(location).into());
    }

    pub(super) fn wait_at(&mut self, block: &mut Block, instance: usize, location: LocationId) {
        self.entries.insert((instance, location, false));
        self.move_to(block, instance, location);
    }

    /// Goes on from the target of an edge that has been taken.
    pub(super) fn proceed(&mut self, block: &mut Block, taken: Origin, path: Path, allowance: &mut Allowance) {
        let (edge, instance) = (self.edge(taken), taken.instance);
        let is_merged = self.independence.get(instance).is_some_and(|facts| facts.is_merged[edge.target.index()]);
        if edge.control == Control::Release && !is_merged {
            self.wait_at(block, instance, edge.target);
            return self.emit(block, &path, Then::Stop);
        }
        let is_indivisible = edge.control == Control::Indivisible;
        let scope = Scope { sees_timeout: self.scope.sees_timeout && is_indivisible, ..self.scope };
        self.within(scope, |this| match this.only_way_on(instance, edge.target, is_indivisible, &path, allowance) {
            Some(conditions) => {
                if this.usage.reads_locations {
                    this.move_to(block, instance, edge.target);
                }
                block.append(this.chain(
                    Origin { instance, location: edge.target, edge: 0 },
                    &conditions,
                    is_indivisible,
                    &path,
                    allowance,
                ));
            }
            None => {
                this.entries.insert((instance, edge.target, is_indivisible));
                this.move_to(block, instance, edge.target);
                let process = this.layout.instances[instance].process as u8;
                this.emit(block, &path, Then::Continue(Holder { process, is_indivisible }));
            }
        });
    }

    /// The conditions of the location's edges, if the first that holds is the only one enabled.
    fn only_way_on(
        &mut self,
        instance: usize,
        location: LocationId,
        is_indivisible: bool,
        path: &Path,
        allowance: &mut Allowance,
    ) -> Option<Vec<Value>> {
        let (edges, process) = (self.edges(instance, location), self.layout.instances[instance].process);
        let is_loop = path.moves.iter().any(|earlier| earlier.process == process && earlier.location == location);
        let is_ordered = edges.iter().enumerate().all(|(index, edge)| edge.yields_to.len() == index);
        if self.options.purpose == Purpose::Walk
            || is_loop
            || !is_ordered
            || edges.iter().any(|edge| self.may_offer(edge, is_indivisible))
        {
            return None;
        }
        let gate = self.gate(instance, is_indivisible);
        let conditions: Vec<Value> =
            edges.iter().map(|edge| gate.clone().and(self.is_ready(edge, is_indivisible))).collect();
        if conditions.iter().any(|condition| condition.is_featured) {
            return None;
        }
        let forks = allowance.forks.checked_sub(edges.len().saturating_sub(1))?;
        *allowance = Allowance { edges: allowance.edges.checked_sub(edges.len())?, forks };
        Some(conditions)
    }

    /// Takes the first edge, from `next` on, whose condition holds.
    fn chain(
        &mut self,
        next: Origin,
        conditions: &[Value],
        is_indivisible: bool,
        path: &Path,
        allowance: &mut Allowance,
    ) -> Block {
        let (mut block, mut taken) = (Block::default(), Block::default());
        let Some(condition) = conditions.get(next.edge) else {
            if is_indivisible {
                let machine = &self.model[self.layout.instances[next.instance].machine];
                block.evaluate(self.raise(ProblemKind::BlockedInIndivisible, machine[next.location].span));
            } else {
                self.wait_at(&mut block, next.instance, next.location);
            }
            self.emit(&mut block, path, Then::Stop);
            return block;
        };
        if !condition.is_false() {
            self.take(&mut taken, next, self.extended(path, next), allowance);
        }
        let otherwise = match condition.constant() {
            Some(value) if value != 0 => Block::default(),
            _ => self.chain(Origin { edge: next.edge + 1, ..next }, conditions, is_indivisible, path, allowance),
        };
        block.when(condition.clone(), taken, otherwise);
        block
    }
}
