//! The chain of states under the mean policy: its stationary law, and mean hitting times between nearby states.

use faer::Mat;
use faer::linalg::solvers::Solve;

use super::links::sums_by_index;
use crate::linalg::sort_by_number;
use crate::linalg::{IllConditioned, Resolvent};
use crate::mdp::Dynamics;

/// Hitting times are solved for on so many states around their target. In a grid those reach five steps from it.
const NEIGHBOURHOOD: usize = 48;
/// The stationary law is solved to about this absolute accuracy, so smaller probabilities are raised to it.
pub(super) const LEAST_FREQUENCY: f64 = 1e-13;
/// The stationary law is improved by averaging the chain's law over about so many steps. Any chain that can be
/// simulated mixes far sooner, and the system stays well enough conditioned.
const AVERAGED_STEPS: f64 = 1e9;

/// The nodes are the states and, last, the end of an episode. That node takes no time and leads to the start states,
/// which keeps the chain sparse however many of them there are.
pub(super) struct Chain {
    /// For each node, pairs of a next node and its probability.
    outgoing: Vec<Vec<(usize, f64)>>,
    /// For each node, those that lead to it, the most frequent first.
    incoming: Vec<Vec<usize>>,
    /// ν, by node. It adds up to 1 over the states.
    pub stationary: Vec<f64>,
}

impl Chain {
    /// `played` is the probability of each entry in its state, and `guess` an earlier stationary law, if there is one.
    pub fn new(
        dynamics: &Dynamics,
        played: &[f64],
        guess: Option<&[f64]>,
    ) -> Result<Self, IllConditioned> {
        let states = dynamics.states();
        let mut outgoing = Vec::with_capacity(states + 1);
        for row in dynamics.rows() {
            let mut steps = Vec::new();
            for entry in row {
                for outcome in dynamics.outcomes(entry) {
                    steps.push((
                        outcome.next.unwrap_or(states),
                        played[entry] * outcome.probability,
                    ));
                }
            }
            outgoing.push(sums_by_index(steps));
        }
        outgoing.push(dynamics.start.clone());

        let uniform = vec![1.0 / states as f64; states + 1];
        let stationary = stationary_law(&outgoing, guess.unwrap_or(&uniform))?;
        let mut flows = vec![Vec::new(); states + 1];
        for (node, steps) in outgoing.iter().enumerate() {
            for &(next, probability) in steps {
                flows[next].push((node, stationary[node] * probability));
            }
        }
        let mut incoming = Vec::with_capacity(states + 1);
        for mut flows in flows {
            sort_by_number(&mut flows, |&(_, flow)| -flow);
            incoming.push(flows.into_iter().take(NEIGHBOURHOOD).map(|(node, _)| node).collect());
        }
        Ok(Self { outgoing, incoming, stationary })
    }

    /// The node for the end of an episode.
    pub fn end(&self) -> usize {
        self.outgoing.len() - 1
    }
}

/// One step of inverse iteration: (1 − ρ) guess (I − ρ K)⁻¹ for ρ just below 1. It is computed as a correction of the
/// guess, whose right side sums to 0 and so does not excite the system's one small eigenvalue.
fn stationary_law(
    outgoing: &[Vec<(usize, f64)>],
    guess: &[f64],
) -> Result<Vec<f64>, IllConditioned> {
    let survival = 1.0 - 1.0 / AVERAGED_STEPS;
    let mut elements = Vec::new();
    let mut imbalance: Vec<f64> = guess.iter().map(|probability| -survival * probability).collect();
    for (node, steps) in outgoing.iter().enumerate() {
        for &(next, probability) in steps {
            elements.push((next, node, survival * probability));
            imbalance[next] += survival * probability * guess[node];
        }
    }
    let correction = Resolvent::new(guess.len(), elements)?.solve(&imbalance)?;
    let mut law: Vec<f64> =
        guess.iter().zip(correction).map(|(guess, correction)| guess + correction).collect();
    let total: f64 = law[..law.len() - 1].iter().sum();
    for probability in &mut law {
        *probability = (*probability / total).max(LEAST_FREQUENCY);
    }
    Ok(law)
}

