//! One thread's handle on the store: take states, and hand in their successors.

use kindred_products::Sets;
use kindred_source::{Budget, Limit};

use crate::queue::Group;
use crate::sync::RwLockReadGuard;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use crate::table::{CHUNK, Probe, Table, hash, holds};
use crate::{StateId, Store};

/// Some products reach a state.
#[derive(Clone, Copy)]
pub struct Arrival<'a, Set> {
    pub state: &'a [u64],
    pub products: Set,
    pub parent: Option<StateId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Landing {
    pub state: StateId,
    /// Whether some of the products were new to the state, which is therefore queued.
    pub is_news: bool,
    pub was_stored: bool,
}

pub struct Worker<'a, S: Sets> {
    store: &'a Store<S>,
    /// Held from the first use in a batch to its end, so that the table grows only between batches.
    table: Option<RwLockReadGuard<'a, Table>>,
    /// The unused rows of this thread's chunk.
    free: std::ops::Range<u32>,
    woken: Vec<Group>,
    batch: Vec<Group>,
    /// By arrival, as is the next.
    hashes: Vec<u64>,
    landings: Vec<Landing>,
    /// The arrivals that may bring something new.
    unsettled: Vec<u32>,
}

impl<'a, S: Sets> Worker<'a, S> {
    /// As many as [`Store::resume`] allowed may exist at once; one before that.
    pub fn new(store: &'a Store<S>) -> Self {
        Self {
            store,
            table: None,
            free: 0..0,
            woken: Vec::new(),
            batch: Vec::new(),
            hashes: Vec::new(),
            landings: Vec::new(),
            unsettled: Vec::new(),
        }
    }

    /// Ends the batch in hand and fetches up to `most` waiting states. None means that the search
    /// is over or paused. Dropping the worker with a batch in hand stops the other workers too.
    pub fn next_batch(&mut self, most: usize, states: &mut Vec<StateId>) {
        self.release();
        let busy = !self.batch.is_empty();
        self.batch.clear();
        self.store.queue.exchange(&mut self.woken, busy, most, &mut self.batch);
        states.clear();
        for &(word, mut bits) in &self.batch {
            while bits != 0 {
                states.push(StateId(word as u32 * 64 + bits.trailing_zeros()));
                bits &= bits - 1;
            }
        }
    }

    /// Adds a state to the batch in hand, if it is waiting.
    pub fn claim(&mut self, state: StateId) -> bool {
        debug_assert!(!self.batch.is_empty());
        self.store.queue.claim(&mut self.woken, state)
    }

    /// Adds those that are waiting to the batch in hand, and drops the others. Unlike single claims, they count as taken.
    pub fn claim_all(&mut self, states: &mut Vec<StateId>) {
        debug_assert!(!self.batch.is_empty());
        self.store.queue.claim_all(&mut self.woken, states);
    }

    /// Starts fetching the rows of a batch, which another core may have written.
    pub fn prefetch(&mut self, states: &[StateId]) {
        let table = self.table.get_or_insert_with(|| self.store.read());
        states.iter().step_by(if S::WORDS == 0 { 2 } else { 1 }).for_each(|state| table.rows.prefetch(state.index()));
    }

    /// Copies out a state of the batch and takes over its pending products, which may be none.
    #[inline(always)]
    pub fn take(&mut self, id: StateId, state: &mut [u64]) -> S::Set {
        let shared = self.store.threads > 1;
        let row = self.table.get_or_insert_with(|| self.store.read()).rows.row(id.index());
        for (word, stored) in state.iter_mut().zip(row) {
            *word = stored.load(Relaxed);
        }
        let pending = &row[state.len() + S::WORDS..];
        S::from_words(|index| {
            let word = pending[index].load(Acquire);
            if shared && word != 0 {
                return pending[index].swap(0, AcqRel);
            }
            if !shared {
                pending[index].store(0, Relaxed);
            }
            word
        })
    }

