//! A symbolic state as its concrete ones, for when formulas over a few hidden values keep growing.

use crate::situation::Situation;
use crate::solver::{Answer, Solver, whole_range};
use crate::system::System;
use crate::term::Term;

const MOST_CASES: usize = 256;

impl Situation {
    /// The size of its formulas.
    pub(crate) fn weight(&self, system: &System) -> u32 {
        self.state.live_terms(system).chain(&self.constraints).map(Term::size).fold(0, u32::saturating_add)
    }

    /// One for each value of its symbols, if there are some but few, and the solver can judge them all.
    pub(crate) fn cases(&self, solver: &mut Solver) -> Option<Vec<Self>> {
        let (system, mut symbols, mut choices) = (solver.system, Vec::new(), vec![Vec::new()]);
        for term in self.state.live_terms(system) {
            term.for_each_symbol(&mut |it| {
                symbols.extend((symbols.len() < MOST_CASES && !symbols.contains(&it)).then_some(it))
            });
        }
        (1..MOST_CASES).contains(&symbols.len()).then_some(())?;
        for symbol in symbols {
            let (min, max) = whole_range(symbol, &self.constraints)?;
            (choices.len() * (max.abs_diff(min) as usize + 1) <= MOST_CASES).then_some(())?;
            let pins = (min..=max).map(|value| Term::Symbol(symbol).equals(value.into()));
            choices = pins
                .flat_map(|pin| choices.iter().map(move |it| [&it[..], std::slice::from_ref(&pin)].concat()))
                .collect();
        }
        let mut cases = Vec::new();
        for pins in choices {
            match solver.check(&self.constraints, &pins) {
                Answer::Solved => cases.push(self.after(system, self.state.clone(), &pins)),
                Answer::Unknown => return None,
                Answer::Impossible => {}
            }
        }
        (!cases.is_empty()).then_some(cases)
    }
}
