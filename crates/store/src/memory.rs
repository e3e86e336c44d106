//! Large zeroed arrays of atomics, which cost nothing until they are touched.

use std::ops::Deref;

use kindred_source::{Limit, prefetch};

use crate::sync::atomic::{AtomicU32, AtomicU64};

/// An atomic integer, for which all zero bytes are a value.
pub trait Atom: Default + Sync {}

impl Atom for AtomicU32 {}
impl Atom for AtomicU64 {}

#[cfg(not(test))]
const HUGE_PAGE: usize = 2 << 20;

#[cfg(not(test))]
pub struct Zeroed<T> {
    map: memmap2::MmapMut,
    len: usize,
    atoms: std::marker::PhantomData<T>,
}

#[cfg(not(test))]
impl<T: Atom> Zeroed<T> {
    pub fn new(len: usize) -> Result<Self, Limit> {
        let map = memmap2::MmapMut::map_anon(Self::bytes(len)).map_err(|_| Limit::Memory)?;
        let zeroed = Self { map, len, atoms: std::marker::PhantomData };
        zeroed.advise();
        Ok(zeroed)
    }

    /// The kernel aligns a map to huge pages only if it is a whole number of them.
    fn bytes(len: usize) -> usize {
        let bytes = len * size_of::<T>();
        if bytes < HUGE_PAGE { bytes.max(1) } else { bytes.next_multiple_of(HUGE_PAGE) }
    }

    /// Keeps the contents. On Linux the pages move without being copied.
    pub fn grow(&mut self, len: usize) -> Result<(), Limit> {
        #[cfg(target_os = "linux")]
        // SAFETY: the map is anonymous, so there is no file to outgrow, and nothing borrows it now.
        unsafe { self.map.remap(Self::bytes(len), memmap2::RemapOptions::new().may_move(true)) }
            .map_err(|_| Limit::Memory)?;
        #[cfg(not(target_os = "linux"))]
        {
            let mut larger = Self::new(len)?.map;
            larger[..self.map.len()].copy_from_slice(&self.map);
            self.map = larger;
        }
        self.len = len;
        self.advise();
        Ok(())
    }

    fn advise(&self) {
        // Random probes of small pages miss the TLB. Refusing the advice only costs time.
        #[cfg(target_os = "linux")]
        if self.map.len() >= HUGE_PAGE {
            let _ = self.map.advise(memmap2::Advice::HugePage);
        }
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

    pub fn grow(&mut self, len: usize) -> Result<(), Limit> {
        self.0.resize_with(len, T::default);
        Ok(())
    }
}

#[cfg(test)]
impl<T: Atom> Deref for Zeroed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// Rows of equal length.
pub struct Rows<T> {
    atoms: Zeroed<T>,
    width: usize,
}

impl<T: Atom> Rows<T> {
    pub fn new(width: usize) -> Result<Self, Limit> {
        Ok(Self { atoms: Zeroed::new(0)?, width })
    }

    pub fn reserve(&mut self, rows: usize) -> Result<(), Limit> {
        self.atoms.grow(rows * self.width)
    }

    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        prefetch(self.atoms.as_ptr().wrapping_add(index * self.width));
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &[T] {
        &self.atoms[index * self.width..][..self.width]
    }
}
