//! What the theory says about a subject.

use std::ops::ControlFlow;

use rayon::prelude::*;

use crate::study::Status;
use crate::study::predict::check::{self, MeasuredBias};
use crate::study::predict::explanation::{Approximation, BiasParts, Explanation, Regime};
use crate::study::subject::Subject;
use crate::theory::{
    ActionGap, ClosureKind, Closures, ExactBias, Expansion, Linearised, TheoryError, action_gaps,
    exact_biases, has_tied_tables, is_linear, linear_coefficient,
};

/// A vector over all entries: `None` as a whole where the theory does not apply, and for single
/// entries that are not recurrent.
pub(in crate::study) type Predicted = Option<Vec<Option<f64>>>;

/// How much of the first-order theory to compute.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(in crate::study) enum Depth {
    /// Only whether noisy actions tie, which the fixed point shows.
    Ties,
    Bias,
    Variances,
}

#[derive(Default)]
pub(in crate::study) struct Theory {
    pub coefficient: Predicted,
    pub stationary_variance: Predicted,
    pub asymptotic_variance: Predicted,
    /// Of a linear learner with features.
    pub max_step_size: Option<f64>,
    /// With the states numbered as in the whole MDP, the closest first. `None` if there is no theory at all.
    pub action_gaps: Option<Vec<ActionGap>>,
    /// Whether the method takes a minimum or maximum over noisy tables that are equal on average.
    pub has_tied_tables: bool,
    /// Whether the learner is linear, or becomes so as its greedy actions settle.
    pub(super) is_linear: bool,
    /// Whether more than the ties was asked for.
    pub is_wanted: bool,
    /// Why some of the first-order theory is missing.
    pub failure: Option<TheoryError>,
    /// The checked prediction at each step size for which one was asked.
    pub predictions: Vec<(f64, Result<PredictedBias, NoPrediction>)>,
}

/// The bias at one step size by one approximation.
pub(in crate::study) struct PredictedBias {
    pub approximation: Approximation,
    pub(super) bias: Vec<Option<f64>>,
    pub(super) uncertainty: Option<Vec<Option<f64>>>,
    pub(super) parts: Option<BiasParts>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::study) enum NoPrediction {
    /// No approximation has an answer.
    Failed(TheoryError),
    /// The check showed every answer to be far off.
    Withheld,
}

impl PredictedBias {
    fn exact(exact: ExactBias, spread: Spread<'_>) -> Self {
        let bias = exact.memory.iter().zip(&exact.policy).map(|(memory, policy)| memory + policy);
        Self {
            approximation: Approximation::Exact,
            bias: spread(bias.collect()),
            uncertainty: Some(spread(exact.spread)),
            parts: Some(BiasParts {
                maximisation: spread(vec![0.0; exact.memory.len()]),
                memory: spread(exact.memory),
                policy: spread(exact.policy),
            }),
        }
    }
}

/// An answer before its check, over the recurrent entries.
struct Candidate {
    approximation: Approximation,
    bias: Vec<f64>,
    parts: Option<BiasParts>,
}

/// From a vector over the recurrent entries to one over all.
type Spread<'a> = &'a (dyn Fn(Vec<f64>) -> Vec<Option<f64>> + Sync);

impl Theory {
    /// Only whether noisy actions tie, and how near they come to it.
    pub fn of_ties(subject: &Subject<'_>) -> Self {
        Self::of(subject, Depth::Ties, &[], &|_| ControlFlow::Continue(()))
    }

    /// The closures are solved and checked at the given `alphas`, on the current threads. `on_rounds` is told of their rounds,
    /// [`Closures::MAX_ROUNDS`] in all for each step size, and may end it early.
    pub fn of(
        subject: &Subject<'_>,
        depth: Depth,
        alphas: &[f64],
        on_rounds: &(dyn Fn(u64) -> ControlFlow<()> + Sync),
    ) -> Self {
        if subject.problem.features.is_some() {
            return Self::with_features(subject, depth, alphas, &|| on_rounds(0));
        }
        let mut theory = Self { is_wanted: depth > Depth::Ties, ..Self::default() };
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
            .filter(|_| theory.is_wanted);
        for action_gap in theory.action_gaps.iter_mut().flatten() {
            action_gap.state = class[action_gap.state];
        }
        match linearised {
            _ if alphas.is_empty() => {}
            Ok(linearised) => {
                let predictions = theory.predict(linearised, alphas, &spread, on_rounds);
                theory.predictions = alphas.iter().copied().zip(predictions).collect();
            }
            Err(error) => {
                let failed = |&alpha: &f64| (alpha, Err(NoPrediction::Failed(error)));
                theory.predictions = alphas.iter().map(failed).collect();
            }
        }
        theory
    }

