//! Seeded random models of six kinds, each of which is hard in its own way.

use qbias::{Mdp, MdpError, Noise, Transition};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// One to six actions in a state.
    UnevenActions,
    /// Every action ends the episode with a chance of 5 to 40%.
    Episodes,
    /// Two to ten optimal actions in a state, all alike.
    Ties,
    /// Half of the actions gain or lose 50 to 500 with a chance of 0.05 to 1%.
    RareRewards,
    /// The rewards' standard deviation is 3 to 30, beside means from 0 to 2.
    HeavyNoise,
    /// γ is 0.97 to 0.99, where the others have 0.8 to 0.95.
    LongHorizon,
}

pub const KINDS: [Kind; 6] = [
    Kind::UnevenActions,
    Kind::Episodes,
    Kind::Ties,
    Kind::RareRewards,
    Kind::HeavyNoise,
    Kind::LongHorizon,
];

/// One action's outcomes, as (next state or the end, probability, mean reward).
type Outcomes = Vec<(Option<usize>, f64, f64)>;

/// A model of 2 to 10 states.
pub fn small(kind: Kind, seed: u64) -> Result<Mdp, MdpError> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let states = rng.random_range(2..=10);
    model(kind, seed, states, rng)
}

/// A model of about 500 to 5000 entries, evenly on a logarithmic scale.
pub fn large(kind: Kind, seed: u64) -> Result<Mdp, MdpError> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let entries = 500.0 * 10f64.powf(rng.random());
    let mean_actions = match kind {
        Kind::UnevenActions => 3.5,
        Kind::Ties => 7.0,
        _ => 2.5,
    };
    model(kind, seed, (entries / mean_actions) as usize, rng)
}

fn model(
    kind: Kind,
    seed: u64,
    states: usize,
    mut rng: Xoshiro256PlusPlus,
) -> Result<Mdp, MdpError> {
    let discounts = if kind == Kind::LongHorizon { [0.97, 0.98, 0.99] } else { [0.8, 0.9, 0.95] };
    let discount = discounts[rng.random_range(0..3)];
    let sd = if kind == Kind::HeavyNoise {
        rng.random_range(3.0..30.0)
    } else {
        rng.random_range(0.1..1.5)
    };

    let mut builder =
        Mdp::builder(format!("{kind:?} {seed}"), discount).start("0", 1.0).terminal("end");
    for state in 0..states {
        for (action, outcomes) in actions(kind, state, states, &mut rng).into_iter().enumerate() {
            for (next, probability, reward) in outcomes {
                let next = next.map_or("end".to_owned(), |next| next.to_string());
                let transition =
                    Transition::new(state.to_string(), action.to_string(), next, probability);
                builder = builder.transition(transition.reward(reward).noise(Noise::Normal { sd }));
            }
        }
    }
    builder.build()
}

fn actions(kind: Kind, state: usize, states: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<Outcomes> {
    if kind == Kind::Ties {
        let best = outcomes(kind, state, states, rng);
        let worse = best
            .iter()
            .map(|&(next, probability, reward)| (next, probability, reward - 1.0))
            .collect();
        let mut all = vec![best; rng.random_range(2..=10)];
        all.push(worse);
        return all;
    }
    let count =
        if kind == Kind::UnevenActions { rng.random_range(1..=6) } else { rng.random_range(2..=3) };
    (0..count).map(|_| outcomes(kind, state, states, rng)).collect()
}

fn outcomes(kind: Kind, state: usize, states: usize, rng: &mut Xoshiro256PlusPlus) -> Outcomes {
    // Every action can lead to the following state, so that every state is recurrent.
    let mut nexts = vec![(state + 1) % states];
    for _ in 0..rng.random_range(1..=3) {
        nexts.push(rng.random_range(0..states));
    }
    let reward = rng.random_range(0.0..2.0);
    let mut all = Vec::new();
    if kind == Kind::Episodes {
        all.push((None, rng.random_range(0.05..0.4), rng.random_range(-2.0..4.0)));
    }
    if kind == Kind::RareRewards && rng.random() {
        let sign = if rng.random() { 1.0 } else { -1.0 };
        let probability = 0.0005 * 20f64.powf(rng.random());
        all.push((Some(nexts[0]), probability, sign * rng.random_range(50.0..500.0)));
    }
    let left = 1.0 - all.first().map_or(0.0, |&(_, probability, _)| probability);
    let weights: Vec<f64> = nexts.iter().map(|_| rng.random_range(0.2..1.0)).collect();
    let total: f64 = weights.iter().sum();
    for (next, weight) in nexts.into_iter().zip(weights) {
        all.push((Some(next), left * weight / total, reward));
    }
    all
}
