//! Seeded random MDPs.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Deserialize;

use super::limits::{check_noise, check_reward, check_sizes, require};
use super::{Dynamics, Mdp, MdpError, MdpErrorKind, Outcome};
use crate::sa::Noise;

/// A random MDP of the Garnet family. The same fields give the same MDP in every release.
///
/// Each entry leads to `branching` distinct states, drawn uniformly. Their probabilities are the
/// pieces of [0, 1] cut at uniform points, and the entry's mean reward is uniform between 0 and
/// `reward_scale`. The learner starts in state 0, and episodes never end.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Garnet {
    /// The name; one is made from the sizes if this is empty.
    #[serde(default)]
    pub name: String,
    /// γ.
    pub discount: f64,
    /// The number of states.
    pub states: usize,
    /// The number of actions in each state.
    pub actions: usize,
    /// The number of next states of each entry.
    pub branching: usize,
    /// The seed.
    pub seed: u64,
    /// The top of the range of mean rewards; 1 by default.
    #[serde(default = "unit_scale")]
    pub reward_scale: f64,
    /// The noise on every reward; none by default.
    #[serde(default)]
    pub noise: Noise,
    #[serde(default)]
    pub(super) features: Option<super::features::WrittenFeatures>,
}

fn unit_scale() -> f64 {
    1.0
}

impl Garnet {
    /// A Garnet of these sizes with seed 0, and γ = 0.9 as in the built-in environments.
    pub fn new(states: usize, actions: usize, branching: usize) -> Self {
        Self {
            name: String::new(),
            discount: 0.9,
            states,
            actions,
            branching,
            seed: 0,
            reward_scale: unit_scale(),
            noise: Noise::None,
            features: None,
        }
    }

    /// Draws the MDP, and solves for Q*.
    pub fn build(&self) -> Result<Mdp, MdpError> {
        self.check()?;
        let mut draws = Draws(Xoshiro256PlusPlus::seed_from_u64(self.seed));
        let mut deck: Vec<usize> = (0..self.states).collect();
        let mut dynamics = Dynamics::new(self.discount, vec![(0, 1.0)]);
        for _ in 0..self.states {
            for _ in 0..self.actions {
                // The first steps of a Fisher-Yates shuffle, uniform from any order of the deck.
                for i in 0..self.branching {
                    deck.swap(i, i + draws.below(self.states - i));
                }
                let mut cuts: Vec<f64> =
                    (1..self.branching).map(|_| draws.unit()).chain([0.0, 1.0]).collect();
                cuts.sort_by(f64::total_cmp);
                let reward = self.reward_scale * draws.unit();
                let noise = self.noise;
                let pieces = cuts.windows(2).zip(&deck);
                dynamics.push_entry(pieces.map(|(cut, &next)| Outcome {
                    probability: cut[1] - cut[0],
                    reward,
                    noise,
                    next: Some(next),
                }));
            }
            dynamics.end_state();
        }
        let name = match self.name.as_str() {
            "" => format!("garnet-{}x{}-seed-{}", self.states, self.actions, self.seed),
            name => name.to_owned(),
        };
        let states = (0..self.states).map(|state| state.to_string()).collect();
        let actions =
            (0..dynamics.entries()).map(|entry| (entry % self.actions).to_string()).collect();
        Mdp::new(name, states, actions, dynamics)
    }

    fn check(&self) -> Result<(), MdpError> {
        let at = |field| move |kind: MdpErrorKind| kind.in_field(field);
        for (field, count) in
            [("states", self.states), ("actions", self.actions), ("branching", self.branching)]
        {
            require(count >= 1, || format!("`{field}`"), count as f64, "at least 1")
                .map_err(at(field))?;
        }
        require(
            self.branching <= self.states,
            || "`branching`".into(),
            self.branching as f64,
            "at most `states`",
        )
        .map_err(at("branching"))?;
        let entries = (self.states as u64).saturating_mul(self.actions as u64);
        check_sizes(self.states as u64, entries, entries.saturating_mul(self.branching as u64))
            .map_err(at("states"))?;
        check_reward(self.reward_scale, || "`reward_scale`".into()).map_err(at("reward_scale"))?;
        check_noise(self.noise, || "the noise".into()).map_err(at("noise"))
    }
}

/// Conversions of the generator's raw output. They are spelled out, because rand may change its
/// own between versions and a seed must keep its MDP.
struct Draws(Xoshiro256PlusPlus);

impl Draws {
    /// Uniform on [0, 1), from the top 53 bits.
    fn unit(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform on 0 … n − 1, up to n/2⁶⁴.
    fn below(&mut self, n: usize) -> usize {
        ((u128::from(self.0.next_u64()) * n as u128) >> 64) as usize
    }
}
