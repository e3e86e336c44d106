//! Expressions, places, and questions about processes.

use kindred_model::{
    BinaryOp, ChannelQuery, Expr, ExprKind, LocationId, Mark, Overflow, Place, ProcessRef, Type, VariableId,
};
use kindred_source::Span;

use super::Lowering;
use super::dispatch::FEW;
use crate::code::{Block, Temp};
use crate::interval::Interval;
use crate::layout::Storage;
use crate::program::ProblemKind;
use crate::value::Value;

/// `enabled` of a process whose guards ask it of a third is followed this deep.
const MAX_ENABLED_DEPTH: usize = 2;

impl Lowering<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        let layout = self.layout;
        match &expr.kind {
            ExprKind::Constant(value) => (*value).into(),
            ExprKind::Feature(feature) => match self.options.fixed_features.get(feature.index()) {
                Some(&Some(value)) => value.into(),
                _ => Value::feature(feature.index()),
            },
            kind if !self.numbers_clocks && self.model.clock(kind).is_some() => self.misused_clock(expr.span),
            ExprKind::Named(name) => self.named[name].clone(),
            ExprKind::Let(name, value, body) => {
                let (value, temp) = (self.value(value), self.temp());
                let is_plain = value.size == 1 && !value.is_fallible && !value.is_featured;
                let stand_in = if is_plain { value.clone() } else { Value::temp(temp, value.range) };
                let outer = self.named.insert(*name, stand_in);
                let body = self.value(body);
                self.named.extend(outer.map(|outer| (*name, outer)));
                if is_plain { body } else { Value::naming(temp, value, body) }
            }
            ExprKind::Read(place) => {
                let index = self.index(place);
                self.read(self.scope.instance, place.variable, index)
            }
            ExprKind::Parameter(_) | ExprKind::Data(..) => unreachable!("only finite models are lowered"),
            ExprKind::Fit(ty, operand) => {
                let value = self.value(operand);
                self.fit(value, *ty, expr.span)
            }
            ExprKind::Unary(op, operand) => self.value(operand).unary(*op),
            ExprKind::Binary(op, left, right) => {
                let (left, mut right) = (self.value(left), self.value(right));
                if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) && right.range.contains(0) {
                    right = self.nonzero(right, expr.span);
                }
                left.binary(*op, right)
            }
            ExprKind::Conditional(test, yes, no) => {
                Value::conditional(self.value(test), self.value(yes), self.value(no))
            }
            ExprKind::Channel(query, channel) => self.on_channel(channel, None, |_, queue| match query {
                ChannelQuery::Length => queue.length(),
                ChannelQuery::Full if queue.is_rendezvous() => false.into(),
                ChannelQuery::Full => queue.has_room().not(),
            }),
            ExprKind::Poll { channel, patterns, selection } => {
                self.on_channel(channel, Some(patterns.len()), |this, queue| {
                    if queue.is_rendezvous() {
                        return this.raise(ProblemKind::PollOfRendezvous, expr.span);
                    }
                    this.has_match(queue, patterns, *selection)
                })
            }
            ExprKind::Can(action) => self.can(*action),
            ExprKind::Deadlock if self.is_network => self.misused_deadlock(expr.span),
            ExprKind::Deadlock => self.deadlock(),
            ExprKind::Timeout if self.scope.instance.is_none() => self.has_enabled(&|_| true).not(),
            ExprKind::Timeout if self.assumes_timeout => true.into(),
            ExprKind::Timeout if self.scope.sees_timeout => Value::temp(Temp::TIMEOUT, Interval::BOOLEAN),
            ExprKind::Timeout => false.into(),
            ExprKind::OwnId => {
                self.scope.instance.map_or(0, |instance| layout.instances[instance].process as i32).into()
            }
            ExprKind::ProcessCount => Value::load(layout.process_count),
            ExprKind::LastMover => Value::load(layout.last_mover),
            ExprKind::At(process, locations) => {
                self.of_instance(process, |this, instance| this.is_at_any(instance, locations))
            }
            ExprKind::AnyAt(mark) => {
                let monitor =
                    self.any_monitor_at(|_, location| *mark == kindred_model::Mark::Accept && location.accepts);
                Value::any((0..layout.instances.len()).map(|instance| self.at_mark(instance, *mark))).or(monitor)
            }
            ExprKind::Remote(process, place) => {
                let index = self.index(place);
                match self.only_instance(process).filter(|_| self.numbers_clocks) {
                    Some(instance) => self.read(Some(instance), place.variable, index),
                    None => self.of_instance(process, |this, it| this.read(Some(it), place.variable, index.clone())),
                }
            }
            ExprKind::Enabled(_) if self.can_move_depth == MAX_ENABLED_DEPTH => {
                self.raise(ProblemKind::CircularEnabled, expr.span)
            }
            ExprKind::Enabled(process) => self.of_process(process, Self::can_move),
            ExprKind::LocationNumber(process) => self.of_process(process, |this, process| {
                this.per_location(process, |this, instance, location| {
                    this.model[layout.instances[instance].machine][location].number.into()
                })
            }),
            ExprKind::Priority(process) => self.of_process(process, |this, process| {
                Value::conditional(this.counter(process), this.priority(process), 0.into())
            }),
        }
    }

    /// Evaluates the divisor once where its sign is known, so that nested divisions stay small.
    fn nonzero(&mut self, divisor: Value, span: Span) -> Value {
        let status = self.status(ProblemKind::DivisionByZero, span);
        if divisor.range.min == 0 {
            let max = divisor.range.max.max(1);
            return divisor.checked(Interval::new(1, max), status);
        }
        // Rotated so that zero is the one value out of bounds.
        let rotated = divisor.binary(BinaryOp::BitXor, i32::MIN.into());
        rotated.checked(Interval::new(i32::MIN + 1, i32::MAX), status).binary(BinaryOp::BitXor, i32::MIN.into())
    }

    /// The position of an element in row-major order.
    pub(super) fn index(&mut self, place: &Place) -> Value {
        let (mut flat, numbers_clocks) = (Value::from(0), std::mem::take(&mut self.numbers_clocks));
        for (index, length) in place.indices.iter().zip(self.model[place.variable].dimensions()) {
            let mut index = self.value(index);
            if !index.range.within(Interval::new(0, length as i32 - 1)) {
                index = index.index_below(length, self.status(ProblemKind::IndexOutOfRange, place.span));
            }
            flat = flat.times(length).plus(index);
        }
        self.numbers_clocks = numbers_clocks;
        flat
    }

    fn read(&self, instance: Option<usize>, variable: VariableId, index: Value) -> Value {
        match self.layout.storage(instance, variable) {
            Storage::Field(field) => Value::element(*field, index),
            Storage::Channels(first) | Storage::Clocks(first) => index.plus((*first).into()),
            Storage::Constants(values) => match index.constant() {
                Some(index) => values[index as usize % values.len()].into(),
                None if values.len() == 1 => index.then(values[0].into()),
                None => {
                    let all = values.iter().cycle().take(self.model[variable].elements());
                    Value::select(index, all.map(|&value| value.into()).collect())
                }
            },
        }
    }

    /// What is stored for a value of this type.
    pub(super) fn fit(&mut self, value: Value, ty: Type, span: Span) -> Value {
        match ty.overflow {
            _ if value.range.within(Interval::of(ty)) => value,
            Overflow::Fault => value.checked(Interval::of(ty), self.status(ProblemKind::ValueOutOfRange, span)),
            Overflow::Wrap => {
                let low_bits = value
                    .binary(BinaryOp::Subtract, ty.min.into())
                    .binary(BinaryOp::BitAnd, ty.max.wrapping_sub(ty.min).into());
                low_bits.plus(ty.min.into())
            }
        }
    }

    pub(super) fn assign(&mut self, block: &mut Block, place: &Place, value: Value) {
        if self.model[place.variable].ty == Type::CLOCK {
            self.misused_clock(place.span);
        }
        let index = self.index(place);
        self.store(block, place.variable, index, value, place.span);
    }

    pub(super) fn store(&mut self, block: &mut Block, variable: VariableId, index: Value, value: Value, span: Span) {
        let Storage::Field(field) = *self.layout.storage(self.scope.instance, variable) else { return };
        // A value that wraps makes the field as wide as its type, and then storing it cuts it.
        let ty = self.model[variable].ty;
        let value = if ty.overflow == Overflow::Fault { self.fit(value, ty, span) } else { value };
        let value = if field.width == 0 { value.then(0.into()) } else { value };
        let (index, value) = (self.settle(block, index), self.settle(block, value));
        block.store(field, index, value);
    }

    pub(super) fn counter(&self, process: usize) -> Value {
        Value::load(self.layout.slots[process].counter)
    }

    pub(super) fn priority(&self, process: usize) -> Value {
        Value::load(self.layout.slots[process].priority)
    }

    pub(super) fn is_at(&self, instance: usize, location: LocationId) -> Value {
        let instance = &self.layout.instances[instance];
        self.counter(instance.process).equals(instance.counter_at(location).into())
    }

    fn is_at_any(&self, instance: usize, locations: &[LocationId]) -> Value {
        if locations.len() <= FEW {
            return Value::any(locations.iter().map(|&location| self.is_at(instance, location)));
        }
        let (instance, mut table) = (&self.layout.instances[instance], Vec::new());
        for counter in locations.iter().map(|&location| instance.counter_at(location) as usize) {
            table.resize(table.len().max(counter + 1), Value::from(false));
            table[counter] = true.into();
        }
        Value::select(self.counter(instance.process), table)
    }

    pub(super) fn at_mark(&self, instance: usize, mark: Mark) -> Value {
        let locations = self.model[self.layout.instances[instance].machine].locations.iter().enumerate();
        let marked = locations.filter(|(_, location)| location.has(mark)).map(|(index, _)| LocationId::new(index));
        self.is_at_any(instance, &marked.collect::<Vec<_>>())
    }

    /// The instance that a reference names, if that is the same in every state of a network.
    fn only_instance(&self, process: &ProcessRef) -> Option<usize> {
        let id = process.id.as_deref().map(Expr::as_constant);
        let is_named = |own: usize| id.is_none_or(|id| id == Some(own as i32));
        self.layout.instances.iter().position(|it| it.machine == process.machine && is_named(it.process))
    }

    /// The value for the process that a reference names, or 0.
    fn of_instance(&mut self, process: &ProcessRef, mut value: impl FnMut(&mut Self, usize) -> Value) -> Value {
        let id = process.id.as_ref().map(|id| self.value(id));
        let mut chain = id.clone().map_or(0.into(), |id| id.then(0.into()));
        let instances = self.layout.instances.iter().enumerate().rev();
        for (index, instance) in instances.filter(|(_, instance)| instance.machine == process.machine) {
            let (first, counter) = (instance.first_counter, self.counter(instance.process));
            let past = first + self.model[instance.machine].locations.len() as i32;
            let runs = counter
                .clone()
                .binary(BinaryOp::GreaterOrEqual, first.into())
                .and(counter.binary(BinaryOp::Less, past.into()));
            let is_named = id.clone().map_or(true.into(), |id| id.equals((instance.process as i32).into()));
            chain = Value::conditional(is_named.and(runs), value(self, index), chain);
        }
        chain
    }

    fn of_process(&mut self, id: &Expr, mut value: impl FnMut(&mut Self, usize) -> Value) -> Value {
        let (id, processes) = (self.value(id), self.layout.slots.len());
        let arm = |process: usize| if id.range.contains(process as i32) { value(self, process) } else { 0.into() };
        let arms = (0..processes).map(arm).collect();
        Value::select(id, arms)
    }

    pub(super) fn per_location(
        &mut self,
        process: usize,
        mut value: impl FnMut(&mut Self, usize, LocationId) -> Value,
    ) -> Value {
        let mut arms = vec![0.into()];
        for instance in self.layout.slots[process].instances.clone() {
            let locations = self.model[self.layout.instances[instance].machine].locations.len();
            arms.extend((0..locations).map(|location| value(self, instance, LocationId::new(location))));
        }
        Value::select(self.counter(process), arms)
    }

    /// Whether the process has an enabled edge, priorities aside.
    pub(super) fn can_move(&mut self, process: usize) -> Value {
        let (key, is_reusable) = (
            (process, self.scope.sees_timeout),
            self.can_move_depth == 0 && !self.scope.is_lenient && !self.assumes_timeout,
        );
        if let Some(known) = self.can_move.get(&key).filter(|_| is_reusable) {
            return known.clone();
        }
        self.can_move_depth += 1;
        let value = self.per_location(process, |this, instance, location| {
            this.as_instance(instance, |this| {
                let edges = this.edges(instance, location).iter();
                this.provided().and(Value::any(edges.map(|edge| this.is_ready(edge, false))))
            })
        });
        self.can_move_depth -= 1;
        if is_reusable {
            self.can_move.insert(key, value.clone());
        }
        value
    }
}