    fn predict(
        &self,
        linearised: &Linearised<'_>,
        alphas: &[f64],
        spread: Spread<'_>,
        on_rounds: &(dyn Fn(u64) -> ControlFlow<()> + Sync),
    ) -> Vec<Result<PredictedBias, NoPrediction>> {
        if self.is_linear {
            let exact = exact_biases(linearised, alphas, &|| on_rounds(0));
            // The check is too short for greedy actions to settle, and the closures are about other learners.
            if exact.is_ok() || linearised.problem.algorithm.is_averaged_greedy() {
                // The caller finds out about a cancellation itself.
                let _ = on_rounds((alphas.len() * Closures::MAX_ROUNDS) as u64);
                return match exact {
                    Ok(biases) => biases
                        .into_iter()
                        .map(|bias| Ok(PredictedBias::exact(bias, spread)))
                        .collect(),
                    Err(error) => {
                        alphas.iter().map(|&alpha| self.unchecked(alpha, error)).collect()
                    }
                };
            }
        }
        let closures = Closures::new(linearised);
        let solve = |&alpha: &f64| self.candidates(&closures, alpha, spread, on_rounds);
        let all: Vec<_> = alphas.par_iter().with_max_len(1).map(solve).collect();
        let mut measured = None;
        if all.iter().any(Result::is_ok) {
            measured = check::measure(linearised, alphas, &|| on_rounds(0));
        }
        let movable = linearised.movable_entries();
        let mut predictions = Vec::new();
        for (level, candidates) in all.into_iter().enumerate() {
            let candidates = candidates.map_err(NoPrediction::Failed);
            predictions.push(candidates.and_then(|candidates| {
                let measured = &measured.as_ref().ok_or(NoPrediction::Withheld)?[level];
                let best = best_of(candidates, measured).ok_or(NoPrediction::Withheld)?;
                let mut uncertainty = measured.uncertainty(&best.bias);
                for (uncertainty, &is_movable) in uncertainty.iter_mut().zip(&movable) {
                    if !is_movable {
                        *uncertainty = 0.0;
                    }
                }
                Ok(PredictedBias {
                    approximation: best.approximation,
                    uncertainty: Some(spread(uncertainty)),
                    bias: spread(best.bias),
                    parts: best.parts,
                })
            }));
        }
        predictions
    }

    /// αV, in place of an exact bias that failed with this `error`.
    fn unchecked(&self, alpha: f64, error: TheoryError) -> Result<PredictedBias, NoPrediction> {
        Ok(PredictedBias {
            approximation: Approximation::FirstOrder,
            bias: self
                .first_order(alpha)
                .ok_or(NoPrediction::Failed(self.failure.unwrap_or(error)))?,
            uncertainty: None,
            parts: None,
        })
    }

    fn first_order(&self, alpha: f64) -> Predicted {
        Some(self.coefficient.as_ref()?.iter().map(|v| v.map(|v| alpha * v)).collect())
    }

