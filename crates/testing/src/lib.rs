//! Test suites for a family: what they cover, how to make and order them, and which faults they catch.
//!
//! All of it works on the labelled graph of a finite model, whose steps carry sets of products. A test is a list
//! of visible actions, and a product runs it if some path spells it, with silent steps anywhere.

mod algebra;
mod coverage;
mod dissimilar;
mod fewest;
mod generate;
mod likely;
pub mod mutation;
mod pairs;
mod parts;
mod run;
mod system;
mod tester;

pub use coverage::{Coverage, Covered, TestRun};
pub use dissimilar::{ActionDistance, Dissimilarity, Order, Ranking, WithProducts};
pub use generate::{Generated, Negatives, Recipe, Selection, Shape};
pub use kindred_formats::{suite, usage};
pub use likely::{Behaviour, Bounds, Weighed, behaviours};
pub use pairs::Pairs;
pub use parts::Criterion;
pub use tester::{Subject, Tester, Trial};
