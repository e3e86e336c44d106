//! Which products have a run that an automaton recognises, in the graph found so far.
//!
//! Sets of products are spread over the pairs of a state and a state of the automaton. Cycles are
//! then looked for in the union of all products, and only inside a component that may accept is it
//! worked out, by a fixpoint on sets, which products really have one.

mod components;
mod cycles;
mod lasso;
mod table;

use kindred_products::Sets;
use kindred_semantics::Problem;
use kindred_source::{Budget, Limit, large_vec};
use kindred_store::{StateId, View, Worklist};

use crate::automaton::Recogniser;
use crate::graph::{Edge, Graph, Outcome};
use crate::halt::trust;
use crate::search::Finding;
pub use lasso::{End, Hop, Lasso};
use table::{Arc, Table};

/// The budget is checked once in this many nodes.
const PATIENCE: usize = 1024;

/// The graph, as the search has left it.
pub struct Snapshot<'a, S: Sets> {
    pub graph: &'a Graph<S>,
    pub view: &'a View<'a, S>,
    pub initial: &'a [(StateId, S::Set)],
    pub processes: usize,
}

pub struct Runs<Set> {
    pub recognised: Set,
    /// The products with a run that ends in a fault while the automaton still follows it.
    pub faulted: Finding<Set>,
    /// The products with a run that it follows into a state not yet expanded.
    pub unfinished: Set,
    /// The products in which it cannot read the initial state.
    pub blocked_at_once: Set,
}

/// The pairs of a state and a state of the automaton. A pair's number has the automaton's as its high part.
pub struct Pairs<'a, S: Sets> {
    snapshot: &'a Snapshot<'a, S>,
    automaton: &'a Recogniser,
    table: Table<S::Set>,
    sets: S,
    budget: &'a Budget,
    /// The bits of a pair's number that hold the state.
    shift: u32,
    /// By state of the automaton, then by state: the products that reach the pair. Empty until one does.
    reached: Vec<Vec<S::Set>>,
    /// The products that are recognised without a cycle.
    caught: S::Set,
    visits: usize,
}

/// An edge between pairs.
#[derive(Clone, Copy)]
struct Link<Set> {
    target: usize,
    products: Set,
    arc: Arc<Set>,
    edge: Edge<Set>,
}

impl<'a, S: Sets> Pairs<'a, S> {
    pub fn new(
        snapshot: &'a Snapshot<'a, S>,
        automaton: &'a Recogniser,
        mut sets: S,
        budget: &'a Budget,
    ) -> Result<Self, Limit> {
        let table = Table::new(automaton, snapshot.graph, &mut sets, budget)?;
        let shift = snapshot.view.id_bound().next_power_of_two().ilog2();
        Ok(Self {
            snapshot,
            automaton,
            reached: vec![Vec::new(); table.states()],
            table,
            sets,
            budget,
            shift,
            caught: S::EMPTY,
            visits: 0,
        })
    }

    /// Examines the runs of these products. It can be done once.
    pub fn runs(&mut self, products: S::Set) -> Result<Runs<S::Set>, Limit> {
        let mut runs = self.spread(products)?;
        self.caught = runs.recognised;
        let open = self.sets.minus(products, runs.recognised);
        let cyclic = self.with_accepting_cycle(open, false, |_| {})?;
        runs.recognised = self.sets.or(runs.recognised, cyclic);
        trust(&self.sets)?;
        Ok(runs)
    }

    #[inline(always)]
    fn pair(&self, state: StateId, place: usize) -> usize {
        place << self.shift | state.index()
    }

    #[inline(always)]
    fn parts(&self, pair: usize) -> (StateId, usize) {
        (StateId((pair & ((1 << self.shift) - 1)) as u32), pair >> self.shift)
    }

    #[inline(always)]
    fn pace(&mut self) -> Result<(), Limit> {
        self.visits += 1;
        if self.visits.is_multiple_of(PATIENCE) { self.budget.check().and(trust(&self.sets)) } else { Ok(()) }
    }

    /// The state that an edge leads to, if it leads on.
    #[inline(always)]
    fn successor(automaton: &Recogniser, source: StateId, edge: Edge<S::Set>) -> Option<StateId> {
        match edge.target.outcome() {
            Outcome::State(state) => Some(state),
            Outcome::Stuck => automaton.stutters.then_some(source),
            Outcome::Problem(_) => None,
        }
    }

    /// Visits the links that some of the products have, by the arcs that pass the test.
    #[inline(always)]
    fn links(
        &mut self,
        pair: usize,
        products: S::Set,
        follows: impl Fn(&Table<S::Set>, usize) -> bool,
        mut visit: impl FnMut(&mut S, Link<S::Set>),
    ) {
        let ((state, place), graph) = (self.parts(pair), self.snapshot.graph);
        let Some(label) = graph.label(state) else { return };
        for &arc in self.table.row(place, label).arcs.iter().filter(|arc| follows(&self.table, arc.target)) {
            let moving = self.sets.and(products, arc.products);
            for edge in graph.edges(state).filter(|_| moving != S::EMPTY) {
                let products = self.sets.and(moving, edge.products);
                if let Some(next) = Self::successor(self.automaton, state, edge).filter(|_| products != S::EMPTY) {
                    visit(
                        &mut self.sets,
                        Link { target: arc.target << self.shift | next.index(), products, arc, edge },
                    );
                }
            }
        }
    }

