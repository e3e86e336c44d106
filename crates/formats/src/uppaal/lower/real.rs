//! Reals: `double` and `hybrid clock`. A model may keep them for statistical queries, as long as nothing else depends
//! on them. They are then no part of a state.

use kindred_model::{BinaryOp, Expr};
use kindred_source::{Diagnostic, Span};

use super::{Kind, Lowered, Lowerer, binary};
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

    /// Makes an update evaluate the value, so that a fault in it shows.
    pub fn evaluated(&mut self, value: Expr) -> Lowered<Expr> {
        let (span, is_spared) = (value.span, self.is_in_condition || value.as_constant().is_some());
        if is_spared { Ok(value) } else { self.temporary(Some(value), span)?.read(span) }
    }

    /// Gives the value, if it is arithmetic on integers.
    fn whole_part(&mut self, term: &Term) -> Lowered<Option<Expr>> {
        use BinaryOp::{Add, Divide, Multiply, Remainder, Subtract};
        let mut parts = |terms: &[&Term], may_be_skipped: bool| {
            let all = |this: &mut Self| terms.iter().try_for_each(|term| this.unobserved(term));
            if may_be_skipped { self.without_effects(term.span, all) } else { all(self) }
        };
        match &term.kind {
            TermKind::Binary(Operator::Plain(op @ (Add | Subtract | Multiply | Divide | Remainder)), left, right) => {
                let sides = self.whole_part(left)?.zip(self.whole_part(right)?);
                return sides.map(|(left, right)| self.evaluated(binary(*op, left, right))).transpose();
            }
            TermKind::Real => Ok(()),
            TermKind::Unary(_, inner) => parts(&[inner], false),
            TermKind::Binary(Operator::Plain(BinaryOp::And | BinaryOp::Or) | Operator::Imply, left, right) => {
                parts(&[left, right], true)
            }
            TermKind::Binary(_, left, right) => parts(&[left, right], false),
            TermKind::Conditional(test, yes, no) => parts(&[test, yes, no], true),
            TermKind::Fold(_, binding, body) => {
                self.without_effects(term.span, |this| this.for_each(binding, |this| this.unobserved(body)).map(drop))
            }
            // Outside updates and functions, nothing may change.
            TermKind::Call(..) if self.frames.is_empty() => Ok(()),
            _ => {
                let reference = self.assignment(term, true)?;
                self.evaluated(reference.position(term.span))?;
                let value = matches!(reference.kind, Kind::Number(_)).then(|| reference.read(term.span));
                return value.map(|value| self.evaluated(value?)).transpose();
            }
        }
        .map(|()| None)
    }
}
