//! A learner's way through the environment, with all that is counted on it.

use crate::simulate::engine::{Records, Task};
use crate::simulate::exploration::Exploration;
use crate::simulate::random::StepDraws;
use crate::simulate::sampler::SamplerView;
use crate::simulate::vector::Isa;

pub(super) struct Trajectory {
    pub state: usize,
    /// SARSA's next action, once it is drawn.
    pub planned_action: Option<usize>,
    pub exploration: Exploration,
    pub records: Records,
    /// By entry, since the last stop.
    pub visits: Vec<f64>,
}

/// What an update needs to know of a step.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    pub entry: usize,
    pub reward: f64,
    /// γ, or 0 at the end of an episode.
    pub discount: f64,
    /// The state to bootstrap from. After the end of an episode it is the next one's start.
    pub next: usize,
    pub is_truncated: bool,
}

impl Trajectory {
    /// For the learner of the rate with this number.
    pub fn new(task: Task<'_>, level: usize, first_state: usize) -> Self {
        let mut records = task.records(level);
        if task.problem.features.is_some() {
            records.transitions.count_starts_from(task.problem.dynamics.states(), first_state);
        }
        Self {
            state: first_state,
            planned_action: None,
            exploration: Exploration::new(task.problem),
            records,
            visits: vec![0.0; task.schedule.table.len()],
        }
    }

    /// Plays an entry of the present state, and moves on. `PLAIN` says that ε does not decay, and episodes need not be followed.
    #[inline(always)]
    pub fn play<'a, const PLAIN: bool>(
        &mut self,
        isa: impl Isa,
        sampler: SamplerView<'a>,
        draws: StepDraws<'a>,
        entry: usize,
        discount: f64,
    ) -> Step {
        let outcome = sampler.draw(draws);
        let observation = outcome.observe(entry);
        let has_ended = observation.next == sampler.terminal;
        let next = outcome.next_state(observation.next);
        self.visits[entry] += 1.0;
        self.records.transitions.count_late(isa, observation);
        let mut is_truncated = false;
        if !PLAIN {
            self.exploration.count_step_from(self.state);
            is_truncated = self.records.episodes.record(entry, observation.reward, has_ended);
        }
        self.records.transitions.count_start(draws.restart, has_ended || is_truncated);
        self.state = if is_truncated { draws.restart } else { next };
        let discount = discount * f64::from(!has_ended);
        Step { entry, reward: observation.reward, discount, next, is_truncated }
    }
}
