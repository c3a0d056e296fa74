//! The catalogue's models against their known answers.

use qbias::catalogue::{
    Coupled, Exponential, LinearQ, LinearSa, LinearTd, LogisticSgd, Memoryless, Periodic, Sticky,
    baird,
};
use qbias::ndarray::{Array1, Array2, Array3, array};
use qbias::{Mdp, Model, ModelError, Simulation, StepSizes, analyse, simulate};

use crate::common::{Reference, assert_close, predicted};

#[track_caller]
fn assert_scalar(model: &impl Model, expected: [f64; 3]) {
    let analysis = analyse(model, &[0.7]).unwrap();
    assert_close(
        &[analysis.fixed_point[0], analysis.coefficient[0], analysis.stationary_covariance[[0, 0]]],
        &expected,
        1e-8,
        "θ*, V and W",
    );
}

#[test]
fn scalar_models_have_their_known_root_coefficient_and_variance() {
    assert_scalar(&Sticky::Printed, [1.0, 2.22011402, 1.71275941]);
    assert_scalar(&Sticky::Figures, [1.0, 5.33492947, 1.87942608]);
    assert_scalar(&Memoryless, [1.0, 0.0, 1.0]);
    assert_scalar(&Periodic, [1.0, 0.0, 0.0]);
    assert_scalar(&Exponential, [0.0, -0.25, 0.5]);
}

#[test]
fn the_coupled_model_has_its_known_answers() {
    let analysis = analyse(&Coupled, &[0.0, 0.0]).unwrap();
    let root = [0.583494924, 0.362390445];
    let v = [-0.068225154, -0.106469398];
    let w = [0.359805173, 0.154438246, 0.154438246, 0.635141620];
    assert_close(&analysis.fixed_point.to_vec(), &root, 1e-8, "θ*");
    assert_close(&analysis.coefficient.to_vec(), &v, 1e-8, "V");
    assert_close(
        &analysis.stationary_covariance.iter().copied().collect::<Vec<_>>(),
        &w,
        1e-8,
        "W",
    );
    assert_close(
        &analysis.memory_term.to_vec(),
        &[-0.026324165, -0.039415893],
        1e-8,
        "memory term",
    );
    assert_close(
        &(&analysis.memory_term + &analysis.curvature_term).to_vec(),
        &v,
        1e-8,
        "both terms",
    );
    assert_close(
        &[analysis.coefficient_of(|theta| theta[0] * theta[1]).unwrap()],
        &[root[1] * v[0] + root[0] * v[1] + w[1]],
        1e-8,
        "V_h",
    );
}

#[test]
fn linear_sa_has_the_slope_of_its_exact_mean() {
    // On a symmetric chain, the means mₓ = E[θ | X = x] solve m = K (m + α (a m + b)).
    let stay = 0.8;
    let a = [-0.5, -2.0];
    let b = [1.0, 3.0];
    let exact_mean = |alpha: f64| {
        let row = |x: usize| {
            let k = |y: usize| if x == y { stay } else { 1.0 - stay };
            (
                [0, 1].map(|y| f64::from(x == y) - k(y) * (1.0 + alpha * a[y])),
                alpha * (k(0) * b[0] + k(1) * b[1]),
            )
        };
        let ([p, q], u) = row(0);
        let ([r, s], v) = row(1);
        (u * (s - r) + v * (p - q)) / (p * s - q * r) / 2.0
    };
    let model = LinearSa::new(
        array![[stay, 1.0 - stay], [1.0 - stay, stay]],
        array![[[a[0]]], [[a[1]]]],
        array![[b[0]], [b[1]]],
    )
    .unwrap();
    let analysis = analyse(&model, &[0.0]).unwrap();
    assert_close(
        &[analysis.fixed_point[0], analysis.coefficient[0], analysis.curvature_term[0]],
        &[1.6, (exact_mean(1e-4) - exact_mean(-1e-4)) / 2e-4, 0.0],
        1e-6,
        "linear",
    );
    assert!(
        LinearSa::new(Array2::eye(2), Array3::zeros((2, 1, 2)), Array2::zeros((2, 1))).is_err()
    );
}

#[test]
fn fifty_logistic_regressions_on_a_hundred_states_keep_their_own_answers() {
    // States 2i and 2i + 1 have the feature ±cᵢ eᵢ, and the labels of the weight wᵢ. Each coordinate is then a
    // regression of its own, with W = ½ and V = −cᵢ (1 − 2σ(cᵢwᵢ))/4 whatever the chain.
    let c = |i: usize| 1.0 + i as f64 / 50.0;
    let w = |i: usize| (i as f64).sin();
    let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
    let feature = |x: usize| c(x / 2) * if x.is_multiple_of(2) { 1.0 } else { -1.0 };
    let kernel =
        Array2::from_shape_fn((100, 100), |(x, y)| f64::from((100 + y - x) % 100 < 2) / 2.0);
    let features = Array2::from_shape_fn((100, 50), |(x, i)| f64::from(x / 2 == i) * feature(x));
    let model = LogisticSgd::new(
        kernel,
        features,
        Array1::from_shape_fn(100, |x| sigmoid(feature(x) * w(x / 2))),
    )
    .unwrap();
    let analysis = analyse(&model, &[0.0; 50]).unwrap();
    assert_close(&analysis.fixed_point.to_vec(), &(0..50).map(w).collect::<Vec<_>>(), 1e-10, "θ*");
    assert_close(
        &analysis.coefficient.to_vec(),
        &(0..50).map(|i| -c(i) * (1.0 - 2.0 * sigmoid(c(i) * w(i))) / 4.0).collect::<Vec<_>>(),
        1e-10,
        "V",
    );
}

#[test]
fn with_one_feature_for_each_value_the_linear_methods_are_tabular() {
    let mdp = Mdp::load("ladder").unwrap();
    let reference = Reference::of("ladder");
    for row in reference.analytic.iter().filter(|row| row.algorithm == "q-learning") {
        let analysis = analyse(
            &LinearQ::new(&mdp, Array2::eye(6), &row.policy.parse().unwrap()).unwrap(),
            &[0.0; 6],
        )
        .unwrap();
        assert_close(&analysis.coefficient.to_vec(), &row.coefficient, 1e-9, &row.policy);
    }
    // Off policy, TD(0) finds the target's values.
    let values: Vec<f64> = predicted(&mdp, "expected-sarsa", "uniform")
        .fixed_point
        .chunks(2)
        .map(|q| (q[0] + q[1]) / 2.0)
        .collect();
    let model = LinearTd::new(&mdp, Array2::eye(3), &[0.8, 0.2].repeat(3), &[0.5; 6]).unwrap();
    assert_close(
        &analyse(&model, &[0.0; 3]).unwrap().fixed_point.to_vec(),
        &values,
        1e-10,
        "values",
    );
    assert!(LinearTd::new(&mdp, Array2::eye(3), &[1.0, 0.0].repeat(3), &[0.5; 6]).is_err());
    assert!(LinearQ::new(&mdp, Array2::eye(3), &Default::default()).is_err());
}

#[test]
fn bairds_counterexample_is_unstable() {
    let start = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 10.0, 1.0];
    for guess in [start, [0.0; 8]] {
        assert!(
            matches!(analyse(&baird(), &guess), Err(ModelError::NotHurwitz(rate)) if rate > 0.1),
            "{:?}",
            analyse(&baird(), &guess)
        );
    }
    assert_eq!(
        simulate(&baird(), &start, &Simulation::new(StepSizes::new([0.01]).unwrap(), 1_000_000)),
        Err(ModelError::Diverged(0.01))
    );
}
