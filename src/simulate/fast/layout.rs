//! How the fast engine keeps a table: a row for each state, in vectors of four values, beside their running sums.
//!
//! With independent trajectories a vector is four actions of one learner. With a shared one it is one action at four step
//! sizes.

use crate::simulate::vector::{F64x4, Isa};
pub(super) use crate::td::method::PADDING;

/// The vectors of a row. An array is the same for all states, so loops over it are unrolled. A boxed slice has just the
/// length that its state needs.
pub(super) trait Vectors: AsRef<[F64x4]> + AsMut<[F64x4]> + Clone + 'static {
    /// The length of an array, or 0 for a slice.
    const WIDTH: usize;

    /// Something else for each vector.
    type Each<T: Copy>: AsRef<[T]> + AsMut<[T]> + Clone;

    fn each<T: Copy>(count: usize, item: T) -> Self::Each<T>;

    /// At least so many vectors, full of one value.
    fn filled(count: usize, value: f64) -> Self;

    /// An index as it is. For an array, in a form that shows the compiler that it needs no check.
    fn index(index: usize) -> usize;
}

impl<const N: usize> Vectors for [F64x4; N] {
    const WIDTH: usize = N;
    type Each<T: Copy> = [T; N];

    fn each<T: Copy>(_: usize, item: T) -> [T; N] {
        [item; N]
    }

    fn filled(_: usize, value: f64) -> Self {
        [[value; 4]; N]
    }

    #[inline(always)]
    fn index(index: usize) -> usize {
        index % N
    }
}

impl Vectors for Box<[F64x4]> {
    const WIDTH: usize = 0;
    type Each<T: Copy> = Box<[T]>;

    fn each<T: Copy>(count: usize, item: T) -> Box<[T]> {
        vec![item; count].into()
    }

    fn filled(count: usize, value: f64) -> Self {
        vec![[value; 4]; count].into()
    }

    #[inline(always)]
    fn index(index: usize) -> usize {
        index
    }
}

/// One state's values. A vector is only ever written whole, because a wide load stalls on a narrow store.
#[derive(Clone)]
#[repr(C)]
pub(super) struct Row<V> {
    pub values: V,
    /// Σ Δₖ (N − k), as in [`Tables`](crate::simulate::tables::Tables).
    pub weighted_changes: V,
}

impl<V: Vectors> Row<V> {
    /// With so many vectors of padding.
    pub fn new(vectors: usize) -> Self {
        Self { values: V::filled(vectors, PADDING), weighted_changes: V::filled(vectors, 0.0) }
    }

    /// See [`learn`].
    #[inline(always)]
    pub fn learn(
        &mut self,
        isa: impl Isa,
        vector: usize,
        alphas: F64x4,
        target: F64x4,
        remaining: f64,
    ) {
        let values = &mut self.values.as_mut()[V::index(vector)];
        let sums = &mut self.weighted_changes.as_mut()[V::index(vector)];
        learn(isa, values, sums, alphas, target, remaining);
    }

    /// Begins to fetch a vector and its sums.
    #[inline(always)]
    pub fn prefetch(&self, isa: impl Isa, vector: usize) {
        isa.prefetch(self.values.as_ref().as_ptr().wrapping_add(vector));
        isa.prefetch(self.weighted_changes.as_ref().as_ptr().wrapping_add(vector));
    }

    #[inline(always)]
    pub fn maxima(&self, isa: impl Isa) -> F64x4 {
        maxima(isa, self.values.as_ref())
    }

    pub fn reset_sums(&mut self) {
        self.weighted_changes.as_mut().fill([0.0; 4]);
    }
}

/// Q += α (target − Q) in each place of a vector, with its Σ Δₖ (N − k). Where α is 0, nothing changes.
#[inline(always)]
pub(super) fn learn(
    isa: impl Isa,
    values: &mut F64x4,
    weighted_changes: &mut F64x4,
    alphas: F64x4,
    target: F64x4,
    remaining: f64,
) {
    let old = *values;
    let new = isa.add(old, isa.mul(alphas, isa.sub(target, old)));
    *values = new;
    *weighted_changes = isa.add(*weighted_changes, isa.mul(isa.sub(new, old), [remaining; 4]));
}

/// In each place, the largest of the vectors' values.
#[inline(always)]
pub(super) fn maxima(isa: impl Isa, vectors: &[F64x4]) -> F64x4 {
    let mut maxima = vectors[0];
    for &vector in &vectors[1..] {
        maxima = isa.max(maxima, vector);
    }
    maxima
}

/// A learner's step size between zeros, so that one load gives it in any one place of a vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Alpha([f64; 7]);

impl Alpha {
    #[inline(always)]
    pub fn new(alpha: f64) -> Self {
        Self([0.0, 0.0, 0.0, alpha, 0.0, 0.0, 0.0])
    }

    /// α in the place of this action, and 0 in the others.
    #[inline(always)]
    pub fn at(&self, action: usize) -> F64x4 {
        self.0[3 - action % 4..].as_chunks().0[0]
    }
}
