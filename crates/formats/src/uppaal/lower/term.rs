//! Expressions. What one changes is added to the code at hand, and the rest is its value.

use kindred_model::{BinaryOp, Expr, ExprKind, LocationId, Type, UnaryOp};
use kindred_source::Span;

use super::data::{Class, converted};
use super::{Entity, Kind, Lowered, Lowerer, Reference, binary, conditional, folded, is_at, joined, not, real};
use crate::uppaal::error;
use crate::uppaal::flow::Flow;
use crate::uppaal::syntax::{Binding, Name, Operator, Term, TermKind};

/// TChecker's names may have dots.
fn dotted(term: &Term) -> Option<String> {
    match &term.kind {
        TermKind::Name(name) => Some(name.clone()),
        TermKind::Member(owner, name) => Some(format!("{}.{}", dotted(owner)?, name.text)),
        _ => None,
    }
}

fn predefined(name: &str) -> Option<i32> {
    Some(match name {
        "INT8_MIN" => i8::MIN.into(),
        "INT8_MAX" => i8::MAX.into(),
        "UINT8_MAX" => u8::MAX.into(),
        "INT16_MIN" => i16::MIN.into(),
        "INT16_MAX" => i16::MAX.into(),
        "UINT16_MAX" => u16::MAX.into(),
        "INT32_MIN" => i32::MIN,
        "INT32_MAX" => i32::MAX,
        _ => return None,
    })
}

impl Lowerer {
    /// What `lower` gives, and the statements that it adds.
    pub fn captured<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(T, Vec<Flow>)> {
        let outer = std::mem::take(&mut self.code);
        let value = lower(self);
        let code = std::mem::replace(&mut self.code, outer);
        Ok((value?, code))
    }

