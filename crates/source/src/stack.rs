//! Threads with room for recursion over the deepest input that the readers accept.

use std::thread::Builder;

const STACK_BYTES: usize = 128 << 20;

/// A thread builder for work that recurses over expressions. Untouched stack costs no memory.
pub fn deep_thread() -> Builder {
    Builder::new().stack_size(STACK_BYTES)
}

/// Runs `work` on such a thread, so that the caller's own stack size does not matter.
pub fn with_deep_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| {
        let thread = deep_thread().spawn_scoped(scope, work).expect("the system can start a thread");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
