//! Zombies: features that a configurator based on unit propagation offers, and then fails on.
//!
//! A feature is a zombie if some selection propagates without conflict and without deselecting it, and selecting it
//! too gives a conflict (Hemakumar, "Finding Contradictions in Feature Models", 2008). A selection is a certificate
//! that propagation checks, so the question is in NP and is put to the SAT solver, one independent part of the
//! formula at a time. Every zombie reported has been replayed; the solver is trusted only for "there is no other".

mod derivations;
mod gadgets;
mod order;
mod part;
mod run;
#[cfg(test)]
mod tests;
mod witness;

use fastrand::Rng;
use kindred_source::{Budget, Limit, Progress};

use derivations::{Answer, Derivations};
use part::Part;
use witness::Replay;

use crate::work::{Meter, allowance};
use crate::{Cnf, Inference, Var};

const DEFAULT_WORK: u64 = 200_000_000;
const FRUITLESS_SESSIONS: usize = 32;

#[derive(Clone, Debug)]
pub struct Zombie {
    pub feature: Var,
    /// Selecting these, in any order, and then the feature gives the conflict. None can be left out.
    pub selection: Vec<Var>,
    /// The last steps of the two are opposite literals.
    pub chains: [Vec<Inference>; 2],
}

#[derive(Clone, Debug)]
pub struct Zombies {
    pub found: Vec<Zombie>,
    /// Features that may or may not be zombies.
    pub undecided: Vec<Var>,
    /// Why some are undecided.
    pub stopped: Option<Limit>,
}

impl Zombies {
    /// The first `features` variables can be selected.
    pub fn of(cnf: &Cnf, features: usize, budget: &Budget) -> Zombies {
        Zombies::within(cnf, features, budget, allowance(budget, DEFAULT_WORK))
    }

    fn within(cnf: &Cnf, features: usize, budget: &Budget, work: u64) -> Zombies {
        let mut replay = Replay::new(cnf, features);
        let stopped = decide(cnf, &mut replay, budget, Meter::new(budget, work)).err();
        let undecided: Vec<Var> = (0..features).map(Var::new).filter(|&feature| replay.is_open(feature)).collect();
        Zombies { stopped: stopped.filter(|_| !undecided.is_empty()), undecided, found: replay.into_zombies() }
    }
}

fn decide(cnf: &Cnf, replay: &mut Replay, budget: &Budget, mut meter: Meter) -> Result<(), Limit> {
    let parts = Part::all(cnf, replay.propagator());
    let mut in_part = vec![false; cnf.var_count()];
    for var in parts.iter().flat_map(Part::vars) {
        budget.check()?;
        in_part[var.index()] = true;
        replay.expose(&[], std::iter::once(var));
    }
    cnf.vars().filter(|var| !in_part[var.index()]).for_each(|var| replay.clear(var));

    let mut spent = 0;
    for part in &parts {
        // With binary clauses alone, whatever contradicts a feature deselects it.
        if part.has_long_clause() {
            let rules = part.rules(budget)?;
            rules.harmless.iter().for_each(|&var| replay.clear(var));
            meter.check(spent)?;
            click_around(part, replay, budget)?;
            let mut derivations = Derivations::new(rules, replay, budget)?;
            while part.vars().any(|var| replay.is_open(var)) {
                meter.check(spent + derivations.work())?;
                budget.report(Progress { unit: "features", done: replay.decided(), waiting: replay.open() });
                match derivations.search(budget)? {
                    Answer::None => break,
                    Answer::Candidate(selection) if replay.expose(&selection, part.vars()) => {
                        derivations.retire(replay)
                    }
                    Answer::Candidate(_) | Answer::Unknown => {}
                }
            }
            spent += derivations.work();
        }
        part.vars().for_each(|var| replay.clear(var));
    }
    Ok(())
}

/// Most zombies show to a user who clicks at random, which is far cheaper than asking the solver.
fn click_around(part: &Part, replay: &mut Replay, budget: &Budget) -> Result<(), Limit> {
    let mut rng = Rng::with_seed(0);
    let mut features: Vec<Var> = part.vars().filter(|&var| replay.is_feature(var)).collect();
    let mut fruitless = 0;
    while fruitless < FRUITLESS_SESSIONS.min(features.len() / 8) {
        budget.check()?;
        rng.shuffle(&mut features);
        let clicks = features.len() >> rng.u32(..=features.len().ilog2());
        fruitless = if replay.expose(&features[..clicks], part.vars()) { 0 } else { fruitless + 1 };
    }
    Ok(())
}
