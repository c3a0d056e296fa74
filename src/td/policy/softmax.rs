//! π(a) ∝ exp(Q(a)/T).

use super::{Behaviour, QDependence};
use crate::sa::Scalar;
use crate::td::exponential::exp;
use crate::td::greedy::{top, weighted};
use crate::td::registry::{Spec, temperature};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Softmax {
    pub temperature: f64,
}

impl Behaviour for Softmax {
    fn probabilities<T: Scalar>(&self, _: usize, row: &[T], out: &mut [T]) {
        let top = top(row);
        for (weight, &q) in out.iter_mut().zip(row) {
            *weight = ((q - top) / self.temperature).exp();
        }
        let total: T = out.iter().copied().sum();
        for weight in out.iter_mut() {
            *weight /= total;
        }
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

    fn q_dependence(&self) -> QDependence {
        QDependence::Smooth
    }

    fn sample(&self, _: usize, row: &[f64], bits: u64) -> usize {
        let top = top(row);
        let weight = |q: &f64| exp([(q - top) * self.temperature.recip(); 4])[0];
        let weights: Vec<f64> = row.iter().map(weight).collect();
        weighted(&weights, weights.iter().sum(), bits)
    }

    fn temperature(&self) -> Option<f64> {
        Some(self.temperature)
    }
}

impl Spec for Softmax {
    const EXAMPLE: &'static str = "softmax:3";
    const RULE: &'static str = "action a with weight exp(Q(s, a)/T)";
    const ARGUMENT: &'static str = "a positive temperature";

    fn parse(argument: Option<&str>) -> Option<Self> {
        temperature(argument).map(|temperature| Self { temperature })
    }

    fn argument(&self) -> Option<String> {
        Some(self.temperature.to_string())
    }
}
