//! One cache line of the index, searched without a branch.

use crate::sync::atomic::AtomicU32;

pub const SLOTS: usize = if cfg!(test) { 2 } else { 16 };

/// A bit for each slot.
#[derive(Clone, Copy)]
pub struct Scan {
    /// Those with this tag above the lowest `bits`. With a tag of zero, empty ones too.
    pub matching: u32,
    pub empty: u32,
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
pub fn scan(bucket: &[AtomicU32; SLOTS], tag: u32, bits: u32) -> Scan {
    let mut scan = Scan { matching: 0, empty: 0 };
    for (position, slot) in bucket.iter().enumerate() {
        let slot = slot.load(crate::sync::atomic::Ordering::Relaxed);
        scan.matching |= u32::from((slot ^ tag) >> bits == 0) << position;
        scan.empty |= u32::from(slot == 0) << position;
    }
    scan
}

#[cfg(all(not(test), target_arch = "x86_64"))]
#[inline(always)]
pub fn scan(bucket: &[AtomicU32; SLOTS], tag: u32, bits: u32) -> Scan {
    use std::arch::x86_64::*;

    // SAFETY: every x86-64 processor has these instructions, and the four loads cover exactly the bucket.
    // They are written in assembly because there they read each aligned slot as a relaxed atomic load does.
    unsafe {
        let (a, b, c, d): (__m128i, __m128i, __m128i, __m128i);
        std::arch::asm!(
            "movups {a}, [{at}]", "movups {b}, [{at} + 16]", "movups {c}, [{at} + 32]", "movups {d}, [{at} + 48]",
            at = in(reg) bucket.as_ptr(), a = out(xmm_reg) a, b = out(xmm_reg) b, c = out(xmm_reg) c, d = out(xmm_reg) d,
            options(nostack, readonly, preserves_flags),
        );
        let gather = |[a, b, c, d]: [__m128i; 4]| {
            _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d))) as u32
        };
        let (tag, high) = (_mm_set1_epi32(tag as i32), _mm_set1_epi32(-1 << bits));
        Scan {
            matching: gather([a, b, c, d].map(|slots| _mm_cmpeq_epi32(_mm_and_si128(slots, high), tag))),
            empty: gather([a, b, c, d].map(|slots| _mm_cmpeq_epi32(slots, _mm_setzero_si128()))),
        }
    }
}
