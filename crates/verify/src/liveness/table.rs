//! An automaton written out for the labels of a graph.

use std::convert::Infallible;

use indexmap::{IndexMap, IndexSet};
use kindred_products::Sets;
use kindred_semantics::Problem;
use kindred_source::{Budget, Limit};
use rustc_hash::FxBuildHasher;

use super::components::{Component, Components, Visitor};
use crate::atoms::Letter;
use crate::automaton::{Impasse, Numbers, Recogniser};
use crate::graph::Graph;

#[derive(Clone, Copy)]
pub struct Arc<Set> {
    pub target: usize,
    /// A position in [`Table::postponements`].
    pub postponed: usize,
    pub products: Set,
}

/// What one state of the automaton does on one kind of label.
pub struct Row<Set> {
    pub arcs: Vec<Arc<Set>>,
    /// The products in which the run is now recognised whatever follows.
    pub recognised: Set,
    pub faults: Vec<(Problem, Set)>,
}

pub struct Table<Set> {
    /// By label. Labels that differ only in atoms of other properties are of one kind.
    kinds: Vec<usize>,
    /// By state, then by kind of label. State 0 is the initial one.
    rows: Vec<Vec<Row<Set>>>,
    pub postponements: IndexSet<Numbers, FxBuildHasher>,
    /// By state: a number for its component, if a cycle there can keep every promise.
    pub component: Vec<Option<usize>>,
}

impl<Set: Copy + Eq + std::hash::Hash> Table<Set> {
    pub fn new<S: Sets<Set = Set>>(
        automaton: &Recogniser,
        graph: &Graph<S>,
        sets: &mut S,
        budget: &Budget,
    ) -> Result<Self, Limit> {
        let mut letters: IndexSet<Vec<(Letter, Set)>, FxBuildHasher> = IndexSet::default();
        let kind = |label: &Vec<_>| letters.insert_full(Letter::split(label, &automaton.atoms, sets.all(), sets)).0;
        let kinds = graph.labels.iter().map(kind).collect();
        let mut table = Self { kinds, rows: Vec::new(), postponements: IndexSet::default(), component: Vec::new() };

        let mut states: IndexSet<Numbers, FxBuildHasher> = IndexSet::from_iter([automaton.initial()]);
        while let Some(state) = states.get_index(table.rows.len()).cloned() {
            let mut rows = Vec::new();
            for letters in &letters {
                budget.check()?;
                let mut row = Row { arcs: Vec::new(), recognised: S::EMPTY, faults: Vec::new() };
                let mut arcs: IndexMap<(usize, usize), Set, FxBuildHasher> = IndexMap::default();
                for (letter, products) in letters {
                    let transitions = match automaton.transitions(&state, letter) {
                        Ok(transitions) => transitions,
                        Err(Impasse::TooLarge) => return Err(Limit::Work),
                        Err(Impasse::Fault(fault)) => {
                            row.faults.push((fault, *products));
                            continue;
                        }
                    };
                    for transition in transitions {
                        let joined = if transition.target.is_empty() {
                            &mut row.recognised
                        } else {
                            let key = (
                                states.insert_full(transition.target).0,
                                table.postponements.insert_full(transition.postponed).0,
                            );
                            arcs.entry(key).or_insert(S::EMPTY)
                        };
                        *joined = sets.or(*joined, *products);
                    }
                }
                row.arcs.extend(arcs.into_iter().map(|((target, postponed), products)| Arc {
                    target,
                    postponed,
                    products,
                }));
                rows.push(row);
            }
            table.rows.push(rows);
        }
        table.component = vec![None; table.states()];
        let Ok(()) = Components::new(table.states()).visit(0, &mut table);
        Ok(table)
    }

    pub fn states(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn row(&self, state: usize, label: usize) -> &Row<Set> {
        &self.rows[state][self.kinds[label]]
    }

    /// Whether the automaton can stay in its initial state whatever it reads.
    pub fn can_wait(&self, all: Set) -> bool {
        self.rows[0]
            .iter()
            .all(|row| row.recognised == all || row.arcs.iter().any(|arc| arc.target == 0 && arc.products == all))
            && self.rows[0].iter().all(|row| row.faults.is_empty())
    }

    /// The promises that some arc postpones.
    pub fn promises(&self) -> Numbers {
        let mut all: Numbers = self.postponements.iter().flatten().copied().collect();
        all.sort_unstable();
        all.dedup();
        all
    }
}

impl<Set: Copy> Visitor for Table<Set> {
    type Error = Infallible;

    fn successors(&mut self, state: usize, successors: &mut Vec<usize>) -> Result<(), Infallible> {
        successors.extend(self.rows[state].iter().flat_map(|row| &row.arcs).map(|arc| arc.target));
        Ok(())
    }

    fn found(&mut self, component: Component) -> Result<(), Infallible> {
        let arcs = component.nodes.iter().flat_map(|&state| &self.rows[state]).flat_map(|row| &row.arcs);
        let postponed = arcs
            .filter(|arc| component.position(arc.target).is_some())
            .map(|arc| self.postponements[arc.postponed].clone());
        let never_kept =
            postponed.reduce(|all, these| all.into_iter().filter(|promise| these.contains(promise)).collect());
        if never_kept.is_some_and(|promises| promises.is_empty()) {
            component.nodes.iter().for_each(|&state| self.component[state] = Some(component.nodes[0]));
        }
        Ok(())
    }
}
