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

/// Follows one learner's episodes.
pub(super) struct Pen {
    episode_log: EpisodeLog,
    time_limit: Option<u64>,
    current: Episode,
    pub finished: Vec<Episode>,
}

impl Pen {
    /// `None` where there is nothing to follow.
    pub fn new(episode_log: EpisodeLog, time_limit: Option<u64>) -> Option<Self> {
        let pen = || Self {
            episode_log,
            time_limit,
            current: Episode::default(),
            finished: Vec::with_capacity(episode_log.episodes),
        };
        (episode_log.episodes > 0 || time_limit.is_some()).then(pen)
    }

    /// Notes a step, and says whether the time limit ends an episode that would have gone on.
    #[inline]
    pub fn is_cut_off(&mut self, entry: usize, reward: f64, has_ended: bool) -> bool {
        self.current.reward += reward;
        self.current.length += 1;
        self.current.has_played |= self.episode_log.entry == Some(entry);
        let is_cut_off = !has_ended && self.time_limit == Some(self.current.length);
        if has_ended || is_cut_off {
            let episode = std::mem::take(&mut self.current);
            if self.finished.len() < self.episode_log.episodes {
                self.finished.push(episode);
            }
        }
        is_cut_off
    }
}
