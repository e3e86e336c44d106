//! Comparisons and assignments of clocks. The code does not know their values: it notes what is asked of them.

use kindred_model::{BinaryOp, Expr, ExprKind, Model, Place, UnaryOp};
use kindred_source::{Diagnostic, Span};

use super::Lowering;
use crate::code::{Block, Field};
use crate::interval::Interval;
use crate::network::{Operand, Test};
use crate::program::ProblemKind;
use crate::value::Value;

/// Writes the notes of one record.
pub(super) struct Notes<'b> {
    block: &'b mut Block,
    count: u32,
    may_have_faulted: bool,
}

impl<'b> Notes<'b> {
    pub fn new(block: &'b mut Block) -> Self {
        Self { block, count: 0, may_have_faulted: false }
    }
}

/// A test, and what its integer parts say about it.
struct Lowered {
    test: Test,
    may_hold: Value,
    may_fail: Value,
}

/// A sum of clocks and integers.
struct Linear {
    added: Vec<Value>,
    subtracted: Vec<Value>,
    rest: Value,
}

/// Whether the values of the clocks decide it.
fn is_timed(model: &Model, expr: &Expr) -> bool {
    expr.contains(|kind| model.clock(kind).is_some() || matches!(kind, ExprKind::Deadlock))
}

/// Fails unless the values of the clocks that make it true (or else false) form one zone in every state.
pub(super) fn require_convex(model: &Model, expr: &Expr, is_positive: bool) -> Result<(), Diagnostic> {
    use BinaryOp::*;
    let is_choice = match &expr.kind {
        _ if !model.reads_clock(expr) => false,
        ExprKind::Unary(UnaryOp::Not, inner) => return require_convex(model, inner, !is_positive),
        ExprKind::Conditional(_, yes, no) => {
            return [yes, no].into_iter().try_for_each(|part| require_convex(model, part, is_positive));
        }
        ExprKind::Binary(op @ (And | Or), left, right) => {
            [left, right].into_iter().try_for_each(|part| require_convex(model, part, is_positive))?;
            (*op == Or) == is_positive && model.reads_clock(left) && model.reads_clock(right)
        }
        ExprKind::Binary(op @ (Equal | NotEqual), ..) => (*op == NotEqual) == is_positive,
        _ => false,
    };
    if !is_choice {
        return Ok(());
    }
    Err(Diagnostic::error("a guard or an invariant must be convex in its clocks")
        .label(expr.span, "this allows one range of clock values or another")
        .help("write one transition, or one location, for each range"))
}

impl Lowering<'_, '_> {
    pub(super) fn misused_clock(&mut self, span: Span) -> Value {
        self.refusal.get_or_insert_with(|| {
            Diagnostic::error("a clock cannot be used like this").label(span, "here").help(
                "in a guard, an invariant or a property, compare a clock or the difference of two with an integer; \
                 in a statement, set one to an integer, or to a clock plus an integer",
            )
        });
        0.into()
    }

    /// The clocks decide it, so it has no value of its own.
    pub(super) fn misused_deadlock(&mut self, span: Span) -> Value {
        self.refusal.get_or_insert_with(|| {
            Diagnostic::error("in a timed model, `deadlock` cannot be used as a number")
                .label(span, "here")
                .help("join it to other conditions with `!`, `&&` and `||`")
        });
        0.into()
    }

