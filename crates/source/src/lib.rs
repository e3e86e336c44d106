//! Files, spans, diagnostics, errors and the budget: what every other crate needs, and nothing about models.

mod budget;
mod diagnostic;
mod error;
mod files;
mod pages;
mod stack;

pub use budget::{Budget, Limit, Progress};
pub use diagnostic::{Diagnostic, Label, Severity};
pub use error::Error;
pub use files::{FileId, Position, SourceFile, Sources, Span};
pub use pages::{large_vec, prefer_huge_pages, prefetch, prefetch_to_write, reserve_large};
pub use stack::{deep_thread, with_deep_stack};
