//! Tries selections by plain propagation, and keeps the verdict on each feature.

use super::Zombie;
use crate::{Cnf, Inference, Lit, Propagator, Var};

pub(super) struct Replay {
    propagator: Propagator,
    /// By feature: whether it may still turn out to be a zombie.
    open: Vec<bool>,
    open_count: usize,
    zombies: Vec<Zombie>,
}

impl Replay {
    pub fn new(cnf: &Cnf, features: usize) -> Replay {
        Replay {
            propagator: Propagator::new(cnf),
            open: vec![true; features],
            open_count: features,
            zombies: Vec::new(),
        }
    }

    /// The state before any selection.
    pub fn propagator(&self) -> &Propagator {
        &self.propagator
    }

    pub fn is_feature(&self, var: Var) -> bool {
        var.index() < self.open.len()
    }

    pub fn is_open(&self, var: Var) -> bool {
        self.is_feature(var) && self.open[var.index()]
    }

    pub fn open(&self) -> u64 {
        self.open_count as u64
    }

    pub fn decided(&self) -> u64 {
        (self.open.len() - self.open_count) as u64
    }

    /// Notes that nothing more is to be found about `var`.
    pub fn clear(&mut self, var: Var) {
        if self.is_open(var) {
            self.open[var.index()] = false;
            self.open_count -= 1;
        }
    }

    pub fn into_zombies(mut self) -> Vec<Zombie> {
        self.zombies.sort_by_key(|zombie| zombie.feature);
        self.zombies
    }

    /// Selects each of `clicks` that causes no conflict. Records the `candidates` that then do, and says if any did.
    pub fn expose(&mut self, clicks: &[Var], candidates: impl Iterator<Item = Var>) -> bool {
        let root = self.propagator.mark();
        for feature in clicks {
            self.propagator.try_assume(&[feature.positive()]);
        }
        let mark = self.propagator.mark();
        let mut exposed = Vec::new();
        for feature in candidates {
            let is_offered = self.is_open(feature) && self.propagator.value(feature).is_none();
            if is_offered && !self.propagator.assume(feature.positive()) {
                let steps = self.propagator.chain(self.conflict().1.iter().map(|lit| lit.var()));
                let assumed = steps.iter().filter(|step| step.clause.is_none()).map(|step| step.lit.var());
                exposed.push((feature, assumed.filter(|&var| var != feature).collect()));
            }
            self.propagator.undo_to(mark);
        }
        self.propagator.undo_to(root);
        let any = !exposed.is_empty();
        for (feature, needed) in exposed {
            self.record(feature, needed);
        }
        any
    }

    /// A part of a selection propagates less, so it neither conflicts nor deselects the feature.
    fn record(&mut self, feature: Var, mut selection: Vec<Var>) {
        let root = self.propagator.mark();
        selection.sort_unstable();
        for at in (0..selection.len()).rev() {
            let left_out = selection.remove(at);
            if !self.conflicts(&selection, feature) {
                selection.insert(at, left_out);
            }
            self.propagator.undo_to(root);
        }
        assert!(self.conflicts(&selection, feature), "a shrunk witness is a witness");
        let (clause, lits) = self.conflict();
        let latest = self.propagator.trail().iter().rev().find(|&&lit| lits.contains(&!lit));
        let latest = *latest.expect("the literals of a conflict are false");
        let mut against = self.propagator.chain(lits.iter().map(|lit| lit.var()).filter(|&var| var != latest.var()));
        against.push(Inference { lit: !latest, clause: Some(clause) });
        self.zombies.push(Zombie { feature, selection, chains: [self.propagator.chain([latest.var()]), against] });
        self.propagator.undo_to(root);
        self.clear(feature);
    }

    /// The definition of a witness. The state is left as it ends.
    fn conflicts(&mut self, selection: &[Var], feature: Var) -> bool {
        selection.iter().all(|selected| self.propagator.assume(selected.positive()))
            && !self.propagator.is_false(feature.positive())
            && !self.propagator.assume(feature.positive())
    }

    fn conflict(&self) -> (usize, &[Lit]) {
        let clause = self.propagator.conflict().expect("an open feature fails only by a conflict");
        (clause, self.propagator.clause(clause))
    }
}
