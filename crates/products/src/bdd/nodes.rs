//! The nodes of decision diagrams, shared by threads that find and add them without a lock.
//!
//! A node is written under an id that its thread holds alone, and becomes known by one
//! compare-and-swap in an open-address table. The lock is taken only to get a block of ids, and
//! whoever takes it grows the table: it freezes each empty slot of the old one while copying, so a
//! late insertion fails there and is repeated in the new one. Nodes are never freed.
//!
//! Invariant: the table has at least two slots for each id handed out, so a probe ends.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use kindred_source::Budget;

use super::{Bdd, Node};

/// Each segment of nodes is twice as long as the one before.
const FIRST_SEGMENT: u32 = 256;
const SEGMENTS: usize = 22;
const MAX_NODES: u32 = (FIRST_SEGMENT << SEGMENTS) - FIRST_SEGMENT;
/// A full slot holds 32 bits of the hash above the id.
const EMPTY: u64 = 0;
const FROZEN: u64 = u64::MAX;
/// Smaller allocations are not worth asking the budget about.
const NOTABLE_BYTES: usize = 1 << 18;

type Table = Arc<[AtomicU64]>;

struct Shared {
    segments: [OnceLock<Box<[[AtomicU32; 3]]>>; SEGMENTS],
    is_exhausted: AtomicBool,
    budget: Budget,
    /// Boxed to keep its writes off the cache lines that every operation reads.
    growth: Box<Mutex<Growth>>,
}

struct Growth {
    next_id: u32,
    table: Table,
}

/// One thread's access to the nodes. A clone is another thread's.
pub(super) struct Nodes {
    shared: Arc<Shared>,
    table: Table,
    spare: Range<u32>,
}

impl Clone for Nodes {
    fn clone(&self) -> Nodes {
        Nodes { shared: self.shared.clone(), table: self.table.clone(), spare: 0..0 }
    }
}

fn place(id: u32) -> (usize, usize) {
    let shifted = id + FIRST_SEGMENT;
    let top = shifted.ilog2();
    ((top - FIRST_SEGMENT.ilog2()) as usize, (shifted ^ 1 << top) as usize)
}

/// The hash's top bits, so that copying to a larger table writes nearly in order.
fn home(slot: u64, table: &Table) -> usize {
    (((slot >> 32) * table.len() as u64) >> 32) as usize
}

fn new_table(slots: usize) -> Table {
    (0..slots).map(|_| AtomicU64::new(EMPTY)).collect()
}

impl Nodes {
    /// Only the budget's memory limit is used.
    pub fn new(budget: Budget) -> Nodes {
        let table = new_table(2 * FIRST_SEGMENT as usize);
        let growth = Box::new(Mutex::new(Growth { next_id: 2, table: table.clone() }));
        let shared = Shared { segments: Default::default(), is_exhausted: AtomicBool::new(false), budget, growth };
        let nodes = Nodes { shared: Arc::new(shared), table, spare: 0..0 };
        nodes.shared.add_segment(0);
        for leaf in [Bdd::FALSE, Bdd::TRUE] {
            nodes.write(leaf.0, Node { level: Node::LEAF, low: leaf, high: leaf });
        }
        nodes
    }

    pub fn is_exhausted(&self) -> bool {
        self.shared.is_exhausted.load(Relaxed)
    }

    /// About how many nodes there are, to within a small factor.
    pub fn capacity(&self) -> usize {
        self.table.len() / 2
    }

    #[inline]
    fn cell(&self, id: u32) -> &[AtomicU32; 3] {
        let (segment, at) = place(id);
        &self.shared.segments[segment].get().expect("an id is handed out after its segment is made")[at]
    }

    #[inline]
    pub fn get(&self, bdd: Bdd) -> Node {
        let [level, low, high] = self.cell(bdd.0);
        Node { level: level.load(Relaxed), low: Bdd(low.load(Relaxed)), high: Bdd(high.load(Relaxed)) }
    }

    fn write(&self, id: u32, node: Node) {
        let [level, low, high] = self.cell(id);
        level.store(node.level, Relaxed);
        low.store(node.low.0, Relaxed);
        high.store(node.high.0, Relaxed);
    }

    /// The one id of this node, or none if memory has run out.
    #[inline]
    pub fn intern(&mut self, node: Node) -> Option<Bdd> {
        let tag = super::hash(node.low.0, node.high.0, node.level) & !u64::from(u32::MAX);
        let mut at = home(tag, &self.table);
        loop {
            let mut slot = self.table[at].load(Acquire);
            if slot == FROZEN || (slot == EMPTY && self.spare.is_empty()) {
                self.refresh()?;
                at = home(tag, &self.table);
                continue;
            }
            if slot == EMPTY {
                self.write(self.spare.start, node);
                match self.table[at].compare_exchange(EMPTY, tag | u64::from(self.spare.start), AcqRel, Acquire) {
                    Ok(_) => return self.spare.next().map(Bdd),
                    Err(FROZEN) => continue,
                    Err(winner) => slot = winner,
                }
            }
            if (slot ^ tag) >> 32 == 0 && self.get(Bdd(slot as u32)) == node {
                return Some(Bdd(slot as u32));
            }
            at = (at + 1) & (self.table.len() - 1);
        }
    }

    /// Gets the current table, and ids if there are none to spare.
    #[cold]
    fn refresh(&mut self) -> Option<()> {
        let mut growth = self.shared.growth.lock().unwrap_or_else(PoisonError::into_inner);
        if self.spare.is_empty() {
            let block = growth.next_id..growth.next_id + (growth.next_id / 8).clamp(32, 4096);
            if self.shared.make_room(&mut growth, block.end).is_none() {
                self.shared.is_exhausted.store(true, Relaxed);
                return None;
            }
            growth.next_id = block.end;
            self.spare = block;
        }
        self.table = growth.table.clone();
        Some(())
    }
}

impl Shared {
    fn add_segment(&self, segment: usize) {
        self.segments[segment].get_or_init(|| (0..FIRST_SEGMENT << segment).map(|_| Default::default()).collect());
    }

    fn allows(&self, bytes: usize) -> Option<()> {
        (bytes < NOTABLE_BYTES || self.budget.check_room(bytes as u64).is_ok()).then_some(())
    }

    fn make_room(&self, growth: &mut MutexGuard<Growth>, nodes: u32) -> Option<()> {
        if nodes >= MAX_NODES {
            return None;
        }
        let (segment, _) = place(nodes);
        if self.segments[segment].get().is_none() {
            self.allows((size_of::<Node>() * FIRST_SEGMENT as usize) << segment)?;
            self.add_segment(segment);
        }
        if growth.table.len() < 2 * nodes as usize {
            let slots = growth.table.len() * 2;
            self.allows(slots * size_of::<u64>())?;
            let larger = new_table(slots);
            for old in growth.table.iter() {
                let slot = match old.load(Acquire) {
                    EMPTY => old.compare_exchange(EMPTY, FROZEN, AcqRel, Acquire).err(),
                    full => Some(full),
                };
                let Some(slot) = slot else { continue };
                let mut at = home(slot, &larger);
                while larger[at].load(Relaxed) != EMPTY {
                    at = (at + 1) & (slots - 1);
                }
                larger[at].store(slot, Relaxed);
            }
            growth.table = larger;
        }
        Some(())
    }
}
