//! The theorems of Allmeier and Gast (2024), and the objects that they are about.

use qbias::catalogue::{Exponential, LinearSa, Memoryless, Periodic, Sticky};
use qbias::ndarray::array;
use qbias::{
    Simulation, StepSizes, analyse, extrapolate, flow, hybrid, recurrence, simulate, trajectories,
};

use crate::common::{WITHIN_ERRORS, assert_close, assert_within_errors, fitted_order};

fn simulation(alphas: &[f64], steps: u64, replicas: usize) -> Simulation {
    let mut simulation = Simulation::new(StepSizes::new(alphas).unwrap(), steps);
    simulation.replicas = replicas;
    simulation
}

fn mean_and_stderr(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / values.len() as f64;
    (mean, (values.map(|x| (x - mean).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt())
}

#[test]
fn the_flow_and_the_recurrence_have_their_closed_forms() {
    // θ′ = 1 − exp θ gives exp(−θ) = 1 + (exp(−θ₀) − 1) exp(−t).
    let times = [0.0, 0.1, 1.0, 1.0, 30.0];
    let exact = times.map(|t: f64| -(((-5.0_f64).exp() - 1.0) * (-t).exp()).ln_1p());
    assert_close(
        &flow(&Exponential, &[5.0], &times).unwrap().column(0).to_vec(),
        &exact,
        1e-9,
        "flow",
    );
    let exact: Vec<f64> = (0..=20).map(|n| 1.0 - 0.95_f64.powi(n)).collect();
    assert_close(
        &recurrence(&Memoryless, &[0.0], 0.1, 20).unwrap().column(0).to_vec(),
        &exact,
        1e-14,
        "recurrence",
    );
    assert!(
        flow(&Exponential, &[5.0], &[1.0, 0.5]).is_err()
            && recurrence(&Memoryless, &[0.0], 0.1, usize::MAX).is_err()
    );
}

#[test]
fn averages_and_hybrids_follow_from_the_iterates() {
    let simulation = simulation(&[0.1], 30, 1);
    let run = &trajectories(&Sticky::Printed, &[3.0], &simulation, &(0..=30).collect::<Vec<_>>())
        .unwrap()[0][0];
    let iterates = run.last.column(0).to_vec();
    let mean =
        |from: usize, to: usize| iterates[from..=to].iter().sum::<f64>() / (to + 1 - from) as f64;
    let sparse = &trajectories(&Sticky::Printed, &[3.0], &simulation, &[29, 0]).unwrap()[0][0];
    assert_close(
        &[
            sparse.last[[0, 0]],
            sparse.average[[0, 0]],
            sparse.tail_average[[0, 0]],
            sparse.average[[1, 0]],
        ],
        &[iterates[29], mean(1, 29), mean(15, 29), 3.0],
        1e-13,
        "n = 29",
    );

    let onward = recurrence(&Sticky::Printed, &[iterates[12]], 0.1, 18).unwrap().column(0).to_vec();
    assert_eq!(
        hybrid(&Sticky::Printed, &[3.0], &simulation, 12).unwrap()[0][0].column(0).to_vec(),
        [&iterates[..12], &onward].concat()
    );
}

#[test]
fn theorem_1_the_mean_follows_the_flow_within_order_alpha_at_all_times() {
    // For h = (θ − 1)² the distance is the variance, at most α/(1 − α), and a little from the mean: the
    // chain's first state is not random, and Euler's steps lag. So 1.25 α bounds it.
    let h = |theta: f64| (theta - 1.0).powi(2);
    let times = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
    let limit = analyse(&Memoryless, &[0.0])
        .unwrap()
        .coefficient_of(|theta| (theta[0] - 1.0) * (theta[0] - 1.0))
        .unwrap();
    let path = flow(&Memoryless, &[0.0], &times).unwrap();
    for alpha in [0.02, 0.005] {
        let runs = trajectories(
            &Memoryless,
            &[0.0],
            &simulation(&[alpha], 1, 2000),
            &times.map(|t| (t / alpha).round() as u64),
        )
        .unwrap();
        let distance = |i: usize| {
            mean_and_stderr(
                runs.iter().map(|run| (h(run[0].last[[i, 0]]) - h(path[[i, 0]])) / alpha),
            )
        };
        for (distance, stderr) in (0..times.len()).map(distance) {
            assert!(
                distance.abs() < 1.25 + WITHIN_ERRORS * stderr,
                "α = {alpha}: {distance} ± {stderr}"
            );
            assert!(
                1.25 + 2.0 * WITHIN_ERRORS * stderr < 1.0 / alpha.sqrt(),
                "order √α would pass"
            );
        }
        assert_within_errors(distance(times.len() - 1), (limit, 0.0), "the limit V_h");
    }
}

#[test]
#[ignore = "a long simulation"]
fn theorem_2_the_bias_is_alpha_v_up_to_order_two_and_extrapolation_leaves_that() {
    let model = LinearSa::new(
        array![[0.9, 0.1], [0.1, 0.9]],
        array![[[-0.1]], [[-1.9]]],
        array![[1.0], [-1.0]],
    )
    .unwrap();
    let analysis = analyse(&model, &[0.0]).unwrap();
    let alphas = [0.05, 0.1, 0.2];
    let samples =
        |alphas: &[f64]| simulate(&model, &[0.0], &simulation(alphas, 2_000_000, 16)).unwrap();
    let errors: Vec<(f64, f64, f64)> = samples(&alphas)
        .levels()
        .iter()
        .zip(alphas)
        .map(|(level, alpha)| {
            (alpha, level.mean[0] - analysis.fixed_point[0], level.stderr.as_ref().unwrap()[0])
        })
        .collect();
    let beyond_v = errors.iter().map(|&(alpha, bias, stderr)| {
        (alpha, (bias - alpha * analysis.coefficient[0]).abs(), stderr)
    });
    let extrapolated = alphas.windows(2).map(|pair| {
        let estimate = extrapolate(&samples(pair), &"1".parse().unwrap()).unwrap();
        (pair[0], (estimate.mean[0] - analysis.fixed_point[0]).abs(), estimate.stderr.unwrap()[0])
    });
    // Higher terms bend the slopes, so each must single out its order among the whole numbers.
    for (points, order) in
        [(errors.clone(), 1.0), (beyond_v.collect(), 2.0), (extrapolated.collect(), 2.0)]
    {
        let (slope, stderr) = fitted_order(&points);
        assert!(
            (slope - order).abs() < 0.5 && (slope - (order - 1.0)).abs() > WITHIN_ERRORS * stderr,
            "{slope} ± {stderr} for order {order}: {points:?}"
        );
    }
}

#[test]
#[ignore = "a long simulation"]
fn theorem_3_single_long_runs_concentrate_at_the_biased_limit() {
    let alpha = 0.2;
    let at = [200, 500_000];
    let limit = alpha * analyse(&Exponential, &[0.0]).unwrap().coefficient[0];
    let runs = trajectories(&Exponential, &[0.0], &simulation(&[alpha], 1, 40), &at).unwrap();
    // By quadrature the next term is −0.16 α². A radius of 0.4 α² is a third of the bias, and leaves seven
    // standard deviations of the long average beside that term.
    let outside = |i: usize| {
        runs.iter()
            .filter(|run| (run[0].average[[i, 0]] - limit).abs() > 0.4 * alpha * alpha)
            .count()
    };
    assert!(outside(0) > 20 && outside(1) == 0, "{} and {}", outside(0), outside(1));
}

#[test]
fn on_a_periodic_chain_the_last_iterate_oscillates_and_the_average_converges() {
    let alphas = [0.05, 0.1];
    let runs = trajectories(
        &Periodic,
        &[0.85],
        &simulation(&alphas, 1, 1),
        &[1000, 1001, 100_000, 100_001],
    )
    .unwrap()
    .remove(0);
    for (run, alpha) in runs.iter().zip(alphas) {
        let swing = alpha / (2.0 - alpha);
        assert_close(
            &run.last.column(0).to_vec(),
            &[1.0 + swing, 1.0 - swing].repeat(2),
            1e-12,
            "last",
        );
        assert!(
            (2..4).all(|i| (run.average[[i, 0]] - 1.0).abs() < 4e-5)
                && (run.average[[0, 0]] - 1.0).abs() > 1e-3
        );
    }
}

#[test]
#[ignore = "a long simulation"]
fn example_a2_has_its_known_bias_at_finite_step_sizes() {
    // Simulated independently, with standard errors up to 0.3.
    let alphas = [0.00125, 0.0025, 0.005, 0.01, 0.02];
    for (model, known) in [
        (Sticky::Printed, [2.5, 3.5, 7.0, 10.5, 8.6]),
        (Sticky::Figures, [5.7, 7.2, 13.5, 17.3, 13.4]),
    ] {
        let mut simulation = simulation(&alphas, 1_000_000, 16);
        simulation.burn_in = 50_000;
        for ((level, alpha), known) in
            simulate(&model, &[1.0], &simulation).unwrap().levels().iter().zip(alphas).zip(known)
        {
            let measured =
                ((level.mean[0] - 1.0) / alpha, level.stderr.as_ref().unwrap()[0] / alpha);
            assert_within_errors(measured, (known, 0.3), &format!("{model:?} at α = {alpha}"));
        }
    }
}
