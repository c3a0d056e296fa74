//! One block of memory for a model and all its tables.
//!
//! Every table begins at a constant place, and every index has at most 16 bits. So a loop reaches everything from one
//! register, and the compiler sees that no index can leave the block and checks none.
//!
//! Indices are spots. An entry takes four, and a state those of four or eight entries, whether it has so many or not.
//! An address can take a spot times 1, 2, 4 or 8, which reaches items of 4 to 32 bytes.

use std::marker::PhantomData;

use pulp::cast;

use crate::simulate::vector::{Isa, LINE};

pub(super) const SPOTS: usize = 1 << 16;
pub(super) const ENTRY_SPOTS: usize = 4;

/// The columns of an entry. With more, the copy of them that each thread keeps would crowd the caches.
pub(super) const MAX_WIDTH: usize = 15;

/// Items at `start` plus SCALE times a spot.
#[derive(Clone, Copy)]
pub(super) struct Plane<T, const SCALE: usize> {
    start: usize,
    item: PhantomData<T>,
}

/// A plane's room, and a quarter of it. The odd lines put a state's items in different sets of the cache.
const QUARTER: usize = 2 * SPOTS + 11 * LINE;
const ROOM: usize = 4 * QUARTER + LINE;

impl<T, const SCALE: usize> Plane<T, SCALE> {
    const fn new(number: usize) -> Self {
        Self { start: number * ROOM, item: PhantomData }
    }

    /// Another kind of item, so many bytes on.
    const fn beside<U, const S: usize>(self, bytes: usize) -> Plane<U, S> {
        Plane { start: self.start + bytes, item: PhantomData }
    }

    /// The same for the first or the second replica.
    #[inline(always)]
    pub const fn of(self, replica: usize) -> Self {
        self.beside(replica * OWN_PLANES * ROOM)
    }

    /// For a plane in which lanes have a quarter each.
    #[inline(always)]
    pub const fn quarter(self, lane: usize) -> Self {
        self.beside(lane * QUARTER)
    }

    /// For a plane in which items follow each other.
    #[inline(always)]
    pub const fn item(self, number: usize) -> Self {
        self.beside(number * size_of::<T>())
    }
}

/// As many quads for a state as it has room for entries, and their weighted changes.
pub(super) const VALUES: Plane<[f64; 4], 8> = Plane::new(0);
pub(super) const CHANGES: Plane<[f64; 4], 8> = Plane::new(1);
/// By state, an item for each lane: γ v, and a bit for each greedy action. In a sweep, γ v as one quad.
pub(super) const ONWARD: Plane<f64, 4> = Plane::new(2);
pub(super) const GREEDY: Plane<u8, 4> = ONWARD.beside(32);
pub(super) const SWEPT: Plane<[f64; 4], 2> = ONWARD.beside(0);
/// By entry, a quarter for each lane: the visits, and Σ δ*.
pub(super) const VISITS: Plane<u32, 1> = Plane::new(3);
pub(super) const CONTROLS: Plane<f64, 2> = Plane::new(4);
const OWN_PLANES: usize = 5;

/// The fixed point by entry, and its γ v by state.
pub(super) const FIXED: Plane<f64, 2> = Plane::new(2 * OWN_PLANES);
pub(super) const FIXED_ONWARD: Plane<f64, 1> = FIXED.beside(QUARTER);
/// By entry, if no reward depends on the outcome.
pub(super) const ENTRY_REWARDS: Plane<f64, 2> = FIXED.beside(2 * QUARTER);
/// By action, eight items for each lane: the lane's α in the action's place of its quad, and 0 in the others.
pub(super) const ALPHAS: Plane<[f64; 4], 8> = FIXED.beside(3 * QUARTER);

/// The columns of the alias tables, by the entry's spot plus the column's offset. The last three have an item for the
/// column's own outcome, and one for its alias. A landing is the next state, or the start in place of the terminal one.
pub(super) const THRESHOLDS: Plane<u64, 4> = Plane::new(2 * OWN_PLANES + 1);
pub(super) const NEXTS: Plane<u16, 4> = THRESHOLDS.beside(8);
pub(super) const LANDINGS: Plane<u16, 4> = THRESHOLDS.beside(12);
pub(super) const REWARDS: Plane<f64, 4> = THRESHOLDS.beside(MAX_WIDTH * 2 * QUARTER);

/// More than the planes need, and so much that allocators ask the system, which maps only the pages that are touched.
const BYTES: usize = 33 << 20;
const _: () = assert!(REWARDS.start + 4 * SPOTS * (MAX_WIDTH + 2) <= BYTES);

pub(super) struct Memory(Vec<u8>);

impl Memory {
    pub fn new() -> Self {
        Self(vec![0; BYTES + LINE])
    }

    /// From the first whole cache line on.
    #[inline(always)]
    pub fn open(&mut self) -> Open<'_> {
        let first = self.0.as_ptr().addr().wrapping_neg() % LINE;
        Open(self.0[first..].first_chunk_mut().expect("there is a line to spare"))
    }
}

pub(super) struct Open<'a>(&'a mut [u8; BYTES]);

impl Open<'_> {
    #[inline(always)]
    pub fn get<T: Item, const S: usize>(&self, plane: Plane<T, S>, spot: usize) -> T {
        T::read(&self.0[plane.start + S * spot..][..size_of::<T>()])
    }

    #[inline(always)]
    pub fn set<T: Item, const S: usize>(&mut self, plane: Plane<T, S>, spot: usize, item: T) {
        item.write(&mut self.0[plane.start + S * spot..][..size_of::<T>()]);
    }

    #[inline(always)]
    pub fn prefetch<T, const S: usize>(&self, isa: impl Isa, plane: Plane<T, S>, spot: usize) {
        isa.prefetch(self.0.as_ptr().wrapping_add(plane.start + S * spot));
    }

    #[inline(always)]
    pub fn update<T: Item, const S: usize>(
        &mut self,
        plane: Plane<T, S>,
        spot: usize,
        f: impl FnOnce(T) -> T,
    ) {
        self.set(plane, spot, f(self.get(plane, spot)));
    }
}

/// Plain numbers, to and from just their bytes.
pub(super) trait Item: Copy {
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
}

macro_rules! items {
    ($($item:ty),*) => {$(
        impl Item for $item {
            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                cast!(*bytes.first_chunk::<{ size_of::<$item>() }>().expect("an item's bytes"))
            }

            #[inline(always)]
            fn write(self, bytes: &mut [u8]) {
                *bytes.first_chunk_mut::<{ size_of::<$item>() }>().expect("an item's bytes") = cast!(self);
            }
        }
    )*};
}

items!(u8, u16, u32, u64, f64, [f64; 4]);
