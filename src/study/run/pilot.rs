//! Default step sizes and lengths, from how fast the model at hand relaxes.

use super::stable_step_sizes::{length_factor, stable_step_size};
use crate::estimate::{EstimateError, StepSizes};
use crate::linalg::sup_norm;
use crate::mdp::visit_frequencies;
use crate::study::subject::Subject;
use crate::td::{Problem, Sampling};
use crate::theory::{Linearised, action_gaps};

/// Sees frequencies down to 10⁻⁵, the least that a default run can learn, in 30 ms.
const MIN_PILOT_STEPS: u64 = 2_000_000;
/// For large models: enough to see the entries that a policy plays a tenth as often as average.
const PILOT_STEPS_PER_ENTRY: u64 = 30;

/// Three levels make the estimate, and a fourth checks it.
const LEVELS: usize = 4;
/// The usual step sizes are 0.05 to 0.4, around the α = 0.1 of most experiments. Below them the bias of many models
/// is no larger than the noise of a run of seconds.
const USUAL_ALPHA: f64 = 0.05;

/// e⁻²⁰ of the initial error is left, which is negligible even beside an entry without noise.
const BURN_IN_RELAXATIONS: f64 = 20.0;
/// Far from the fixed point the relaxation time says little, so some burn-in is always kept.
const MIN_BURN_IN_SHARE: u64 = 10;
/// The burn-in is at most half the window, or this, which takes well under a second.
const CHEAP_BURN_IN: u64 = 1_000_000;
/// The noise of one replica's average is then some 5% of that of its iterates.
const WINDOW_RELAXATIONS: f64 = 1000.0;
/// With 16 replicas, 4 levels and the burn-in, these are about two and four seconds on two cores.
const MIN_STEPS: u64 = 5_000_000;
const USUAL_MAX_STEPS: u64 = 8_000_000;
/// A large model gets this many updates for each entry, up to a run of some minutes.
const STEPS_PER_ENTRY: u64 = 2000;
const MAX_STEPS: u64 = 100_000_000;

/// What a learner frozen at the fixed point does. It shapes defaults and diagnoses, and never
/// enters an estimate.
pub(in crate::study) struct Pilot {
    /// How often each entry is played, per step.
    pub frequencies: Vec<f64>,
    /// The steps that those were counted over.
    pub length: u64,
    /// α times the steps in which the slowest entry forgets the past.
    pub relaxation: f64,
    /// The steps that a target table adds to that, at any step size.
    delay: f64,
    /// The step size below which every action gap that is not a tie is clear of the noise.
    safe_alpha: f64,
    max_steps: u64,
}

impl Pilot {
    /// The same for every seed, so that the defaults are too. It takes `max_length` steps at most.
    pub fn new(
        subject: &Subject<'_>,
        linearised: Option<&Linearised<'_>>,
        max_length: u64,
    ) -> Self {
        let problem = &subject.problem;
        let entries = problem.fixed_point.len() as u64;
        let length = MIN_PILOT_STEPS.max(PILOT_STEPS_PER_ENTRY * entries).min(max_length);
        let frequencies = if problem.algorithm.sampling() == Sampling::Sweep {
            vec![1.0 / entries as f64; entries as usize]
        } else {
            visit_frequencies(&problem.dynamics, &problem.behaviour(), problem.time_limit, length)
        };

        // An entry is updated every 1/μ steps, and also waits for those that it bootstraps from:
        // its relaxation time is (−H)⁻¹ 1 = (−B)⁻¹ (1/μ). Entries that no default run could learn are left out,
        // so that they do not spoil the choice for the others.
        let unknowns =
            problem.features.as_ref().map_or(entries, |features| features.dimension() as u64);
        let max_steps = (STEPS_PER_ENTRY * unknowns).clamp(USUAL_MAX_STEPS, MAX_STEPS);
        let tables = problem.algorithm.tables() as f64;
        let least = tables * BURN_IN_RELAXATIONS / (USUAL_ALPHA * max_steps as f64);
        let waits: Vec<f64> =
            frequencies.iter().map(|&mu| if mu >= least { tables / mu } else { 0.0 }).collect();
        let relaxation = match problem.settling.as_ref().and_then(|settling| settling.root.as_ref())
        {
            Some(root) => root.rate.recip(),
            None => {
                linearised.and_then(|l| l.response(&waits).ok()).map_or(f64::INFINITY, sup_norm)
            }
        };
        let delays = vec![problem.algorithm.modifiers.delay(); waits.len()];
        let delay = linearised.and_then(|l| l.response(&delays).ok()).map_or(0.0, sup_norm);
        let action_gaps = linearised.iter().flat_map(|linearised| action_gaps(linearised, None));
        let safe_alpha = action_gaps
            .filter(|c| c.gap > 0.0)
            .map(|c| c.safe_step_size())
            .fold(f64::INFINITY, f64::min);
        Self { frequencies, length, relaxation, delay, safe_alpha, max_steps }
    }

    /// The usual step sizes, or half of them where that takes them all clear of a near tie and the burn-in still
    /// fits into the longest default run.
    pub fn step_sizes(&self, problem: &Problem<'_>) -> Result<StepSizes, EstimateError> {
        let lower = USUAL_ALPHA / 2.0;
        let span = f64::from(1 << (LEVELS - 1));
        let top = USUAL_ALPHA * span;
        if let Some(features) = &problem.features {
            return StepSizes::doubling(
                stable_step_size(problem, top * length_factor(features)) / span,
                LEVELS,
            );
        }
        let fits = BURN_IN_RELAXATIONS * self.relaxation / lower <= self.max_steps as f64 / 2.0;
        StepSizes::doubling(
            if fits && (top / 2.0..top).contains(&self.safe_alpha) { lower } else { USUAL_ALPHA },
            LEVELS,
        )
    }

    pub fn steps(&self, step_sizes: &StepSizes) -> u64 {
        self.relaxations(WINDOW_RELAXATIONS, step_sizes).clamp(MIN_STEPS, self.max_steps)
    }

    pub fn burn_in(&self, step_sizes: &StepSizes, steps: u64) -> u64 {
        self.relaxations(BURN_IN_RELAXATIONS, step_sizes)
            .clamp(steps / MIN_BURN_IN_SHARE, (steps / 2).max(CHEAP_BURN_IN))
    }

    /// So many relaxation times in steps, rounded up to one significant digit.
    fn relaxations(&self, count: f64, step_sizes: &StepSizes) -> u64 {
        let steps = (count * self.relaxation / step_sizes.smallest() + count * self.delay) as u64;
        let unit = 10u64.pow(steps.max(1).ilog10());
        steps.div_ceil(unit).saturating_mul(unit)
    }
}
