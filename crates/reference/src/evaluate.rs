//! The value of an expression in a state.

use kindred_model::{BinaryOp, ChannelQuery, ChannelType, Expr, ExprKind, Pattern, Place, ProcessRef, Selection};

use crate::moves::Move;
use crate::state::{Fault, Process, State, System};

/// A state as one process, or a property, sees it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub system: &'a System<'a>,
    pub state: &'a State,
    pub process: Option<usize>,
    pub timeout: bool,
    /// How many `enabled` are being answered. More than there are processes means that one asks about itself.
    pub inquiries: usize,
}

impl System<'_> {
    pub fn view<'a>(&'a self, state: &'a State, process: Option<usize>) -> View<'a> {
        View { system: self, state, process, timeout: false, inquiries: 0 }
    }
}

impl<'a> View<'a> {
    pub fn holds(self, expr: &Expr) -> Result<bool, Fault> {
        Ok(self.value(expr)? != 0)
    }

    pub fn all_hold(self, conditions: &[&Expr]) -> Result<bool, Fault> {
        conditions.iter().try_fold(true, |holds, condition| Ok(holds && self.holds(condition)?))
    }

    pub fn allows(self, guard: &Option<Expr>) -> Result<bool, Fault> {
        guard.as_ref().map_or(Ok(true), |guard| self.holds(guard))
    }

    pub fn value(self, expr: &Expr) -> Result<i32, Fault> {
        let (system, state) = (self.system, self.state);
        Ok(match &expr.kind {
            ExprKind::Constant(value) => *value,
            ExprKind::Feature(feature) => system.product[feature.index()].into(),
            ExprKind::Read(place) => match self.address(place)? {
                (Some(process), offset) => state.processes[process].locals[offset],
                (None, offset) => state.globals[offset],
            },
            ExprKind::Let(name, value, body) => {
                let (value, mut body) = (self.value(value)?, Expr::clone(body));
                body.rewrite(&mut |expr| {
                    if matches!(expr.kind, ExprKind::Named(own) if own == *name) {
                        expr.kind = ExprKind::Constant(value);
                    }
                });
                self.value(&body)?
            }
            ExprKind::Named(_) => unreachable!("its value has been put in its place"),
            ExprKind::Unary(op, operand) => op.apply(self.value(operand)?),
            ExprKind::Binary(BinaryOp::And, left, right) => (self.holds(left)? && self.holds(right)?).into(),
            ExprKind::Binary(BinaryOp::Or, left, right) => (self.holds(left)? || self.holds(right)?).into(),
            ExprKind::Binary(op, left, right) => op.apply(self.value(left)?, self.value(right)?).ok_or(Fault)?,
            ExprKind::Conditional(test, yes, no) => self.value(if self.holds(test)? { yes } else { no })?,
            ExprKind::Channel(query, channel) => {
                let (index, ty) = self.channel(channel)?;
                let length = state.channels[index].messages.len();
                match query {
                    ChannelQuery::Length => length as i32,
                    ChannelQuery::Full => (ty.capacity > 0 && length == ty.capacity as usize).into(),
                }
            }
            ExprKind::Poll { channel, patterns, selection } => {
                let (index, ty) = self.channel(channel)?;
                if ty.capacity == 0 {
                    return Err(Fault);
                }
                self.find(index, patterns, *selection)?.is_some().into()
            }
            ExprKind::Fit(ty, operand) => ty.fit(self.value(operand)?).ok_or(Fault)?,
            ExprKind::Parameter(_) | ExprKind::Data(..) => panic!("the reference checks finite models"),
            ExprKind::Can(action) => {
                let attempts = system.ranked_attempts(state, false);
                let edge = |first: Move| &system.location(&state.processes[first.process]).edges[first.edge];
                let mut labels = attempts
                    .iter()
                    .filter_map(|it| edge(it.first).label.as_ref().or_else(|| edge(it.receiver?).label.as_ref()));
                labels.any(|label| label.action == *action).into()
            }
            ExprKind::Deadlock => (system.first_attempts(state).0.is_empty() && !system.all_at_end(state)).into(),
            ExprKind::Timeout if self.process.is_none() => system.ranked_attempts(state, false).is_empty().into(),
            ExprKind::Timeout => self.timeout.into(),
            ExprKind::OwnId => self.process.expect("only a process has an id") as i32,
            ExprKind::ProcessCount => state.processes.len() as i32,
            ExprKind::LastMover => state.last_mover as i32,
            ExprKind::At(process, locations) => {
                self.referred(process)?.is_some_and(|process| locations.contains(&process.location)).into()
            }
            ExprKind::AnyAt(mark) => system.any_at(state, *mark).into(),
            ExprKind::Remote(process, place) => match self.referred(process)? {
                Some(process) => process.locals[self.address(place)?.1],
                None => 0,
            },
            ExprKind::Enabled(_) if self.inquiries > state.processes.len() => return Err(Fault),
            ExprKind::Enabled(id) => {
                let other = View { process: self.process_id(id)?, inquiries: self.inquiries + 1, ..self };
                (other.process.is_some() && !other.attempts(true).is_empty()).into()
            }
            ExprKind::LocationNumber(id) => {
                self.process_id(id)?.map_or(0, |id| system.location(&state.processes[id]).number)
            }
            ExprKind::Priority(id) => self.process_id(id)?.map_or(0, |id| state.processes[id].priority.into()),
        })
    }

