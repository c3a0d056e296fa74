//! One block of memory for a small model and all its tables.
//!
//! Every table begins at a constant place, and every index has at most 16 bits. So a loop reaches everything from one
//! register, and the compiler sees that no index can leave the block and checks none.

use std::marker::PhantomData;

use pulp::cast;

/// Counting the terminal one. The tables of more would not stay in the first two caches.
pub(super) const MAX_STATES: usize = 127;
pub(super) const MAX_WIDTH: usize = 15;

/// A state is known by its number times this, and an entry by its state's spot plus four times the action. An address
/// can take a spot times 1, 2, 4 or 8.
pub(super) const STATE_SPOTS: usize = 16;

/// Items at `start` plus SCALE times a spot.
#[derive(Clone, Copy)]
pub(super) struct Plane<T, const SCALE: usize> {
    start: usize,
    item: PhantomData<T>,
}

/// A plane's room. The surplus puts a state's items in different sets of the cache.
const ROOM: usize = 8 * STATE_SPOTS * (MAX_STATES + 1) + 11 * 64;

impl<T, const SCALE: usize> Plane<T, SCALE> {
    const fn new(number: usize) -> Self {
        Self { start: number * ROOM, item: PhantomData }
    }

    const fn cast<U, const S: usize>(self) -> Plane<U, S> {
        Plane { start: self.start, item: PhantomData }
    }

    /// The same for the first or the second replica.
    #[inline(always)]
    pub const fn of(self, replica: usize) -> Self {
        self.shifted(replica * OWN_PLANES * ROOM)
    }

    #[inline(always)]
    pub const fn shifted(self, bytes: usize) -> Self {
        Self { start: self.start + bytes, ..self }
    }
}

/// Four quads for each state, and their weighted changes.
pub(super) const VALUES: Plane<[f64; 4], 8> = Plane::new(0);
pub(super) const CHANGES: Plane<[f64; 4], 8> = Plane::new(1);
/// By state, at [`HEAD_BYTES`] from lane to lane: γ v, and a bit for each greedy action.
pub(super) const ONWARD: Plane<f64, 4> = Plane::new(2);
pub(super) const GREEDY: Plane<u8, 4> = ONWARD.cast().shifted(8);
pub(super) const HEAD_BYTES: usize = 16;
/// For sweeps, in their place: γ v in all lanes.
pub(super) const SWEPT: Plane<[f64; 4], 2> = ONWARD.cast();
/// By entry, at [`LANE_BYTES`] from lane to lane: the visits, and Σ δ*.
pub(super) const VISITS: Plane<u32, 1> = Plane::new(3);
pub(super) const CONTROLS: Plane<f64, 2> = Plane::new(4);
pub(super) const LANE_BYTES: usize = ROOM / 4;
const OWN_PLANES: usize = 5;

/// The fixed point by entry, and its γ v by state.
pub(super) const FIXED: Plane<f64, 2> = Plane::new(2 * OWN_PLANES);
pub(super) const FIXED_ONWARD: Plane<f64, 1> = FIXED.cast().shifted(ROOM / 2);
/// By action, at 128 bytes from lane to lane: the lane's α in the action's place, and 0 in the others.
pub(super) const ALPHAS: Plane<[f64; 4], 8> = Plane::new(2 * OWN_PLANES + 1);
/// By entry, if no reward depends on the outcome.
pub(super) const ENTRY_REWARDS: Plane<f64, 2> = Plane::new(2 * OWN_PLANES + 2);
/// The columns of the alias tables, by the entry's spot plus the column's offset. The last three have the
/// column's own outcome, and then its alias. A landing is the next state, or the start in place of the terminal one.
pub(super) const THRESHOLDS: Plane<u64, 4> = Plane::new(2 * OWN_PLANES + 3);
pub(super) const NEXTS: Plane<u16, 4> = THRESHOLDS.cast().shifted(8);
pub(super) const LANDINGS: Plane<u16, 4> = THRESHOLDS.cast().shifted(12);
pub(super) const REWARDS: Plane<f64, 4> = THRESHOLDS.cast().shifted(MAX_WIDTH * ROOM / 2);

/// Beyond the last plane's start, room for any sum of a spot and an offset.
const BYTES: usize = REWARDS.start + 4 * (2 << 16);

pub(super) struct Memory(Vec<u8>);

impl Memory {
    pub fn new() -> Self {
        Self(vec![0; BYTES + 64])
    }

    /// From the first whole cache line on.
    #[inline(always)]
    pub fn open(&mut self) -> Open<'_> {
        let first = self.0.as_ptr().addr().wrapping_neg() % 64;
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
