//! How often a fixed policy plays each entry.

use std::ops::Range;

use rand::RngExt;

use super::Dynamics;
use crate::sa::replica_streams;

/// A tenth as many steps again come first and are not counted, so that the start is forgotten.
const BURN_IN_SHARE: u64 = 10;

/// One of several things that are drawn from, with what is drawn from after it. On a large model a step then waits for memory
/// twice, where it would five times with the arrays of [`Dynamics`].
#[derive(Clone, Copy)]
struct Choice {
    /// Of the probabilities up to this one's.
    running_sum: f64,
    /// Of an action, its outcomes. Of an outcome or a start, the entries of its state, or none at the end of an episode.
    first: u32,
    end: u32,
}

/// Appends choices, from their probabilities and what follows each.
fn append(choices: &mut Vec<Choice>, each: impl Iterator<Item = (f64, Range<usize>)>) {
    let mut running_sum = 0.0;
    for (probability, following) in each {
        running_sum += probability;
        choices.push(Choice {
            running_sum,
            first: following.start as u32,
            end: following.end as u32,
        });
    }
}

/// The share of so many `steps` at which each entry is played, along one trajectory that is the same on every call.
/// `policy` has each entry's probability in its state. A step takes a time logarithmic in the number of actions.
pub(crate) fn visit_frequencies(
    dynamics: &Dynamics,
    policy: &[f64],
    time_limit: Option<u64>,
    steps: u64,
) -> Vec<f64> {
    let mut starts = Vec::new();
    let mut actions = Vec::with_capacity(dynamics.entries());
    let mut outcomes = Vec::with_capacity(dynamics.all_outcomes().len());
    append(&mut starts, dynamics.start.iter().map(|&(state, p)| (p, dynamics.row(state))));
    for row in dynamics.rows() {
        append(&mut actions, row.map(|entry| (policy[entry], dynamics.outcome_range(entry))));
    }
    for entry in 0..dynamics.entries() {
        let entries_of = |next: Option<usize>| next.map_or(0..0, |state| dynamics.row(state));
        append(
            &mut outcomes,
            dynamics.outcomes(entry).iter().map(|o| (o.probability, entries_of(o.next))),
        );
    }
    let mut stream = replica_streams(0, 1).remove(0);
    let mut draw = |choices: &[Choice]| {
        let last = choices.len() - 1;
        let target = stream.random::<f64>() * choices[last].running_sum;
        choices[..last].partition_point(|choice| choice.running_sum <= target)
    };
    let following = |choice: Choice| choice.first as usize..choice.end as usize;

    let burn_in = steps / BURN_IN_SHARE;
    let mut visits = vec![0.0; dynamics.entries()];
    let mut row = following(starts[draw(&starts)]);
    let mut age = 0;
    for step in 0..burn_in + steps {
        let entry = row.start + draw(&actions[row]);
        if step >= burn_in {
            visits[entry] += 1.0;
        }
        let possible = &outcomes[following(actions[entry])];
        row = following(possible[draw(possible)]);
        age += 1;
        if row.is_empty() || Some(age) == time_limit {
            row = following(starts[draw(&starts)]);
            age = 0;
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
