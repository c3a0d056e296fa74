//! π(a) = ε/|A| + (1 − ε) [a is greedy] / (number of greedy actions).

use super::{Behaviour, EpsilonDecay, QDependence};
use crate::sa::Scalar;
use crate::td::greedy::{Greedy, below, maximum, top};
use crate::td::registry::Spec;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct EpsilonGreedy {
    /// If it decays, its limit.
    pub(super) epsilon: f64,
    /// ε · 2³², to compare with 32 random bits.
    threshold: u64,
    pub(super) decay: Option<EpsilonDecay>,
}

impl EpsilonGreedy {
    /// The high half of the bits decides whether to explore, and the low half which action.
    #[inline(always)]
    pub fn explores(self, bits: u64) -> bool {
        bits >> 32 < self.threshold
    }

    pub fn new(epsilon: f64) -> Self {
        Self { epsilon, threshold: (epsilon * (1u64 << 32) as f64).ceil() as u64, decay: None }
    }
}

impl Behaviour for EpsilonGreedy {
    fn probabilities<T: Scalar>(&self, _: usize, row: &[T], out: &mut [T]) {
        let top = top(row);
        let greedy_share =
            (1.0 - self.epsilon) / row.iter().filter(|q| q.re() == top).count() as f64;
        for (p, q) in out.iter_mut().zip(row) {
            *p = T::from(
                self.epsilon / row.len() as f64 + if q.re() == top { greedy_share } else { 0.0 },
            );
        }
    }

    #[inline(always)]
    fn expectation<T: Scalar>(&self, _: usize, row: &[T]) -> T {
        let sum: T = row.iter().copied().sum();
        sum * (self.epsilon / row.len() as f64) + maximum(row) * (1.0 - self.epsilon)
    }

    fn q_dependence(&self) -> QDependence {
        if self.epsilon < 1.0 || self.decay.is_some() {
            QDependence::Jumps
        } else {
            QDependence::None
        }
    }

    fn sample(&self, _: usize, row: &[f64], bits: u64) -> usize {
        if self.explores(bits) {
            below(row.len(), bits as u32)
        } else {
            Greedy::of(row).pick(row, bits as u32)
        }
    }
}

impl Spec for EpsilonGreedy {
    const EXAMPLE: &'static str = "epsilon-greedy:0.3";
    const RULE: &'static str = "with probability ε any action, and else a greedy one. In place of ε, visits:P is ε = n⁻ᴾ at a state's n-th visit, and linear:FROM:TO:STEPS falls linearly and then stays";
    const ARGUMENT: &'static str =
        "an ε between 0 and 1, or `visits:P` with P in (0, 1], or `linear:FROM:TO:STEPS`";

    fn parse(argument: Option<&str>) -> Option<Self> {
        if let Some(decay) = EpsilonDecay::parse(argument?) {
            return Some(Self { decay: Some(decay), ..Self::new(decay.limit()) });
        }
        let epsilon = argument?.parse().ok()?;
        (0.0..=1.0).contains(&epsilon).then(|| Self::new(epsilon))
    }

    fn argument(&self) -> Option<String> {
        Some(self.decay.map_or_else(|| self.epsilon.to_string(), |decay| decay.to_string()))
    }
}
