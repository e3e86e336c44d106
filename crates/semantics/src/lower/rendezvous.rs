//! A send and a receive of two processes as one move. The sender's code lists its possible partners.

use kindred_model::{Action, Direction, Edge, Expr, LocationId};
use rustc_hash::FxHashMap;

use super::channel::Queue;
use super::{Lowering, Origin, Path, Scope};
use crate::code::Block;
use crate::value::Value;

/// The receives that may be on a rendezvous channel.
#[derive(Default)]
pub struct Receivers {
    by_channel: FxHashMap<i32, Vec<Origin>>,
    /// Those whose channel is known only when they run.
    undetermined: Vec<Origin>,
}

impl Receivers {
    pub(super) fn all(&self) -> impl Iterator<Item = Origin> {
        self.by_channel.values().flatten().chain(&self.undetermined).copied()
    }
}

impl Lowering<'_, '_> {
    pub(super) fn index_receivers(&mut self) -> Receivers {
        let mut receivers = Receivers::default();
        for (instance, running) in self.layout.instances.iter().enumerate() {
            for (location, place) in self.model[running.machine].locations.iter().enumerate() {
                for (edge, code) in place.edges.iter().enumerate() {
                    let Action::Receive { channel, .. } = &code.action else { continue };
                    let origin = Origin { instance, location: LocationId::new(location), edge };
                    self.within(Scope::of(instance), |this| match this.value(channel).constant() {
                        _ if !this.may_be_rendezvous(channel) => {}
                        Some(id) => receivers.by_channel.entry(id).or_default().push(origin),
                        None => receivers.undetermined.push(origin),
                    });
                }
            }
        }
        receivers
    }

    pub(super) fn may_be_rendezvous(&mut self, channel: &Expr) -> bool {
        let ids = self.value(channel).range;
        (ids.min.max(0)..=ids.max.min(self.layout.channels.len() as i32 - 1))
            .any(|id| self.layout.is_rendezvous(id as usize))
    }

    /// Each receive of another process that may take the offer, with the condition under which it does.
    fn partners(&mut self, id: &Value, values: &[Value]) -> Vec<(Origin, Value)> {
        let ids = id.range.min.max(0)..=id.range.max.min(self.layout.channels.len() as i32 - 1);
        let known = ids.filter_map(|id| self.receivers.by_channel.get(&id)).flatten();
        let mut origins: Vec<Origin> = known.chain(&self.receivers.undetermined).copied().collect();
        let process = |instance: usize| self.layout.instances[instance].process;
        origins.retain(|origin| Some(process(origin.instance)) != self.scope.instance.map(process));
        origins.sort_by_key(|origin| (origin.instance, origin.location, origin.edge));
        let partner = |origin: Origin| {
            let takes = self.as_instance(origin.instance, |this| {
                let (edges, rivals) = (this.edges(origin.instance, origin.location), &this.edge(origin).yields_to);
                let barred = this.any_unbarred(edges, rivals, &mut |this, edge| {
                    this.can_take(Origin { edge, ..origin }, id, values)
                });
                this.provided().and(barred.not()).and(this.can_take(origin, id, values))
            });
            (origin, self.is_at(origin.instance, origin.location).and(takes))
        };
        origins.into_iter().map(partner).filter(|(_, condition)| !condition.is_false()).collect()
    }

    fn can_take(&mut self, origin: Origin, id: &Value, values: &[Value]) -> Value {
        let edge = self.edge(origin);
        match &edge.action {
            Action::Receive { channel, patterns, .. } if patterns.len() == values.len() => {
                self.with_guard(edge, |this| {
                    this.value(channel).equals(id.clone()).and(this.matches(patterns, |field| values[field].clone()))
                })
            }
            _ => false.into(),
        }
    }

    pub(super) fn has_partner(&mut self, queue: &Queue, values: &[Expr], is_wanted: &dyn Fn(&Edge) -> bool) -> Value {
        let values = self.message(queue, values);
        let evaluated = values.iter().fold(Value::from(0), |earlier, value| earlier.then(value.clone()));
        let mut partners = self.partners(&queue.id, &values);
        partners.retain(|&(receiver, _)| is_wanted(self.edge(receiver)));
        for &(receiver, _) in &partners {
            let what = "`else` beside a send whose receiver tests a clock";
            self.require_untimed_receiver(receiver, what, "write out the other condition");
        }
        evaluated.then(Value::any(partners.into_iter().map(|(_, condition)| condition)))
    }

    pub(super) fn handshakes(&mut self, sender: Origin, queue: &Queue, values: &[Expr], path: &Path) -> Block {
        let (mut block, mut offers) = (Block::default(), Block::default());
        let values = self.message(queue, values);
        let is_fallible = values.iter().any(|value| value.is_fallible);
        let values: Vec<Value> = values.into_iter().map(|value| self.bind(&mut block, value)).collect();
        for (receiver, condition) in self.partners(&queue.id, &values) {
            if self.mid_step.contains(&(sender.instance, sender.location)) {
                let what = "a send inside an atomic step whose receiver tests a clock";
                self.require_untimed_receiver(receiver, what, "put the send first in the step");
            }
            let mut path = self.extended(path, receiver);
            let condition = condition.split_presence(&mut path.presence);
            let Action::Receive { patterns, .. } = &self.edge(receiver).action else {
                unreachable!("a partner receives")
            };
            let mut joint = path.clone();
            let mut body = self.begin(&mut joint);
            self.monitor(&mut body, Direction::Send, &queue.id, &values);
            self.as_instance(receiver.instance, |this| this.accept(&mut body, &queue.id, patterns, &values));
            self.finish_edge(&mut body, sender, Some(receiver));
            self.wait_at(&mut body, sender.instance, self.edge(sender).target);
            self.as_instance(receiver.instance, |this| {
                this.finish_edge(&mut body, receiver, None);
                this.proceed(&mut body, receiver, joint, &mut Default::default());
            });
            offers.append(self.guarded(condition, &path, body, Block::default()));
        }
        if is_fallible && self.is_network {
            // The message is made only where the clocks let the sender move.
            let mut path = path.clone();
            let mut fault = self.begin(&mut path);
            self.emit(&mut fault, &path, path.end);
            block.when(Value::faulted(), fault, offers);
        } else {
            self.unless_faulted(&mut block, is_fallible, path, offers);
        }
        block
    }
}
