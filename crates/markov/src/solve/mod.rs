//! The numerical methods, on one graph whose weights are exact.
//!
//! Values that are 0, 1 or infinite come from the graph alone. The others are found one strongly connected
//! component at a time. In each, a direct method, iteration and exact arithmetic take turns of growing length,
//! so the time is within a small factor of the best of them and nobody has to choose.

mod cycle_mean;
mod drift;
mod eliminate;
mod gain;
mod iterate;
mod long_run;
mod policy;
mod qualitative;
mod reach;
mod squaring;
mod steps;
mod system;
mod transient;
mod turns;
mod wide;

use std::sync::OnceLock;

use kindred_model::Extreme;

use crate::meter::Meter;
use crate::numbers::{Num, Numbers};
use crate::sparse::{Backward, Sparse};
pub use gain::best_cycle;
pub use policy::optimise;
pub use steps::Costs;
pub use system::{Part, Scalar};
pub use turns::{gain_bounds, leaving_bounds};

/// Every state has a choice, and every choice an entry. The weights of a choice are rates, or add up to 1.
#[derive(Clone, Default)]
pub struct Process {
    pub rows: Sparse<Num>,
    backward: OnceLock<Backward>,
    /// Among all states and choices.
    ends: OnceLock<qualitative::Ends>,
}

impl Process {
    pub fn new(rows: Sparse<Num>) -> Self {
        Self { rows, ..Self::default() }
    }

    /// The rows must not change after this.
    pub fn backward(&self) -> &Backward {
        self.backward.get_or_init(|| self.rows.backward())
    }
}

pub struct Solver<'a, 'b> {
    pub process: &'a Process,
    pub numbers: &'a Numbers,
    pub meter: &'a mut Meter<'b>,
    /// What the scheduler aims at.
    pub extreme: Extreme,
    /// The relative width that iteration may add to the bounds in one component.
    pub tolerance: f64,
}

fn opposite(extreme: Extreme) -> Extreme {
    if extreme == Extreme::Supremum { Extreme::Infimum } else { Extreme::Supremum }
}

fn not(flags: &[bool]) -> Vec<bool> {
    flags.iter().map(|flag| !flag).collect()
}
