//! Which states a learner that tries every action keeps coming back to.

use std::collections::VecDeque;

use super::Dynamics;
use crate::linalg::Graph;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// No path leads here from the start.
    Unreachable,
    /// The chain leaves this state for good.
    Transient,
    Recurrent,
}

/// The chain of states under a policy that plays every action, restarts included.
#[derive(Clone, Debug)]
pub(crate) struct Structure {
    pub roles: Vec<Role>,
    /// The recurrent classes that the start leads to. There is at least one.
    pub classes: Vec<Vec<usize>>,
}

impl Structure {
    /// With a time limit, any state may be followed by a restart.
    pub fn of(dynamics: &Dynamics, has_time_limit: bool) -> Self {
        // One extra node stands between all ends of episodes and all start states.
        let restart = dynamics.states();
        let moves = (0..dynamics.entries()).flat_map(|entry| {
            dynamics
                .outcomes(entry)
                .iter()
                .map(move |outcome| (dynamics.state_of(entry), outcome.next.unwrap_or(restart)))
        });
        let cut_offs = (0..restart).filter(|_| has_time_limit).map(|state| (state, restart));
        let graph = Graph::new(
            restart + 1,
            moves.chain(cut_offs).chain(dynamics.start.iter().map(|&(state, _)| (restart, state))),
        );
        let is_reachable = graph.reachable_from([restart]);

        let mut classes = graph.closed_classes();
        classes.retain(|class| is_reachable[class[0]]);
        for class in classes.iter_mut() {
            class.retain(|&node| node != restart);
        }
        let mut roles: Vec<Role> = is_reachable[..restart]
            .iter()
            .map(|&reached| if reached { Role::Transient } else { Role::Unreachable })
            .collect();
        for &state in classes.iter().flatten() {
            roles[state] = Role::Recurrent;
        }
        Self { roles, classes }
    }

    /// A sweep comes back to every state.
    pub fn of_sweeps(dynamics: &Dynamics) -> Self {
        Self {
            roles: vec![Role::Recurrent; dynamics.states()],
            classes: vec![(0..dynamics.states()).collect()],
        }
    }

    /// The recurrent class, if there is just one.
    pub fn only_class(&self) -> Option<&[usize]> {
        match self.classes.as_slice() {
            [class] => Some(class),
            _ => None,
        }
    }
}

/// For each state, the fewest steps in which an episode reaches it; `None` if none does.
pub(crate) fn steps_from_start(dynamics: &Dynamics) -> Vec<Option<u64>> {
    let mut steps = vec![None; dynamics.states()];
    let mut queue: VecDeque<(usize, u64)> =
        dynamics.start.iter().map(|&(state, _)| (state, 0)).collect();
    while let Some((state, distance)) = queue.pop_front() {
        if steps[state].is_none() {
            steps[state] = Some(distance);
            let successors = dynamics.row(state).flat_map(|entry| dynamics.successors(entry));
            queue.extend(successors.map(|(next, _)| (next, distance + 1)));
        }
    }
    steps
}
