//! The protocols and environments of the overestimation literature, against published numbers and plain loops.

use qbias::{
    CellState, Comparison, Estimator, Experiment, Interval, Mdp, Row, WarningKind, compare,
};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{assert_close, assert_within_errors, compared, kinds};

const REPLICAS: usize = 2000;

/// The value and its standard error, for many replicas.
fn measured(interval: Interval) -> (f64, f64) {
    (interval.value, (interval.upper.unwrap() - interval.value) / 1.96)
}

fn mean_of(mut replica: impl FnMut(&mut Xoshiro256PlusPlus) -> f64) -> (f64, f64) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let values: Vec<f64> = (0..REPLICAS).map(|_| replica(&mut rng)).collect();
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (mean, (variance / count).sqrt())
}

fn row<'a>(comparison: &'a Comparison, algorithm: &str, estimator: Estimator) -> &'a Row {
    comparison
        .rows
        .iter()
        .find(|row| row.learner.algorithm == algorithm && row.estimator == estimator)
        .unwrap()
}

fn largest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
}

/// Random initial tables leave no ties.
fn epsilon_greedy(values: &[f64], epsilon: f64, rng: &mut Xoshiro256PlusPlus) -> usize {
    if rng.random::<f64>() < epsilon {
        return rng.random_range(0..values.len());
    }
    let top = largest(values);
    values.iter().position(|&value| value == top).unwrap()
}

