//! Reals: `double` and `hybrid clock`. A model may keep them for statistical queries, as long as nothing else depends
//! on them. They are then no part of a state.

use kindred_model::BinaryOp;
use kindred_source::{Diagnostic, Span};

use super::{Lowered, Lowerer};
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
    /// Lowers a value that goes into a real, for what else it changes.
    pub fn unobserved(&mut self, term: &Term) -> Lowered<()> {
        let mut parts = |terms: &[&Term], may_be_skipped: bool| {
            let all = |this: &mut Self| terms.iter().try_for_each(|term| this.unobserved(term));
            if may_be_skipped { self.without_effects(term.span, all) } else { all(self) }
        };
        match &term.kind {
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
            _ => self.run(term),
        }
    }
}
