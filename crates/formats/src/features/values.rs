//! What UVL and TVL both say about the domains of values.

use dashu_int::IBig;
use kindred_products::Domain;
use kindred_source::{Diagnostic, Span};

pub(super) fn integers_between(min: IBig, max: IBig, span: Span) -> Result<Domain, Diagnostic> {
    let ends = i64::try_from(min).ok().zip(i64::try_from(max).ok());
    ends.map(|(min, max)| Domain::Integers { min, max }).ok_or_else(|| {
        Diagnostic::error("a bound does not fit in 64 bits").label(span, "for this value").help("use a smaller unit")
    })
}

pub(super) fn unbounded(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(format!("`{name}` has an unbounded domain"))
        .label(span, "this use needs a finite one")
        .help("make it an integer with a lower and an upper bound")
}

pub(super) fn uncounted(name: &str, span: Span) -> Diagnostic {
    Diagnostic::warning(format!("the values of `{name}` are not counted, because its domain is unbounded"))
        .label(span, "products that differ only in this value are one product")
        .help("to count them, make it an integer with a lower and an upper bound")
}