    pub fn without_effects<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = self.condition_depth.replace(self.frames.len());
        let lowered = self.captured(lower);
        self.condition_depth = outer;
        let (value, code) = lowered?;
        let help = "assign, `assert`, or call a function that does, only in an update and outside its quantifiers";
        code.is_empty().then_some(value).ok_or_else(|| error(span, "this must not change anything", help))
    }

    /// Not in a condition, unless in a function that it calls.
    pub fn can_run_statements(&self) -> bool {
        self.condition_depth != Some(self.frames.len())
    }

    pub fn condition(&mut self, term: &Term) -> Lowered<Expr> {
        self.without_effects(term.span, |this| this.value(term))
    }

    pub fn conjunction(&mut self, terms: &[Term]) -> Lowered<Option<Expr>> {
        Ok(joined(BinaryOp::And, terms.iter().map(|term| self.condition(term)).collect::<Lowered<_>>()?))
    }

    pub fn temporary(&mut self, value: Option<Expr>, span: Span) -> Lowered<Reference> {
        let name = Name { text: "a value on the way".into(), span };
        self.allocate(&name, Kind::Number(Type::INT), Class::Temporary, value.map(|value| vec![value]))
    }

    /// The value as it is now, whatever later statements change.
    pub fn frozen(&mut self, value: Expr) -> Lowered<Expr> {
        let span = value.span;
        let is_fixed = !value.contains(|kind| matches!(kind, ExprKind::Read(_))) || self.model.reads_clock(&value);
        if is_fixed { Ok(value) } else { self.temporary(Some(value), span)?.read(span) }
    }

    pub fn frozen_reference(&mut self, mut reference: Reference) -> Lowered<Reference> {
        for (index, _) in &mut reference.indices {
            *index = self.frozen(index.clone())?;
        }
        Ok(reference)
    }

    /// Lowers what is evaluated after `earlier`, which `freeze` protects if that has effects.
    fn after<A, B>(
        &mut self,
        earlier: A,
        freeze: fn(&mut Self, A) -> Lowered<A>,
        later: impl FnOnce(&mut Self) -> Lowered<B>,
    ) -> Lowered<(A, B)> {
        let (later, code) = self.captured(later)?;
        let earlier = if code.is_empty() { earlier } else { freeze(self, earlier)? };
        self.code.extend(code);
        Ok((earlier, later))
    }

    /// Lowers once for each value of the binding.
    pub fn for_each<T>(
        &mut self,
        binding: &Binding,
        mut lower: impl FnMut(&mut Self) -> Lowered<T>,
    ) -> Lowered<Vec<T>> {
        let values = self.values(&binding.ty)?;
        self.spend(values.size_hint().0, binding.ty.span)?;
        let each = |value| {
            self.inside(self.scope, false, |this| {
                this.define(
                    &binding.name,
                    Entity::Value(Reference::constant(Expr::constant(value, binding.name.span))),
                )?;
                lower(this)
            })
        };
        values.map(each).collect()
    }

    /// The name of the process that the term is, in a query.
    fn process_name(&mut self, term: &Term) -> Lowered<Option<String>> {
        let name = match &term.kind {
            _ if !self.is_in_query => None,
            TermKind::Call(callee, arguments)
                if let TermKind::Name(name) = &callee.kind
                    && matches!(self.find(name), Some(Entity::Template(_) | Entity::Instance(_))) =>
            {
                let values = arguments.iter().map(|it| self.integer(it).map(|value| value.to_string()));
                let name = format!("{name}({})", values.collect::<Lowered<Vec<_>>>()?.join(","));
                if !self.processes.contains_key(&name) {
                    return Err(error(term.span, format!("there is no process `{name}`"), "check the arguments"));
                }
                Some(name)
            }
            _ => dotted(term),
        };
        Ok(name.filter(|name| self.processes.contains_key(name)))
    }

    fn member_of_process(&mut self, process: &str, name: &Name, span: Span) -> Lowered<Entity> {
        let (machine, scope) = self.processes[process];
        let (locations, names) = (&self.model[machine].locations, scope.map(|scope| &self.scopes[scope].names));
        if let Some(at) = locations.iter().position(|location| location.names[0] == name.text) {
            return Ok(Entity::Value(Reference::constant(is_at(machine, vec![LocationId::new(at)], span))));
        }
        names.and_then(|names| names.get(&name.text)).cloned().ok_or_else(|| {
            let known = locations.iter().map(|it| &it.names[0]).chain(names.into_iter().flat_map(|names| names.keys()));
            error(name.span, format!("`{process}` has no location or variable `{}`", name.text), "check its spelling")
                .suggest(&name.text, known.map(String::as_str))
        })
    }

    pub fn entity(&mut self, term: &Term) -> Lowered<Entity> {
        let name = dotted(term);
        if let Some(entity) = name.as_deref().and_then(|name| self.find(name)) {
            return Ok(entity.clone());
        }
        let reference = match &term.kind {
            TermKind::Name(name) if real::is_constant(name) => Reference::empty(Kind::Real),
            TermKind::Name(name) => Reference::constant(match predefined(name) {
                Some(value) => Expr::constant(value, term.span),
                None if self.is_in_query && name == "deadlock" => Expr::new(ExprKind::Deadlock, term.span),
                None => {
                    let feature = self.is_in_query.then(|| self.feature(name, term.span)).flatten();
                    feature.ok_or_else(|| self.unknown(name, term.span))?
                }
            }),
            TermKind::Member(owner, name) => {
                if let Some(process) = self.process_name(owner)? {
                    return self.member_of_process(&process, name, term.span);
                }
                let unknown =
                    || error(name.span, format!("there is no field `{}` here", name.text), "check its spelling");
                self.reference(owner)?.field(&name.text).ok_or_else(unknown)?
            }
            TermKind::Index(array, index) => {
                let array = self.reference(array)?;
                let (array, index) = self.after(array, Self::frozen_reference, |this| this.value(index))?;
                array
                    .element(index)
                    .ok_or_else(|| error(term.span, "only an array has elements", "remove the index"))?
            }
            TermKind::Call(callee, arguments) => self.call(callee, arguments, term.span)?,
            _ => Reference::constant(self.value(term)?),
        };
        Ok(Entity::Value(reference))
    }

    pub fn reference(&mut self, term: &Term) -> Lowered<Reference> {
        match self.entity(term)? {
            Entity::Value(reference) => Ok(reference),
            Entity::Template(_) | Entity::Instance(_) if self.is_in_query => Err(error(
                term.span,
                "this is no process of the system",
                "list it after `system`, and give its arguments",
            )),
            _ => Err(error(term.span, "this is no value", "name a variable, a constant or a channel")),
        }
    }

    pub fn store(&mut self, target: &Reference, value: Expr, span: Span) -> Lowered<()> {
        let place = target.place(span).filter(|_| !target.is_constant);
        let place =
            place.ok_or_else(|| error(span, "this cannot be assigned", "constants and features never change"))?;
        let value = if let Kind::Number(ty) = target.kind { converted(ty, value) } else { value };
        self.code.push(Flow::Assign(place, value));
        Ok(())
    }

    /// Gives the place, or what the place held if that is asked for.
    pub fn assignment(&mut self, term: &Term, is_used: bool) -> Lowered<Reference> {
        let (op, place, value, gives_old) = match &term.kind {
            TermKind::Assign(op, place, value) => (*op, place, Some(value), false),
            TermKind::Step { op, place, gives_old } => (Some(*op), place, None, *gives_old && is_used),
            _ => return self.reference(term),
        };
        let mut target = self.reference(place)?;
        if target.kind == Kind::Real {
            self.evaluated(target.position(place.span))?;
            return value.iter().try_for_each(|value| self.unobserved(value)).map(|()| target);
        }
        let (kind, is_scalar) = (target.kind.clone(), matches!(target.kind, Kind::Number(_) | Kind::Clock));
        if is_used || !is_scalar {
            target = self.frozen_reference(target)?;
        }
        let (target, mut values) = self.after(target, Self::frozen_reference, |this| match value {
            Some(value) if !is_scalar && op.is_none() => this.contents(&kind, value),
            Some(value) => Ok(vec![this.value(value)?]),
            None => Ok(vec![Expr::constant(1, term.span)]),
        })?;
        let old = gives_old.then(|| target.read(place.span).and_then(|old| self.frozen(old))).transpose()?;
        if let Some(op) = op {
            values = vec![binary(op, target.read(place.span)?, values.remove(0))];
        }
        // The elements of a whole array or struct are all read before any is written.
        let has_computed_index = |kind: &ExprKind| match kind {
            ExprKind::Read(place) => place.indices.iter().any(|index| index.as_constant().is_none()),
            _ => false,
        };
        if values.len() > 1 && values.iter().any(|value| value.contains(has_computed_index)) {
            values = values.into_iter().map(|value| self.frozen(value)).collect::<Lowered<_>>()?;
        }
        for (scalar, value) in target.clone().scalars(place.span).iter().zip(values) {
            self.store(scalar, Expr { span: term.span, ..value }, place.span)?;
        }
        Ok(old.map_or(target, Reference::constant))
    }

    /// Lowers a term for what it changes.
    pub fn run(&mut self, term: &Term) -> Lowered<()> {
        use BinaryOp::*;
        match &term.kind {
            TermKind::Conditional(test, yes, no) => {
                let test = self.value(test)?;
                self.branch(test, |this| this.run(yes), |this| this.run(no))
            }
            TermKind::Assign(..) | TermKind::Step { .. } => self.assignment(term, false).map(drop),
            TermKind::Binary(Operator::Plain(Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual), ..) => {
                self.unobserved(term)
            }
            _ => match self.reference(term)? {
                result if matches!(result.kind, Kind::Number(_)) => self.discard(result.read(term.span)?),
                result => self.discard(result.position(term.span)),
            },
        }
    }

    /// Evaluates what nothing uses, since it may fault.
    pub fn discard(&mut self, value: Expr) -> Lowered<()> {
        let (span, is_spared) = (value.span, value.as_constant().is_some() || self.model.reads_clock(&value));
        if is_spared { Ok(()) } else { self.temporary(Some(value), span).map(drop) }
    }

    pub fn branch(
        &mut self,
        test: Expr,
        yes: impl FnOnce(&mut Self) -> Lowered<()>,
        no: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let (yes, no) = (self.captured(yes)?.1, self.captured(no)?.1);
        match test.as_constant() {
            Some(truth) => self.code.extend(if truth != 0 { yes } else { no }),
            None => self.code.push(Flow::If(test, yes, no)),
        }
        Ok(())
    }

    /// The value of the arm that the test picks, after the statements of that arm alone.
    pub fn choice(&mut self, test: Expr, arms: [(Expr, Vec<Flow>); 2], span: Span) -> Lowered<Expr> {
        let [(yes, yes_code), (no, no_code)] = arms;
        if yes_code.is_empty() && no_code.is_empty() {
            return Ok(conditional(test, yes, no));
        }
        let result = self.temporary(None, span)?;
        let arm = |value, code| {
            |this: &mut Self| {
                this.code.extend::<Vec<Flow>>(code);
                this.store(&result, value, span)
            }
        };
        self.branch(test, arm(yes, yes_code), arm(no, no_code))?;
        result.read(span)
    }

    fn logical(&mut self, op: BinaryOp, left: Expr, (right, code): (Expr, Vec<Flow>)) -> Lowered<Expr> {
        if code.is_empty() {
            return Ok(binary(op, left, right));
        }
        let span = right.span;
        let (goes_on, stops) =
            ((not(not(right)), code), (Expr::constant((op == BinaryOp::Or).into(), span), Vec::new()));
        self.choice(left, if op == BinaryOp::And { [goes_on, stops] } else { [stops, goes_on] }, span)
    }

    /// Names both values, so that using one twice does not double its size.
    fn picked(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let (span, names) = (left.span, [self.label(), self.label()]);
        if let Some((a, b)) = left.as_constant().zip(right.as_constant()) {
            return if op.apply(a, b) == Some(1) { left } else { right };
        }
        let [a, b] = names.map(|name| Expr::new(ExprKind::Named(name), span));
        let body = conditional(binary(op, a.clone(), b.clone()), a, b);
        let inner = Expr::new(ExprKind::Let(names[1], right.into(), body.into()), span);
        Expr::new(ExprKind::Let(names[0], left.into(), inner.into()), span)
    }

    pub fn absolute(&mut self, value: Expr) -> Expr {
        self.picked(BinaryOp::Greater, value.clone(), folded(Expr::unary(UnaryOp::Negate, value)))
    }

    fn operation(&mut self, op: Operator, left: &Term, right: &Term) -> Lowered<Expr> {
        use BinaryOp::*;
        if let (Operator::Plain(Equal), TermKind::Rate(clock), true) = (op, &left.kind, self.is_in_invariant) {
            let reference = self.reference(clock)?;
            if reference.kind == Kind::Real {
                return self.unobserved(right).map(|()| Expr::constant(1, left.span));
            }
            let variable = self.model.clock(&reference.read(clock.span)?.kind);
            let variable = variable.ok_or_else(|| error(clock.span, "only a clock has a rate", "name a clock"))?;
            if self.value(right)?.as_constant() != Some(1) {
                self.network().stopwatches.push((variable, left.span.to(right.span)));
            }
            return Ok(Expr::constant(1, left.span));
        }
        let first = self.reference(left)?;
        if let (Operator::Plain(op @ (Equal | NotEqual)), Kind::Array(..) | Kind::Struct(_)) = (op, &first.kind) {
            if first.kind.has_real() {
                return Err(real::observed(left.span));
            }
            let (others, own) = (self.contents(&first.kind, right)?, first.scalars(left.span));
            let pairs = own.iter().zip(others).map(|(own, other)| Ok(binary(Equal, own.read(left.span)?, other)));
            let same = joined(And, pairs.collect::<Lowered<_>>()?).unwrap_or(Expr::constant(1, left.span));
            return Ok(if op == Equal { same } else { not(same) });
        }
        let first = first.read(left.span)?;
        if let Operator::Plain(And | Or) | Operator::Imply = op {
            let second = self.captured(|this| this.value(right))?;
            return if let Operator::Plain(op) = op {
                self.logical(op, first, second)
            } else {
                self.logical(Or, not(first), second)
            };
        }
        let (first, second) = self.after(first, Self::frozen, |this| this.value(right))?;
        self.combined(op, first, second, left.span.to(right.span))
    }

    /// For an operator that always needs both values.
    pub fn combined(&mut self, op: Operator, first: Expr, second: Expr, span: Span) -> Lowered<Expr> {
        use BinaryOp::{Greater, Less, NotEqual};
        Ok(match op {
            Operator::Plain(op) => binary(op, first, second),
            Operator::Least => self.picked(Less, first, second),
            Operator::Greatest => self.picked(Greater, first, second),
            Operator::Power => {
                let sides = first.as_constant().zip(second.as_constant());
                let power = sides.and_then(|(base, exponent)| base.checked_pow(exponent.try_into().ok()?));
                let unfit = || error(span, "this power is no constant integer", "raise a constant to one from 0 up");
                Expr::constant(power.ok_or_else(unfit)?, span)
            }
            Operator::Xor | Operator::Imply => binary(NotEqual, not(first), not(second)),
        })
    }

    pub fn value(&mut self, term: &Term) -> Lowered<Expr> {
        let span = term.span;
        self.spend(1, span)?;
        let value = match &term.kind {
            TermKind::Number(value) => Expr::constant(*value, span),
            TermKind::Real => return Err(real::observed(span)),
            TermKind::Name(_) | TermKind::Index(..) | TermKind::Member(..) | TermKind::Call(..) => {
                self.reference(term)?.read(span)?
            }
            TermKind::Assign(..) | TermKind::Step { .. } => self.assignment(term, true)?.read(span)?,
            TermKind::Unary(op, operand) => folded(Expr::unary(*op, self.value(operand)?)),
            TermKind::Binary(op, left, right) => self.operation(*op, left, right)?,
            TermKind::Conditional(test, yes, no) => {
                let test = self.value(test)?;
                let arms = [self.captured(|this| this.value(yes))?, self.captured(|this| this.value(no))?];
                self.choice(test, arms, span)?
            }
            TermKind::Fold(op, binding, body) => {
                let mut parts = self.for_each(binding, |this| this.condition(body))?;
                parts.push(Expr::constant((*op == BinaryOp::And).into(), span));
                joined(*op, parts).expect("there is a part")
            }
            TermKind::Rate(_) => {
                return Err(error(span, "a rate cannot stand here", "write `x' == 0` in an invariant"));
            }
            TermKind::List(_) => {
                return Err(error(span, "a list cannot stand here", "it can only fill an array or a struct"));
            }
        };
        Ok(Expr { span, ..value })
    }
}
