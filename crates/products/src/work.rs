//! Effort counted in steps, so that giving up does not depend on the machine.

use kindred_source::{Budget, Limit};

/// The budget is consulted once in this many steps. A step is roughly one read of memory.
const STEPS_PER_CHECK: u64 = 1 << 16;

pub(crate) struct Meter<'a> {
    budget: &'a Budget,
    allowed: u64,
    next_check: u64,
}

impl<'a> Meter<'a> {
    pub fn new(budget: &'a Budget, allowed: u64) -> Meter<'a> {
        Meter { budget, allowed, next_check: STEPS_PER_CHECK }
    }

    /// Whether work may go on after `steps` steps in all.
    pub fn check(&mut self, steps: u64) -> Result<(), Limit> {
        if steps > self.allowed {
            return Err(Limit::Work);
        }
        if steps >= self.next_check {
            self.next_check = steps + STEPS_PER_CHECK;
            self.budget.check()?;
        }
        Ok(())
    }
}

/// `default` steps, unless the budget has a time limit: then that is what ends the work.
pub(crate) fn allowance(budget: &Budget, default: u64) -> u64 {
    if budget.time_limit().is_some() { u64::MAX } else { default }
}
