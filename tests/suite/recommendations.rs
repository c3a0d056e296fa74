//! What a comparison recommends for its budget.

use std::collections::HashMap;

use qbias::{Choice, Estimator, Init, Interval};

use crate::common::compared;

fn holds(interval: Interval, truth: f64) -> bool {
    interval
        .lower
        .zip(interval.upper)
        .is_some_and(|(lower, upper)| (lower..=upper).contains(&truth))
}

/// The error of a choice on `twins`, from far more replicas with other random numbers.
fn true_error(choice: &Choice, budget: u64) -> f64 {
    let list = |numbers: &[f64]| format!("{numbers:?}").replace(['[', ']'], "");
    let burn_in = choice.burn_in.unwrap_or(0) * budget / choice.length;
    let step_sizes = match choice.estimator {
        Estimator::Extrapolated => {
            format!(r#"alpha: {:?}, extrapolation: "{}""#, choice.alphas, list(&choice.exponents))
        }
        _ => format!("alpha: [{}]", choice.step_size),
    };
    let comparison = compared(&format!(
        r#"envs: ["twins"], algorithms: [{:?}], init: "{}", {step_sizes}, burn_in: {burn_in}, steps: {},
        estimators: ["last", "full", "tail", "extrapolated"], replicas: 3000, seed: 0"#,
        choice.learner.algorithm,
        choice.init,
        budget - burn_in
    ));
    let row = comparison.rows.iter().find(|row| row.estimator == choice.estimator);
    row.unwrap().metrics.rmse_to_q_star.value
}

#[test]
#[ignore = "a long simulation"]
fn the_stated_interval_holds_the_true_error() {
    let mut truths = HashMap::new();
    let mut held = 0;
    let mut flattery = [0.0; 2];
    for seed in 1..=50 {
        let comparison = compared(&format!(
            r#"envs: ["twins"], algorithms: ["q-learning", "double-q", "maxmin:2", "weighted-double:1"], steps: 6000,
            alpha: [0.02, 0.05, 0.1, 0.2], sweep: {{"init": [0, 1]}}, replicas: 16, seed: {seed},
            estimators: ["last", "full", "tail", "extrapolated"]"#
        ));
        let [own] = &comparison.recommendations[..] else { panic!("{comparison}") };
        let truth = *truths
            .entry(format!("{:?}", own.choice))
            .or_insert_with(|| true_error(&own.choice, 6000));
        held += usize::from(holds(own.error, truth));
        flattery[0] += (own.error.value / truth).powi(2) / 50.0;
        flattery[1] += (own.error.value / truth).powi(4) / 50.0;
    }
    println!("{held} of 50 hold; the stated squared error is {:.3} of the true one", flattery[0]);
    assert!(held >= 44, "{held}");
    // Scored on the replicas that chose it, the error would be too small.
    let stderr = ((flattery[1] - flattery[0].powi(2)) / 49.0).sqrt();
    assert!((flattery[0] - 1.0).abs() < 3.5 * stderr, "{} ± {stderr}", flattery[0]);
}

#[test]
fn settings_compete_and_problems_do_not() {
    let comparison = compared(
        r#"envs: ["machine"], algorithms: ["q-learning", "formula:$w*max(q) as shrunk"], alpha: [0.001, 0.002], steps: 3000,
        sweep: {"init": ["zeros", "10", "fixed-point"], "w": [0.1, 0.2], "discount": [0.8, 0.85]}, replicas: 8"#,
    );
    assert_eq!(comparison.tuned, ["init", "w"]);
    assert_eq!(comparison.recommendations.len(), 2);
    for own in &comparison.recommendations {
        // The learner has hardly moved, so the nearest start wins that does not lean on the answer.
        assert_eq!(own.choice.init, "10".parse::<Init>().unwrap());
        assert_eq!(own.choice.learner.algorithm, "q-learning");
        assert!(own.choice.learner.parameters.keys().eq(["discount", "init"]));
        assert_eq!((own.choice.estimator, own.choice.length), (Estimator::Last, 3000));
        assert!(own.ties.is_empty());
    }
    let text = comparison.to_string();
    assert!(
        text.starts_with("On machine with discount = 0.8, use q-learning (init = 10)"),
        "{text}"
    );
    assert!(text.contains("try α above 0.002."), "{text}");
    assert_eq!(text.lines().filter(|line| line.starts_with("  q-learning")).count(), 1, "{text}");
}

#[test]
fn it_tries_longer_windows_and_names_ties_and_edges() {
    // The start is forgotten at once, so the tail's half of the budget wastes samples.
    let comparison = compared(
        r#"envs: ["machine"], algorithms: ["expected-sarsa", "expected-sarsa with target:1 as same"], alpha: [0.02],
        policies: ["uniform"], steps: 200_000, rank_by: "sd", estimators: ["tail"], replicas: 64"#,
    );
    let own = &comparison.recommendations[0];
    assert!(own.choice.burn_in.is_some_and(|burn_in| burn_in < 100_000), "{own:?}");
    assert_eq!(own.ties.len(), 1);
    assert_ne!(own.ties[0].learner, own.choice.learner);

    let shrunk = compared(
        r#"envs: ["machine"], algorithms: ["formula:$w*max(q)"], sweep: {"w": [0.5, 0.7, 0.6]}, alpha: [0.1], steps: 5000, replicas: 4"#,
    );
    let [edge] = &shrunk.recommendations[0].edges[..] else { panic!("{shrunk}") };
    assert_eq!((edge.name.as_str(), edge.value, edge.is_largest), ("w", 0.7, true));
}
