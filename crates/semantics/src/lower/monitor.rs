//! Monitors following a send or a receive.

use kindred_model::{Direction, Event, MonitorKind, MonitorLocation};

use super::{Lowering, Scope};
use crate::code::{Block, Statement};
use crate::program::ProblemKind;
use crate::value::Value;

impl Lowering<'_, '_> {
    pub(super) fn any_monitor_at(&self, test: impl Fn(MonitorKind, &MonitorLocation) -> bool) -> Value {
        let mut places = Vec::new();
        for (monitor, &field) in self.model.monitors.iter().zip(&self.layout.monitors) {
            let passing = (0i32..).zip(&monitor.locations).filter(|(_, location)| test(monitor.kind, location));
            places.extend(passing.map(|(number, _)| Value::load(field).equals(number.into())));
        }
        Value::any(places)
    }

    pub(super) fn monitor(&mut self, block: &mut Block, direction: Direction, id: &Value, values: &[Value]) {
        for (monitor, &field) in self.model.monitors.iter().zip(&self.layout.monitors) {
            let is_about = |this: &mut Self, event: &Event| match event.direction == direction {
                true => this.within(Scope::GLOBAL, |this| this.value(&event.channel)).equals(id.clone()),
                false => false.into(),
            };
            let in_scope =
                Value::any(monitor.locations.iter().flat_map(|it| &it.events).map(|event| is_about(self, event)));
            if in_scope.is_false() {
                continue;
            }
            let objection = self.raise(ProblemKind::Monitor, monitor.span);
            let go_to = |target: usize, objects: bool| {
                let mut block = Block::default();
                block.set(field, (target as i32).into());
                block.evaluate(if objects { objection.clone() } else { 0.into() });
                block
            };
            let mut arms = Vec::new();
            for location in &monitor.locations {
                let mut chain = go_to(monitor.locations.len(), monitor.kind == MonitorKind::Required);
                for event in location.events.iter().rev() {
                    let fields = event.fields.iter().zip(values);
                    let fit = fields.filter_map(|(&wanted, value)| Some(value.clone().equals(wanted?.into())));
                    let objects = monitor.kind == MonitorKind::Forbidden && monitor.locations[event.target].is_end;
                    let (mut tested, applies) = (Block::default(), is_about(self, event).and(Value::all(fit)));
                    let applies = self.settle(&mut tested, applies);
                    tested.when(applies, go_to(event.target, objects), chain);
                    chain = tested;
                }
                arms.push(chain);
            }
            let in_scope = self.settle(block, in_scope);
            block.when(in_scope, Block(vec![Statement::Switch(Value::load(field), arms)]), Block::default());
        }
    }
}
