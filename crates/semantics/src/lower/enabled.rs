//! The atoms that ask what can happen next.

use kindred_model::{Action, ActionId, Edge};

use super::Lowering;
use crate::value::Value;

impl Lowering<'_, '_> {
    pub(super) fn can(&mut self, action: ActionId) -> Value {
        let is_it = |edge: &Edge| edge.label.as_ref().is_some_and(|label| label.action == action);
        let alone = self.has_enabled(&is_it);
        if !self.receivers.all().any(|origin| is_it(self.edge(origin))) {
            return alone;
        }
        alone.or(self.in_some_process(&|this, edges| {
            let mut ready = vec![None; edges.len()];
            // A rendezvous is seen as its receiver's action if the sender has none.
            let offers = edges.iter().filter(|edge| edge.label.is_none()).filter_map(|edge| {
                let Action::Send { channel, values, .. } = &edge.action else { return None };
                let barred = this.any_enabled(edges, &edge.yields_to, &mut ready, false);
                Some(barred.not().and(this.with_guard(edge, |this| {
                    this.on_channel(channel, Some(values.len()), |this, queue| match queue.is_rendezvous() {
                        true => this.has_partner(queue, values, &is_it),
                        false => false.into(),
                    })
                })))
            });
            Value::any(offers)
        }))
    }

    pub(super) fn deadlock(&mut self) -> Value {
        let mut moves = self.has_enabled(&|_| true);
        if self.usage.has_timeout {
            self.assumes_timeout = true;
            moves = moves.or(self.has_enabled(&|_| true));
            self.assumes_timeout = false;
        }
        self.rests().not().and(moves.not())
    }

    pub(super) fn has_enabled(&mut self, is_wanted: &dyn Fn(&Edge) -> bool) -> Value {
        self.in_some_process(&|this, edges| {
            let wanted: Vec<usize> = (0..edges.len()).filter(|&edge| is_wanted(&edges[edge])).collect();
            this.any_enabled(edges, &wanted, &mut vec![None; edges.len()], false)
        })
    }

    /// Whether some process that may move passes a test of the edges of its location.
    fn in_some_process(&mut self, test: &dyn Fn(&mut Self, &[Edge]) -> Value) -> Value {
        let processes = self.layout.slots.len();
        let of_process = |process| {
            self.per_location(process, |this, instance, location| {
                let edges = this.edges(instance, location);
                this.as_instance(instance, |this| match test(this, edges) {
                    never if never.is_false() => never,
                    passes => this.gate(instance, false).and(passes),
                })
            })
        };
        Value::any((0..processes).map(of_process))
    }
}