    /// Stores `count` arrivals and tells where each landed.
    #[inline(always)]
    pub fn arrive<'s>(
        &mut self,
        count: usize,
        arrival: impl Fn(usize) -> Arrival<'s, S::Set>,
        sets: &mut S,
        budget: &Budget,
    ) -> Result<&[Landing], Limit> {
        // Most states are a word or two, and loops over so few should not be loops.
        match self.table.get_or_insert_with(|| self.store.read()).shape.words {
            1 => self.arrive_sized::<1>(count, arrival, sets, budget),
            2 => self.arrive_sized::<2>(count, arrival, sets, budget),
            3 => self.arrive_sized::<3>(count, arrival, sets, budget),
            _ => self.arrive_sized::<0>(count, arrival, sets, budget),
        }?;
        Ok(&self.landings[..count])
    }

    /// The search is bound by cache misses and mispredicted branches. So each stage goes over all
    /// arrivals and prefetches for the next, and those that bring nothing new are sifted out without a branch.
    #[inline(never)]
    fn arrive_sized<'s, const WORDS: usize>(
        &mut self,
        count: usize,
        arrival: impl Fn(usize) -> Arrival<'s, S::Set>,
        sets: &mut S,
        budget: &Budget,
    ) -> Result<(), Limit> {
        let arrival = |index: usize| {
            let arrival = arrival(index);
            Arrival { state: if WORDS == 0 { arrival.state } else { &arrival.state[..WORDS] }, ..arrival }
        };
        if self.hashes.len() < count {
            self.hashes.resize(count, 0);
            self.unsettled.resize(count, 0);
            self.landings.resize(count, Landing { state: StateId(0), is_news: false, was_stored: false });
        }
        let table = &**self.table.get_or_insert_with(|| self.store.read());
        let (hashes, landings, unsettled) =
            (&mut self.hashes[..count], &mut self.landings[..count], &mut self.unsettled[..count]);
        for (index, slot) in hashes.iter_mut().enumerate() {
            *slot = hash(arrival(index).state.iter().copied());
            table.prefetch(*slot);
        }
        for (&hash, landing) in hashes.iter().zip(&mut *landings) {
            let guess = table.guess(hash);
            *landing = Landing { state: StateId(guess.saturating_sub(1)), is_news: guess == 0, was_stored: true };
            table.rows.prefetch(landing.state.index());
        }
        let mut left = 0;
        for (index, landing) in landings.iter().enumerate() {
            let (Arrival { state, products, .. }, row) = (arrival(index), table.rows.row(landing.state.index()));
            let is_stored = !landing.is_news & holds(row, state);
            let reached = || S::from_words(|word| row[state.len() + word].load(Acquire));
            let is_known = match S::WORDS {
                0 => is_stored,
                _ if S::IS_COSTLY => is_stored && products == reached(),
                _ => is_stored & (sets.minus(products, reached()) == S::EMPTY),
            };
            unsettled[left] = index as u32;
            left += usize::from(!is_known);
        }

        let (shared, mut next) = (self.store.threads > 1, 0);
        if shared {
            unsettled[..left].iter().for_each(|&index| table.prefetch_to_write(hashes[index as usize]));
        }
        while next < left {
            if self.free.is_empty() {
                self.take_chunk(budget)?;
            }
            let table = &**self.table.get_or_insert_with(|| self.store.read());
            let (first, mut free) = (self.free.start, self.free.start);
            let end = left.min(next + self.free.len());
            for &index in &self.unsettled[next..end] {
                let landing =
                    land(table, arrival(index as usize), self.hashes[index as usize], &mut free, shared, sets);
                if S::WORDS > 0 && landing.is_news && !(first..free).contains(&landing.state.0) {
                    self.woken.push((landing.state.index() / 64, 1 << (landing.state.0 % 64)));
                }
                self.landings[index as usize] = landing;
            }
            self.woken.extend(groups(first..free));
            (self.free.start, next) = (free, end);
        }
        Ok(())
    }

    #[cold]
    fn take_chunk(&mut self, budget: &Budget) -> Result<(), Limit> {
        self.publish();
        let chunk = self.store.next_chunk.fetch_add(1, Relaxed);
        self.free = 0..0;
        while chunk >= self.table.get_or_insert_with(|| self.store.read()).chunks() {
            self.table = None;
            let mut table = self.store.table.write().expect("a panic in a search thread ends the search");
            if chunk >= table.chunks() {
                table.grow(self.store.threads, budget)?;
            }
        }
        self.free = (chunk * CHUNK) as u32..((chunk + 1) * CHUNK) as u32;
        Ok(())
    }

    /// Says how full this thread's chunk is. Growing the table relies on it.
    fn publish(&self) {
        if let Some(table) = &self.table
            && self.free.end > 0
        {
            table.filled.row(self.free.end as usize / CHUNK - 1)[0].store((CHUNK - self.free.len()) as u32, Relaxed);
        }
    }

    fn release(&mut self) {
        self.publish();
        self.table = None;
    }
}

