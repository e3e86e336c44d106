//! The nodes of decision diagrams, shared by threads that find and add them without a lock.
//!
//! A node is written under an id that its thread holds alone, and becomes known by one
//! compare-and-swap in an open-address table. The lock is taken only to get a block of ids, and
//! whoever takes it starts the growth of the table. Each empty slot of the old table is frozen while
//! it is copied, so a late insertion fails there; that thread then helps to copy, and tries again in
//! the new table. Nodes are never freed.
//!
//! Invariant: the table has at least two slots for each id handed out, so a probe ends.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use kindred_source::Budget;

use super::zeroed::zeroed;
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

/// The slots that a thread copies at a time.
const CHUNK: usize = 1 << 12;

struct Table {
    slots: Box<[AtomicU64]>,
    /// Weak, so that a thread that is idle with an old table keeps no later one alive.
    larger: OnceLock<Weak<Table>>,
    claimed_chunks: AtomicUsize,
    copied_chunks: AtomicUsize,
}

struct Shared {
    /// A cell holds a node's level and halves, and then the first parent that has it as its younger half.
    segments: [OnceLock<Box<[[AtomicU32; 4]]>>; SEGMENTS],
    is_exhausted: AtomicBool,
    budget: Budget,
    /// Boxed to keep its writes off the cache lines that every operation reads.
    growth: Box<Mutex<Growth>>,
}

struct Growth {
    next_id: u32,
    table: Arc<Table>,
}

/// One thread's access to the nodes. A clone is another thread's.
pub(super) struct Nodes {
    shared: Arc<Shared>,
    table: Arc<Table>,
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

impl Table {
    fn new(slots: usize) -> Arc<Table> {
        let [claimed_chunks, copied_chunks] = Default::default();
        Arc::new(Table { slots: zeroed(slots), larger: OnceLock::new(), claimed_chunks, copied_chunks })
    }

    /// The hash's top bits, so that copying to a larger table writes nearly in order.
    fn home(&self, slot: u64) -> usize {
        (((slot >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    /// Copies chunks to the larger table, if there is one, until all are claimed.
    fn help_to_grow(&self) {
        let Some(larger) = self.larger.get().and_then(Weak::upgrade) else { return };
        while let Some(chunk) = self.slots.chunks(CHUNK).nth(self.claimed_chunks.fetch_add(1, Relaxed)) {
            for old in chunk {
                let Err(slot) = old.compare_exchange(EMPTY, FROZEN, AcqRel, Acquire) else { continue };
                let mut at = larger.home(slot);
                while larger.slots[at].compare_exchange(EMPTY, slot, Relaxed, Relaxed).is_err() {
                    at = (at + 1) & (larger.slots.len() - 1);
                }
            }
            self.copied_chunks.fetch_add(1, Release);
        }
    }
}

impl Nodes {
    /// Only the budget's memory limit is used.
    pub fn new(budget: Budget) -> Nodes {
        let table = Table::new(2 * FIRST_SEGMENT as usize);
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

    #[inline]
    fn cell(&self, id: u32) -> &[AtomicU32; 4] {
        let (segment, at) = place(id);
        &self.shared.segments[segment].get().expect("an id is handed out after its segment is made")[at]
    }

    #[inline]
    pub fn get(&self, bdd: Bdd) -> Node {
        let [level, low, high, _] = self.cell(bdd.0);
        Node { level: level.load(Relaxed), low: Bdd(low.load(Relaxed)), high: Bdd(high.load(Relaxed)) }
    }

    fn write(&self, id: u32, node: Node) {
        let [level, low, high, _] = self.cell(id);
        level.store(node.level, Relaxed);
        low.store(node.low.0, Relaxed);
        high.store(node.high.0, Relaxed);
    }

    /// The one id of this node, or none if memory has run out.
    #[inline]
    pub fn intern(&mut self, node: Node) -> Option<Bdd> {
        // Many nodes have one parent, which lies next to them. Finding it there saves a miss in the table.
        let younger = node.low.0.max(node.high.0);
        let first_parent = Bdd(self.cell(younger)[3].load(Acquire));
        if self.get(first_parent) == node {
            return Some(first_parent);
        }
        let found = self.find_or_add(node)?;
        if first_parent == Bdd::FALSE {
            self.cell(younger)[3].store(found.0, Release);
        }
        Some(found)
    }

    #[inline]
    fn find_or_add(&mut self, node: Node) -> Option<Bdd> {
        let tag = super::hash(node.low.0, node.high.0, node.level) & !u64::from(u32::MAX);
        let mut at = self.table.home(tag);
        loop {
            let mut slot = self.table.slots[at].load(Acquire);
            if slot == FROZEN || (slot == EMPTY && self.spare.is_empty()) {
                self.refresh()?;
                at = self.table.home(tag);
                continue;
            }
            if slot == EMPTY {
                self.write(self.spare.start, node);
                match self.table.slots[at].compare_exchange(EMPTY, tag | u64::from(self.spare.start), AcqRel, Acquire) {
                    Ok(_) => return self.spare.next().map(Bdd),
                    Err(FROZEN) => continue,
                    Err(winner) => slot = winner,
                }
            }
            if (slot ^ tag) >> 32 == 0 && self.get(Bdd(slot as u32)) == node {
                return Some(Bdd(slot as u32));
            }
            at = (at + 1) & (self.table.slots.len() - 1);
        }
    }

    /// Gets the current table, and ids if there are none to spare.
    #[cold]
    fn refresh(&mut self) -> Option<()> {
        self.table.help_to_grow();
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
    fn add_segment(&self, segment: usize) -> Option<()> {
        self.segments[segment].set(zeroed((FIRST_SEGMENT as usize) << segment)).ok()
    }

    fn allows(&self, bytes: usize) -> Option<()> {
        (bytes < NOTABLE_BYTES || self.budget.check_room(bytes as u64).is_ok()).then_some(())
    }

    fn make_room(&self, growth: &mut Growth, nodes: u32) -> Option<()> {
        if nodes >= MAX_NODES {
            return None;
        }
        let (segment, _) = place(nodes);
        if self.segments[segment].get().is_none() {
            self.allows((size_of::<[AtomicU32; 4]>() * FIRST_SEGMENT as usize) << segment)?;
            self.add_segment(segment)?;
        }
        let slots = growth.table.slots.len();
        if slots < 2 * nodes as usize {
            self.allows(2 * slots * size_of::<u64>())?;
            let larger = Table::new(2 * slots);
            growth.table.larger.get_or_init(|| Arc::downgrade(&larger));
            growth.table.help_to_grow();
            while growth.table.copied_chunks.load(Acquire) < slots.div_ceil(CHUNK) {
                std::thread::yield_now();
            }
            growth.table = larger;
        }
        Some(())
    }
}
