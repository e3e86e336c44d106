//! Faults in testing whether an edge is enabled. Such an edge has no step, so its absence proves nothing.

use kindred_model::{Action, BinaryOp, Edge, Expr, Pattern};
use kindred_source::Span;

use crate::evaluate::fitted;
use crate::fresh::Symbols;
use crate::system::{Part, State, Switch, SwitchId, System};
use crate::term::Term;

fn channel_of(edge: &Edge) -> Option<&Expr> {
    if let Action::Send { channel, .. } | Action::Receive { channel, .. } = &edge.action { Some(channel) } else { None }
}

impl System<'_> {
    /// Each edge with the condition under which testing it faults, unless that is false. An input counts only if that
    /// is certain, since the tester sends no value that makes its guard fault.
    pub(crate) fn faults(&self, state: &State) -> impl Iterator<Item = (Span, Term)> {
        self.all_leaving(state).filter_map(|(process, switch)| {
            let (edge, fault) = (self.edge(switch), self.fault(state, process, switch));
            fault.truth().unwrap_or(!self.takes_input(edge)).then_some((edge.span, fault))
        })
    }

    fn all_leaving(&self, state: &State) -> impl Iterator<Item = (usize, SwitchId)> {
        (0..state.places.len()).flat_map(|process| self.leaving(state, process).iter().map(move |&it| (process, it)))
    }

    fn fault(&self, state: &State, process: usize, switch: SwitchId) -> Term {
        let (Switch { machine, edge, .. }, mut symbols) = (self.switches[switch.0], state.symbols);
        let provided = self.model[machine].provided.iter();
        if channel_of(edge).is_none() && !provided.clone().chain(&edge.guard).any(Expr::may_fault) {
            return Term::FALSE;
        }
        let part = Part { process, parameters: &self.parameters(edge, None, &mut symbols) };
        let (value, [early, late]) = (|expr: &Expr| self.value(expr, state, part, &[]), edge.guard_parts());
        let exists = |channel| Term::FALSE.binary(BinaryOp::Less, value(channel)).choice(Term::TRUE, Term::Undefined);
        let is_ready = Term::all(provided.chain(early).map(value).chain(channel_of(edge).map(exists)));
        let mut fault = !is_ready.is_defined();
        if let Action::Receive { channel, patterns, .. } = &edge.action {
            for (is_there, message) in self.messages(state, process, value(channel).total(), &mut symbols) {
                let matches = patterns.iter().zip(message).filter_map(|(pattern, field)| match pattern {
                    Pattern::Match(wanted) => Some(value(wanted).equals(field)),
                    Pattern::Store(_) | Pattern::Ignore => None,
                });
                let takes = Term::all(matches.chain(late.iter().copied().map(value)));
                fault = fault.or(is_ready.clone().holds().and(is_there).and(!takes.is_defined()));
            }
            if !edge.yields_to.is_empty() && fault.truth() != Some(false) {
                fault = fault.and(!self.rival_takes_offer(state, process, edge));
            }
        }
        self.unless_barred(state, edge, part, fault)
    }

    /// A receive with no buffer has no step of its own, so the senders' steps tell whether it is enabled.
    fn rival_takes_offer(&self, state: &State, receiver: usize, edge: &Edge) -> Term {
        let is_rival =
            |partner| edge.yields_to.iter().any(|&it| partner == (receiver, self.leaving(state, receiver)[it]));
        let sends = self.steps(state, |edge| matches!(edge.action, Action::Send { .. }), None);
        let taken = sends.iter().filter(|step| step.taken.partner.is_some_and(is_rival));
        taken.map(|step| self.for_some_choice(state, step)).fold(Term::FALSE, Term::or)
    }

    /// What the receiver may find on the channel, and when: the first of a buffer, or the offer of another process.
    fn messages(&self, state: &State, receiver: usize, id: Term, symbols: &mut Symbols) -> Vec<(Term, Vec<Term>)> {
        let mut found = Vec::new();
        for (channel, is_it) in self.channels_of(id) {
            let (ty, queue) = (&self.model[self.channels[channel]], &state.queues[channel]);
            found.extend((!queue.is_empty()).then(|| (is_it.clone().holds(), queue[..ty.fields.len()].to_vec())));
            for (process, switch) in self.all_leaving(state).filter(|it| ty.capacity == 0 && it.0 != receiver) {
                let Action::Send { channel: target, values, .. } = &self.edge(switch).action else { continue };
                let part = Part { process, parameters: &self.parameters(self.edge(switch), None, symbols) };
                let value = |expr| self.value(expr, state, part, &[]);
                let is_same = is_it.clone().and(value(target).equals((channel as i32 + 1).into())).holds();
                let message = values.iter().zip(&ty.fields).map(|(it, &ty)| fitted(value(it), ty).total());
                found.push((is_same.and(self.guard(state, switch, part)), message.collect()));
            }
        }
        found
    }
}
