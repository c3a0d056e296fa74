//! What the theory says about a subject.

use std::ops::ControlFlow;

use rayon::prelude::*;

use super::Status;
use super::explanation::{Approximation, BiasParts, Explanation, Regime};
use super::subject::Subject;
use crate::theory::{
    ActionGap, ClosureKind, Closures, Expansion, Linearised, TheoryError, action_gaps,
    has_tied_tables,
};

/// A vector over all entries: `None` as a whole where the theory does not apply, and for single
/// entries that are not recurrent.
pub(super) type Predicted = Option<Vec<Option<f64>>>;

/// How much of the first-order theory to compute.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Depth {
    /// Only whether noisy actions tie, which the fixed point shows.
    Ties,
    Bias,
    Variances,
}

#[derive(Default)]
pub(super) struct Theory {
    pub coefficient: Predicted,
    pub stationary_variance: Predicted,
    pub asymptotic_variance: Predicted,
    /// With the states numbered as in the whole MDP, the closest first. `None` if there is no theory at all.
    pub action_gaps: Option<Vec<ActionGap>>,
    /// Whether the method takes a minimum or maximum over noisy tables that are equal on average.
    pub has_tied_tables: bool,
    /// Why some of the first-order theory is missing.
    pub failure: Option<TheoryError>,
    /// The closure at each step size for which it was asked.
    pub closures: Vec<(f64, Result<ClosureResult, TheoryError>)>,
}

#[derive(Clone)]
pub(super) struct ClosureResult {
    pub approximation: Approximation,
    bias: Vec<Option<f64>>,
    pub uncertainty: Vec<Option<f64>>,
    pub parts: BiasParts,
    /// If the iteration stopped short of its tolerance: the share of the bias by which it was still moving.
    pub shortfall: Option<f64>,
    /// Whether the v of some state was limited to the largest value that it can have.
    pub is_at_bound: bool,
}

impl Theory {
    /// Only whether noisy actions tie, and how near they come to it.
    pub fn of_ties(subject: &Subject<'_>) -> Self {
        Self::of(subject, Depth::Ties, &[], &|_| ControlFlow::Continue(()))
    }

    /// The closure is solved at the given `alphas`, in parallel on the current threads. `on_rounds` is told of its rounds,
    /// [`Closures::MAX_ROUNDS`] in all for each step size, and may end it early.
    pub fn of(
        subject: &Subject<'_>,
        depth: Depth,
        alphas: &[f64],
        on_rounds: &(dyn Fn(u64) -> ControlFlow<()> + Sync),
    ) -> Self {
        let mut theory = Self::default();
        // Otherwise the subject's own warnings say why there is no theory.
        let Some(class) =
            subject.structure.only_class().filter(|_| subject.status.contains(&Status::Ok))
        else {
            return theory;
        };
        let (problem, entries) = subject.problem.restricted_to(class);
        let spread = |values: Vec<f64>| {
            let mut all = vec![None; subject.status.len()];
            // Adding zero turns −0 into 0.
            for (&entry, value) in entries.iter().zip(values) {
                all[entry] = Some(value + 0.0);
            }
            all
        };
        let linearised = Linearised::new(&problem).map_err(TheoryError::from);
        let linearised = linearised.as_ref().map_err(|&error| error);
        theory.failure = linearised
            .and_then(|linearised| theory.expand(linearised, depth, &spread))
            .err()
            .filter(|_| depth > Depth::Ties);
        for action_gap in theory.action_gaps.iter_mut().flatten() {
            action_gap.state = class[action_gap.state];
        }
        if !alphas.is_empty() {
            let closures = linearised.map(Closures::new);
            let solve = |alpha: f64| {
                let mut rounds_left = Closures::MAX_ROUNDS as u64;
                let found = closures.as_ref().map_err(|&error| error)?.bias(alpha, &mut || {
                    rounds_left -= 1;
                    on_rounds(1)
                });
                // The caller finds out about a cancellation itself.
                let _ = on_rounds(rounds_left);
                let (kind, found) = found?;
                Ok(ClosureResult {
                    approximation: match kind {
                        ClosureKind::Gaussian => Approximation::GaussianClosure,
                        ClosureKind::Local => Approximation::LocalClosure,
                    },
                    shortfall: found.shortfall,
                    is_at_bound: found.is_at_bound,
                    uncertainty: spread(found.uncertainty),
                    bias: spread(found.bias),
                    parts: BiasParts {
                        memory: spread(found.memory),
                        maximisation: spread(found.maximisation),
                        policy: spread(found.policy),
                    },
                })
            };
            theory.closures =
                alphas.par_iter().with_max_len(1).map(|&alpha| (alpha, solve(alpha))).collect();
        }
        theory
    }

