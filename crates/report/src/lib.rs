//! The findings of Kindred as text and JSON.

mod diagnostic;
pub mod features;
mod json;
mod text;

pub use diagnostic::render_diagnostic;
pub use json::write_json;
pub use text::{BAD, GOOD, HEADING, QUIET, UNSURE, counted, printable};
