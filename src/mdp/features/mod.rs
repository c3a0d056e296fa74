//! Linear features: Q(s, a) = φ(s, a)ᵀθ. The matrix Φ has a row for each entry, and keeps only its nonzero elements.

mod rows;
mod spelled;
mod written;

use std::sync::OnceLock;

use faer::Mat;

pub(super) use rows::{FeatureRows, Row};
pub(super) use written::WrittenFeatures;

use crate::linalg::{IllConditioned, Lu, null_projector};
use crate::message::Message;
use crate::sa::Scalar;

/// The theory takes eigenvalues of dense matrices of this size, which is some tens of seconds here.
pub(crate) const MAX_FEATURES: usize = 2048;

/// A nonzero element of φ(s, a).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Term {
    pub column: usize,
    pub value: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Features {
    dimension: usize,
    /// By entry, with a last one for the end.
    first_term: Vec<usize>,
    terms: Vec<Term>,
    /// `groups:N` or `random:D:SEED`, if that made them.
    spelling: Option<String>,
    /// What their file was taken to mean.
    pub(super) assumption: Option<Message>,
    /// The inverse of ΦᵀΦ on the span of the rows.
    gram_inverse: OnceLock<Result<Mat<f64>, IllConditioned>>,
}

impl PartialEq for Features {
    fn eq(&self, other: &Self) -> bool {
        (self.dimension, &self.first_term, &self.terms)
            == (other.dimension, &other.first_term, &other.terms)
    }
}

impl Features {
    /// Without any rows yet.
    pub fn new(dimension: usize) -> Self {
        Self {
            dimension,
            first_term: vec![0],
            terms: Vec::new(),
            spelling: None,
            assumption: None,
            gram_inverse: OnceLock::new(),
        }
    }

    pub fn push_row(&mut self, terms: impl IntoIterator<Item = Term>) {
        self.terms.extend(terms.into_iter().filter(|term| term.value != 0.0));
        self.first_term.push(self.terms.len());
    }

    /// The number of weights.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub fn entries(&self) -> usize {
        self.first_term.len() - 1
    }

    pub fn nonzeros(&self) -> usize {
        self.terms.len()
    }

    /// φ of an entry, by ascending column.
    #[inline(always)]
    pub fn row(&self, entry: usize) -> &[Term] {
        &self.terms[self.first_term[entry]..self.first_term[entry + 1]]
    }

    /// φᵀθ of an entry.
    pub fn value<T: Scalar>(&self, entry: usize, weights: &[T]) -> T {
        self.row(entry).iter().map(|term| weights[term.column] * term.value).sum()
    }

    /// Φθ.
    pub fn table(&self, weights: &[f64]) -> Vec<f64> {
        (0..self.entries()).map(|entry| self.value(entry, weights)).collect()
    }

    /// `sum` += `factor` · φ of an entry.
    pub fn add_row(&self, entry: usize, factor: f64, sum: &mut [f64]) {
        if factor != 0.0 {
            for term in self.row(entry) {
                sum[term.column] += factor * term.value;
            }
        }
    }

    /// Φᵀx, for a vector x over the entries.
    pub fn combine(&self, factors: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.dimension];
        for (entry, &factor) in factors.iter().enumerate() {
            self.add_row(entry, factor, &mut sum);
        }
        sum
    }

    /// Σ φ bᵀ over the entries. `fill` adds an entry's b to a vector of zeros.
    pub fn outer_sum(&self, mut fill: impl FnMut(usize, &mut [f64])) -> Mat<f64> {
        /// A product of dense matrices is about this many times as fast, for each element, as the loop below.
        const DENSE_GAIN: usize = 10;
        if DENSE_GAIN * self.nonzeros() > self.entries() * self.dimension {
            return self.dense_outer_sum(&mut fill);
        }
        let mut transposed = Mat::<f64>::zeros(self.dimension, self.dimension);
        let mut other = vec![0.0; self.dimension];
        for entry in 0..self.entries() {
            other.fill(0.0);
            fill(entry, &mut other);
            for term in self.row(entry) {
                for (sum, b) in transposed.col_as_slice_mut(term.column).iter_mut().zip(&other) {
                    *sum += term.value * b;
                }
            }
        }
        transposed.transpose().to_owned()
    }

    fn dense_outer_sum(&self, fill: &mut dyn FnMut(usize, &mut [f64])) -> Mat<f64> {
        /// The entries in one product. Their rows stay in the cache.
        const BLOCK: usize = 256;
        let mut sum = Mat::<f64>::zeros(self.dimension, self.dimension);
        for first in (0..self.entries()).step_by(BLOCK) {
            let mut own = Mat::<f64>::zeros(self.dimension, BLOCK.min(self.entries() - first));
            let mut other = own.clone();
            for place in 0..own.ncols() {
                self.add_row(first + place, 1.0, own.col_as_slice_mut(place));
                fill(first + place, other.col_as_slice_mut(place));
            }
            sum += own * other.transpose();
        }
        sum
    }

    /// Φᵀ diag(`shares`) Φ.
    pub fn gram(&self, shares: &[f64]) -> Mat<f64> {
        self.outer_sum(|entry, other| self.add_row(entry, shares[entry], other))
    }

    /// The largest ‖φ‖². An update moves an entry's own value by α‖φ‖² δ.
    pub fn largest_squared_length(&self) -> f64 {
        let length = |entry| self.row(entry).iter().map(|term| term.value.powi(2)).sum();
        (0..self.entries()).map(length).fold(0.0, f64::max)
    }

    /// The shortest θ whose Φθ is nearest to `table`.
    pub fn weights_of(&self, table: &[f64]) -> Result<Vec<f64>, IllConditioned> {
        let inverse = self.gram_inverse.get_or_init(|| {
            let gram = self.gram(&vec![1.0; self.entries()]);
            let Some(null) = null_projector(gram.as_ref())? else {
                return Lu::new(gram.as_ref()).inverse();
            };
            let size = gram.norm_max();
            Ok(Lu::new((gram + size * &null).as_ref()).inverse()? - null / size)
        });
        let inverse = inverse.as_ref().map_err(|&error| error)?;
        let mut weights = vec![0.0; self.dimension];
        // The second pass recovers the digits that ΦᵀΦ loses.
        for _ in 0..2 {
            let left: Vec<f64> =
                table.iter().zip(self.table(&weights)).map(|(a, b)| a - b).collect();
            let step = inverse * faer::ColRef::from_slice(&self.combine(&left));
            for (weight, step) in weights.iter_mut().zip(step.iter()) {
                *weight += step;
            }
        }
        Ok(weights)
    }
}

/// The terms of a row that is given in full.
pub(crate) fn terms_of(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = Term> {
    let all = values.into_iter().enumerate().map(|(column, value)| Term { column, value });
    all.filter(|term| term.value != 0.0)
}
