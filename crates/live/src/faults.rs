//! Faults in testing whether an edge is enabled. Such an edge has no step, so its absence proves nothing.

use kindred_model::{Action, BinaryOp, Edge, Expr, Pattern};
use kindred_source::Span;

use crate::channels::Offer;
use crate::evaluate::fitted;
use crate::event::Event;
use crate::fresh::Symbols;
use crate::system::{Known, Part, State, Switch, SwitchId, System};
use crate::term::Term;

fn channel_of(edge: &Edge) -> Option<&Expr> {
    if let Action::Send { channel, .. } | Action::Receive { channel, .. } = &edge.action { Some(channel) } else { None }
}

impl System<'_> {
    /// Each edge with the condition under which testing it faults, unless that is false. An input counts only if that
    /// is certain, since the tester sends no value that makes its guard fault. What was `seen` fixes the values of its edges.
    pub(crate) fn faults(&self, state: &State, seen: Option<&Event>) -> impl Iterator<Item = (Span, Term)> {
        self.all_leaving(state).filter_map(move |(process, switch)| {
            let (edge, fault) = (self.edge(switch), self.fault(state, process, switch, seen));
            fault.truth().unwrap_or(!self.takes_input(edge)).then_some((edge.span, fault))
        })
    }

    fn all_leaving(&self, state: &State) -> impl Iterator<Item = (usize, SwitchId)> {
        (0..state.places.len()).flat_map(|process| self.leaving(state, process).iter().map(move |&it| (process, it)))
    }

    fn fault(&self, state: &State, process: usize, switch: SwitchId, seen: Option<&Event>) -> Term {
        let (Switch { machine, edge, .. }, mut symbols) = (self.switches[switch.0], state.symbols);
        let provided = self.model[machine].provided.iter();
        if channel_of(edge).is_none() && !provided.clone().chain(&edge.guard).any(Expr::may_fault) {
            return Term::FALSE;
        }
        let seen = seen.filter(|seen| edge.label.as_ref().is_some_and(|label| label.action == seen.action));
        let known =
            Known { arguments: seen.map(|seen| &seen.arguments[..]), message: self.awaited(state, process, edge) };
        let part = Part { process, parameters: &self.parameters(edge, known, &mut symbols) };
        let (value, [early, late]) = (|expr: &Expr| self.value(expr, state, part, &[]), edge.guard_parts());
        let exists = |channel| Term::FALSE.binary(BinaryOp::Less, value(channel)).choice(Term::TRUE, Term::Undefined);
        let is_ready = Term::all(provided.chain(early).map(value).chain(channel_of(edge).map(exists)));
        let mut fault = !is_ready.is_defined();
        if let Action::Receive { channel, patterns, .. } = &edge.action {
            for (channel, is_there, message) in self.messages(state, process, value(channel).total(), &mut symbols) {
                let matches = patterns.iter().zip(&message).filter_map(|(pattern, field)| match pattern {
                    Pattern::Match(wanted) => Some(value(wanted).equals(field.clone())),
                    Pattern::Store(_) | Pattern::Ignore => None,
                });
                let takes = Term::all(matches.chain(late.iter().copied().map(value)));
                let mut on_message = is_ready.clone().holds().and(is_there).and(!takes.is_defined());
                if self.model[self.channels[channel]].capacity == 0 {
                    // Values that the offer leaves out have no bearing on who takes the others.
                    let symbols = Symbols { is_narrowed: false, ..symbols };
                    let offer = Offer { channel, message: &message, receiver: process, symbols };
                    on_message = self.unless_taken(state, self.contender(switch), offer, on_message);
                }
                fault = fault.or(on_message);
            }
        }
        self.unless_barred(state, self.contender(switch), process, fault)
    }

    /// What the receiver may find, on which channel, and when: the first of a buffer, or the offer of another process.
    fn messages(
        &self,
        state: &State,
        receiver: usize,
        id: Term,
        symbols: &mut Symbols,
    ) -> Vec<(usize, Term, Vec<Term>)> {
        let mut found = Vec::new();
        for (channel, is_it) in self.channels_of(id) {
            let (ty, queue) = (&self.model[self.channels[channel]], &state.queues[channel]);
            found.extend(
                (!queue.is_empty()).then(|| (channel, is_it.clone().holds(), queue[..ty.fields.len()].to_vec())),
            );
            for (process, switch) in self.all_leaving(state).filter(|it| ty.capacity == 0 && it.0 != receiver) {
                let Action::Send { channel: target, values, .. } = &self.edge(switch).action else { continue };
                let part = Part { process, parameters: &self.parameters(self.edge(switch), Known::default(), symbols) };
                let value = |expr| self.value(expr, state, part, &[]);
                let is_same = is_it.clone().and(value(target).equals((channel as i32 + 1).into())).holds();
                let message = values.iter().zip(&ty.fields).map(|(it, &ty)| fitted(value(it), ty).total());
                found.push((channel, is_same.and(self.guard(state, self.contender(switch), part)), message.collect()));
            }
        }
        found
    }
}
