//! The policy that one learner plays while its ε decays.

use crate::td::policy::EpsilonDecay;
use crate::td::{Policy, Problem};

/// It is empty if ε does not decay.
pub(super) struct Exploration {
    decay: Option<EpsilonDecay>,
    is_by_state: bool,
    /// The steps so far: from each state, or from all together.
    counts: Vec<u64>,
    /// The ε-greedy policy that each count gives.
    policies: Vec<Policy>,
}

impl Exploration {
    pub fn new(problem: &Problem<'_>) -> Self {
        let decay = problem.epsilon_decay();
        let is_by_state = matches!(decay, Some(EpsilonDecay::Visits { .. }));
        let mut policies = Vec::new();
        if let Some(decay) = decay {
            let count = if is_by_state { problem.dynamics.states() } else { 1 };
            policies.resize(count, Policy::epsilon_greedy(decay.after(0)));
        }
        Self { decay, is_by_state, counts: vec![0; policies.len()], policies }
    }

    /// The policy of the next step from this state; `None` if ε does not decay.
    #[inline(always)]
    pub fn policy_in(&self, state: usize) -> Option<&Policy> {
        self.policies.get(if self.is_by_state { state } else { 0 })
    }

    pub fn count_step_from(&mut self, state: usize) {
        let Some(decay) = self.decay else { return };
        let index = if self.is_by_state { state } else { 0 };
        self.counts[index] += 1;
        self.policies[index] = Policy::epsilon_greedy(decay.after(self.counts[index]));
    }
}