    /// Visits the problems that end, or for a claim decide, the runs of these products at the pair.
    fn problems(&mut self, pair: usize, products: S::Set, mut visit: impl FnMut(&mut S, Problem, S::Set)) {
        let ((state, place), graph) = (self.parts(pair), self.snapshot.graph);
        let Some(label) = graph.label(state) else { return };
        for edge in graph.edges(state) {
            let Outcome::Problem(problem) = edge.target.outcome() else { continue };
            for arc in &self.table.row(place, label).arcs {
                let following = self.sets.and(products, arc.products);
                let products = self.sets.and(following, edge.products);
                if products != S::EMPTY {
                    visit(&mut self.sets, graph.problems[problem], products);
                }
            }
        }
    }

    fn is_violation(&self, problem: Problem) -> bool {
        self.automaton.claim_span().is_some() && !problem.kind.is_fault()
    }

    fn make_room(&mut self, place: usize) -> Result<(), Limit> {
        let states = self.snapshot.view.id_bound();
        self.budget.check_room((states * size_of::<S::Set>()) as u64)?;
        self.reached[place] = large_vec(S::EMPTY, states);
        Ok(())
    }

    /// Finds the products that reach each pair, the earliest state first as in the search.
    fn spread(&mut self, products: S::Set) -> Result<Runs<S::Set>, Limit> {
        let (snapshot, place_bits) = (self.snapshot, self.table.states().next_power_of_two().ilog2());
        let mut runs = Runs {
            recognised: S::EMPTY,
            faulted: Finding::new(S::EMPTY),
            unfinished: S::EMPTY,
            blocked_at_once: S::EMPTY,
        };
        let (mut waiting, mut arrivals) = (Worklist::default(), Vec::new());
        self.make_room(0)?;
        // An automaton that can wait reaches every state so, and the search has already spread those sets.
        let can_wait = self.table.can_wait(self.sets.all());
        let everywhere =
            snapshot.view.ids().take_while(|_| can_wait).map(|state| (state, snapshot.view.reached(state)));
        for (state, reaching) in everywhere.chain(snapshot.initial.iter().copied()) {
            let reaching = self.sets.and(reaching, products);
            if reaching != S::EMPTY {
                self.reached[0][state.index()] = self.sets.or(self.reached[0][state.index()], reaching);
                waiting.insert(state.index() << place_bits);
            }
        }
        for &(state, starting) in snapshot.initial {
            let Some(row) = snapshot.graph.label(state).map(|label| self.table.row(0, label)) else { continue };
            let moving = row.arcs.iter().map(|arc| arc.products).chain([row.recognised]);
            let blocked = moving.fold(starting, |blocked, moving| self.sets.minus(blocked, moving));
            runs.blocked_at_once = self.sets.or(runs.blocked_at_once, blocked);
        }

        while let Some(key) = waiting.pop() {
            self.pace()?;
            let (state, place) = (StateId((key >> place_bits) as u32), key & ((1 << place_bits) - 1));
            let here = self.sets.minus(self.reached[place][state.index()], runs.recognised);
            if here == S::EMPTY {
                continue;
            }
            self.judge(state, place, here, &mut runs);
            let follows = |_: &Table<S::Set>, target: usize| target != 0 || !can_wait;
            self.links(self.pair(state, place), here, follows, |_, link| arrivals.push((link.target, link.products)));
            for (pair, arriving) in arrivals.drain(..) {
                let (state, place) = self.parts(pair);
                if self.reached[place].is_empty() {
                    self.make_room(place)?;
                }
                let reached = &mut self.reached[place][state.index()];
                let joined = self.sets.or(*reached, arriving);
                if std::mem::replace(reached, joined) != joined {
                    waiting.insert(state.index() << place_bits | place);
                }
            }
        }
        Ok(runs)
    }

    /// Notes what happens to the runs that reach a pair, other than going on.
    #[inline(always)]
    fn judge(&mut self, state: StateId, place: usize, here: S::Set, runs: &mut Runs<S::Set>) {
        let Snapshot { graph, view, .. } = self.snapshot;
        if view.is_waiting(state) {
            runs.unfinished = self.sets.or(runs.unfinished, here);
        }
        let Some(label) = graph.label(state) else { return };
        let row = self.table.row(place, label);
        if row.recognised != S::EMPTY {
            let recognised = self.sets.and(here, row.recognised);
            runs.recognised = self.sets.or(runs.recognised, recognised);
        }
        for &(fault, products) in &row.faults {
            let products = self.sets.and(here, products);
            runs.faulted.add(Some(state), Some(fault), products, &mut self.sets);
        }
        if !graph.problems.is_empty() {
            let is_claim = self.automaton.claim_span().is_some();
            self.problems(self.pair(state, place), here, |sets, problem, products| {
                if problem.kind.is_fault() {
                    runs.faulted.add(Some(state), Some(problem), products, sets);
                } else if is_claim {
                    runs.recognised = sets.or(runs.recognised, products);
                }
            });
        }
    }
}
