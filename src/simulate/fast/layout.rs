//! How the fast engine keeps a table: a row for each state, in vectors of four values, beside their running sums.
//!
//! With independent trajectories a vector is four actions of one learner. With a shared one it is one action at four step
//! sizes.

use crate::simulate::vector::{F64x4, Isa};

/// Stands where a row has no action. It is far below any value, and finite, so that 0 times it is 0.
pub(super) const PADDING: f64 = -1e300;

/// The vectors of a row. An array is the same for all states, so loops over it are unrolled. A boxed slice has just the
/// length that its state needs.
pub(super) trait Vectors: AsRef<[F64x4]> + AsMut<[F64x4]> + Clone + 'static {
    /// The length of an array, or 0 for a slice.
    const WIDTH: usize;

    /// At least so many vectors, full of one value.
    fn filled(count: usize, value: f64) -> Self;

    /// An index as it is. For an array, in a form that shows the compiler that it needs no check.
    fn index(index: usize) -> usize;
}

impl<const N: usize> Vectors for [F64x4; N] {
    const WIDTH: usize = N;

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

    /// Q += α (target − Q) in each place of a vector. Where α is 0, nothing changes.
    #[inline(always)]
    pub fn learn(
        &mut self,
        isa: impl Isa,
        vector: usize,
        alphas: F64x4,
        target: F64x4,
        remaining: f64,
    ) {
        let old = self.values.as_ref()[V::index(vector)];
        let new = isa.add(old, isa.mul(alphas, isa.sub(target, old)));
        self.values.as_mut()[V::index(vector)] = new;
        let sum = &mut self.weighted_changes.as_mut()[V::index(vector)];
        *sum = isa.add(*sum, isa.mul(isa.sub(new, old), [remaining; 4]));
    }

    /// In each place, the largest of the vectors' values.
    #[inline(always)]
    pub fn maxima(&self, isa: impl Isa) -> F64x4 {
        let values = self.values.as_ref();
        let mut maxima = values[0];
        for &vector in &values[1..] {
            maxima = isa.max(maxima, vector);
        }
        maxima
    }

    pub fn reset_sums(&mut self) {
        self.weighted_changes.as_mut().fill([0.0; 4]);
    }
}
