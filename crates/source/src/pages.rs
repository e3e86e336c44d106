//! Hints to the system and the processor about memory that is used at random. They never change a result.

/// Below this size an array cannot fill two huge pages, and gains nothing.
const WORTHWHILE_BYTES: usize = 4 << 20;

/// Asks for huge pages under an allocation of `capacity` items. With small ones, most random accesses miss the TLB.
pub fn prefer_huge_pages<T>(items: *const T, capacity: usize) {
    let bytes = capacity * size_of::<T>();
    #[cfg(target_os = "linux")]
    if bytes >= WORTHWHILE_BYTES {
        // From the start of the page, so that the allocator's map stays in one piece and can still grow in place.
        let before = items.addr() % 4096;
        // SAFETY: this advice changes no contents, and a range that is not mapped is refused.
        unsafe {
            libc::madvise(items.wrapping_byte_sub(before).cast_mut().cast(), bytes + before, libc::MADV_HUGEPAGE)
        };
    }
    let _ = (items, bytes >= WORTHWHILE_BYTES);
}

/// `len` copies of a value, in huge pages if it is that large.
pub fn large_vec<T: Clone>(value: T, len: usize) -> Vec<T> {
    let mut items = Vec::with_capacity(len);
    prefer_huge_pages(items.as_ptr(), len);
    items.resize(len, value);
    items
}

/// Makes room for `more` items, in huge pages if the vector is that large.
#[inline]
pub fn reserve_large<T>(items: &mut Vec<T>, more: usize) {
    if items.capacity() - items.len() < more {
        items.reserve(more);
        prefer_huge_pages(items.as_ptr(), items.capacity());
    }
}

/// Starts loading a cache line that will be needed soon.
#[inline(always)]
pub fn prefetch<T>(item: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect on the program, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(item.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch has no effect on the program.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) item, options(nostack, readonly, preserves_flags));
    }
    let _ = item;
}

/// Starts taking a cache line from the other cores, so that a compare-and-swap on it need not wait.
#[inline(always)]
pub fn prefetch_to_write<T>(item: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect on the program. Processors without this one treat it as a no-op.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) item, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    prefetch(item);
}
