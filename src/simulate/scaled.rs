//! Indices that are kept multiplied, so that a load needs no shift before it. This is the crate's only unsafe code.
//!
//! The invariant is that a `Scaled<U>` holds a multiple of U. Its field is private, and every function here that makes
//! one keeps to that or panics. Bounds are still checked at every access.
#![allow(unsafe_code)]

use std::hint::select_unpredictable;
use std::ops::Add;

/// An index times U, which is a power of two, so that sums which wrap around are multiples too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Scaled<const U: u32>(u32);

/// By the limits on a model's size, neither kind wraps around. An address can take an entry times 1 to 8, which reaches
/// elements of 4 to 32 bytes; and a state likewise, which reaches its 512 bytes in four lanes.
pub(super) type Entry = Scaled<4>;
pub(super) type State = Scaled<64>;

impl<const U: u32> Scaled<U> {
    #[inline(always)]
    pub const fn new(index: usize) -> Self {
        const { assert!(U.is_power_of_two()) };
        Self((index as u32).wrapping_mul(U))
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 / U) as usize
    }

    /// The index times U.
    #[inline(always)]
    pub fn scaled(self) -> usize {
        self.0 as usize
    }

    /// The index times `factor`.
    #[inline(always)]
    pub fn times<const V: u32>(self, factor: u8) -> Scaled<V> {
        const { assert!(V.is_power_of_two() && V <= 1 << 16) };
        Scaled((u64::from(self.0) * u64::from(factor) * u64::from(V) / u64::from(U)) as u32)
    }

    /// The index modulo a power of two.
    #[inline(always)]
    pub fn wrap(self, length: usize) -> Self {
        Self(self.0 & Self::new(length - 1).0)
    }

    #[inline(always)]
    pub fn unless(self, avoided: Self, instead: Self) -> Self {
        select_unpredictable(self == avoided, instead, self)
    }

    /// The offset in bytes of `slice[index]`, where `count` elements must be left.
    #[inline(always)]
    fn offset<T>(self, slice: &[T], count: usize) -> usize {
        const { assert!(size_of::<T>() > 0 && size_of::<T>().is_multiple_of(U as usize)) };
        // The elements have at least U bytes, so the length times U fits. A multiple of U that is below it is so by U.
        let (start, end) = (self.0 as usize, slice.len() * U as usize);
        assert!(if count == 1 {
            start < end
        } else {
            count.saturating_mul(U as usize).saturating_add(start) <= end
        });
        start * (size_of::<T>() / U as usize)
    }

    /// `&slice[index..][..count]`.
    #[inline(always)]
    pub fn row<T>(self, slice: &[T], count: usize) -> &[T] {
        // SAFETY: the offset is the index times an element's size, by the invariant, and the range is within the slice.
        unsafe {
            std::slice::from_raw_parts(slice.as_ptr().byte_add(self.offset(slice, count)), count)
        }
    }

    /// `&slice[index]`.
    #[inline(always)]
    pub fn of<T>(self, slice: &[T]) -> &T {
        &self.row(slice, 1)[0]
    }
}

/// An [`Entry`] below four, which the compiler knows and so need not check.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Quarter {
    First = 0,
    Second = 4,
    Third = 8,
    Fourth = 12,
}

impl Quarter {
    /// The index modulo four.
    pub fn new(index: usize) -> Self {
        [Self::First, Self::Second, Self::Third, Self::Fourth][index % 4]
    }
}

impl From<Quarter> for Entry {
    #[inline(always)]
    fn from(quarter: Quarter) -> Self {
        Self(quarter as u32)
    }
}

impl<const U: u32> Add for Scaled<U> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    #[test]
    fn it_indexes_as_a_slice_does() {
        let slice: Vec<[u64; 3]> = (0..7).map(|i| [i; 3]).collect();
        for (index, count) in (0..10).flat_map(|index| (0..10).map(move |count| (index, count))) {
            let found = catch_unwind(|| Entry::new(index).row(&slice, count)).ok();
            assert_eq!(found, slice.get(index..index + count), "{index}, {count}");
        }
        assert_eq!(*(State::new(2).times(3) + Entry::new(7).wrap(1)).of(&slice), [6; 3]);
        assert_eq!(Entry::new(7).wrap(4).index(), 3);
    }
}
