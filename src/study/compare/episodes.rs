//! Curves over the first episodes.

use std::ops::Range;

use super::result::{EpisodeCurve, EpisodeWindow};
use crate::estimate::{Interval, Link, Statistic};
use crate::mdp::Dynamics;
use crate::simulate::{Episode, EpisodeLog, History};
use crate::study::warnings::advice::{Change, Suggestion};
use crate::study::{Warning, WarningKind};
use crate::td::Rate;

/// A window pools about so many episodes of all replicas, which leaves a share with a standard error of at most 1.6%.
const EPISODES_PER_WINDOW: usize = 1000;
/// Fewer windows would hide the curve's shape.
const MIN_WINDOWS: usize = 25;
/// A picture cannot show more.
const MAX_WINDOWS: usize = 300;

/// One thing that is measured of an episode.
#[derive(Clone, Copy)]
struct Measure {
    of: fn(Episode) -> f64,
    /// No episode has a value outside these, so no interval reaches beyond them.
    bounds: (f64, f64),
}

impl Measure {
    /// Its mean over these `episodes` at one `level`, with an interval across the replicas.
    fn mean(self, replicas: &[Vec<History>], level: usize, episodes: Range<usize>) -> Interval {
        let of_replica = |histories: &Vec<History>| {
            let own = &histories[level].episodes[episodes.clone()];
            own.iter().copied().map(self.of).sum::<f64>() / own.len() as f64
        };
        let Interval { value, lower, upper } =
            Statistic::new(Link::Mean, replicas.iter().map(of_replica)).interval();
        let (least, most) = self.bounds;
        Interval {
            value,
            lower: lower.map(|end| end.max(least)),
            upper: upper.map(|end| end.min(most)),
        }
    }
}

/// Bounds on the reward of an episode. A reward that does not end the episode may be collected any number of times.
fn reward_bounds(dynamics: &Dynamics) -> (f64, f64) {
    let mut least = 0.0_f64;
    let mut most = 0.0_f64;
    for outcome in dynamics.all_outcomes() {
        if outcome.noise.variance() > 0.0 {
            return (f64::NEG_INFINITY, f64::INFINITY);
        }
        let can_repeat = outcome.next.is_some() && outcome.reward != 0.0;
        let total =
            if can_repeat { f64::INFINITY.copysign(outcome.reward) } else { outcome.reward };
        least = least.min(total);
        most = most.max(total);
    }
    (least, most)
}

/// One curve for each rate, as far as every replica got, and a warning if that falls short.
pub(super) fn curves(
    replicas: &[Vec<History>],
    rates: &[Rate],
    episode_log: EpisodeLog,
    samples: u64,
    dynamics: &Dynamics,
) -> (Vec<EpisodeCurve>, Option<Warning>) {
    if episode_log.episodes == 0 {
        return (Vec::new(), None);
    }
    let finished =
        replicas.iter().flatten().map(|history| history.episodes.len()).min().unwrap_or(0);
    let reward = Measure { of: |episode| episode.reward, bounds: reward_bounds(dynamics) };
    let length = Measure { of: |episode| episode.length as f64, bounds: (1.0, f64::INFINITY) };
    let share = episode_log
        .entry
        .map(|_| Measure { of: |episode| f64::from(episode.has_played), bounds: (0.0, 1.0) });
    let width = (EPISODES_PER_WINDOW / replicas.len())
        .min(finished / MIN_WINDOWS)
        .max(finished.div_ceil(MAX_WINDOWS))
        .max(1);
    let curve = |(level, rate): (usize, &Rate)| {
        let by_episode = |measure: Measure| {
            (0..finished).map(|i| measure.mean(replicas, level, i..i + 1)).collect()
        };
        let mut smoothed = Vec::new();
        for start in (0..finished).step_by(width) {
            let end = (start + width).min(finished);
            smoothed.push(EpisodeWindow {
                first: start + 1,
                last: end,
                reward: reward.mean(replicas, level, start..end),
                share: share.map(|share| share.mean(replicas, level, start..end)),
            });
        }
        EpisodeCurve {
            step_size: rate.to_string(),
            reward: by_episode(reward),
            length: by_episode(length),
            share: share.map_or_else(Vec::new, by_episode),
            smoothed,
        }
    };
    let warning = (finished < episode_log.episodes).then(|| {
        let suggestion = if finished == 0 {
            // Half of what would just do, so that rounding to two digits cannot make it too long.
            let limit = (samples / episode_log.episodes as u64 / 2).max(1);
            Suggestion::new(
                "If episodes never end, {} cuts them off in time; otherwise raise `steps`.",
                Change::count("time_limit", limit as f64),
            )
        } else {
            // Twice as many as at this rate, since episodes vary in length.
            let needed = 2.0 * samples as f64 * episode_log.episodes as f64 / finished as f64;
            let advice = Change::count("steps", needed.ceil()).costing(needed / samples as f64);
            Suggestion::new("Try {} to finish them.", advice)
        };
        WarningKind::FewEpisodes.with_message(format!(
            "Some replica finished only {finished} of the {} episodes, so the curves end there.",
            episode_log.episodes
        )).with_suggestion(suggestion)
    });
    (rates.iter().enumerate().map(curve).collect(), warning)
}