    /// Computes as much as it can, the most wanted first.
    fn expand(
        &mut self,
        linearised: &Linearised<'_>,
        depth: Depth,
        spread: &dyn Fn(Vec<f64>) -> Vec<Option<f64>>,
    ) -> Result<(), TheoryError> {
        self.action_gaps = Some(action_gaps(linearised, None));
        self.has_tied_tables = has_tied_tables(linearised);
        if linearised.problem.algorithm.has_own_state() {
            return Err(TheoryError::OwnState);
        }
        if depth == Depth::Ties || self.is_tied() {
            return Ok(());
        }
        let expansion = Expansion::of(linearised, depth == Depth::Variances)?;
        self.action_gaps = Some(action_gaps(linearised, expansion.covariance.as_ref()));
        self.coefficient = Some(spread(expansion.coefficient?));
        if let Some(variance) = expansion.asymptotic_variance.filter(|_| depth == Depth::Variances)
        {
            self.asymptotic_variance = Some(spread(variance?));
            self.stationary_variance =
                Some(spread(expansion.stationary_variance?.iter().map(|v| v.max(0.0)).collect()));
        }
        Ok(())
    }

    pub fn closure_at(&self, alpha: f64) -> Option<&ClosureResult> {
        self.closures.iter().find(|(at, _)| *at == alpha)?.1.as_ref().ok()
    }

    /// Where no closure gives an answer, αV stands in only in the smooth regime, or if no closure was asked for.
    pub fn approximation(&self, alpha: f64) -> Option<Approximation> {
        if let Some(closure) = self.closure_at(alpha) {
            return Some(closure.approximation);
        }
        let may_stand_in = self.closures.is_empty() || self.regime(alpha) == Some(Regime::Smooth);
        (self.coefficient.is_some() && may_stand_in).then_some(Approximation::FirstOrder)
    }

    pub fn explanation(&self, subject: &Subject<'_>, alpha: f64) -> Explanation {
        Explanation {
            approximation: self.approximation(alpha),
            regime: self.regime(alpha),
            contested_states: self
                .contested_states(alpha)
                .into_iter()
                .map(|state| subject.mdp.states()[state].clone())
                .collect(),
            parts: self.closure_at(alpha).map(|closure| closure.parts.clone()),
            uncertainty: self.closure_at(alpha).map(|closure| closure.uncertainty.clone()),
        }
    }

    pub fn bias(&self, alpha: f64) -> Predicted {
        if self.approximation(alpha)? == Approximation::FirstOrder {
            return Some(self.coefficient.as_ref()?.iter().map(|v| v.map(|v| alpha * v)).collect());
        }
        Some(self.closure_at(alpha)?.bias.clone())
    }

    /// The states whose gap is inside the noise at this step size, the closest first. Exact ties are so at any.
    pub fn contested_states(&self, alpha: f64) -> Vec<usize> {
        let contested = self
            .action_gaps
            .iter()
            .flatten()
            .filter(|action_gap| action_gap.gap == 0.0 || action_gap.safe_step_size() < alpha);
        contested.map(|action_gap| action_gap.state).collect()
    }

    pub fn is_tied(&self) -> bool {
        self.has_tied_tables || !self.contested_states(0.0).is_empty()
    }

    /// The step size up to which every gap is clear of the noise; `None` where there is no V.
    pub fn first_order_limit(&self) -> Option<f64> {
        self.coefficient.as_ref()?;
        Some(
            self.action_gaps
                .as_ref()?
                .first()
                .map_or(1.0, |closest| closest.safe_step_size().min(1.0)),
        )
    }

    /// A tie gives the tied regime only while no other gap is inside the noise.
    pub fn regime(&self, alpha: f64) -> Option<Regime> {
        let is_crossing =
            self.action_gaps.as_ref()?.iter().any(|action_gap| action_gap.is_nearly_tied(alpha));
        Some(if is_crossing {
            Regime::Crossover
        } else if self.is_tied() {
            Regime::Tied
        } else {
            Regime::Smooth
        })
    }
}
