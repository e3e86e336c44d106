//! The findings of Kindred as text and JSON.

pub mod check;
pub mod design;
mod diagnostic;
mod effects;
mod engine;
pub mod features;
pub mod graph;
mod json;
pub mod lint;
pub mod live;
pub mod refinement;
pub mod run;
mod sets;
pub mod shard;
pub mod stored;
pub mod testing;
mod text;
pub mod trace;
mod transitions;
mod values;

pub use diagnostic::render_diagnostic;
pub use json::write_json;
pub use sets::{Place, Products, Subject};
use text::{BAD, GOOD, QUIET, UNSURE};
pub use text::{HEADING, counted, printable};
pub use values::{ValueReport, ValuesReport};
