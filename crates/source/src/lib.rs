//! Files, spans, diagnostics and the budget: what every other crate needs, and nothing about models.

mod budget;
mod diagnostic;
mod files;
mod stack;

pub use budget::{Budget, Limit, Progress};
pub use diagnostic::{Diagnostic, Label, Severity};
pub use files::{FileId, MAX_FILE_BYTES, Position, SourceFile, Sources, Span};
pub use stack::{deep_thread, with_deep_stack};
