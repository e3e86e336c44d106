//! The atoms that ask what can happen next.

use kindred_model::{ActionId, Edge};

use super::Lowering;
use crate::value::Value;

impl Lowering<'_, '_> {
    pub(super) fn can(&mut self, action: ActionId) -> Value {
        self.has_enabled(&|edge| edge.label.as_ref().is_some_and(|label| label.action == action))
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
        let processes = self.layout.slots.len();
        let of_process = |process| {
            self.per_location(process, |this, instance, location| {
                let edges = this.edges(instance, location);
                let wanted: Vec<usize> = (0..edges.len()).filter(|&edge| is_wanted(&edges[edge])).collect();
                if wanted.is_empty() {
                    return false.into();
                }
                this.as_instance(instance, |this| {
                    this.gate(instance, false).and(this.any_enabled(
                        edges,
                        &wanted,
                        &mut vec![None; edges.len()],
                        false,
                    ))
                })
            })
        };
        Value::any((0..processes).map(of_process))
    }
}