#[test]
#[ignore = "a long simulation"]
fn the_table_of_li_et_al_is_reproduced() {
    let experiment =
        Experiment::load(concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/li-et-al.ron")).unwrap();
    let comparison = compare(&experiment, &Default::default()).unwrap();
    assert_eq!(comparison.rows.len(), 3);
    for (algorithm, published) in [("q-learning", 32.84), ("double-q", -40.23), ("maxmin:2", 8.51)]
    {
        let ours =
            measured(row(&comparison, algorithm, Estimator::Last).metrics.overestimation.unwrap());
        // They ran as many replicas, so their standard error is ours.
        assert_within_errors(ours, (published, ours.1), algorithm);
    }
}

#[test]
fn linear_schedules_on_the_noisy_bandit_are_those_of_a_plain_loop() {
    let steps = 2000;
    let comparison = compared(&format!(
        r#"envs: ["noisy-bandit"], policies: ["epsilon-greedy:linear:1:0.1:1000"], alpha: [], decay: ["linear:0.5"],
        init: "normal:20", estimators: ["last"], steps: {steps}, replicas: {REPLICAS}"#
    ));
    let plain_loop = mean_of(|rng| {
        let mut q: Vec<f64> =
            (0..40).map(|_| 20.0 * rng.sample::<f64, _>(StandardNormal)).collect();
        for t in 0..steps {
            let epsilon = (1.0 - 0.9 * f64::from(t) / 1000.0).max(0.1);
            let action = epsilon_greedy(&q, epsilon, rng);
            let target = 10.0 * rng.sample::<f64, _>(StandardNormal) + 0.95 * largest(&q);
            q[action] += 0.5 * (1.0 - f64::from(t) / f64::from(steps)) * (target - q[action]);
        }
        largest(&q)
    });
    assert_within_errors(
        measured(comparison.rows[0].metrics.overestimation.unwrap()),
        plain_loop,
        "overestimation",
    );
}

/// Q-learning on the Maxmin paper's MDP. Returns the largest value at A of the last iterate, and of the mean of all.
fn maxmin_mdp_loop(mean_reward: f64, episodes: u32, rng: &mut Xoshiro256PlusPlus) -> [f64; 2] {
    let mut normal = || 0.1 * rng.sample::<f64, _>(StandardNormal);
    let mut at_a = [normal(), normal()];
    let mut at_b: Vec<f64> = (0..8).map(|_| normal()).collect();
    let mut iterates = Vec::new();
    for episode in 0..episodes {
        let alpha = 0.5 * (1.0 - f64::from(episode) / f64::from(episodes));
        let action = epsilon_greedy(&at_a, 0.3, rng);
        let goes_left = action == 0;
        at_a[action] += alpha * (if goes_left { largest(&at_b) } else { 0.0 } - at_a[action]);
        iterates.push(at_a);
        if goes_left {
            let action = epsilon_greedy(&at_b, 0.3, rng);
            at_b[action] += alpha * (mean_reward + rng.random_range(-1.0..1.0) - at_b[action]);
            iterates.push(at_a);
        }
    }
    let mean = [0, 1]
        .map(|action| iterates.iter().map(|q| q[action]).sum::<f64>() / iterates.len() as f64);
    [largest(&at_a), largest(&mean)]
}

#[test]
fn a_budget_in_episodes_on_the_maxmin_mdp_is_that_of_a_plain_loop() {
    for (env, mean_reward) in [("maxmin-positive", 0.1), ("maxmin-negative", -0.1_f64)] {
        let comparison = compared(&format!(
            r#"envs: ["{env}"], alpha: [], decay: ["linear:0.5"], init: "normal:0.1", steps: "60 episodes", replicas: {REPLICAS}"#
        ));
        for (i, estimator) in [Estimator::Last, Estimator::Full].into_iter().enumerate() {
            let plain_loop =
                mean_of(|rng| maxmin_mdp_loop(mean_reward, 60, rng)[i] - mean_reward.max(0.0));
            let ours =
                measured(row(&comparison, "q-learning", estimator).metrics.overestimation.unwrap());
            assert_within_errors(ours, plain_loop, &format!("{env}, {estimator}"));
        }
    }
}

#[test]
fn episodes_of_one_length_are_so_many_steps() {
    let fields = r#"envs: ["machine"], algorithms: ["q-learning", "sarsa", "double-q"], time_limit: 4, extrapolation: 1, alpha: [0.1, 0.2]"#;
    let in_episodes = compared(&format!(r#"{fields}, steps: "2048 episodes""#));
    let in_steps = compared(&format!("{fields}, steps: 8192"));
    assert_eq!(in_episodes.rows.len(), in_steps.rows.len());
    for ours in &in_episodes.rows {
        let is_same = |row: &&Row| {
            (&row.learner, &row.step_size, row.estimator)
                == (&ours.learner, &ours.step_size, ours.estimator)
        };
        let expected = in_steps.rows.iter().find(is_same).unwrap();
        assert_close(&[ours.metrics.rmse.value], &[expected.metrics.rmse.value], 1e-9, "rmse");
    }
    assert!(in_episodes.to_string().contains("2,048 episodes for every estimate"));
}

#[test]
fn advice_for_a_budget_in_episodes_is_in_episodes_and_works() {
    let fields = r#"envs: ["twins"], alpha: [0.05], policies: ["uniform"]"#;
    let short = compared(&format!(r#"{fields}, steps: "200 episodes""#));
    assert!(short.rows.iter().all(|row| row.is_flagged));
    let advice = &short.warnings[0].advice[0].text;
    assert!(advice.contains(" episodes\""), "{advice}");
    let longer = compared(&format!("{fields}, {}", advice.replace('`', "")));
    assert!(!kinds(&longer.warnings).contains(&short.warnings[0].kind), "{:?}", longer.warnings);
}

#[test]
fn a_budget_in_episodes_that_cannot_be_spent_is_refused() {
    let never_ends =
        Experiment::from_ron(r#"Experiment(envs: ["machine"], steps: "5 episodes")"#, &[]);
    assert!(never_ends.unwrap_err().to_string().contains("give a `time_limit`"));
    let sweeps = compared(r#"envs: ["twins"], algorithms: ["synchronous-q"], steps: "5 episodes""#);
    assert_eq!(sweeps.count(CellState::Failed), 1);

    let trap = r#"Table(discount: 0.5, start: {"a": 1}, terminal: ["end"], transitions: [
        (state: "a", action: "go", next: "end", prob: 0.5), (state: "a", action: "go", next: "trap", prob: 0.5),
        (state: "trap", action: "stay", next: "trap", prob: 1)])"#;
    let text = r#"Experiment(envs: ["trap"], alpha: [0.1], replicas: 1, steps: "50 episodes")"#;
    let experiment =
        Experiment::from_ron(text, &[("trap", &Mdp::from_ron(trap).unwrap())]).unwrap();
    let trapped = compare(&experiment, &Default::default()).unwrap();
    assert!(trapped.cells[0].error.as_ref().unwrap().contains("had not ended"));
}

#[test]
fn an_extrapolation_under_a_decaying_epsilon_warns_until_the_decay_ends_in_the_burn_in() {
    let warns = |policy: &str| {
        let comparison = compared(&format!(
            r#"envs: ["machine"], policies: ["epsilon-greedy:{policy}"], steps: 4e5"#
        ));
        kinds(&comparison.warnings).contains(&WarningKind::DecayingEpsilon)
    };
    assert_eq!(
        ["visits:0.1", "linear:1:0.3:1e6", "linear:1:0.3:1000"].map(warns),
        [true, true, false]
    );
}

/// The values are from value iteration on Gymnasium's own tables.
#[test]
fn the_taxis_have_their_known_values() {
    for (env, values) in [("taxi", [-1.263323, 6.327464]), ("taxi-rainy", [-3.763147, 2.247629])] {
        for (discount, value) in [0.9, 0.99].into_iter().zip(values) {
            // A table of zeros hardly moves at this step size, so it overestimates by −V*.
            let comparison = compared(&format!(
                r#"envs: ["{env}"], discount: {discount}, alpha: [1e-9], steps: 1, replicas: 1, estimators: ["last"]"#
            ));
            assert_close(
                &[-comparison.rows[0].metrics.overestimation.unwrap().value],
                &[value],
                1e-6,
                env,
            );
        }
    }
}
