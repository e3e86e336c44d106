//! The shared part of a search, and reading it while no thread writes.

use std::marker::PhantomData;

use kindred_products::Sets;
use kindred_source::Limit;

use crate::queue::Queue;
use crate::sync::atomic::AtomicUsize;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{RwLock, RwLockReadGuard};
use crate::table::{CHUNK, Probe, Table, hash};
use crate::{StateId, Worklist};

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The length of every state.
    pub words: usize,
    /// Whether to remember the state from which each was first reached.
    pub keeps_parents: bool,
}

pub struct Store<S> {
    /// Threads insert under the read lock. The write lock is for growing.
    pub(crate) table: RwLock<Table>,
    pub(crate) next_chunk: AtomicUsize,
    pub(crate) queue: Queue,
    pub(crate) threads: usize,
    sets: PhantomData<S>,
}

impl<S: Sets> Store<S> {
    pub fn new(shape: Shape) -> Result<Self, Limit> {
        Ok(Self {
            table: RwLock::new(Table::new(shape, S::WORDS)?),
            next_chunk: AtomicUsize::new(0),
            queue: Queue::default(),
            threads: 1,
            sets: PhantomData,
        })
    }

    /// Lets up to `threads` workers run until about `expansions` states in all have been handed out.
    pub fn resume(&mut self, threads: usize, expansions: u64) {
        self.threads = threads;
        self.queue.lock().pause_at = expansions;
    }

    /// The states handed out so far, each as often as it was, and those that wait.
    pub fn progress(&self) -> (u64, u64) {
        let queue = self.queue.lock();
        (queue.taken, queue.waiting.len() as u64)
    }

    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().expect("a panic in a search thread ends the search")
    }

    /// What has been stored. No worker may be alive.
    pub fn view(&self) -> View<'_, S> {
        let (table, waiting) = (self.read(), self.queue.lock().waiting.clone());
        View { chunks: self.next_chunk.load(Relaxed).min(table.chunks()), table, waiting, sets: PhantomData }
    }
}

pub struct View<'a, S> {
    table: RwLockReadGuard<'a, Table>,
    chunks: usize,
    waiting: Worklist,
    sets: PhantomData<S>,
}

impl<S: Sets> View<'_, S> {
    /// Every id is below this. Not every number below it is a state.
    pub fn id_bound(&self) -> usize {
        self.chunks * CHUNK
    }

    pub fn ids(&self) -> impl Iterator<Item = StateId> {
        (0..self.chunks).flat_map(|chunk| self.table.states_in(chunk))
    }

    pub fn count(&self) -> u64 {
        (0..self.chunks).map(|chunk| self.table.states_in(chunk).count() as u64).sum()
    }

    pub fn read(&self, id: StateId, state: &mut [u64]) {
        for (word, stored) in state.iter_mut().zip(self.table.rows.row(id.index())) {
            *word = stored.load(Relaxed);
        }
    }

    pub fn find(&self, state: &[u64]) -> Option<StateId> {
        match self.table.probe(state, hash(state.iter().copied())) {
            Probe::Found(id) => Some(id),
            Probe::Vacant(_) => None,
        }
    }

    pub fn reached(&self, id: StateId) -> S::Set {
        let cell = &self.table.rows.row(id.index())[self.table.shape.words..];
        S::from_words(|index| cell[index].load(Relaxed))
    }

    /// The state from which this one was first reached, if parents are kept and it is not initial.
    pub fn parent(&self, id: StateId) -> Option<StateId> {
        self.table.parents.row(id.index()).first()?.load(Relaxed).checked_sub(1).map(StateId)
    }

    /// Whether some product has reached the state and not yet gone on from it.
    pub fn is_waiting(&self, id: StateId) -> bool {
        self.waiting.contains(id.index())
    }
}
