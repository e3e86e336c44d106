//! Large zeroed arrays of atomics, which cost nothing until they are touched.

use std::ops::Deref;

use kindred_source::Limit;

use crate::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

/// An atomic integer, for which all zero bytes are a value.
pub trait Atom: Default + Sync {}
impl Atom for AtomicU8 {}
impl Atom for AtomicU32 {}
impl Atom for AtomicU64 {}

#[cfg(not(test))]
pub struct Zeroed<T> {
    map: memmap2::MmapMut,
    len: usize,
    atoms: std::marker::PhantomData<T>,
}

#[cfg(not(test))]
impl<T: Atom> Zeroed<T> {
    pub fn new(len: usize) -> Result<Self, Limit> {
        let map = memmap2::MmapMut::map_anon((len * size_of::<T>()).max(1)).map_err(|_| Limit::Memory)?;
        // Random probes of small pages miss the TLB. Refusing the advice only costs time.
        #[cfg(target_os = "linux")]
        if map.len() >= 2 << 20 {
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        Ok(Self { map, len, atoms: std::marker::PhantomData })
    }
}

#[cfg(not(test))]
impl<T: Atom> Deref for Zeroed<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the map is writable, page-aligned and holds `len` atoms, which start as valid zeros
        // and are only ever reached through this shared slice.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast(), self.len) }
    }
}

/// The scheduler's atomics are more than their bytes, so tests build them one by one.
#[cfg(test)]
pub struct Zeroed<T>(Vec<T>);

#[cfg(test)]
impl<T: Atom> Zeroed<T> {
    pub fn new(len: usize) -> Result<Self, Limit> {
        Ok(Self(std::iter::repeat_with(T::default).take(len).collect()))
    }
}

#[cfg(test)]
impl<T: Atom> Deref for Zeroed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// Rows of equal length, in segments that never move.
pub struct Rows<T> {
    segments: Vec<Zeroed<T>>,
    width: usize,
    shift: u32,
}

impl<T: Atom> Rows<T> {
    const SEGMENT_BYTES: usize = if cfg!(test) { 1 << 10 } else { 32 << 20 };

    pub fn new(width: usize) -> Self {
        let rows = (Self::SEGMENT_BYTES / (width * size_of::<T>()).max(1)).max(1);
        Self { segments: Vec::new(), width, shift: rows.ilog2() }
    }

    pub fn reserve(&mut self, rows: usize) -> Result<(), Limit> {
        while self.segments.len() << self.shift < rows {
            self.segments.push(Zeroed::new(self.width << self.shift)?);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        self.row(index).first().into_iter().for_each(prefetch);
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[T] {
        let start = (index & ((1 << self.shift) - 1)) * self.width;
        &self.segments[index >> self.shift][start..start + self.width]
    }
}

/// Starts loading a cache line that will be needed soon.
#[inline(always)]
pub fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect on the program, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(item).cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch has no effect on the program.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) std::ptr::from_ref(item), options(nostack, readonly, preserves_flags));
    }
    let _ = item;
}
