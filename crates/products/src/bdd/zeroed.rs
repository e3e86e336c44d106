//! Arrays of atomics that start as zeros and cost nothing until they are touched.

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64};

use memmap2::MmapMut;

/// From this size on, an array is mapped in huge pages, which makes random access faster.
const HUGE_PAGE: usize = 2 << 20;

/// # Safety
///
/// All zeros must be a value of the type, which needs no drop and at most a page's alignment.
pub(super) unsafe trait Atomics: Sync + Send {}

// SAFETY: these are integers.
unsafe impl Atomics for AtomicU64 {}
// SAFETY: these are integers.
unsafe impl Atomics for [AtomicU32; 4] {}

pub(super) struct Zeroed<T: Atomics> {
    items: NonNull<[T]>,
    /// If there is none, `items` is a leaked box.
    mapping: Option<MmapMut>,
}

// SAFETY: it owns its items, which are `Send` and `Sync`.
unsafe impl<T: Atomics> Send for Zeroed<T> {}
// SAFETY: as above.
unsafe impl<T: Atomics> Sync for Zeroed<T> {}

impl<T: Atomics> Zeroed<T> {
    /// There is none if the system refuses the memory.
    pub fn new(length: usize) -> Option<Zeroed<T>> {
        let bytes = length * size_of::<T>();
        if bytes < HUGE_PAGE {
            // SAFETY: zeros are values of `T`.
            let items = unsafe { Box::<[T]>::new_zeroed_slice(length).assume_init() };
            return Some(Zeroed { items: Box::leak(items).into(), mapping: None });
        }
        let mut mapping = MmapMut::map_anon(bytes).ok()?;
        #[cfg(target_os = "linux")]
        mapping.advise(memmap2::Advice::HugePage).ok();
        let items = NonNull::slice_from_raw_parts(NonNull::new(mapping.as_mut_ptr())?.cast(), length);
        Some(Zeroed { items, mapping: Some(mapping) })
    }
}

impl<T: Atomics> Deref for Zeroed<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the box or the mapping lives as long as `self`, and a new mapping is aligned zeros.
        unsafe { self.items.as_ref() }
    }
}

impl<T: Atomics> Drop for Zeroed<T> {
    fn drop(&mut self) {
        if self.mapping.is_none() {
            // SAFETY: `new` leaked this box, and nothing borrows from it any more.
            drop(unsafe { Box::from_raw(self.items.as_ptr()) });
        }
    }
}
