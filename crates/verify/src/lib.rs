//! The verification engines. Every answer is a set of products.

mod answer;
mod approximate;
mod atoms;
mod automaton;
mod check;
mod ctl;
mod dispatch;
mod explore;
mod goal;
mod graph;
mod halt;
mod liveness;
mod run;
mod search;
mod trace;
mod whole;

pub use answer::{Answer, Checked, Doubt, Ending, Note, Trace, TraceStep, Unreached};
pub use check::Settings;
pub use dispatch::check;
pub use explore::{Explored, GraphVisitor, explore};
pub use run::{Audience, Chooser, Misfit, Script, Simulation, Stop, Walked, replay, simulate};
pub use search::NativeCode;
