//! Helpers for the innermost loops.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

/// Runs `work` with AVX2 where there is any. Baseline x86-64 cannot even compare 64-bit lanes, which
/// makes filters and `top` several times slower. Mark the closure `#[inline(always)]`.
#[inline(always)]
#[allow(unsafe_code)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn wide<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            // SAFETY: the processor has just reported each feature that `wide` is compiled for.
            return unsafe { wide(work) };
        }
    }
    work()
}

/// `a == b`, without the call to `memcmp`, which costs more than comparing a short string does.
#[inline(always)]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            0 => true,
            1 => a[0] == b[0],
            2..4 => same_ends::<2>(a, b),
            4..8 => same_ends::<4>(a, b),
            8..16 => same_ends::<8>(a, b),
            16..=32 => same_ends::<16>(a, b),
            33..=64 => same_ends::<32>(a, b),
            _ => a == b,
        }
}

/// Starts loading `items[index]` into the cache.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it reads nothing that a program can observe.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index);
}

/// 64 bytes of text, whose tests give a bit for each byte.
#[derive(Clone, Copy)]
pub struct Block<S: Simd>(u8x64<S>);

impl<S: Simd> Block<S> {
    /// The block at `start`. Past the end of the text it has spaces.
    #[inline(always)]
    pub fn at(simd: S, text: &[u8], start: usize) -> Block<S> {
        let bytes = text[start..].first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [b' '; 64];
            padded[..text.len() - start].copy_from_slice(&text[start..]);
            padded
        });
        Block(bytes.simd_into(simd))
    }

    #[inline(always)]
    pub fn equals(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    #[inline(always)]
    pub fn is_below(self, byte: u8) -> u64 {
        self.0.simd_lt(byte).to_bitmask()
    }

    /// With these bits set in every byte.
    #[inline(always)]
    pub fn with(self, bits: u8) -> Block<S> {
        Block(self.0 | bits)
    }
}

/// The bits from each opening quote up to its closing one. `before` is what this gave for the previous word.
#[inline(always)]
pub fn inside_quotes(quotes: u64, before: u64) -> u64 {
    let odd = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, shift| odd ^ odd << shift);
    odd ^ (before.cast_signed() >> 63).cast_unsigned()
}