    /// The conjuncts of a condition that clocks decide, or else the others.
    pub(super) fn conjuncts<'e>(&self, condition: &'e Expr, timed: bool) -> Vec<&'e Expr> {
        let (mut found, mut open) = (Vec::new(), vec![condition]);
        while let Some(expr) = open.pop() {
            match (&expr.kind, self.is_network && is_timed(self.model, expr)) {
                (ExprKind::Binary(BinaryOp::And, left, right), true) => open.extend([&**right, left]),
                (_, is_timed) => found.extend((is_timed == timed).then_some(expr)),
            }
        }
        found
    }

    pub(super) fn untimed_part(&mut self, condition: &Expr) -> Value {
        let parts = self.conjuncts(condition, false).into_iter().map(|part| self.value(part));
        parts.reduce(Value::and).unwrap_or(true.into())
    }

    pub(super) fn timed_part(&mut self, notes: &mut Notes, condition: &Expr) -> Test {
        let parts: Vec<_> = self.conjuncts(condition, true).into_iter().map(|part| (part, true)).collect();
        self.junction(notes, &parts, true, true.into()).test
    }

    pub(super) fn whole_test(&mut self, notes: &mut Notes, condition: &Expr) -> Test {
        self.test(notes, condition, true, true.into()).test
    }

    pub(super) fn note(&mut self, notes: &mut Notes, value: Value) -> Operand {
        let range = value.range;
        if value.constant().is_some() {
            return Operand { range, note: None };
        }
        let field = Field { bit: self.layout.words as u32 * 64 + notes.count * 32, width: 32, len: 1, bias: 0 };
        notes.count += 1;
        self.most_notes = self.most_notes.max(notes.count);
        let value = self.settle(notes.block, value);
        notes.block.set(field, value);
        Operand { range, note: Some(field) }
    }

    /// A value that could fault is evaluated only where the text reaches it.
    fn reached(&mut self, notes: &mut Notes, value: Value, is_reached: &Value) -> Value {
        let idle = value.range.min.into();
        notes.may_have_faulted |= value.is_fallible;
        let value = if value.is_fallible { Value::conditional(is_reached.clone(), value, idle) } else { value };
        self.bind(notes.block, value)
    }

    /// A fault leaves made-up values, so the tests from there on must not decide whether it is reached.
    fn until_fault(&mut self, notes: &mut Notes, test: Test) -> Test {
        if !notes.may_have_faulted {
            return test;
        }
        Test::Any(vec![Test::Truth(self.note(notes, Value::faulted())), test])
    }

    fn junction(&mut self, notes: &mut Notes, parts: &[(&Expr, bool)], is_all: bool, is_reached: Value) -> Lowered {
        let (mut tests, mut goes_on, mut may_stop) = (Vec::new(), Value::from(true), Value::from(false));
        for &(part, is_positive) in parts {
            let Lowered { test, may_hold, may_fail } =
                self.test(notes, part, is_positive, is_reached.clone().and(goes_on.clone()));
            let (on, stop) = if is_all { (may_hold, may_fail) } else { (may_fail, may_hold) };
            (goes_on, may_stop) = (goes_on.and(on), may_stop.or(stop));
            tests.push(test);
        }
        match is_all {
            true => Lowered { test: Test::All(tests), may_hold: goes_on, may_fail: may_stop },
            false => Lowered { test: Test::Any(tests), may_hold: may_stop, may_fail: goes_on },
        }
    }

    fn test(&mut self, notes: &mut Notes, expr: &Expr, is_positive: bool, is_reached: Value) -> Lowered {
        use BinaryOp::*;
        let test = match &expr.kind {
            ExprKind::Deadlock => Test::Deadlock(is_positive),
            ExprKind::Unary(UnaryOp::Not, inner) => return self.test(notes, inner, !is_positive, is_reached),
            ExprKind::Binary(op @ (And | Or), left, right) if is_timed(self.model, expr) => {
                let parts = [(&**left, is_positive), (right, is_positive)];
                return self.junction(notes, &parts, (*op == And) == is_positive, is_reached);
            }
            ExprKind::Conditional(test, yes, no) if is_timed(self.model, expr) && !is_timed(self.model, test) => {
                let arms = [(true, yes), (false, no)].map(|(truth, arm)| {
                    self.junction(notes, &[(test, truth), (arm, is_positive)], true, is_reached.clone()).test
                });
                Test::Any(arms.into())
            }
            ExprKind::Binary(op @ (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual), left, right)
                if self.model.reads_clock(expr) =>
            {
                let mut sum = Linear { added: Vec::new(), subtracted: Vec::new(), rest: 0.into() };
                self.add_terms(left, true, &mut sum);
                self.add_terms(right, false, &mut sum);
                let test = self.comparison(notes, sum, (*op, is_positive), &is_reached, expr.span);
                self.until_fault(notes, test)
            }
            _ => {
                let value = self.value(expr);
                let truth = self.reached(notes, if is_positive { value.truth() } else { value.not() }, &is_reached);
                let test = Test::Truth(self.note(notes, truth.clone()));
                return Lowered { test: self.until_fault(notes, test), may_fail: truth.clone().not(), may_hold: truth };
            }
        };
        Lowered { test, may_hold: true.into(), may_fail: true.into() }
    }

    fn add_terms(&mut self, expr: &Expr, is_added: bool, sum: &mut Linear) {
        match &expr.kind {
            kind if self.model.clock(kind).is_some() => {
                let clock = self.clock_number(expr);
                if is_added { &mut sum.added } else { &mut sum.subtracted }.push(clock);
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right)
                if self.model.reads_clock(expr) =>
            {
                self.add_terms(left, is_added, sum);
                self.add_terms(right, is_added == (*op == BinaryOp::Add), sum);
            }
            ExprKind::Unary(UnaryOp::Negate, inner) => self.add_terms(inner, !is_added, sum),
            _ => {
                let op = if is_added { BinaryOp::Add } else { BinaryOp::Subtract };
                sum.rest = sum.rest.clone().binary(op, self.value(expr));
            }
        }
    }

    /// The number of the clock that the expression reads.
    pub(super) fn clock_number(&mut self, clock: &Expr) -> Value {
        let outer = std::mem::replace(&mut self.numbers_clocks, true);
        let number = self.value(clock);
        self.numbers_clocks = outer;
        number
    }

    /// Faults where an integer is too far from 0 for a zone, and refuses one that always is.
    fn clock_constant(&mut self, value: Value, is_signed: bool, span: Span) -> Value {
        let greatest = self.layout.greatest_constant();
        let allowed = Interval::new(if is_signed { -greatest } else { 0 }, greatest);
        if !value.range.overlaps(allowed) {
            let error = Diagnostic::error("this value is out of range for a clock");
            let help = if value.range.max < 0 && !is_signed {
                "a clock is never negative"
            } else {
                "use a larger unit of time"
            };
            self.refusal
                .get_or_insert(error.label(span, format!("the range is {} to {greatest}", allowed.min)).help(help));
        }
        let tight = value.range.clamped(allowed);
        value.checked(tight, self.status(ProblemKind::ClockOutOfRange, span))
    }

    /// `sum op 0`.
    fn comparison(
        &mut self,
        notes: &mut Notes,
        Linear { mut added, mut subtracted, rest }: Linear,
        (op, is_positive): (BinaryOp, bool),
        is_reached: &Value,
        span: Span,
    ) -> Test {
        if added.len() > 1 || subtracted.len() > 1 {
            self.misused_clock(span);
        }
        let rest = self.clock_constant(rest, true, span);
        let [left, right, rest] = [added.pop(), subtracted.pop(), Some(rest)]
            .map(|value| self.reached(notes, value.unwrap_or(0.into()), is_reached));
        let [left, right] = [left, right].map(|clock| self.note(notes, clock));
        let [below, at, above] = [-1, 0, 1].map(|sum| (op.apply(sum, 0) == Some(1)) == is_positive);
        let mut side = |is_below: bool| {
            let (left, right) = if is_below { (left, right) } else { (right, left) };
            let limit = self.note(notes, if is_below { rest.clone().unary(UnaryOp::Negate) } else { rest.clone() });
            Test::Below { left, right, limit, is_strict: !at, span }
        };
        match (below, above) {
            (true, true) => Test::Any(vec![side(true), side(false)]),
            (false, false) => Test::All(vec![side(true), side(false)]),
            _ => side(below),
        }
    }

    /// Notes `place = value`, in terms of the values that the clocks had before the step.
    pub(super) fn set_clock(&mut self, block: &mut Block, place: &Place, value: &Expr) {
        if let ExprKind::Conditional(test, yes, no) = &value.kind
            && self.model.reads_clock(value)
        {
            let test = self.value(test);
            let test = self.settle(block, test);
            let [yes, no] = [yes, no].map(|value| {
                let mut arm = Block::default();
                self.set_clock(&mut arm, place, value);
                arm
            });
            return block.when(test, yes, no);
        }
        let mut sum = Linear { added: Vec::new(), subtracted: Vec::new(), rest: 0.into() };
        self.add_terms(value, true, &mut sum);
        if sum.added.len() > 1 || !sum.subtracted.is_empty() {
            self.misused_clock(value.span);
        }
        let clock = self.clock_number(&Expr::new(ExprKind::Read(place.clone()), place.span));
        let (fields, clock) = (self.layout.updates, self.bind(block, clock));
        let (mut source, mut offset) = (Value::from(0), self.clock_constant(sum.rest, false, value.span));
        self.compiled.clock_use.greatest_value = self.compiled.clock_use.greatest_value.max(offset.range.max);
        if let Some(other) = sum.added.pop() {
            let other = self.bind(block, other);
            if other.constant().is_some() && other.constant() == clock.constant() && offset.is_false() {
                return;
            }
            let clocks = |value: &Value| value.range.min as usize..=value.range.max as usize;
            self.compiled.clock_use.copies.push((clocks(&clock), clocks(&other)));
            let of_other = |field| Value::element(field, other.clone());
            source = Value::conditional(of_other(fields.is_set), of_other(fields.sources), other.clone());
            offset = self.clock_constant(offset.plus(of_other(fields.values)), false, value.span);
        }
        let [source, offset] = [source, offset].map(|value| self.bind(block, value));
        block.store(fields.sources, clock.clone(), source);
        block.store(fields.values, clock.clone(), offset);
        block.store(fields.is_set, clock, 1.into());
    }
}
