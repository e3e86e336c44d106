//! The independent parts of a formula after its unit clauses, with equivalent literals as one atom.
//!
//! Nothing here may change what propagation derives. So a clause keeps an atom twice if two of its literals are
//! equivalent: it is not unit while both are open.

use kindred_source::{Budget, Limit};

use crate::cnf::is_tautology;
use crate::reduce::equivalence_classes;
use crate::renumbering::Renumbering;
use crate::strong_components::strong_components;
use crate::{Cnf, Lit, Propagator, Var};

/// A class of literals that binary clauses make equivalent.
pub(super) type Atom = usize;

#[derive(Default)]
pub(super) struct Part {
    cnf: Cnf,
    numbers: Renumbering,
}

/// How propagation can derive the atoms of a part.
pub(super) struct Rules {
    /// By atom: the variables whose positive literal it holds.
    pub members: Vec<Vec<Var>>,
    pub opposite: Vec<Atom>,
    /// By atom: the atoms that imply it by a binary clause.
    pub premises: Vec<Vec<Atom>>,
    /// By atom: whether binary clauses alone lead from it to a conflict.
    pub doomed: Vec<bool>,
    /// Variables that are no zombies, because selecting one satisfies every long clause that it shortens.
    pub harmless: Vec<Var>,
    /// The clauses of three or more literals.
    pub clauses: Vec<Vec<Atom>>,
    /// By atom: the clauses that hold it once, and so can derive it.
    pub derived_by: Vec<Vec<usize>>,
}

impl Part {
    /// The smallest comes first. A formula that propagation refutes has none.
    pub fn all(cnf: &Cnf, root: &Propagator) -> Vec<Part> {
        let is_live = |clause: &&[Lit]| {
            !root.is_refuted() && !is_tautology(clause) && !clause.iter().any(|&lit| root.is_true(lit))
        };
        let shortened = |clause: &[Lit]| clause.iter().copied().filter(|&lit| !root.is_false(lit)).collect();
        let clauses: Vec<Vec<Lit>> = cnf.clauses().filter(is_live).map(shortened).collect();
        let mut neighbours = vec![Vec::new(); cnf.var_count()];
        for pair in clauses.iter().flat_map(|clause| clause.windows(2)) {
            neighbours[pair[0].var().index()].push(pair[1].var().index());
            neighbours[pair[1].var().index()].push(pair[0].var().index());
        }
        let component = strong_components(&neighbours);
        let mut parts: Vec<Part> = cnf.vars().map(|_| Part::default()).collect();
        for clause in clauses {
            let part = &mut parts[component[clause[0].var().index()]];
            part.numbers.add_clause(&mut part.cnf, clause);
        }
        parts.retain(|part| part.cnf.clause_count() > 0);
        parts.sort_by_key(|part| part.cnf.literal_count());
        parts
    }

    /// In the numbers of the whole formula.
    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.cnf.vars().map(|var| self.numbers.original(var.positive()).var())
    }

    pub fn has_long_clause(&self) -> bool {
        self.cnf.clauses().any(|clause| clause.len() > 2)
    }

    pub fn rules(&self, budget: &Budget) -> Result<Rules, Limit> {
        let mut representatives: Vec<Lit> = Vec::new();
        let mut atoms: Vec<Atom> = Vec::new();
        for (index, least) in equivalence_classes(&self.cnf).into_iter().enumerate() {
            if least.index() == index {
                representatives.push(least);
            }
            atoms.push(atoms.get(least.index()).copied().unwrap_or(representatives.len() - 1));
        }
        let atom = |lit: Lit| atoms[lit.index()];
        let mut rules = Rules {
            members: vec![Vec::new(); representatives.len()],
            opposite: representatives.iter().map(|&lit| atom(!lit)).collect(),
            premises: vec![Vec::new(); representatives.len()],
            doomed: Vec::new(),
            harmless: Vec::new(),
            clauses: Vec::new(),
            derived_by: vec![Vec::new(); representatives.len()],
        };
        for (local, original) in self.cnf.vars().zip(self.vars()) {
            rules.members[atom(local.positive())].push(original);
        }
        let mut binary = Cnf::new(self.cnf.var_count());
        let mut long_with = vec![Vec::new(); atoms.len()];
        for clause in self.cnf.clauses() {
            if let [a, b] = *clause {
                binary.add_clause([a, b]);
                for (from, to) in [(atom(!a), atom(b)), (atom(!b), atom(a))] {
                    rules.premises[to].extend((from != to).then_some(from));
                }
                continue;
            }
            clause.iter().for_each(|lit| long_with[lit.index()].push(clause));
            let mut clause: Vec<Atom> = clause.iter().map(|&lit| atom(lit)).collect();
            clause.sort_unstable();
            let times = |atom: Atom| clause.partition_point(|&it| it <= atom) - clause.partition_point(|&it| it < atom);
            // With an atom in one place and its opposite in another, it is satisfied before it is unit.
            if clause.iter().all(|&it| times(rules.opposite[it]) <= usize::from(rules.opposite[it] == it)) {
                rules.clauses.push(clause);
            }
        }
        for premises in &mut rules.premises {
            premises.sort_unstable();
            premises.dedup();
        }
        rules.clauses.sort_unstable();
        rules.clauses.dedup();
        for (index, clause) in rules.clauses.iter().enumerate() {
            let single = clause.chunk_by(|a, b| a == b).filter(|run| run.len() == 1);
            single.for_each(|run| rules.derived_by[run[0]].push(index));
        }
        let mut propagator = Propagator::new(&binary);
        for (lit, members) in representatives.into_iter().zip(&rules.members) {
            budget.check()?;
            let doomed = !propagator.assume(lit);
            let mut shortened = propagator.trail().iter().flat_map(|&lit| &long_with[(!lit).index()]);
            if !doomed && shortened.all(|clause| clause.iter().any(|&lit| propagator.is_true(lit))) {
                rules.harmless.extend(members);
            }
            rules.doomed.push(doomed);
            propagator.undo_to(0);
        }
        Ok(rules)
    }
}
