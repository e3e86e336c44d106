//! The findings of Kindred as text and JSON.

pub mod check;
mod diagnostic;
pub mod features;
mod json;
mod sets;
mod text;
pub mod trace;
mod transitions;

pub use diagnostic::render_diagnostic;
pub use json::write_json;
pub use sets::{Place, Products, Subject};
pub use text::{BAD, GOOD, HEADING, QUIET, UNSURE, counted, printable};