    /// The closures' answers. αV stands in for a linear learner, and in the smooth regime where they have none.
    fn candidates(
        &self,
        closures: &Closures<'_>,
        alpha: f64,
        spread: Spread<'_>,
        on_rounds: &(dyn Fn(u64) -> ControlFlow<()> + Sync),
    ) -> Result<Vec<Candidate>, TheoryError> {
        let mut rounds_left = Closures::MAX_ROUNDS as u64;
        let answers = if self.is_linear && self.coefficient.is_some() {
            Err(TheoryError::TooLargeForExact)
        } else {
            closures.biases(alpha, &mut || {
                rounds_left -= 1;
                on_rounds(1)
            })
        };
        // The caller finds out about a cancellation itself.
        let _ = on_rounds(rounds_left);
        if let (Err(_), Some(coefficient), Some(Regime::Smooth)) =
            (&answers, &self.coefficient, self.regime(alpha))
        {
            let bias = coefficient.iter().flatten().map(|v| alpha * v).collect();
            return Ok(vec![Candidate {
                approximation: Approximation::FirstOrder,
                bias,
                parts: None,
            }]);
        }
        let mut candidates = Vec::new();
        for (kind, found) in answers? {
            candidates.push(Candidate {
                approximation: match kind {
                    ClosureKind::Gaussian => Approximation::GaussianClosure,
                    ClosureKind::Local => Approximation::LocalClosure,
                },
                bias: found.bias,
                parts: Some(BiasParts {
                    memory: spread(found.memory),
                    maximisation: spread(found.maximisation),
                    policy: spread(found.policy),
                }),
            });
        }
        Ok(candidates)
    }

    /// Computes as much as it can, the most wanted first.
    fn expand(
        &mut self,
        linearised: &Linearised<'_>,
        depth: Depth,
        spread: Spread<'_>,
    ) -> Result<(), TheoryError> {
        self.action_gaps = Some(action_gaps(linearised, None));
        self.has_tied_tables = has_tied_tables(linearised);
        self.is_linear = is_linear(linearised);
        if let (Some(action_gaps), true) = (&mut self.action_gaps, self.is_linear) {
            // Noise does not move a linear learner's greedy action, so only ties matter.
            action_gaps.retain(|action_gap| action_gap.gap == 0.0);
        }
        if linearised.problem.algorithm.has_own_state() {
            return Err(TheoryError::OwnState);
        }
        if depth == Depth::Ties || self.is_tied() {
            return Ok(());
        }
        if self.is_linear {
            self.coefficient = Some(spread(linear_coefficient(linearised)?));
            if depth == Depth::Bias {
                return Ok(());
            }
        }
        let expansion = Expansion::of(linearised, depth == Depth::Variances)?;
        if !self.is_linear {
            self.action_gaps = Some(action_gaps(linearised, expansion.covariance.as_ref()));
            self.coefficient = Some(spread(expansion.coefficient?));
        }
        if let Some(variance) = expansion.asymptotic_variance.filter(|_| depth == Depth::Variances)
        {
            self.asymptotic_variance = Some(spread(variance?));
            // W is that of weights which follow the iterates.
            if linearised.problem.has_softmax_in_value() {
                return Err(TheoryError::OwnState);
            }
            self.stationary_variance =
                Some(spread(expansion.stationary_variance?.iter().map(|v| v.max(0.0)).collect()));
        }
        Ok(())
    }

    pub fn prediction_at(&self, alpha: f64) -> Option<&PredictedBias> {
        self.predictions.iter().find(|(at, _)| *at == alpha)?.1.as_ref().ok()
    }

    /// If no checked prediction was asked for, it is αV.
    fn approximation(&self, alpha: f64) -> Option<Approximation> {
        if self.predictions.is_empty() {
            return self.coefficient.as_ref().map(|_| Approximation::FirstOrder);
        }
        Some(self.prediction_at(alpha)?.approximation)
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
            parts: self.prediction_at(alpha).and_then(|found| found.parts.clone()),
            uncertainty: self.prediction_at(alpha).and_then(|found| found.uncertainty.clone()),
        }
    }

    pub fn bias(&self, alpha: f64) -> Predicted {
        if self.predictions.is_empty() {
            return self.first_order(alpha);
        }
        Some(self.prediction_at(alpha)?.bias.clone())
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

/// The first of the `candidates` that the check does not refute, unless a later one is nearer by more than the noise.
fn best_of(mut candidates: Vec<Candidate>, measured: &MeasuredBias) -> Option<Candidate> {
    candidates.retain(|candidate| !measured.refutes(&candidate.bias));
    candidates.into_iter().reduce(|best, other| {
        let gain = measured.distance(&best.bias) - measured.distance(&other.bias);
        if gain > measured.noise() { other } else { best }
    })
}
