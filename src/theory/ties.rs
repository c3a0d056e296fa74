//! States where noise can change the greedy action, so that the dynamics have a kink.

use faer::Mat;

use super::Linearised;
use super::kinks::{Moved, smooth_range};
use crate::mdp::{Dynamics, best_two};
use crate::sa::Noise;
use crate::td::policy::Behaviour;
use crate::td::{Backup, Kinks, Problem, Properties, QDependence};

/// The gap between a state's best action and the one that is most likely to overtake it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ActionGap {
    pub state: usize,
    /// How far their difference may move before the expansion fails: at a kink their gap, which is 0 at a tie.
    pub gap: f64,
    /// The stationary variance of that difference, divided by α.
    pub variance: f64,
    /// How far one update can move that difference towards the kink, divided by α.
    pub jump: f64,
}

impl ActionGap {
    /// A lead of three standard deviations is lost about one time in a thousand, which leaves
    /// the first-order bias all but unchanged.
    const SAFE_LEAD: f64 = 3.0;

    /// The step size below which the gap is clear of the noise: 3 √(α · variance) and α · jump are both smaller.
    pub fn safe_step_size(&self) -> f64 {
        if self.gap == 0.0 { 0.0 } else { self.clear_of_spread().min(self.clear_of_jumps()) }
    }

    /// The step size below which the gap is three standard deviations wide.
    pub fn clear_of_spread(&self) -> f64 {
        (self.gap / Self::SAFE_LEAD).powi(2) / self.variance
    }

    /// The step size below which no single update crosses the gap.
    pub fn clear_of_jumps(&self) -> f64 {
        self.gap / self.jump
    }

    /// Whether a rare outcome can carry an action over the gap, though the gap is wider than the usual noise.
    pub fn is_jumped(&self, alpha: f64) -> bool {
        self.clear_of_jumps() < alpha && self.clear_of_jumps() < self.clear_of_spread()
    }

    /// Whether there is a gap, but one inside the noise at this step size.
    pub(crate) fn is_nearly_tied(&self, alpha: f64) -> bool {
        self.gap > 0.0 && self.safe_step_size() < alpha
    }
}

/// The `variance` and the `jump` of an [`ActionGap`].
pub(super) struct GapNoise {
    pub variance: f64,
    pub jump: f64,
}

/// The action gaps of a table. Without the stationary covariance `w`, each entry is taken alone, with variance α E[δ²]/2.
pub(crate) fn action_gaps(linearised: &Linearised<'_>, w: Option<&Mat<f64>>) -> Vec<ActionGap> {
    let rises = jumps(linearised, 1.0);
    let falls = jumps(linearised, -1.0);
    gaps_between(linearised.problem, &linearised.noisy_entries(), |best, rival| {
        let variance = match w {
            Some(w) if best == rival => w[(best, best)].max(0.0),
            Some(w) => (w[(best, best)] + w[(rival, rival)] - 2.0 * w[(best, rival)]).max(0.0),
            None => (linearised.variances[best] + linearised.variances[rival]) / 2.0,
        };
        Some(GapNoise { variance, jump: rises[rival].max(falls[best]) })
    })
}

/// The action gaps that matter, the closest first. `noise` gives that between a state's best entry and a rival, unless they move as one.
///
/// Left out are actions without noise, which never trade places, and states whose greedy action
/// has no effect: nothing bootstraps from them, and the policy is fixed.
pub(super) fn gaps_between(
    problem: &Problem<'_>,
    is_noisy: &[bool],
    noise: impl Fn(usize, usize) -> Option<GapNoise>,
) -> Vec<ActionGap> {
    let dynamics = &problem.dynamics;
    let q = &problem.fixed_point;
    let method = &problem.algorithm.method;
    let is_bootstrapped = bootstrapped_states(dynamics);
    let softness = method.temperature();
    let temperature =
        problem.policy.temperature().filter(|_| problem.q_dependence() == QDependence::Smooth);
    let margin = |state: usize, gap: f64| {
        let is_kinked = problem.q_dependence() == QDependence::Jumps
            || is_bootstrapped[state] && !matches!(method.kinks(), Kinks::None | Kinks::Unknown);
        let margins = [
            is_kinked.then_some(gap),
            // A soft maximum is a kink that is rounded off over about two temperatures.
            softness.filter(|_| is_bootstrapped[state]).map(|softness| gap + 2.0 * softness),
            // Noise of one temperature changes a softmax's odds by a factor of e, however wide the gap.
            temperature.map(|temperature| ActionGap::SAFE_LEAD * temperature),
        ];
        margins.into_iter().flatten().reduce(f64::min)
    };
    let by_closeness =
        |a: &ActionGap, b: &ActionGap| a.safe_step_size().total_cmp(&b.safe_step_size());
    let closest_in = |state: usize| {
        let (best, second) = best_two(q, dynamics.row(state));
        let between = |rival: usize, gap: f64| {
            let GapNoise { variance, jump } = noise(best, rival)?;
            Some(ActionGap { state, gap, variance, jump })
        };
        let mut action_gaps = Vec::new();
        for entry in dynamics.row(state) {
            if entry != best
                && (is_noisy[best] || is_noisy[entry])
                && let Some(gap) = margin(state, q[best] - q[entry])
            {
                action_gaps.extend(between(entry, gap));
            }
            if method.kinks() == Kinks::Unknown && is_bootstrapped[state] && is_noisy[entry] {
                let rival = if entry == best { second.unwrap_or(best) } else { entry };
                let Some(action_gap) = between(rival, 0.0) else { continue };
                // No step size up to 1 moves the entry further.
                let reach =
                    (ActionGap::SAFE_LEAD * action_gap.variance.sqrt()).max(action_gap.jump);
                let ways = if method.tables() > 1 {
                    &[Moved::All, Moved::Own, Moved::Another][..]
                } else {
                    &[Moved::All]
                };
                let gap = ways
                    .iter()
                    .map(|&moved| smooth_range(problem, entry, moved, reach))
                    .fold(f64::INFINITY, f64::min);
                if gap.is_finite() {
                    action_gaps.push(ActionGap { gap, ..action_gap });
                }
            }
        }
        action_gaps.into_iter().min_by(by_closeness)
    };
    let mut action_gaps: Vec<ActionGap> = (0..dynamics.states()).filter_map(closest_in).collect();
    action_gaps.sort_by(by_closeness);
    action_gaps
}

