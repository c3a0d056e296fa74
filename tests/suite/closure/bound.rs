//! With bounded rewards, the prediction stays below the largest possible value.

use qbias::{Mdp, Transition, run};

use super::{bias, closed};
use crate::common::{options, whole};

/// Every action goes on to any state, or with probability 0.1 ends the episode, four times in five with a reward of 1.
/// So all actions tie at 0.8, and no entry can exceed 1, although that reward comes a step before the episode ends.
fn survival(states: usize, actions: usize) -> Mdp {
    let mut builder = Mdp::builder("survival", 1.0).terminal("dead").terminal("home");
    builder = builder.transition(Transition::new("alive", "leave", "home", 1.0));
    for state in 0..states {
        let from = state.to_string();
        builder = builder.start(&from, 1.0 / states as f64);
        for action in 0..actions {
            let action = action.to_string();
            builder =
                builder.transition(Transition::new(&from, &action, "alive", 0.08).reward(1.0));
            builder = builder.transition(Transition::new(&from, &action, "dead", 0.02));
            for next in 0..states {
                let probability = 0.9 / states as f64;
                builder = builder.transition(Transition::new(
                    &from,
                    &action,
                    next.to_string(),
                    probability,
                ));
            }
        }
    }
    builder.build().unwrap()
}

/// The model of 10 states at α = 0.05 is small enough for the Gaussian closure, whose answer is far above the bound.
#[test]
#[ignore = "takes many seconds"]
fn a_prediction_stops_at_the_largest_possible_value() {
    let cases = [(30, 25, 0.1, true), (10, 12, 0.05, true), (30, 2, 0.1, false)];
    for (states, actions, alpha, is_at_bound) in cases {
        let mdp = survival(states, actions);
        let result = run(&mdp, &options("uniform", &[alpha], 2_000_000)).unwrap();
        let level = &result.levels[0];
        let predicted = whole(level.predicted_bias.as_ref().unwrap());
        let uncertainty = whole(level.explanation.uncertainty.as_ref().unwrap());
        for (entry, measured) in whole(&level.bias).into_iter().enumerate() {
            if result.entries[entry].0 == "alive" {
                continue;
            }
            // With v = 1 in every state, the mean target is 0.9 + 0.08. The closure adds a small memory part to that.
            let is_largest = (0.8 + predicted[entry] - 0.98).abs() < 0.001;
            assert_eq!(is_largest, is_at_bound, "{}", predicted[entry]);
            assert!((predicted[entry] - measured).abs() < uncertainty[entry]);
        }
    }
}

/// Every step pays 1, and ends the episode with probability 0.02. The bound 1/(1 − γ) takes value iteration tens of
/// thousands of sweeps.
#[test]
fn the_bound_holds_for_a_discount_near_1() {
    let (states, actions, discount) = (20, 25, 0.999);
    let mut builder = Mdp::builder("balance", discount).terminal("fallen");
    for state in 0..states {
        let from = state.to_string();
        builder = builder.start(&from, 1.0 / f64::from(states));
        for action in 0..actions {
            let action = action.to_string();
            let step = |next: &str, p: f64| Transition::new(&from, &action, next, p).reward(1.0);
            builder = builder.transition(step("fallen", 0.02));
            for next in 0..states {
                builder = builder.transition(step(&next.to_string(), 0.98 / f64::from(states)));
            }
        }
    }
    let prediction = closed(&builder.build().unwrap(), "q-learning", "uniform", &[0.1]);
    let fixed_point = 1.0 / (1.0 - 0.98 * discount);
    let largest_mean = 1.0 + 0.98 * discount / (1.0 - discount);
    for bias in bias(&prediction, 0) {
        assert!(((fixed_point + bias) / largest_mean - 1.0).abs() < 0.001, "{bias}");
    }
}
