//! Experience replay (Lin, 1992): a step's transition joins the last SIZE. Then BATCH updates are made in turn, each from a
//! uniform draw among those.

use std::collections::VecDeque;

use super::{AgentRng, Experience};
use crate::td::registry::{Spec, count};

/// That of DQN. A transition takes 64 bytes, and a thread keeps up to four buffers.
const MAX_SIZE: u64 = 1_000_000;
/// Beyond the batches of published experiments.
const MAX_BATCH: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Replay {
    size: usize,
    pub batch: usize,
}

#[derive(Default)]
pub(super) struct ReplayBuffer(VecDeque<Experience>);

impl ReplayBuffer {
    pub fn push(&mut self, replay: Replay, experience: Experience) {
        if self.0.len() == replay.size {
            self.0.pop_front();
        }
        self.0.push_back(experience);
    }

    pub fn draw(&self, rng: &mut AgentRng) -> Experience {
        self.0[rng.below(self.0.len())]
    }
}

impl Spec for Replay {
    const EXAMPLE: &'static str = "replay:1000:4";
    const RULE: &'static str = "each step makes 4 updates, from transitions drawn uniformly among the last 1000 (Lin 1992)";
    const ARGUMENT: &'static str =
        "the buffer's size, from 1 to 1e6, and the updates of a step, from 1 to 1024";

    fn parse(argument: Option<&str>) -> Option<Self> {
        let (size, batch) = argument?.split_once(':')?;
        Some(Self {
            size: count(size, MAX_SIZE)? as usize,
            batch: count(batch, MAX_BATCH)? as usize,
        })
    }

    fn argument(&self) -> Option<String> {
        Some(format!("{}:{}", self.size, self.batch))
    }
}
