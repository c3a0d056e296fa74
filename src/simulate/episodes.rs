//! Episodes: the time limit, and a record of the first ones.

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

/// Follows the episodes of one trajectory.
pub(super) struct EpisodeRecorder {
    log: EpisodeLog,
    time_limit: Option<u64>,
    current: Episode,
    pub finished: Vec<Episode>,
}

impl EpisodeRecorder {
    pub fn new(log: EpisodeLog, time_limit: Option<u64>) -> Self {
        let finished = Vec::with_capacity(log.episodes);
        Self { log, time_limit, current: Episode::default(), finished }
    }

    /// Records a step, and says whether the time limit truncates an episode that would have gone on.
    #[inline(always)]
    pub fn record(&mut self, entry: usize, reward: f64, is_terminated: bool) -> bool {
        self.current.length += 1;
        let is_recording = self.finished.len() < self.log.episodes;
        if is_recording {
            self.current.reward += reward;
            self.current.has_played |= self.log.entry == Some(entry);
        }
        let is_truncated = !is_terminated && self.time_limit == Some(self.current.length);
        if is_terminated || is_truncated {
            let episode = std::mem::take(&mut self.current);
            if is_recording {
                self.finished.push(episode);
            }
        }
        is_truncated
    }
}