/// Whether v has a kink where noisy tables are equal, as they all are at the fixed point.
pub(crate) fn has_tied_tables(linearised: &Linearised<'_>) -> bool {
    let problem = linearised.problem;
    let method = &problem.algorithm.method;
    let is_noisy = linearised.noisy_entries();
    if method.kinks() != Kinks::Unknown || method.tables() == 1 {
        return method.kinks() == Kinks::AtEqualTables && is_noisy.contains(&true);
    }
    let is_bootstrapped = bootstrapped_states(&problem.dynamics);
    (0..is_noisy.len()).any(|entry| {
        let has_kink =
            |moved| smooth_range(problem, entry, moved, linearised.variances[entry].sqrt()) == 0.0;
        is_noisy[entry]
            && is_bootstrapped[problem.dynamics.state_of(entry)]
            && (has_kink(Moved::Own) || has_kink(Moved::Another))
            && !has_kink(Moved::All)
    })
}

/// For each state, whether some update reads its v.
fn bootstrapped_states(dynamics: &Dynamics) -> Vec<bool> {
    let mut is_bootstrapped = vec![false; dynamics.states()];
    for next in dynamics.all_outcomes().iter().filter_map(|outcome| outcome.next) {
        is_bootstrapped[next] = dynamics.discount > 0.0;
    }
    is_bootstrapped
}

/// For each entry, how far one sample can move it up (`sign` 1) or down (−1), divided by α.
///
/// That is its own largest TD error, or a jump of a later state's value, which decays while the entry follows it. With
/// both decaying like e⁻ᵗ the entry moves by t e⁻ᵗ of the discounted jump, so by 1/e of it at most.
fn jumps(linearised: &Linearised<'_>, sign: f64) -> Vec<f64> {
    /// A jump that is passed on through more states than this has spread out into ordinary noise.
    const MAX_STATES_PASSED: usize = 10;

    let dynamics = linearised.dynamics();
    let own_jump = |entry: usize| {
        let errors = dynamics
            .outcomes(entry)
            .iter()
            .map(|outcome| sign * linearised.td_error(entry, outcome) + reach(outcome.noise));
        errors.fold(0.0, f64::max)
    };
    let own: Vec<f64> = (0..dynamics.entries()).map(own_jump).collect();
    let mut inherited = vec![0.0; dynamics.entries()];
    for _ in 0..MAX_STATES_PASSED {
        let share = |entry: usize| linearised.slopes[entry] * own[entry].max(inherited[entry]);
        let by_state: Vec<f64> = dynamics.rows().map(|row| row.map(share).sum()).collect();
        for (entry, inherited) in inherited.iter_mut().enumerate() {
            *inherited = dynamics.discounted(entry, |state| by_state[state]);
        }
    }
    own.iter()
        .zip(inherited)
        .map(|(own, inherited)| own.max(inherited / std::f64::consts::E))
        .collect()
}

/// The largest value of a noise; for a normal one, that which it passes one time in a thousand.
pub(super) fn reach(noise: Noise) -> f64 {
    match noise {
        Noise::Normal { sd } => ActionGap::SAFE_LEAD * sd,
        bounded => bounded.scaled_shape().0,
    }
}
