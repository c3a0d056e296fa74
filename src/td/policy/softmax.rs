//! π(a) ∝ exp(Q(a)/T).

use std::ops::RangeInclusive;

use super::{Behaviour, Reaction};
use crate::sa::Scalar;
use crate::td::greedy::{top, weighted};
use crate::td::registry::{Spec, temperature};

/// While the weights sum to something in here, none has overflowed and none that matters has
/// underflowed.
const SAFE_TOTAL: RangeInclusive<f64> = 1e-100..=1e100;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Softmax {
    temperature: f64,
}

/// The kernel keeps the weights exp((Q − anchor)/T) as its memo, so that an update costs one
/// exponential. The anchor moves to the maximum only when the weights drift out of range.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weights {
    anchor: f64,
    total: f64,
}

impl Behaviour for Softmax {
    type Cache = Weights;

    fn probabilities<T: Scalar>(&self, _: usize, row: &[T], out: &mut [T]) {
        let top = top(row);
        out.iter_mut()
            .zip(row)
            .for_each(|(weight, &q)| *weight = ((q - top) / self.temperature).exp());
        let total: T = out.iter().copied().sum();
        out.iter_mut().for_each(|weight| *weight /= total);
    }

    #[inline(always)]
    fn expectation<T: Scalar>(&self, _: usize, row: &[T]) -> T {
        let top = top(row);
        let (total, moment) =
            row.iter().fold((T::from(0.0), T::from(0.0)), |(total, moment), &q| {
                let weight = ((q - top) / self.temperature).exp();
                (total + weight, moment + weight * (q - top))
            });
        moment / total + top
    }

    /// π(a) (1 + (Q(a) − Σ π Q)/T).
    fn expectation_slopes(&self, first_entry: usize, row: &[f64]) -> Vec<f64> {
        let top = top(row);
        let below_top: Vec<f64> = row.iter().map(|q| q - top).collect();
        let mean = self.expectation(first_entry, &below_top);
        let mut slopes = vec![0.0; row.len()];
        self.probabilities(first_entry, row, &mut slopes);
        for (slope, q) in slopes.iter_mut().zip(below_top) {
            *slope += *slope * (q - mean) / self.temperature;
        }
        slopes
    }

    fn reaction(&self) -> Reaction {
        Reaction::Smooth
    }

    #[inline(always)]
    fn refresh(
        &self,
        row: &[f64],
        changed: Option<usize>,
        cache: &mut Weights,
        weights: &mut [f64],
    ) {
        let weight = |q: f64, anchor: f64| ((q - anchor) / self.temperature).exp();
        if let Some(action) = changed {
            weights[action] = weight(row[action], cache.anchor);
            cache.total = weights.iter().sum();
            if SAFE_TOTAL.contains(&cache.total) {
                return;
            }
        }
        cache.anchor = top(row);
        weights.iter_mut().zip(row).for_each(|(w, &q)| *w = weight(q, cache.anchor));
        cache.total = weights.iter().sum();
    }

    #[inline(always)]
    fn pick(&self, _: usize, _: &[f64], cache: &Weights, weights: &[f64], bits: u64) -> usize {
        weighted(weights, cache.total, bits)
    }

    fn temperature(&self) -> Option<f64> {
        Some(self.temperature)
    }
}

impl Spec for Softmax {
    const EXAMPLE: &'static str = "softmax:3";
    const ARGUMENT: &'static str = "a positive temperature";

    fn parse(argument: Option<&str>) -> Option<Self> {
        temperature(argument).map(|temperature| Self { temperature })
    }

    fn argument(&self) -> Option<String> {
        Some(self.temperature.to_string())
    }
}
