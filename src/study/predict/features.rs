//! What the theory says about a learner with linear features.

use std::ops::ControlFlow;

use super::explanation::{Approximation, Regime};
use super::theory::{Depth, NoPrediction, PredictedBias, Theory};
use crate::study::Status;
use crate::study::subject::Subject;
use crate::td::features::{MeanField, Root};
use crate::td::greedy::greedy_shares;
use crate::theory::{AtRoot, FeatureExpansion, LinearisedLearner, TheoryError};

/// `None` for the entries that are not ok.
fn where_ok(subject: &Subject<'_>, values: &[f64]) -> Vec<Option<f64>> {
    values
        .iter()
        .zip(&subject.status)
        .map(|(value, &status)| (status == Status::Ok).then_some(value + 0.0))
        .collect()
}

impl Theory {
    /// There is none without one fixed point, as the subject's own warnings say.
    pub(super) fn with_features(
        subject: &Subject<'_>,
        depth: Depth,
        alphas: &[f64],
        go_on: &dyn Fn() -> ControlFlow<()>,
    ) -> Self {
        let mut theory = Self { is_wanted: depth > Depth::Ties, ..Self::default() };
        if let (Some(root), true) = (subject.problem.only_root(), theory.is_wanted) {
            theory.failure = theory.expand_with_features(subject, root, alphas, go_on).err();
        }
        theory
    }

    fn expand_with_features(
        &mut self,
        subject: &Subject<'_>,
        root: &Root,
        alphas: &[f64],
        go_on: &dyn Fn() -> ControlFlow<()>,
    ) -> Result<(), TheoryError> {
        let field = MeanField::of(&subject.problem).ok_or(TheoryError::IllConditioned)?;
        let at_root = AtRoot::new(&field)?;
        let FeatureExpansion {
            coefficient,
            stationary_variance,
            asymptotic_variance,
            mut action_gaps,
        } = FeatureExpansion::of(&at_root, root)?;
        let is_linear = at_root.is_linear();
        if is_linear || subject.problem.algorithm.is_averaged_greedy() {
            // Noise does not move such a learner's greedy action, so only ties matter.
            action_gaps.retain(|action_gap| {
                action_gap.gap == 0.0 && subject.problem.reads_averaged_table()
            });
        }
        self.action_gaps = Some(action_gaps);
        if self.is_tied() {
            return Ok(());
        }
        self.coefficient = Some(where_ok(subject, &coefficient));
        self.stationary_variance = Some(where_ok(subject, &stationary_variance));
        self.asymptotic_variance = Some(where_ok(subject, &asymptotic_variance));

        // Any learner is unstable where its linearisation is.
        let learner = LinearisedLearner::new(&at_root).ok();
        let limit = learner.as_ref().and_then(LinearisedLearner::max_step_size);
        self.max_step_size = limit.filter(|_| is_linear);
        // Where the limit is out of reach, an update must at least not overshoot its own target.
        let is_stable =
            |alpha: f64| alpha <= limit.unwrap_or(field.features.largest_squared_length().recip());
        let stable: Vec<f64> = alphas.iter().copied().filter(|&alpha| is_stable(alpha)).collect();
        let is_noiseless = stationary_variance.iter().all(|&variance| variance == 0.0);
        let exact = match learner.filter(|_| is_linear) {
            _ if is_noiseless => vec![Some(vec![0.0; coefficient.len()]); stable.len()],
            Some(learner) => learner.exact_biases(&stable, go_on).unwrap_or_default(),
            None => Vec::new(),
        };

        for (level, &alpha) in alphas.iter().enumerate() {
            let exact = exact.get(level).cloned().flatten();
            let approximation =
                if exact.is_some() { Approximation::Exact } else { Approximation::FirstOrder };
            let uncertainty =
                exact.is_some().then(|| where_ok(subject, &vec![0.0; coefficient.len()]));
            let bias = exact.unwrap_or_else(|| coefficient.iter().map(|v| alpha * v).collect());
            let prediction = if !is_stable(alpha) {
                Err(NoPrediction::Failed(TheoryError::Unstable))
            } else if self.regime(alpha) != Some(Regime::Smooth) {
                Err(NoPrediction::Failed(TheoryError::GapInsideNoise))
            } else if subject.problem.reads_averaged_table()
                && !self.keeps_greedy_actions(subject, &field, &bias)
            {
                Err(NoPrediction::Failed(TheoryError::GapInsideBias))
            } else {
                Ok(PredictedBias {
                    approximation,
                    bias: where_ok(subject, &bias),
                    uncertainty,
                    parts: None,
                })
            };
            self.predictions.push((alpha, prediction));
        }
        Ok(())
    }

    /// With `averaged-greedy`: whether G, which has this `bias`, has the greedy actions of the fixed point. On a shared trajectory G is
    /// that of the smallest step size.
    fn keeps_greedy_actions(
        &self,
        subject: &Subject<'_>,
        field: &MeanField<'_>,
        bias: &[f64],
    ) -> bool {
        let problem = &subject.problem;
        if let Some((_, first)) =
            self.predictions.first().filter(|_| problem.has_shared_trajectory())
        {
            return first.is_ok();
        }
        let averaged: Vec<f64> =
            problem.fixed_point.iter().zip(bias).map(|(q, bias)| q + bias).collect();
        let mut visited =
            problem.dynamics.rows().filter(|row| field.is_updated[row.clone()].contains(&true));
        visited.all(|row| {
            greedy_shares(&averaged[row.clone()]) == greedy_shares(&problem.fixed_point[row])
        })
    }
}
