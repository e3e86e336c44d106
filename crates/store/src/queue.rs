//! The states that wait to be expanded, handed out in batches, and the end of the search.
//!
//! One lock guards it all; a thread takes it once for a batch of some hundred states.

use crate::sync::{Condvar, Mutex, MutexGuard};
use crate::{StateId, Worklist};

/// With fewer states waiting, waking a second thread costs more than it gains.
const WORTH_SHARING: usize = if cfg!(test) { 1 } else { 32 };

/// Sixty-four neighbouring states, as a word's position and bits.
pub type Group = (usize, u64);

#[derive(Default)]
pub struct Queue {
    inner: Mutex<Inner>,
    changed: Condvar,
}

#[derive(Default)]
pub struct Inner {
    pub waiting: Worklist,
    /// The states handed out so far.
    pub taken: u64,
    /// No batch is handed out once `taken` has reached this.
    pub pause_at: u64,
    /// The threads that hold a batch, and so may queue more.
    busy: usize,
    sleeping: usize,
}

impl Inner {
    fn add(&mut self, woken: &mut Vec<Group>) {
        for (word, bits) in woken.drain(..) {
            self.waiting.insert_word(word, bits);
        }
    }
}

impl Queue {
    pub fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().expect("a panic in a search thread ends the search")
    }

    /// Queues `woken`, ends the caller's batch if it has one, and waits for the next.
    ///
    /// A batch is a small share of what waits: states in hand cannot merge with later arrivals.
    pub fn exchange(&self, woken: &mut Vec<Group>, busy: bool, most: usize, batch: &mut Vec<Group>) {
        let mut inner = self.lock();
        inner.add(woken);
        inner.busy -= usize::from(busy);
        while inner.waiting.is_empty() && inner.busy > 0 && inner.taken < inner.pause_at {
            inner.sleeping += 1;
            inner = self.changed.wait(inner).expect("a panic in a search thread ends the search");
            inner.sleeping -= 1;
        }
        if inner.taken < inner.pause_at {
            let mut wanted = (inner.waiting.len() / 4).clamp(1, most);
            while wanted > 0
                && let Some((word, bits)) = inner.waiting.pop_word(wanted)
            {
                batch.push((word, bits));
                wanted -= bits.count_ones() as usize;
                inner.taken += u64::from(bits.count_ones());
            }
        }
        inner.busy += usize::from(!batch.is_empty());
        if inner.sleeping > 0 && (batch.is_empty() || inner.waiting.len() >= WORTH_SHARING) {
            self.changed.notify_all();
        }
    }

    /// Queues `woken`, then takes one state out of turn if it is waiting.
    pub fn claim(&self, woken: &mut Vec<Group>, state: StateId) -> bool {
        let mut inner = self.lock();
        inner.add(woken);
        inner.waiting.remove(state.index())
    }

    /// Queues `woken`, then keeps the states that are waiting and hands them out. During a pause there are none.
    pub fn claim_all(&self, woken: &mut Vec<Group>, states: &mut Vec<StateId>) {
        let mut inner = self.lock();
        inner.add(woken);
        states.retain(|state| inner.taken < inner.pause_at && inner.waiting.remove(state.index()));
        inner.taken += states.len() as u64;
    }

    /// Queues `woken` for a thread that takes no more. If it gives up a batch, all the others stop too.
    pub fn leave(&self, woken: &mut Vec<Group>, busy: bool) {
        let mut inner = self.lock();
        inner.add(woken);
        if busy {
            inner.busy -= 1;
            inner.pause_at = 0;
            self.changed.notify_all();
        }
    }
}
