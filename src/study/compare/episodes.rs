//! Curves over the first episodes.

use super::result::EpisodeCurve;
use crate::estimate::{Interval, Link, Statistic};
use crate::simulate::{Episode, EpisodeLog, History};
use crate::study::advice::{Interface, Remedy};
use crate::study::{Warning, WarningKind};
use crate::td::Rate;

/// One curve for each rate, as far as every replica got, and a warning if that falls short.
pub(super) fn curves(
    replicas: &[Vec<History>],
    rates: &[Rate],
    episode_log: EpisodeLog,
    samples: u64,
) -> (Vec<EpisodeCurve>, Option<Warning>) {
    if episode_log.episodes == 0 {
        return (Vec::new(), None);
    }
    let finished =
        replicas.iter().flatten().map(|history| history.episodes.len()).min().unwrap_or(0);
    let curve = |(level, rate): (usize, &Rate)| {
        let of = |value: fn(Episode) -> f64| -> Vec<Interval> {
            let at = |i: usize| {
                Statistic::new(
                    Link::Mean,
                    replicas.iter().map(|histories| value(histories[level].episodes[i])),
                )
                .interval()
            };
            (0..finished).map(at).collect()
        };
        EpisodeCurve {
            step_size: rate.to_string(),
            reward: of(|episode| episode.reward),
            length: of(|episode| episode.length as f64),
            share: if episode_log.entry.is_some() {
                of(|episode| f64::from(episode.has_played))
            } else {
                Vec::new()
            },
        }
    };
    let warning = (finished < episode_log.episodes).then(|| {
        let interface = Interface::Experiment { trajectories: 1 };
        let remedy = if finished == 0 {
            // Half of what would just do, so that rounding to two digits cannot make it too long.
            let limit = (samples / episode_log.episodes as u64 / 2).max(1);
            Remedy::new(
                "If episodes never end, {} cuts them off in time; otherwise raise `steps`.",
                interface.count("time_limit", limit as f64),
            )
        } else {
            // Twice as many as at this rate, since episodes vary in length.
            let needed = 2.0 * samples as f64 * episode_log.episodes as f64 / finished as f64;
            Remedy::new("Try {} to finish them.", interface.count("steps", needed.ceil()))
        };
        WarningKind::FewEpisodes.saying(format!(
            "Some replica finished only {finished} of the {} episodes, so the curves end there.",
            episode_log.episodes
        )).with_remedy(remedy)
    });
    (rates.iter().enumerate().map(curve).collect(), warning)
}
