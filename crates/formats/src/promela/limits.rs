//! The sizes past which a file is refused. All are far above those of real models.

use kindred_source::{Diagnostic, Span};

/// Brackets, blocks, macro arguments and inlines inside one another.
pub const NESTING: usize = 1_000;
/// Files that include one another, and records inside records.
pub const LAYERS: usize = 100;
pub const EXPRESSION_DEPTH: usize = 10_000;
/// Tokens that macros, repeated includes or inlines produce.
pub const EXPANSION: usize = 4_000_000;
/// Variables, array elements and channel slots together.
pub const STATE_VALUES: usize = 1 << 20;
pub const CHANNEL_CAPACITY: usize = 65_535;
/// Operators, operands and edges, with records and escapes written out.
pub const MODEL_SIZE: usize = 8_000_000;

/// Refuses an `amount` above `limit`. `fault` says what is wrong and `unit` what was counted.
pub fn check(amount: usize, limit: usize, span: Span, fault: &str, unit: &str) -> Result<(), Diagnostic> {
    if amount <= limit {
        return Ok(());
    }
    Err(Diagnostic::error(fault).label(span, "").help(format!("the limit is {limit} {unit}")))
}

pub fn check_nesting(depth: usize, span: Span) -> Result<(), Diagnostic> {
    check(depth, NESTING, span, "this is nested too deeply", "levels")
}

pub fn check_model_size(size: usize, span: Span) -> Result<(), Diagnostic> {
    check(size, MODEL_SIZE, span, "the model is too large", "operators, operands and transitions")
}
