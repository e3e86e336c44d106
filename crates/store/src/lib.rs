//! The state table and work queue that the threads of one search share.
//!
//! Each state carries the products known to reach it, and those of them for which it has not been
//! expanded yet. A state is queued whenever the second set grows, and the earliest discovered goes
//! first, so that arrivals merge before its successors are redone.
//!
//! Invariant: a product is added to `reached`, then to `pending`, and then the state is queued; a
//! state leaves the queue before `pending` is emptied. So no arrival is lost, whatever the order.

mod bucket;
mod memory;
mod queue;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod worker;
mod worklist;

pub use store::{Shape, Store, View};
pub use table::{StateId, hash};
pub use worker::{Arrival, Landing, Worker};
pub use worklist::Worklist;

// The tests explore the interleavings of the real code.
#[cfg(test)]
use shuttle::{sync, thread};
#[cfg(not(test))]
use std::{sync, thread};
