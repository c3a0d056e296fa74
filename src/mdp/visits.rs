//! How often a fixed policy plays each entry.

use rand::RngExt;

use super::Dynamics;
use crate::sa::replica_streams;

/// A tenth as many steps again come first and are not counted, so that the start is forgotten.
const BURN_IN_SHARE: u64 = 10;

/// The running sums of some probabilities.
fn cumulative(probabilities: impl Iterator<Item = f64>) -> impl Iterator<Item = f64> {
    probabilities.scan(0.0, |sum, p| {
        *sum += p;
        Some(*sum)
    })
}

/// The share of so many `steps` at which each entry is played, along one trajectory that is the same on every call.
/// `policy` has each entry's probability in its state. A step takes a time logarithmic in the number of actions.
pub(crate) fn visit_frequencies(
    dynamics: &Dynamics,
    policy: &[f64],
    time_limit: Option<u64>,
    steps: u64,
) -> Vec<f64> {
    let start_sums: Vec<f64> = cumulative(dynamics.start.iter().map(|&(_, p)| p)).collect();
    let action_sums: Vec<f64> =
        dynamics.rows().flat_map(|row| cumulative(policy[row].iter().copied())).collect();
    let outcome_sums: Vec<f64> = (0..dynamics.entries())
        .flat_map(|entry| cumulative(dynamics.outcomes(entry).iter().map(|o| o.probability)))
        .collect();
    let mut stream = replica_streams(0, 1).remove(0);
    let mut draw = |sums: &[f64]| {
        let last = sums.len() - 1;
        let target = stream.random::<f64>() * sums[last];
        sums[..last].partition_point(|&sum| sum <= target)
    };

    let burn_in = steps / BURN_IN_SHARE;
    let mut visits = vec![0.0; dynamics.entries()];
    let mut state = dynamics.start[draw(&start_sums)].0;
    let mut age = 0;
    for step in 0..burn_in + steps {
        let row = dynamics.row(state);
        let entry = row.start + draw(&action_sums[row]);
        if step >= burn_in {
            visits[entry] += 1.0;
        }
        let outcome = dynamics.outcomes(entry)[draw(&outcome_sums[dynamics.outcome_range(entry)])];
        age += 1;
        match outcome.next {
            Some(next) if Some(age) != time_limit => state = next,
            _ => {
                state = dynamics.start[draw(&start_sums)].0;
                age = 0;
            }
        }
    }
    visits.iter().map(|count| count / steps as f64).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mdp::{Mdp, Transition};

    #[test]
    fn frequencies_are_the_stationary_ones_with_and_without_a_time_limit() {
        let mdp = Mdp::builder("", 0.9)
            .start("a", 1.0)
            .transition(Transition::new("a", "stay", "a", 1.0))
            .transition(Transition::new("a", "go", "b", 1.0))
            .transition(Transition::new("b", "back", "a", 1.0))
            .build()
            .unwrap();
        // b follows 3/4 of the visits to a. Under a limit of 2 steps, the first is in a and the second in b with chance 3/4.
        let steps = 1_000_000;
        for (time_limit, in_b) in [(None, 3.0 / 7.0), (Some(2), 3.0 / 8.0)] {
            let found = visit_frequencies(mdp.dynamics(), &[0.25, 0.75, 1.0], time_limit, steps);
            let expected = [0.25 * (1.0 - in_b), 0.75 * (1.0 - in_b), in_b];
            // The chain forgets within two steps, so no frequency has a larger standard error than this.
            let stderr = (2.0 * 0.25 / steps as f64).sqrt();
            assert!(
                found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 4.5 * stderr),
                "{found:?}"
            );
        }
    }
}