impl<S: Sets> Drop for Worker<'_, S> {
    fn drop(&mut self) {
        self.release();
        self.store.queue.leave(&mut self.woken, !self.batch.is_empty());
    }
}

/// Finds the state or writes it in the row `free`, and adds the products.
#[inline(always)]
fn land<S: Sets>(
    table: &Table,
    Arrival { state, products, parent }: Arrival<S::Set>,
    hash: u64,
    free: &mut u32,
    shared: bool,
    sets: &mut S,
) -> Landing {
    loop {
        match table.probe(state, hash) {
            Probe::Found(id) if S::WORDS == 0 => return Landing { state: id, is_news: false, was_stored: true },
            Probe::Found(id) => {
                let (reached, pending) = table.rows.row(id.index())[state.len()..].split_at(S::WORDS);
                let known = S::from_words(|index| reached[index].load(Acquire));
                // Where sets are costly, all the products go on if any is new: that is one operation, not three.
                let news = match S::IS_COSTLY {
                    true if sets.or(known, products) == known => S::EMPTY,
                    true => products,
                    false => sets.minus(products, known),
                };
                if news != S::EMPTY {
                    join(reached, news, shared, sets);
                    join(pending, news, shared, sets);
                }
                return Landing { state: id, is_news: news != S::EMPTY, was_stored: true };
            }
            Probe::Vacant(vacant) => {
                let (id, row) = (StateId(*free), table.rows.row(*free as usize));
                for (stored, &word) in row.iter().zip(state) {
                    stored.store(word, Relaxed);
                }
                for index in 0..S::WORDS {
                    row[state.len() + index].store(S::word(products, index), Relaxed);
                    row[state.len() + S::WORDS + index].store(S::word(products, index), Relaxed);
                }
                if table.shape.keeps_parents {
                    table.parents.row(id.index())[0].store(parent.map_or(0, |parent| parent.0 + 1), Relaxed);
                }
                if table.occupy(vacant, hash, id, shared) {
                    *free += 1;
                    return Landing { state: id, is_news: true, was_stored: false };
                }
            }
        }
    }
}

#[inline(always)]
fn join<S: Sets>(cell: &[AtomicU64], products: S::Set, shared: bool, sets: &mut S) {
    for (index, stored) in cell[..S::WORDS].iter().enumerate() {
        let word = S::word(products, index);
        if !shared {
            stored.store(sets.or_words(stored.load(Relaxed), word), Relaxed);
        } else if word != 0 {
            let _ = stored.fetch_update(AcqRel, Acquire, |old| Some(sets.or_words(old, word)));
        }
    }
}

fn groups(states: std::ops::Range<u32>) -> impl Iterator<Item = Group> {
    let below = |word: u32, bound: u32| (1u128 << bound.saturating_sub(word * 64).min(64)) - 1;
    let words = (states.start / 64..states.end.div_ceil(64)).filter(move |_| states.start < states.end);
    words.map(move |word| (word as usize, (below(word, states.end) - below(word, states.start)) as u64))
}
