//! A learner with features, linearised at its fixed point: a transition adds α φ (δ* + gᵀ(θ − θ*)) to the weights.

use faer::Mat;

use super::AtRoot;
use crate::linalg::Move;
use crate::mdp::Features;
use crate::theory::TheoryError;

/// Transitions times features: 40 MB.
const MAX_NUMBERS: usize = 5_000_000;

/// The chain's nodes are the states, or for SARSA the entries, and last the restart.
pub(crate) struct LinearisedLearner<'a> {
    pub(super) at: &'a AtRoot<'a>,
    pub(super) features: &'a Features,
    pub(super) nodes: usize,
    pub(super) transitions: Vec<Transition>,
    /// The moves from the restart, which update nothing.
    pub(super) restarts: Vec<Move>,
    /// H.
    pub(super) jacobian: Mat<f64>,
}

pub(super) struct Transition {
    pub step: Move,
    pub entry: usize,
    /// δ*.
    pub td_error: f64,
    /// g, the gradient of δ by θ.
    pub gradient: Vec<f64>,
}

impl<'a> LinearisedLearner<'a> {
    pub fn new(at: &'a AtRoot<'a>) -> Result<Self, TheoryError> {
        let AtRoot { field, problem, frozen, .. } = at;
        let dynamics = &problem.dynamics;
        let features = field.features;
        let next_actions = if at.is_sarsa() { dynamics.widest_row() } else { 1 };
        if dynamics.all_outcomes().len() * next_actions * features.dimension() > MAX_NUMBERS {
            return Err(TheoryError::TooLargeForExact);
        }
        let restart = if at.is_sarsa() { dynamics.entries() } else { dynamics.states() };
        // The nodes of a state, with their probabilities.
        let nodes_of = |state: usize| -> Vec<(usize, f64)> {
            if !at.is_sarsa() {
                return vec![(state, 1.0)];
            }
            dynamics
                .row(state)
                .map(|entry| (entry, frozen.played[entry]))
                .filter(|&(_, p)| p > 0.0)
                .collect()
        };

        let mut transitions = Vec::new();
        for entry in (0..dynamics.entries()).filter(|&entry| field.is_updated[entry]) {
            let (from, played) = if at.is_sarsa() {
                (entry, 1.0)
            } else {
                (dynamics.state_of(entry), frozen.played[entry])
            };
            for outcome in dynamics.outcomes(entry) {
                for (to, share) in outcome.next.map_or(vec![(restart, 1.0)], nodes_of) {
                    let mut td_error = at.td_error(entry, outcome);
                    let mut gradient = vec![0.0; features.dimension()];
                    features.add_row(entry, -1.0, &mut gradient);
                    match outcome.next {
                        Some(next) if at.is_sarsa() => {
                            td_error +=
                                dynamics.discount * (problem.fixed_point[to] - at.values[next]);
                            features.add_row(to, dynamics.discount, &mut gradient);
                        }
                        Some(next) => {
                            for read in dynamics.row(next) {
                                features.add_row(
                                    read,
                                    dynamics.discount * frozen.slopes[read],
                                    &mut gradient,
                                );
                            }
                        }
                        None => {}
                    }
                    let step = Move { from, to, probability: played * outcome.probability * share };
                    transitions.push(Transition { step, entry, td_error, gradient });
                }
            }
        }
        let mut restarts = Vec::new();
        if transitions.iter().any(|own| own.step.to == restart) {
            for &(state, p) in &dynamics.start {
                restarts.extend(nodes_of(state).into_iter().map(|(to, share)| Move {
                    from: restart,
                    to,
                    probability: p * share,
                }));
            }
        }
        let jacobian = field.frozen_jacobian(&frozen.shares, &frozen.slopes);
        Ok(Self { at, features, nodes: restart + 1, transitions, restarts, jacobian })
    }
}
