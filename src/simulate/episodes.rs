//! Episodes: the time limit, and a record of the first ones.

use std::hint::{cold_path, select_unpredictable};

/// Which episodes to record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct EpisodeLog {
    /// How many, from the first on.
    pub episodes: usize,
    /// An entry of which to note whether it was played.
    pub entry: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Episode {
    /// The sum of the rewards, without discount.
    pub reward: f64,
    pub length: u64,
    pub has_played: bool,
}

/// Adds a step to an episode's `length`, and says whether the time limit truncates the episode. Any end sets the length to 0.
#[inline(always)]
pub(super) fn is_truncated(length: &mut u64, time_limit: u64, is_terminated: bool) -> bool {
    *length = select_unpredictable(is_terminated, 0, *length + 1);
    if *length != time_limit {
        return false;
    }
    cold_path();
    *length = 0;
    true
}

/// Follows the episodes of one trajectory.
pub(super) struct EpisodeRecorder {
    log: EpisodeLog,
    /// `u64::MAX` if there is none.
    pub time_limit: u64,
    pub current: Episode,
    /// The number of episodes that have ended, recorded or not.
    pub ended: u64,
    pub finished: Vec<Episode>,
}

impl EpisodeRecorder {
    pub fn new(log: EpisodeLog, time_limit: Option<u64>) -> Self {
        let finished = Vec::with_capacity(log.episodes);
        let time_limit = time_limit.unwrap_or(u64::MAX);
        Self { log, time_limit, current: Episode::default(), ended: 0, finished }
    }

    /// Whether the step that was recorded last ended an episode.
    #[inline(always)]
    pub fn has_just_ended(&self) -> bool {
        self.current.length == 0
    }

    /// Records a step, and says whether the time limit truncates an episode that would have gone on.
    #[inline(always)]
    pub fn record(&mut self, entry: usize, reward: f64, is_terminated: bool) -> bool {
        let length = self.current.length + 1;
        let is_truncated = is_truncated(&mut self.current.length, self.time_limit, is_terminated);
        self.ended += u64::from(self.has_just_ended());
        if self.finished.len() < self.log.episodes {
            self.current.reward += reward;
            self.current.has_played |= self.log.entry == Some(entry);
            if self.has_just_ended() {
                self.finished.push(Episode { length, ..std::mem::take(&mut self.current) });
            }
        }
        is_truncated
    }
}
