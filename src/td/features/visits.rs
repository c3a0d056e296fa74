//! μ, the share of the steps at which a policy plays each entry.

use crate::linalg::{Graph, IllConditioned, Move, SparseChain};
use crate::mdp::Dynamics;
use crate::td::{Problem, ProblemError, QDependence};

/// A policy that follows Q is taken to play every action at least this often. So an ε that is 0, or decays to it, has the fixed
/// point of the limit ε → 0.
const LEAST_PROBABILITY: f64 = 1e-9;
/// Outcomes times the steps of an episode, for one policy under a time limit: a tenth of a second.
const MAX_EPISODE_WORK: u64 = 100_000_000;
/// Once this share of the episodes is left, the rest changes no digit.
const LAST_EPISODES: f64 = 1e-17;

/// The chain of states under any policy of a problem.
pub(super) struct Visits<'a> {
    problem: &'a Problem<'a>,
    /// By state, and last for the restart: whether the learner keeps coming back to it.
    pub is_recurrent: Vec<bool>,
}

impl<'a> Visits<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Result<Self, ProblemError> {
        let dynamics = &problem.dynamics;
        let nodes = dynamics.states() + 1;
        let mut visits = Self { problem, is_recurrent: vec![true; nodes] };
        let played = visits.played(&vec![0.0; dynamics.entries()]);
        if let Some(limit) = problem.time_limit {
            let most = MAX_EPISODE_WORK / dynamics.all_outcomes().len() as u64;
            if limit > most {
                return Err(ProblemError::TimeLimitTooLong(most));
            }
            visits.is_recurrent =
                shares_within(dynamics, &played, limit).iter().map(|&share| share > 0.0).collect();
            return Ok(visits);
        }
        let graph = Graph::new(nodes, visits.moves(&played).iter().map(|own| (own.from, own.to)));
        let is_reachable = graph.reachable_from([nodes - 1]);
        let mut classes = graph.closed_classes();
        classes.retain(|class| is_reachable[class[0]]);
        let [class] = classes.as_slice() else {
            return Err(ProblemError::SeveralClasses(classes.len()));
        };
        visits.is_recurrent.fill(false);
        for &node in class {
            visits.is_recurrent[node] = true;
        }
        Ok(visits)
    }

    /// The probability of each entry in its state, at this table.
    pub fn played(&self, table: &[f64]) -> Vec<f64> {
        let mut played = self.problem.behaviour_at(table);
        if self.problem.q_dependence() != QDependence::None {
            for probability in &mut played {
                *probability = probability.max(LEAST_PROBABILITY);
            }
        }
        played
    }

    fn moves(&self, played: &[f64]) -> Vec<Move> {
        let dynamics = &self.problem.dynamics;
        let restart = dynamics.states();
        let mut moves = Vec::new();
        for (entry, &played) in played.iter().enumerate() {
            for outcome in dynamics.outcomes(entry) {
                let to = outcome.next.unwrap_or(restart);
                moves.push(Move {
                    from: dynamics.state_of(entry),
                    to,
                    probability: played * outcome.probability,
                });
            }
        }
        moves.extend(dynamics.start.iter().map(|&(to, probability)| Move {
            from: restart,
            to,
            probability,
        }));
        moves.retain(|own| self.is_recurrent[own.from] && own.probability > 0.0);
        moves
    }

    /// Without a time limit.
    pub fn chain(&self, played: &[f64]) -> Result<SparseChain, IllConditioned> {
        SparseChain::new(self.is_recurrent.len(), self.moves(played))
    }

    /// μ, by entry.
    pub fn shares(&self, played: &[f64]) -> Result<Vec<f64>, IllConditioned> {
        let dynamics = &self.problem.dynamics;
        let of_states = match self.problem.time_limit {
            Some(limit) => shares_within(dynamics, played, limit),
            None => self.chain(played)?.stationary,
        };
        Ok(played
            .iter()
            .enumerate()
            .map(|(entry, p)| p * of_states[dynamics.state_of(entry)])
            .collect())
    }

    /// The derivative of μ, when the probabilities `played` have the derivatives `change`. The `chain` is theirs, and is `None`
    /// under a time limit.
    pub fn change_of_shares(
        &self,
        chain: Option<&SparseChain>,
        played: &[f64],
        change: &[f64],
    ) -> Result<Vec<f64>, IllConditioned> {
        let dynamics = &self.problem.dynamics;
        let Some(chain) = chain else {
            // A central difference. It only decides whether a fixed point attracts.
            let step = 1e-6
                / crate::linalg::sup_norm(change.iter().copied()).max(f64::MIN_POSITIVE.sqrt());
            let at = |step: f64| {
                self.shares(
                    &played
                        .iter()
                        .zip(change)
                        .map(|(p, change)| p + step * change)
                        .collect::<Vec<_>>(),
                )
            };
            return Ok(at(step)?
                .iter()
                .zip(at(-step)?)
                .map(|(up, down)| (up - down) / (2.0 * step))
                .collect());
        };
        let own = |entry: usize| chain.stationary[dynamics.state_of(entry)] * change[entry];
        let of_states = chain
            .excess_visits(&dynamics.arrivals(&(0..change.len()).map(own).collect::<Vec<_>>()))?;
        Ok((0..change.len())
            .map(|entry| own(entry) + played[entry] * of_states[dynamics.state_of(entry)])
            .collect())
    }
}

/// The share of each state when episodes are cut off after `limit` steps: its mean visits in an episode, over the mean length.
fn shares_within(dynamics: &Dynamics, played: &[f64], limit: u64) -> Vec<f64> {
    let mut law = vec![0.0; dynamics.states() + 1];
    for &(state, probability) in &dynamics.start {
        law[state] += probability;
    }
    let mut visits = vec![0.0; law.len()];
    let mut by_entry = vec![0.0; played.len()];
    for _ in 0..limit {
        for (visits, mass) in visits.iter_mut().zip(&law) {
            *visits += mass;
        }
        for (entry, mass) in by_entry.iter_mut().enumerate() {
            *mass = law[dynamics.state_of(entry)] * played[entry];
        }
        law = dynamics.arrivals(&by_entry);
        law[dynamics.states()] = 0.0;
        if law.iter().sum::<f64>() < LAST_EPISODES {
            break;
        }
    }
    let length: f64 = visits.iter().sum();
    visits.iter().map(|visits| visits / length).collect()
}
