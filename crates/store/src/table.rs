//! Packed states in rows, and an open-address index over them.
//!
//! A slot is 32 bits: a row's number plus one, under as many bits of its hash as are left. The index
//! is rebuilt from the rows when it grows, so the old and the new one never exist together.

use kindred_source::{Budget, Limit, prefetch, prefetch_to_write};

use crate::bucket::{SLOTS, Scan, scan};
use crate::memory::{Rows, Zeroed};
use crate::store::Shape;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::atomic::{AtomicU32, AtomicU64};
use crate::thread;

/// Threads take rows this many at a time, so there can be unused rows between states.
/// Neighbours share many successors, and long runs of them keep those in one core's cache.
pub const CHUNK: usize = if cfg!(test) { 2 } else { 1024 };
const FIRST_BITS: u32 = if cfg!(test) { 2 } else { 12 };
const LAST_BITS: u32 = 31;
/// Up to here the index is small beside the process, and grows fourfold to save rebuilding.
const HURRIED_BITS: u32 = if cfg!(test) { 2 } else { 20 };
const PARALLEL_CHUNKS: usize = if cfg!(test) { 2 } else { 64 };

/// States are numbered in about the order in which they were found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(pub u32);

impl StateId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct Table {
    pub shape: Shape,
    slots: Zeroed<AtomicU32>,
    bits: u32,
    /// A state's words, then the products that reach it, then those that are pending.
    pub rows: Rows<AtomicU64>,
    pub parents: Rows<AtomicU32>,
    /// How many rows of each chunk hold states.
    pub filled: Rows<AtomicU32>,
}

/// Where a search of the index ended.
pub enum Probe {
    Found(StateId),
    Vacant(usize),
}

#[inline(always)]
pub fn hash(words: impl IntoIterator<Item = u64>) -> u64 {
    let fold = |value: u64, factor: u64| {
        let product = u128::from(value) * u128::from(factor);
        product as u64 ^ (product >> 64) as u64
    };
    let mixed = words.into_iter().fold(0x243f_6a88_85a3_08d3, |hash, word| fold(hash ^ word, 0x9e37_79b9_7f4a_7c15));
    fold(mixed, 0xd6e8_feb8_6659_fd93)
}

#[inline(always)]
pub fn holds(row: &[AtomicU64], state: &[u64]) -> bool {
    row[..state.len()].iter().zip(state).fold(0, |difference, (stored, word)| difference | stored.load(Relaxed) ^ word)
        == 0
}

impl Table {
    pub fn new(shape: Shape, set_words: usize) -> Result<Self, Limit> {
        let mut table = Self {
            shape,
            slots: Zeroed::new(1 << FIRST_BITS)?,
            bits: FIRST_BITS,
            rows: Rows::new(shape.words + 2 * set_words)?,
            parents: Rows::new(usize::from(shape.keeps_parents))?,
            filled: Rows::new(1)?,
        };
        table.reserve(FIRST_BITS)?;
        Ok(table)
    }

    fn chunks_for(bits: u32) -> usize {
        (3 << bits) / 4 / CHUNK
    }

    /// How many chunks fit before the index must grow.
    pub fn chunks(&self) -> usize {
        Self::chunks_for(self.bits)
    }

    fn reserve(&mut self, bits: u32) -> Result<(), Limit> {
        let chunks = Self::chunks_for(bits);
        self.rows.reserve(chunks * CHUNK)?;
        self.parents.reserve(chunks * CHUNK)?;
        self.filled.reserve(chunks)
    }

