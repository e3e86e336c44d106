//! Threads with room for recursion over the deepest input that the readers accept.

use std::cell::Cell;
use std::thread::Builder;

const STACK_BYTES: usize = 128 << 20;

thread_local! {
    static IS_DEEP: Cell<bool> = const { Cell::new(false) };
}

/// A thread builder for work that recurses over expressions. Untouched stack costs no memory.
pub fn deep_thread() -> Builder {
    Builder::new().stack_size(STACK_BYTES)
}

/// Runs `work` on such a thread, so that the caller's own stack size does not matter.
///
/// It stays on this thread if that is already one, or if a limit on address space leaves no room for another.
pub fn with_deep_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    let mut work = Some(work);
    let mut run = || work.take().expect("the work is done once")();
    if IS_DEEP.get() {
        return run();
    }
    let joined = std::thread::scope(|scope| {
        let deeply = || {
            IS_DEEP.set(true);
            run()
        };
        deep_thread().spawn_scoped(scope, deeply).map(|thread| thread.join())
    });
    joined.map_or_else(|_| run(), |result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}
