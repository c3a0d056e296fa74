//! The fixed point, V, the exact bias and the limit of stability.

use qbias::ndarray::{Array2, array};
use qbias::{Approximation, Mdp, Noise, TdModel, Transition, WarningKind};

use super::{model, one_hot, predicted_at, references};
use crate::common::{assert_close, assert_within_errors, message, options, predicted, whole};

const SETTINGS: [(&str, &str); 7] = [
    ("q-learning", "epsilon-greedy:0.3"),
    ("q-learning", "softmax:3"),
    ("sarsa", "uniform"),
    ("sarsa", "epsilon-greedy:0.3"),
    ("sarsa", "softmax:3"),
    ("mellowmax:1", "softmax:5"),
    ("formula:0.7*max(q)+0.3*mean(q)", "uniform"),
];

#[test]
fn the_reference_has_these_fixed_points_coefficients_and_exact_biases() {
    for (mdp, reference) in references() {
        for row in reference.analytic {
            let what = format!("{}, {} under {}", mdp.name(), row.algorithm, row.policy);
            let prediction = predicted(&mdp, &row.algorithm, &row.policy);
            assert_close(&prediction.weights.unwrap().fixed_point, &row.weights, 1e-9, &what);
            assert_close(&prediction.fixed_point, &row.fixed_point, 1e-9, &what);
            assert_close(&whole(&prediction.coefficient.unwrap()), &row.coefficient, 1e-9, &what);
        }
        for row in reference.exact {
            let level =
                predicted_at(&mdp, &row.algorithm, &row.policy, &[row.alpha]).levels.remove(0);
            assert_eq!(level.explanation.approximation, Some(Approximation::Exact));
            assert_close(&whole(&level.bias.unwrap()), &row.bias, 1e-8, &row.algorithm);
        }
    }
}

/// `analyse` shares no formula with the prediction: it differentiates the outcomes themselves.
#[test]
fn v_and_the_variances_are_those_of_the_generic_analysis() {
    for (name, (algorithm, policy)) in
        ["machine", "ladder"].into_iter().flat_map(|name| SETTINGS.map(|own| (name, own)))
    {
        let what = format!("{name}, {algorithm} under {policy}");
        let mdp = model(name);
        let prediction = predicted(&mdp, algorithm, policy);
        let generic =
            TdModel::new(&mdp, &algorithm.parse().unwrap(), &policy.parse().unwrap()).unwrap();
        let analysis = qbias::analyse(&generic, &generic.fixed_point()).unwrap();
        let weights = prediction.weights.unwrap();
        assert_close(&weights.fixed_point, &analysis.fixed_point.to_vec(), 1e-9, &what);
        assert_close(&weights.coefficient, &analysis.coefficient.to_vec(), 1e-8, &what);

        let text = std::fs::read_to_string(super::file(&format!("{name}.csv"))).unwrap();
        let numbers = text.lines().skip(1).flat_map(|line| line.split(',').skip(2));
        let numbers: Vec<f64> = numbers.map(|number| number.parse().unwrap()).collect();
        let features =
            Array2::from_shape_vec((mdp.entries().len(), weights.fixed_point.len()), numbers)
                .unwrap();
        for (variances, covariance) in [
            (prediction.stationary_variance, analysis.stationary_covariance),
            (prediction.asymptotic_variance, analysis.asymptotic_covariance),
        ] {
            let expected = features.dot(&covariance).dot(&features.t()).diag().to_vec();
            assert_close(&whole(&variances.unwrap()), &expected, 1e-8, &what);
        }
    }
}

#[test]
fn one_feature_for_each_entry_gives_the_theory_of_the_table() {
    let averaged = [("q-learning with averaged-greedy", "softmax:3")];
    for name in ["machine", "ladder"] {
        let table = Mdp::load(name).unwrap();
        for (algorithm, policy) in SETTINGS.into_iter().chain(averaged) {
            let what = format!("{name}, {algorithm} under {policy}");
            let [expected, found] =
                [&table, &one_hot(&table)].map(|mdp| predicted(mdp, algorithm, policy));
            assert_close(&found.fixed_point, &expected.fixed_point, 1e-9, &what);
            assert_close(
                &whole(&found.coefficient.unwrap()),
                &whole(&expected.coefficient.unwrap()),
                1e-8,
                &what,
            );
            assert_eq!(found.target.distance == 0.0, expected.target.distance == 0.0, "{what}");
        }
        for (algorithm, policy) in
            [("sarsa", "uniform"), ("sarsa with averaged-greedy", "epsilon-greedy:0.3")]
        {
            let [expected, found] = [&table, &one_hot(&table)]
                .map(|mdp| predicted_at(mdp, algorithm, policy, &[0.3]).levels.remove(0));
            assert_close(
                &whole(&found.bias.unwrap()),
                &whole(&expected.bias.unwrap()),
                1e-8,
                algorithm,
            );
        }
    }
    let tied =
        predicted(&one_hot(&Mdp::load("twins").unwrap()), "q-learning", "epsilon-greedy:0.3");
    assert_eq!(tied.coefficient, None);
    assert!(message(&tied.warnings, WarningKind::TiedActions).contains("table"));
}

