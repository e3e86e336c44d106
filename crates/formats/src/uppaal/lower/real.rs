//! Reals: `double` and `hybrid clock`. A model may keep them for statistical queries, as long as nothing else depends
//! on them. They are then no part of a state.

use kindred_model::{BinaryOp, Expr};
use kindred_source::{Diagnostic, Span};

use super::{Kind, Lowered, Lowerer, folded, joined, not};
use crate::uppaal::error;
use crate::uppaal::syntax::{Operator, Term, TermKind};

/// The predefined functions that take or give a real, apart from those that start with `random`.
const FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 \
    fabs fdim fint floor fma fmax fmin fmod hypot ilogb ldexp lgamma ln log log10 log1p log2 logb nextafter pow round \
    signbit sin sinh sqrt tan tanh tgamma trunc";
const CONSTANTS: &str = "M_E M_LN2 M_LN10 M_LOG2E M_LOG10E M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2 \
    DBL_MIN DBL_MAX FLT_MIN FLT_MAX";

pub fn is_function(name: &str) -> bool {
    name.split('_').next() == Some("random") || FUNCTIONS.split(' ').any(|function| function == name)
}

pub fn is_constant(name: &str) -> bool {
    CONSTANTS.split(' ').any(|constant| constant == name)
}

pub fn observed(span: Span) -> Diagnostic {
    let help =
        "a `double` or a `hybrid clock` may only be assigned; to test a value, make it an integer in a smaller unit";
    error(span, "the model cannot depend on a real number", help)
}

impl Lowerer {
    /// Lowers a value that goes into a real, for what else it changes and for the faults of its integers.
    pub fn unobserved(&mut self, term: &Term) -> Lowered<()> {
        self.whole_part(term).map(drop)
    }

    /// Makes an update or a function evaluate the value, so that a fault in it shows.
    pub fn evaluated(&mut self, value: Expr) -> Lowered<Expr> {
        let (span, is_spared) = (value.span, !self.can_run_statements() || value.as_constant().is_some());
        if is_spared { Ok(value) } else { self.temporary(Some(value), span)?.read(span) }
    }

    /// Gives the value, if no real has a part in it.
    fn whole_part(&mut self, term: &Term) -> Lowered<Option<Expr>> {
        let (span, truth) = (term.span, |value| Term { kind: TermKind::Number(value), span: term.span });
        let value = match &term.kind {
            TermKind::Real => None,
            TermKind::Unary(op, inner) => self.whole_part(inner)?.map(|inner| folded(Expr::unary(*op, inner))),
            TermKind::Binary(op @ (Operator::Plain(BinaryOp::And | BinaryOp::Or) | Operator::Imply), left, right) => {
                let arms = match op {
                    Operator::Plain(BinaryOp::And) => [right, &truth(0)],
                    Operator::Plain(_) => [&truth(1), &**right],
                    _ => [right, &truth(1)],
                };
                self.whole_choice(left, arms, span)?.map(|value| not(not(value)))
            }
            TermKind::Binary(op, left, right) => match self.whole_part(left)?.zip(self.whole_part(right)?) {
                // A power that is no constant integer may be a real.
                Some((left, right)) if *op == Operator::Power => self.combined(*op, left, right, span).ok(),
                Some((left, right)) => Some(self.combined(*op, left, right, span)?),
                None => None,
            },
            TermKind::Conditional(test, yes, no) => self.whole_choice(test, [yes, no], span)?,
            TermKind::Fold(op, binding, body) => {
                let each = |this: &mut Self| this.for_each(binding, |this| this.whole_part(body));
                let parts = if *op == BinaryOp::Add { each(self) } else { self.without_effects(span, each) }?;
                let last = Some(Expr::constant((*op == BinaryOp::And).into(), span));
                parts.into_iter().chain([last]).collect::<Option<_>>().and_then(|parts| joined(*op, parts))
            }
            // Outside updates and functions, nothing may change.
            TermKind::Call(..) if self.frames.is_empty() => None,
            _ => {
                let reference = self.assignment(term, true)?;
                self.evaluated(reference.position(span))?;
                matches!(reference.kind, Kind::Number(_)).then(|| reference.read(span)).transpose()?
            }
        };
        value.map(|value| self.evaluated(value)).transpose()
    }

    /// Evaluates the arm that the test picks. If that hangs on a real, neither may change anything.
    fn whole_choice(&mut self, test: &Term, [yes, no]: [&Term; 2], span: Span) -> Lowered<Option<Expr>> {
        let Some(test) = self.whole_part(test)? else {
            return self
                .without_effects(span, |this| this.unobserved(yes).and_then(|()| this.unobserved(no)).map(|()| None));
        };
        let (yes, no) = (self.captured(|this| this.whole_part(yes))?, self.captured(|this| this.whole_part(no))?);
        let is_whole = yes.0.is_some() && no.0.is_some();
        let arms = [yes, no].map(|(value, code)| (value.unwrap_or(Expr::constant(0, span)), code));
        Ok(Some(self.choice(test, arms, span)?).filter(|_| is_whole))
    }
}
