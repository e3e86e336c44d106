//! CTL by the book: each operator is its own fixpoint, recomputed over all states until nothing changes.

use kindred_model::{Ctl, Quantifier};

use crate::explore::Reference;
use crate::properties::Verdict;
use crate::state::Fault;
use crate::steps::Ending;

impl Reference<'_> {
    /// Gives no verdict for a product in which a run or an atom faults.
    pub fn check_ctl(&self, formula: &Ctl) -> Verdict {
        match self.satisfying(formula) {
            Ok(values) if !self.can_fault() => {
                if values[0] {
                    Verdict::Holds
                } else {
                    Verdict::Violated
                }
            }
            _ => Verdict::Faults,
        }
    }

    fn in_next(&self, quantifier: Quantifier, state: usize, values: &[bool]) -> bool {
        let steps = self.steps[state].iter().map(|step| if let Ending::At(next) = step.ending { next } else { state });
        let mut next = steps.chain(self.steps[state].is_empty().then_some(state)).map(|next| values[next]);
        if quantifier == Quantifier::All { next.all(|holds| holds) } else { next.any(|holds| holds) }
    }

    fn satisfying(&self, formula: &Ctl) -> Result<Vec<bool>, Fault> {
        if let Ctl::Atom(atom) = formula {
            return self.states.iter().map(|state| self.system.view(state, None).holds(atom)).collect();
        }
        let operands = formula.operands().into_iter().map(|it| self.satisfying(it)).collect::<Result<Vec<_>, _>>()?;
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let mut values = vec![matches!(formula, Ctl::Always(..) | Ctl::WeakUntil(..)); self.states.len()];
        loop {
            let value = |state: usize| match *formula {
                Ctl::Atom(_) | Ctl::Not(_) => !a[state],
                Ctl::And(..) => a[state] && b[state],
                Ctl::Or(..) => a[state] || b[state],
                Ctl::Implies(..) => !a[state] || b[state],
                Ctl::Equivalent(..) => a[state] == b[state],
                Ctl::Next(paths, _) => self.in_next(paths, state, a),
                Ctl::Always(paths, _) => a[state] && self.in_next(paths, state, &values),
                Ctl::Eventually(paths, _) => a[state] || self.in_next(paths, state, &values),
                Ctl::Until(paths, ..) | Ctl::WeakUntil(paths, ..) => {
                    b[state] || a[state] && self.in_next(paths, state, &values)
                }
            };
            let next: Vec<bool> = (0..values.len()).map(value).collect();
            if next == values {
                return Ok(values);
            }
            values = next;
        }
    }
}