/// The mean number of steps from each node to one target state. One value serves for target after target.
///
/// From every node outside the target's neighbourhood the time is taken to be the same. Kac's formula, that the mean
/// time to return to the target is 1/ν, says how long it is. In a chain no larger than a neighbourhood all is exact.
pub(super) struct HittingTimes<'a> {
    chain: &'a Chain,
    /// The target, and then the other nodes of its neighbourhood.
    nodes: Vec<usize>,
    /// For each node of the chain, its place among those.
    places: Vec<Option<u8>>,
    /// For each of them, its time less the time from outside.
    times: Vec<f64>,
}

impl<'a> HittingTimes<'a> {
    pub fn new(chain: &'a Chain) -> Self {
        Self {
            chain,
            nodes: Vec::new(),
            places: vec![None; chain.outgoing.len()],
            times: Vec::new(),
        }
    }

    /// The time from `node`, up to a constant that is the same for all nodes.
    pub fn from(&self, node: usize) -> f64 {
        self.places[node].map_or(0.0, |place| self.times[usize::from(place)])
    }

    pub fn is_near(&self, node: usize) -> bool {
        self.places[node].is_some()
    }

    pub fn set_target(&mut self, target: usize) {
        self.find_neighbourhood(target);
        let chain = self.chain;
        let size = self.nodes.len();
        // For each node: the time until the chain reaches the target or leaves, and the probability that it leaves.
        // Place 0 has them for a start at the target, as no step into the target is followed further.
        let mut system = Mat::<f64>::identity(size, size);
        let mut sides = Mat::<f64>::zeros(size, 2);
        for (place, &node) in self.nodes.iter().enumerate() {
            sides[(place, 0)] = if node == chain.end() { 0.0 } else { 1.0 };
            for &(next, probability) in &chain.outgoing[node] {
                match self.places[next] {
                    None => sides[(place, 1)] += probability,
                    Some(0) => {}
                    Some(next) => system[(place, usize::from(next))] -= probability,
                }
            }
        }
        let solution = system.partial_piv_lu().solve(&sides);

        let time_outside = (1.0 / chain.stationary[target] - solution[(0, 0)]).max(0.0);
        let from_outside =
            if solution[(0, 1)] > 0.0 { time_outside / solution[(0, 1)] } else { 0.0 };
        self.times.clear();
        self.times.push(-from_outside);
        for place in 1..size {
            self.times.push(solution[(place, 0)] + from_outside * (solution[(place, 1)] - 1.0));
        }
        // The times to a state that is as good as never reached are beyond double precision.
        if chain.stationary[target] <= LEAST_FREQUENCY
            || self.times.iter().any(|time| !time.is_finite())
        {
            self.times.fill(0.0);
        }
    }

    /// The nodes that reach the target in the fewest steps.
    fn find_neighbourhood(&mut self, target: usize) {
        for node in self.nodes.drain(..) {
            self.places[node] = None;
        }
        self.nodes.push(target);
        self.places[target] = Some(0);
        let mut searched = 0;
        while searched < self.nodes.len() && self.nodes.len() < NEIGHBOURHOOD {
            for &node in &self.chain.incoming[self.nodes[searched]] {
                if self.places[node].is_none() && self.nodes.len() < NEIGHBOURHOOD {
                    self.places[node] = Some(self.nodes.len() as u8);
                    self.nodes.push(node);
                }
            }
            searched += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mdp::{Mdp, Transition};

    /// On a ring of n states, the symmetric walk takes k (n − k) steps to a state that is k away.
    #[test]
    fn a_walk_on_a_ring_has_its_known_hitting_times() {
        const STATES: usize = 7;
        let mut builder = Mdp::builder("ring", 0.9).start("0", 1.0);
        for state in 0..STATES {
            for step in [1, STATES - 1] {
                let next = (state + step) % STATES;
                builder = builder.transition(Transition::new(
                    state.to_string(),
                    "a",
                    next.to_string(),
                    0.5,
                ));
            }
        }
        let mdp = builder.build().unwrap();
        let chain = Chain::new(mdp.dynamics(), &[1.0; STATES], None).unwrap();
        let mut times = HittingTimes::new(&chain);
        times.set_target(0);
        for state in 0..STATES {
            let found = times.from(state) - times.from(0);
            assert!((found - (state * (STATES - state)) as f64).abs() < 1e-6, "{state}: {found}");
        }
    }
}
