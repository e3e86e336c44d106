//! The statements that are one step.

use kindred_model::{Action, BinaryOp, Edge, Effect, EnumerationId, Expr, ExprKind, LocationId, Notation, Place, Text};
use kindred_source::{Diagnostic, Span};

use super::expression::read;
use super::{Lowered, Lowerer, Meaning};
use crate::promela::syntax::{self, ExprKind as Syntax, Path, StatementKind};
use crate::promela::{error, lexer};

/// An edge whose target is still to be set.
pub fn skip(span: Span) -> Edge {
    Edge::skip(LocationId::new(0), span)
}

pub fn condition(guard: Expr, span: Span) -> Edge {
    let always_holds = matches!(guard.kind, ExprKind::Constant(value) if value != 0);
    Edge { guard: (!always_holds).then_some(guard), ..skip(span) }
}

pub fn assignment(place: Place, value: Expr, span: Span) -> Edge {
    Edge { effects: vec![Effect::Assign(place, value)], ..skip(span) }
}

pub fn count(place: Place, op: BinaryOp, span: Span) -> Edge {
    let value = Expr::binary(op, read(place.clone()), Expr::constant(1, span));
    assignment(place, value, span)
}

impl Lowerer<'_> {
    /// The edge of a basic statement. Any other gives a `skip`.
    pub(super) fn step(&mut self, kind: &StatementKind, span: Span) -> Lowered<Edge> {
        let action = match kind {
            StatementKind::Condition(test) if !matches!(test.kind, Syntax::Run { .. }) => {
                return Ok(condition(self.expression(test)?, span));
            }
            StatementKind::Count(path, op) => return Ok(count(self.place(path)?, *op, span)),
            StatementKind::Send { channel, values, placement } => {
                let channel = self.channel(channel)?;
                if self.flow().within.d_step.is_some() && self.declared_capacity(&channel) == Some(0) {
                    return Err(error(span, "a `d_step` cannot send on a rendezvous channel", "use `atomic` instead"));
                }
                Action::Send { channel, values: self.values(values)?, placement: *placement }
            }
            StatementKind::Receive { channel, patterns, selection, keeps_message } => {
                let (channel, mut patterns) = (self.channel(channel)?, self.patterns(patterns)?);
                if *keeps_message {
                    self.fill_up(&channel, &mut patterns)?;
                }
                Action::Receive { channel, patterns, selection: *selection, keeps_message: *keeps_message }
            }
            _ => Action::Internal,
        };
        self.spawns = Some(Vec::new());
        let effect = self.effect(kind, span)?;
        let mut effects = self.spawns.take().unwrap_or_default();
        if let Some(Effect::Print(texts)) = &effect {
            effects.extend(texts.iter().filter_map(Text::argument).filter_map(|shown| self.fault_test(shown)));
        }
        effects.extend(effect);
        Ok(Edge { action, effects, ..skip(span) })
    }

    /// A search prints nothing, so a shown value that can fault is evaluated in an assertion that cannot fail.
    fn fault_test(&self, shown: &Expr) -> Option<Effect> {
        let test = || Effect::Assert(Expr::binary(BinaryOp::Or, shown.clone(), Expr::constant(1, shown.span)));
        shown.contains(|kind| self.can_fault(kind)).then(test)
    }

    fn effect(&mut self, kind: &StatementKind, span: Span) -> Lowered<Option<Effect>> {
        Ok(Some(match kind {
            StatementKind::Condition(run) => return self.expression(run).map(|_| None),
            StatementKind::Assign(path, value) => self.assign(path, value, span)?,
            StatementKind::Assert(test) => Effect::Assert(self.expression(test)?),
            StatementKind::SetPriority(process, priority) => {
                Effect::SetPriority { process: self.expression(process)?, priority: self.expression(priority)? }
            }
            StatementKind::PrintMember(value) => Effect::Print(vec![self.member(value)?]),
            StatementKind::Print { format, values } => Effect::Print(self.print(&self.names[*format], values, span)?),
            _ => return Ok(None),
        }))
    }

    fn assign(&mut self, path: &Path, value: &syntax::Expr, span: Span) -> Lowered<Effect> {
        if path.as_name().is_some_and(|name| self.text(name) == "_priority") {
            let process = Expr::new(ExprKind::OwnId, path.span);
            return Ok(Effect::SetPriority { process, priority: self.expression(value)? });
        }
        let place = if self.is_sink(path) { self.sink(path.span) } else { self.place(path)? };
        match &value.kind {
            Syntax::Run { process, arguments, priority } => {
                self.spawn(*process, arguments, priority.as_deref(), Some(place), span)
            }
            _ => Ok(Effect::Assign(place, self.expression(value)?)),
        }
    }

    /// A value shown by its name in the mtype that it belongs to.
    fn member(&mut self, expr: &syntax::Expr) -> Lowered<Text> {
        let value = self.expression(expr)?;
        let enumeration: Option<EnumerationId> = match (&value.kind, &expr.kind) {
            (ExprKind::Read(place), _) => match self.model[place.variable].ty.notation {
                Notation::Enumeration(id) => Some(id),
                _ => None,
            },
            (_, Syntax::Path(path)) => match self.meaning(path.parts[0].0) {
                Some(Meaning::Member(id, _)) => Some(id),
                _ => None,
            },
            _ => None,
        };
        Ok(Text::Member(enumeration.unwrap_or_else(|| self.enumeration(None)), value))
    }

    fn print(&mut self, quoted: &str, values: &[syntax::Expr], span: Span) -> Lowered<Vec<Text>> {
        let (mut texts, mut literal, mut values) = (Vec::new(), String::new(), values.iter());
        let (mut characters, mut lacks_value) = (quoted[1..quoted.len() - 1].chars(), false);
        while let Some(character) = characters.next() {
            let conversion = match character {
                '%' => characters.find(|&next| !matches!(next, '0'..='9' | '-' | '+' | '.' | 'l')).unwrap_or('%'),
                '\\' => {
                    literal.extend(characters.next().filter(|&next| next != '\n').map(lexer::unescape));
                    continue;
                }
                _ => {
                    literal.push(character);
                    continue;
                }
            };
            let Some(value) = (conversion != '%').then(|| values.next()).flatten() else {
                lacks_value |= conversion != '%';
                literal.push('%');
                literal.extend(Some(conversion).filter(|&conversion| conversion != '%'));
                continue;
            };
            texts.push(Text::Literal(std::mem::take(&mut literal)));
            texts.push(match conversion {
                'e' => self.member(value)?,
                'u' => Text::Unsigned(self.expression(value)?),
                'o' => Text::Octal(self.expression(value)?),
                'x' => Text::Hexadecimal(self.expression(value)?),
                'c' => Text::Character(self.expression(value)?),
                _ => Text::Decimal(self.expression(value)?),
            });
        }
        for unshown in values {
            let test = self.expression(unshown).map(|value| self.fault_test(&value))?;
            self.spawns.get_or_insert_default().extend(test);
        }
        if lacks_value {
            self.warnings.push(Diagnostic::warning("this `printf` has too few values").label(span, ""));
        }
        texts.push(Text::Literal(literal));
        texts.retain(|text| !matches!(text, Text::Literal(literal) if literal.is_empty()));
        Ok(texts)
    }
}
