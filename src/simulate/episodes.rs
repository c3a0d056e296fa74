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
    pub current: Episode,
    /// The number of episodes that have ended, recorded or not.
    pub ended: u64,
    pub finished: Vec<Episode>,
}

impl EpisodeRecorder {
    pub fn new(log: EpisodeLog, time_limit: Option<u64>) -> Self {
        let finished = Vec::with_capacity(log.episodes);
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
        self.current.length += 1;
        let is_recording = self.finished.len() < self.log.episodes;
        if is_recording {
            self.current.reward += reward;
            self.current.has_played |= self.log.entry == Some(entry);
        }
        let is_truncated = !is_terminated && self.time_limit == Some(self.current.length);
        if is_terminated || is_truncated {
            self.ended += 1;
            let episode = std::mem::take(&mut self.current);
            if is_recording {
                self.finished.push(episode);
            }
        }
        is_truncated
    }
}
