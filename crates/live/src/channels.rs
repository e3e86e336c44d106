//! Sending and receiving, through a buffer or hand to hand.

use kindred_model::{Action, Edge, Expr, ExprKind, Pattern};

use crate::evaluate::fitted;
use crate::fresh::Symbols;
use crate::system::{Contender, Known, Move, Part, State, Step, SwitchId, System};
use crate::term::Term;

/// A message on a channel with no buffer, and a process that may take it.
#[derive(Clone, Copy)]
pub(crate) struct Offer<'o> {
    pub channel: usize,
    pub message: &'o [Term],
    pub receiver: usize,
    /// After the sender's choices.
    pub symbols: Symbols,
}

/// A receive's answer to an offer, whether or not it yields.
struct Reception {
    parameters: Vec<Term>,
    condition: Term,
    symbols: Symbols,
}

impl<'m> System<'m> {
    pub(crate) fn channels_of(&self, id: Term) -> impl Iterator<Item = (usize, Term)> {
        let possible = id
            .small()
            .map_or(0..self.channels.len(), |id| (id as usize).saturating_sub(1)..self.channels.len().min(id as usize));
        possible.map(move |channel| (channel, id.clone().equals((channel as i32 + 1).into())))
    }

    /// A message with no fields takes one place too.
    fn width(&self, channel: usize) -> usize {
        self.model[self.channels[channel]].fields.len().max(1)
    }

    pub(crate) fn length(&self, state: &State, channel: usize) -> u32 {
        (state.queues[channel].len() / self.width(channel)) as u32
    }

    /// The message that a receive would take from a buffer, with the channel, if it is sure which that is.
    pub(crate) fn awaited<'s>(&self, state: &'s State, process: usize, edge: &Edge) -> Option<(usize, &'s [Term])> {
        let Action::Receive { channel, .. } = &edge.action else { return None };
        if edge.parameters.is_empty() || channel.contains(|kind| matches!(kind, ExprKind::Parameter(_))) {
            return None;
        }
        let id = self.value(channel, state, Part { process, parameters: &[] }, &[]);
        let (channel, _) = self.channels_of(id).find(|(_, is_it)| *is_it == Term::TRUE)?;
        Some((channel, state.queues[channel].get(..self.width(channel))?))
    }

    pub(crate) fn communicate(&self, state: &State, mut step: Step, part: Part, steps: &mut Vec<Step>) {
        let Move { channel, switch, .. } = step.taken;
        let (ty, length) = (&self.model[self.channels[channel]], self.length(state, channel));
        let mut found = Vec::new();
        match &self.edge(switch).action {
            Action::Receive { patterns, .. } if length > 0 => {
                let message: Vec<Term> = step.target.queues[channel].drain(..self.width(channel)).collect();
                step.condition = step.condition.and(self.matches(&step.target, patterns, &message, part));
                found.push(self.finished(self.stored(step, switch, &message, part), switch, part));
            }
            Action::Send { values, .. } if ty.capacity == 0 || length < ty.capacity => {
                let mut message: Vec<Term> = values
                    .iter()
                    .zip(&ty.fields)
                    .map(|(it, &ty)| fitted(self.value(it, state, part, &[]), ty))
                    .collect();
                step.is_sound = Term::all(message.iter().map(Term::is_defined))
                    .and(step.is_sound)
                    .and((values.len() == ty.fields.len()).into());
                message = message.iter().map(Term::total).collect();
                message.resize(self.width(channel), Term::FALSE);
                if ty.capacity == 0 {
                    self.handshakes(state, &step, &message, part, &mut found);
                } else {
                    step.target.queues[channel].extend(message);
                    found.push(self.finished(step, switch, part));
                }
            }
            _ => {}
        }
        steps.extend(
            found.into_iter().filter(|it| it.condition.truth() != Some(false) || it.target.symbols.is_narrowed),
        );
    }

    fn handshakes(&self, state: &State, send: &Step, message: &[Term], sender: Part, steps: &mut Vec<Step>) {
        for receiver in (0..state.places.len()).filter(|&process| process != sender.process) {
            let offer = Offer { channel: send.taken.channel, message, receiver, symbols: send.target.symbols };
            for &switch in self.leaving(state, receiver) {
                let Some(Reception { parameters, condition, symbols }) = self.reception(state, switch, offer) else {
                    continue;
                };
                let (mut step, part) = (send.clone(), Part { process: receiver, parameters: &parameters });
                step.condition = self.unless_taken(state, self.contender(switch), offer, step.condition.and(condition));
                (step.taken.partner, step.target.symbols) = (Some((receiver, switch)), symbols);
                let step = self.finished(self.stored(step, switch, message, part), send.taken.switch, sender);
                steps.push(self.finished(step, switch, part));
            }
        }
    }

    fn reception(&self, state: &State, switch: SwitchId, offer: Offer) -> Option<Reception> {
        let (edge, mut symbols) = (self.edge(switch), offer.symbols);
        let Action::Receive { channel, patterns, .. } = &edge.action else { return None };
        let known = Known { arguments: None, message: Some((offer.channel, offer.message)) };
        let parameters = self.parameters(edge, known, &mut symbols);
        let part = Part { process: offer.receiver, parameters: &parameters };
        let value = |expr: &Expr| self.value(expr, state, part, &[]);
        let guards = self.model[self.switches[switch.0].machine].provided.iter().chain(&edge.guard);
        let condition = Term::all(guards.map(|guard| value(guard).holds()))
            .and(value(channel).equals((offer.channel as i32 + 1).into()).holds())
            .and(self.matches(state, patterns, offer.message, part));
        Some(Reception { parameters, condition, symbols })
    }

    /// The condition, and that the receive does not yield. It yields only to those that can take the same offer.
    pub(crate) fn unless_taken(
        &self,
        state: &State,
        receive: Contender<'m>,
        offer: Offer,
        mut condition: Term,
    ) -> Term {
        for rival in self.rivals(receive) {
            if condition.truth() != Some(false)
                && let Some(taken) = self.reception(state, rival.switch, offer)
            {
                let takes =
                    self.for_some_values(self.edge(rival.switch), taken.condition, [offer.symbols, taken.symbols]);
                condition = condition.and(!self.unless_taken(state, rival, offer, takes));
            }
        }
        condition
    }

    fn matches(&self, state: &State, patterns: &[Pattern], message: &[Term], part: Part) -> Term {
        Term::all(patterns.iter().zip(message).filter_map(|(pattern, field)| match pattern {
            Pattern::Match(wanted) => Some(self.value(wanted, state, part, &[]).equals(field.clone()).holds()),
            Pattern::Store(_) | Pattern::Ignore => None,
        }))
    }

    fn stored(&self, mut step: Step, switch: SwitchId, message: &[Term], part: Part) -> Step {
        let Action::Receive { patterns, .. } = &self.edge(switch).action else { return step };
        for (pattern, field) in patterns.iter().zip(message) {
            if let Pattern::Store(place) = pattern {
                self.store(&mut step, place, field.clone(), part);
            }
        }
        step
    }
}
