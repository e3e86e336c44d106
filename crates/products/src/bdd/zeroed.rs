//! Arrays of atomics that start as zeros and cost nothing until they are touched.

use std::sync::atomic::{AtomicU32, AtomicU64};

/// # Safety
///
/// All zeros must be a value of the type.
pub(super) unsafe trait Atomics {}

// SAFETY: these are integers.
unsafe impl Atomics for AtomicU64 {}
// SAFETY: these are integers.
unsafe impl Atomics for [AtomicU32; 4] {}

pub(super) fn zeroed<T: Atomics>(length: usize) -> Box<[T]> {
    // SAFETY: zeros are values of `T`.
    let items = unsafe { Box::<[T]>::new_zeroed_slice(length).assume_init() };
    kindred_source::prefer_huge_pages(items.as_ptr(), length);
    items
}