    /// The bucket that a search for this hash starts in.
    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> (64 - self.bits)) as usize / SLOTS
    }

    #[inline(always)]
    fn bucket(&self, bucket: usize) -> &[AtomicU32; SLOTS] {
        &self.slots.as_chunks().0[bucket]
    }

    #[inline(always)]
    fn after(&self, bucket: usize) -> usize {
        (bucket + 1) & (self.slots.len() / SLOTS - 1)
    }

    #[inline(always)]
    fn number(&self, slot: &AtomicU32) -> u32 {
        slot.load(Acquire) & ((1 << self.bits) - 1)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        prefetch(self.slots.as_ptr().wrapping_add(self.home(hash) * SLOTS));
    }

    #[inline(always)]
    pub fn prefetch_to_write(&self, hash: u64) {
        prefetch_to_write(self.slots.as_ptr().wrapping_add(self.home(hash) * SLOTS));
    }

    /// The number, plus one, of a row that likely holds the state with this hash; or 0. It does not branch.
    #[inline(always)]
    pub fn guess(&self, hash: u64) -> u32 {
        let bucket = self.bucket(self.home(hash));
        let matching = scan(bucket, (hash as u32) << self.bits, self.bits).matching;
        let number = self.number(&bucket[(matching | 1 << SLOTS).trailing_zeros() as usize % SLOTS]);
        std::hint::select_unpredictable(matching == 0, 0, number)
    }

    #[inline(always)]
    pub fn probe(&self, state: &[u64], hash: u64) -> Probe {
        let mut at = self.home(hash);
        loop {
            let bucket = self.bucket(at);
            let Scan { matching, empty } = scan(bucket, (hash as u32) << self.bits, self.bits);
            let mut candidates = matching & !empty;
            while candidates != 0 {
                let id = StateId(self.number(&bucket[candidates.trailing_zeros() as usize % SLOTS]) - 1);
                if holds(self.rows.row(id.index()), state) {
                    return Probe::Found(id);
                }
                candidates &= candidates - 1;
            }
            if empty != 0 {
                return Probe::Vacant(at * SLOTS + empty.trailing_zeros() as usize);
            }
            at = self.after(at);
        }
    }

    /// Publishes a row in a vacant slot, unless another thread has taken the slot since.
    #[inline(always)]
    pub fn occupy(&self, at: usize, hash: u64, id: StateId, shared: bool) -> bool {
        let slot = (hash as u32) << self.bits | (id.0 + 1);
        if shared {
            return self.slots[at].compare_exchange(0, slot, Release, Relaxed).is_ok();
        }
        self.slots[at].store(slot, Relaxed);
        true
    }

    pub fn states_in(&self, chunk: usize) -> impl Iterator<Item = StateId> + use<> {
        let first = (chunk * CHUNK) as u32;
        (first..first + self.filled.row(chunk)[0].load(Relaxed)).map(StateId)
    }

    pub fn grow(&mut self, threads: usize, budget: &Budget) -> Result<(), Limit> {
        let (chunks, bits) = (self.chunks(), self.bits + if self.bits < HURRIED_BITS { 2 } else { 1 });
        if bits > LAST_BITS {
            return Err(Limit::Memory);
        }
        budget.check_room((4 << bits) - (4 << self.bits))?;
        self.reserve(bits)?;
        self.slots = Zeroed::new(1 << bits)?;
        self.bits = bits;

        let (table, threads) = (&*self, if chunks < PARALLEL_CHUNKS { 1 } else { threads });
        let share = move |part: usize| (chunks * part / threads..chunks * (part + 1) / threads, threads > 1);
        thread::scope(|scope| {
            for (chunks, shared) in (1..threads).map(share) {
                scope.spawn(move || table.index(chunks, shared));
            }
            let (chunks, shared) = share(0);
            table.index(chunks, shared);
        });
        Ok(())
    }

    fn index(&self, chunks: std::ops::Range<usize>, shared: bool) {
        let mut hashes = [0; CHUNK];
        for chunk in chunks {
            for (id, slot) in self.states_in(chunk).zip(&mut hashes) {
                *slot = hash(self.rows.row(id.index())[..self.shape.words].iter().map(|word| word.load(Relaxed)));
                self.prefetch_to_write(*slot);
            }
            for (id, &hash) in self.states_in(chunk).zip(&hashes) {
                let mut at = self.home(hash);
                loop {
                    match scan(self.bucket(at), 0, self.bits).empty {
                        0 => at = self.after(at),
                        empty if self.occupy(at * SLOTS + empty.trailing_zeros() as usize, hash, id, shared) => break,
                        _ => {}
                    }
                }
            }
        }
    }
}