    /// The process that holds an element, if it is a local one, and its offset.
    pub fn address(self, place: &Place) -> Result<(Option<usize>, usize), Fault> {
        let (variable, mut element) = (&self.system.model[place.variable], 0);
        for (index, length) in place.indices.iter().zip(variable.dimensions()) {
            let index = u32::try_from(self.value(index)?).ok().filter(|&index| index < length).ok_or(Fault)?;
            element = element * length as usize + index as usize;
        }
        Ok((variable.owner.and(self.process), self.system.offsets[place.variable.index()] + element))
    }

    pub fn process_id(self, id: &Expr) -> Result<Option<usize>, Fault> {
        Ok(usize::try_from(self.value(id)?).ok().filter(|&id| id < self.state.processes.len()))
    }

    fn referred(self, reference: &ProcessRef) -> Result<Option<&'a Process>, Fault> {
        let runs_machine = |process: &&Process| process.machine == reference.machine;
        Ok(match &reference.id {
            Some(id) => self.process_id(id)?.map(|id| &self.state.processes[id]).filter(runs_machine),
            None => self.state.processes.iter().find(runs_machine),
        })
    }

    /// The position of a channel in the state, and its type.
    pub fn channel(self, channel: &Expr) -> Result<(usize, &'a ChannelType), Fault> {
        let index = usize::try_from(self.value(channel)?).ok().and_then(|id| id.checked_sub(1)).ok_or(Fault)?;
        Ok((index, &self.system.model[self.state.channels.get(index).ok_or(Fault)?.ty]))
    }

    pub fn matches(self, patterns: &[Pattern], message: &[i32]) -> Result<bool, Fault> {
        for (pattern, &field) in patterns.iter().zip(message) {
            if matches!(pattern, Pattern::Match(value) if self.value(value)? != field) {
                return Ok(false);
            }
        }
        if patterns.len() == message.len() { Ok(true) } else { Err(Fault) }
    }

    /// The position of the message that a receive would take.
    pub fn find(self, channel: usize, patterns: &[Pattern], selection: Selection) -> Result<Option<usize>, Fault> {
        let candidates = if selection == Selection::Head { 1 } else { usize::MAX };
        for (position, message) in self.state.channels[channel].messages.iter().enumerate().take(candidates) {
            if self.matches(patterns, message)? {
                return Ok(Some(position));
            }
        }
        Ok(None)
    }
}