#[test]
fn features_that_depend_on_the_others_leave_the_fixed_point_as_it_is() {
    let machine = Mdp::load("machine").unwrap();
    let own = array![
        [0.87, -0.46, -0.16],
        [0.91, 0.29, 0.3],
        [-0.3, -0.95, 0.1],
        [0.08, -0.87, -0.48],
        [-0.08, -0.99, -0.1]
    ];
    // The first again, the sum of the others, and zeros.
    let mixing =
        array![[1., 0., 0., 1., 0., 0.], [0., 1., 0., 0., 1., 0.], [0., 0., 1., 0., 1., 0.]];
    let wide = machine.with_feature_matrix(own.dot(&mixing).view()).unwrap();
    for (algorithm, policy) in SETTINGS {
        let [expected, found] =
            [&model("machine"), &wide].map(|mdp| predicted(mdp, algorithm, policy));
        assert_close(&found.fixed_point, &expected.fixed_point, 1e-9, algorithm);
        let weights = found.weights.unwrap().fixed_point;
        assert_close(&[weights[3], weights[5]], &[weights[0], 0.0], 1e-9, "the shortest weights");
    }
    // A feature that stands twice learns as one that is √2 times as long.
    let twice = own.dot(&array![[1., 0., 0., 1.], [0., 1., 0., 0.], [0., 0., 1., 0.]]);
    let longer = own.dot(&Array2::from_diag(&array![2f64.sqrt(), 1., 1.]));
    let [twice, longer] = [twice, longer].map(|matrix| {
        predicted_at(
            &machine.with_feature_matrix(matrix.view()).unwrap(),
            "expected-sarsa",
            "uniform",
            &[0.2],
        )
    });
    assert_close(
        &whole(twice.levels[0].bias.as_ref().unwrap()),
        &whole(longer.levels[0].bias.as_ref().unwrap()),
        1e-8,
        "the bias",
    );
    assert_close(
        &[twice.max_step_size.unwrap()],
        &[longer.max_step_size.unwrap()],
        0.01,
        "the limit",
    );
}

#[test]
fn boyans_chain_has_its_known_weights_and_bias() {
    let prediction =
        predicted_at(&Mdp::load("boyan-chain").unwrap(), "q-learning", "uniform", &[0.1]);
    assert_close(&prediction.weights.unwrap().fixed_point, &[-24.0, -16.0, -8.0, 0.0], 1e-10, "θ*");
    assert_eq!(prediction.target.distance, 0.0);
    let of_weights: Vec<f64> =
        whole(prediction.levels[0].bias.as_ref().unwrap()).into_iter().step_by(4).collect();
    assert_close(&of_weights, &[0.04657287, 0.02624785, 0.00615942, -0.00502087], 1e-8, "the bias");
}

/// Sutton and Barto (2018), example 9.1.
#[test]
#[ignore = "takes many seconds"]
fn the_random_walk_of_1000_states_has_its_known_weights() {
    let mut builder =
        Mdp::builder("walk", 1.0).start("500", 1.0).terminal("left").terminal("right");
    for state in 1..=1000 {
        let step = |next: String, count: i32| {
            Transition::new(state.to_string(), "go", next, f64::from(count.max(0)) / 200.0)
        };
        for next in
            (state - 100..=state + 100).filter(|&next| next != state && (1..=1000).contains(&next))
        {
            builder = builder.transition(step(next.to_string(), 1));
        }
        builder = builder.transition(step("left".into(), 101 - state).reward(-1.0));
        builder = builder.transition(step("right".into(), state - 900).reward(1.0));
    }
    let mdp = builder.build().unwrap().with_features("groups:10").unwrap();
    let result = qbias::run(&mdp, &options("uniform", &[0.1, 0.2], 2_000_000)).unwrap();
    let expected =
        [-0.6932, -0.4805, -0.3033, -0.1458, -0.0009, 0.1224, 0.2497, 0.3881, 0.5437, 0.7305];
    assert_close(&result.weights.unwrap().fixed_point, &expected, 5e-5, "θ*");
    for (level, entry) in result
        .levels
        .iter()
        .flat_map(|level| (0..1000).step_by(100).map(move |entry| (level, entry)))
    {
        assert_eq!(level.explanation.approximation, Some(Approximation::Exact));
        let predicted = level.predicted_bias.as_ref().unwrap()[entry].unwrap();
        assert_within_errors(
            (level.bias[entry].unwrap(), level.bias_stderr[entry].unwrap()),
            (predicted, 0.0),
            "the bias",
        );
    }
}

/// Every step is an episode with φ = 1 or 3, so θ is multiplied by 1 − αφ², whose mean square is below 1 up to α = 2 E[φ²]/E[φ⁴].
/// The mean alone would be stable up to 2/E[φ²] = 0.4.
#[test]
fn the_largest_stable_step_size_is_that_of_the_second_moments() {
    let mut builder = Mdp::builder("draws", 0.9).terminal("end");
    for state in ["short", "long"] {
        builder = builder.start(state, 0.5).transition(
            Transition::new(state, "go", "end", 1.0).reward(1.0).noise(Noise::Normal { sd: 1.0 }),
        );
    }
    let mdp = builder.build().unwrap().with_feature_matrix(array![[1.0], [3.0]].view()).unwrap();
    let prediction = predicted_at(&mdp, "q-learning", "uniform", &[0.2, 0.3]);
    assert_close(&[prediction.max_step_size.unwrap() / (10.0 / 41.0)], &[1.0], 0.01, "the limit");
    assert!(prediction.levels[0].bias.is_some() && prediction.levels[1].bias.is_none());
    assert!(message(&prediction.warnings, WarningKind::NoClosure).contains("no finite variance"));
}

#[test]
fn where_a_gap_is_inside_the_noise_there_is_no_prediction() {
    let limit =
        predicted(&model("ladder"), "q-learning", "epsilon-greedy:0.3").first_order_limit.unwrap();
    let prediction = predicted_at(
        &model("ladder"),
        "q-learning",
        "epsilon-greedy:0.3",
        &[0.9 * limit, 1.1 * limit],
    );
    assert!(prediction.levels[0].bias.is_some() && prediction.levels[1].bias.is_none());
    assert!(
        message(&prediction.warnings, WarningKind::NearlyTiedActions).contains("no prediction")
    );
}
