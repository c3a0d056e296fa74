//! With `averaged-greedy`: whether the greedy actions have settled. At a close gap they may be wrong or change for a long
//! time, and that is noise like any other. A greedy action that is worse than the noise of G explains is left from the start.

use crate::estimate::{Summary, student_quantile};
use crate::mdp::best_two;
use crate::simulate::Window;
use crate::theory::Linearised;

/// The chance that settled actions fail the test in some state.
const FALSE_ALARM_RATE: f64 = 1e-3;
/// G weights the k-th update like k³, so it has this many times the variance of a plain average.
const VARIANCE_OF_G: f64 = 16.0 / 7.0;
/// Noise alone makes a greedy action lose less than this many standard deviations of G on average, even with many rivals.
const EXCUSED_LOSS: f64 = 1.0;

/// For each state that has not settled, the mean value that its greedy action lost at the worst time; 0 for any other state.
///
/// The `windows` of the replicas have the step size `alpha` that G follows, and average over `steps`. A loss below what is
/// `negligible` for the best entry does not count.
pub(super) fn unsettled_losses(
    linearised: &Linearised<'_>,
    windows: &[Window],
    alpha: f64,
    steps: u64,
    negligible: &[f64],
) -> Vec<f64> {
    let dynamics = &linearised.problem.dynamics;
    let mut losses = vec![0.0; dynamics.states()];
    let times = windows[0].greedy_actions.len();
    let tests = (dynamics.states() * times).max(1) as f64;
    let Some(t) = student_quantile(FALSE_ALARM_RATE / tests, windows.len()).filter(|_| times > 0)
    else {
        return losses;
    };
    let replicas = windows.len() as f64;
    let mean = Summary::of(windows.iter().map(|window| &window.mean[..])).mean;
    for (state, row) in dynamics.rows().enumerate() {
        let best = best_two(&mean, row.clone()).0;
        let gaps = Summary::of(windows.iter().map(|window| {
            row.clone().map(|entry| window.mean[best] - window.mean[entry]).collect::<Vec<f64>>()
        }));
        for time in 0..times {
            let mut loss = 0.0;
            let mut excess = 0.0;
            for window in windows {
                let greedy = &window.greedy_actions[time];
                let action = greedy.by_state[state] as usize;
                // G averages over an entry's updates, and the window over time. They differ by less than one update moves it.
                let update = alpha
                    * (linearised.variances[best] + linearised.variances[row.start + action])
                        .sqrt();
                let deviation = gaps.noise(action)
                    * (replicas * VARIANCE_OF_G * steps as f64 / greedy.steps as f64).sqrt();
                loss += gaps.mean[action] / replicas;
                excess += (gaps.mean[action] - update).max(0.0)
                    / (deviation + negligible[best])
                    / replicas;
            }
            if excess > EXCUSED_LOSS + t / replicas.sqrt() {
                losses[state] = loss.max(losses[state]);
            }
        }
    }
    losses
}
