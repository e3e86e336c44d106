//! Reachability for all products in one search (after Classen et al., ICSE 2010), on any number of threads.
//!
//! The search can be paused, so that the graph so far can be examined, and drops the products for
//! which every goal has been decided.

mod expander;
mod findings;
mod recorder;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use kindred_products::Sets;
use kindred_semantics::{Move, Program, Stepper};
use kindred_source::{Budget, deep_thread};
use kindred_store::{Arrival, Shape, StateId, Store, Worker};
use rustc_hash::FxHashSet;

use crate::goal::Goals;
use crate::graph::Graph;
use crate::halt::{Halt, trust};
use expander::Expander;
pub use findings::{Finding, Findings};
pub use recorder::movers;

/// Until this many states are expanded, starting threads costs more than it gains.
pub const SOLO_EXPANSIONS: u64 = 8192;

/// When the model is compiled to machine code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NativeCode {
    /// Once the search is long enough to repay it.
    #[default]
    WhenWorthwhile,
    AtOnce,
    Never,
}

pub struct Search<'a, S: Sets> {
    pub program: &'a Program<'a>,
    pub goals: &'a Goals,
    pub store: Store<S>,
    pub initial: Vec<(StateId, S::Set)>,
    pub findings: Mutex<Findings<S::Set>>,
    /// Counts the changes of the findings, so that threads need no lock to see that there are none.
    version: AtomicU64,
    /// Kept only for temporal goals.
    pub graph: Option<Mutex<Graph<S>>>,
    /// The moves that some product has made.
    pub covered: Mutex<FxHashSet<Move>>,
    transitions: AtomicU64,
    keeps_parents: bool,
    native_after: u64,
    budget: &'a Budget,
}

/// Locks something that threads of the search share.
pub fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().expect("a panic in a search thread ends the search")
}

impl<'a, S: Sets> Search<'a, S> {
    /// Stores the initial states. With no goals, the search only explores.
    pub fn new(
        program: &'a Program,
        goals: &'a Goals,
        is_fair: bool,
        native: NativeCode,
        sets: &mut S,
        budget: &'a Budget,
    ) -> Result<Self, Halt> {
        let has_temporal = goals.temporal().next().is_some();
        let keeps_parents = goals.temporal().count() < goals.goals.len();
        let store = Store::new(Shape { words: program.words(), keeps_parents })?;
        let mut findings = Findings::new(goals, sets);

        let mut stepper = Stepper::new(program, sets.clone(), budget);
        stepper.start(sets.all());
        stepper.interruption()?;
        stepper
            .failures
            .iter()
            .for_each(|failure| findings.note_failure(None, failure.problem, failure.products, sets));
        findings.update_active(goals, sets);
        let (successors, _) = stepper.successors();
        let steps = successors.steps;
        let arrival =
            |index: usize| Arrival { state: successors.get(index).0, products: steps[index].products, parent: None };

        let landings = Worker::new(&store).arrive(steps.len(), arrival, sets, budget)?.to_vec();
        let initial = landings.iter().zip(steps).map(|(landing, step)| (landing.state, step.products)).collect();
        trust(sets)?;

        Ok(Self {
            program,
            goals,
            store,
            initial,
            findings: Mutex::new(findings),
            version: AtomicU64::new(0),
            graph: has_temporal.then(|| Mutex::new(Graph::new(sets.all(), is_fair))),
            covered: Mutex::default(),
            transitions: AtomicU64::new(0),
            keeps_parents,
            native_after: match native {
                NativeCode::WhenWorthwhile => program.native_break_even(),
                NativeCode::AtOnce => 0,
                NativeCode::Never => u64::MAX,
            },
            budget,
        })
    }

    /// Goes on until about `expansions` have been made in all, or nothing is left to do.
    pub fn run(&mut self, threads: usize, expansions: u64, sets: &S) -> Result<(), Halt> {
        self.store.resume(threads, expansions);
        let search = &*self;
        let outcomes: Vec<_> = std::thread::scope(|scope| {
            // The search is the same with fewer threads, so one that cannot be started is not missed.
            let spawn = |_| deep_thread().spawn_scoped(scope, || Expander::new(search, sets.clone(), false).run()).ok();
            let helpers: Vec<_> = (1..threads).map_while(spawn).collect();
            let own = Expander::new(search, sets.clone(), true).run();
            let others = helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            others.chain([own]).collect()
        });
        outcomes.into_iter().try_for_each(|outcome| match outcome {
            Err(Halt::Outgrown(newcomers, _)) => Err(Halt::Outgrown(newcomers, self.store.progress().0)),
            _ => outcome,
        })
    }

    /// Whether no state waits, or no product is left that a goal needs.
    pub fn is_over(&self) -> bool {
        self.store.progress().1 == 0 || lock(&self.findings).active == S::EMPTY
    }

    /// The steps listed so far, each as often as it was.
    pub fn transitions(&self) -> u64 {
        self.transitions.load(Relaxed)
    }
}
