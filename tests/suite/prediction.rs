//! The closed form against the reference values and against the generic path.

use proptest::collection::vec;
use proptest::prelude::*;
use qbias::ndarray::{Array1, Array2};
use qbias::{Garnet, Mdp, Model, Noise, Status, TdModel, Transition, WarningKind, analyse};

use crate::common::{Reference, assert_close, kinds, noisy_mdp, predicted, seeded, whole};

const NAMES: [&str; 4] = ["fixed point", "V", "diagonal of W", "asymptotic variance"];

/// The four vectors of `NAMES` over the recurrent entries, by the closed form.
fn closed_form(mdp: &Mdp, algorithm: &str, policy: &str) -> [Vec<f64>; 4] {
    let p = predicted(mdp, algorithm, policy);
    let recurrent =
        p.fixed_point.iter().zip(&p.status).filter(|(_, status)| **status == Status::Ok);
    let [v, w, a] = [p.coefficient, p.stationary_variance, p.asymptotic_variance]
        .map(|x| x.unwrap().into_iter().flatten().collect());
    [recurrent.map(|(q, _)| *q).collect(), v, w, a]
}

/// The same by the generic path, which finds the root from a zero table if asked to.
fn generic(mdp: &Mdp, algorithm: &str, policy: &str, from_zero: bool) -> [Vec<f64>; 4] {
    let model = TdModel::new(mdp, &algorithm.parse().unwrap(), &policy.parse().unwrap()).unwrap();
    let guess = if from_zero { vec![0.0; model.dimension()] } else { model.fixed_point() };
    let a = analyse(&model, &guess).unwrap();
    // The reported table is the mean of the method's tables.
    let mut entries = model.entries().to_vec();
    entries.sort_unstable();
    entries.dedup();
    let tables = (model.dimension() / entries.len()) as f64;
    let weights = |&entry: &usize| {
        model.entries().iter().map(|&e| f64::from(e == entry) / tables).collect::<Array1<f64>>()
    };
    let mean = |x: &Array1<f64>| entries.iter().map(weights).map(|w| w.dot(x)).collect();
    let variance =
        |x: &Array2<f64>| entries.iter().map(weights).map(|w| w.dot(&x.dot(&w))).collect();
    [
        mean(&a.fixed_point),
        mean(&a.coefficient),
        variance(&a.stationary_covariance),
        variance(&a.asymptotic_covariance),
    ]
}

#[test]
fn both_paths_give_the_reference_values() {
    let mut rows = 0;
    for env in ["machine", "ladder"] {
        let mdp = Mdp::load(env).unwrap();
        let reference = Reference::of(env);
        assert!(
            mdp.entries().eq(reference.entries.iter().map(|(state, action)| (&**state, &**action)))
        );
        for row in &reference.analytic {
            let expected = [
                &row.fixed_point,
                &row.coefficient,
                &row.stationary_variance,
                &row.asymptotic_variance,
            ];
            let paths = [
                ("closed", closed_form(&mdp, &row.algorithm, &row.policy)),
                ("generic", generic(&mdp, &row.algorithm, &row.policy, true)),
            ];
            for (path, actual) in paths {
                for i in 0..4 {
                    let what =
                        format!("{env}, {}, {}, {path}: {}", row.algorithm, row.policy, NAMES[i]);
                    assert_close(&actual[i], expected[i], 1e-10, &what);
                }
            }
            rows += 1;
        }
    }
    assert_eq!(rows, 22);
}

/// Up to five states with their own numbers of actions, repeated next states, every kind of noise,
/// several start states, and often terminal, transient and unreachable ones.
fn random_mdp() -> impl Strategy<Value = Mdp> {
    let noise = prop_oneof![
        Just(Noise::None),
        (0.1..2.0).prop_map(|sd| Noise::Normal { sd }),
        (0.1..2.0).prop_map(|half_width| Noise::Uniform { half_width }),
        (0.1..2.0).prop_map(|size| Noise::Coin { size }),
    ];
    let outcome = (0..60usize, 0.1..1.0, -2.0..2.0, noise);
    (vec(vec(vec(outcome, 1..=3), 1..=3), 1..=5), 0.3..0.95, any::<bool>()).prop_map(
        |(states, discount, is_episodic)| {
            let n = states.len();
            let builder = Mdp::builder("random", discount).terminal(n.to_string());
            let mut builder = if n > 1 {
                builder.start("0", 0.7).start("1", 0.3)
            } else {
                builder.start("0", 1.0)
            };
            for (state, actions) in states.iter().enumerate() {
                for (action, outcomes) in actions.iter().enumerate() {
                    let total: f64 = outcomes.iter().map(|outcome| outcome.1).sum();
                    for &(next, weight, reward, noise) in outcomes {
                        let next = next % (n + usize::from(is_episodic));
                        let transition = Transition::new(
                            state.to_string(),
                            action.to_string(),
                            next.to_string(),
                            weight / total,
                        );
                        builder = builder.transition(transition.reward(reward).noise(noise));
                    }
                }
            }
            builder.build().unwrap()
        },
    )
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn the_closed_form_equals_the_generic_path(
        mdp in random_mdp(),
        policy in prop::sample::select(&["uniform", "epsilon-greedy:0.3", "softmax:2"]),
        algorithm in prop::sample::select(&["q-learning", "expected-sarsa", "soft-q:1", "mellowmax:0.5"]),
    ) {
        prop_assume!(!qbias::check(&mdp).status.contains(&Status::SeveralClasses));
        let (closed, generic) = (closed_form(&mdp, algorithm, policy), generic(&mdp, algorithm, policy, false));
        for i in 0..4 {
            assert_close(&closed[i], &generic[i], 1e-8, NAMES[i]);
        }
    }
}

#[test]
fn the_paths_agree_where_some_entries_are_very_rare() {
    // Under ε = 0.1 the far corner of the slippery cliff is visited about once in 10⁵ steps.
    let mdp = Mdp::load("cliff-walking-slippery").unwrap();
    let closed = closed_form(&mdp, "q-learning", "epsilon-greedy:0.1");
    let generic = generic(&mdp, "q-learning", "epsilon-greedy:0.1", false);
    for i in 0..4 {
        assert_close(&closed[i], &generic[i], 1e-8, NAMES[i]);
    }
}

#[test]
fn the_bias_is_the_step_size_times_the_coefficient() {
    let prediction = predicted(&Mdp::load("machine").unwrap(), "q-learning", "uniform");
    let expected: Vec<f64> =
        whole(prediction.coefficient.as_ref().unwrap()).iter().map(|v| 0.1 * v).collect();
    assert_eq!(whole(prediction.levels[1].bias.as_ref().unwrap()), expected);
    assert_eq!(prediction.warnings, []);
}

#[test]
fn noisy_ties_have_no_coefficient_and_quiet_ones_no_bias() {
    let of = |env: &str| predicted(&Mdp::load(env).unwrap(), "q-learning", "epsilon-greedy:0.3");
    for env in ["twins", "frozen-lake-4x4"] {
        let prediction = of(env);
        assert_eq!((prediction.coefficient, &prediction.levels[0].bias), (None, &None));
        assert_eq!(kinds(&prediction.warnings), [WarningKind::TiedActions]);
    }
    let cliff = of("cliff-walking");
    assert_eq!(whole(&cliff.coefficient.unwrap()), [0.0; 148]);
    assert_eq!(cliff.warnings, []);
}

#[test]
fn a_tie_that_nothing_depends_on_is_harmless() {
    let bandit = noisy_mdp(&[("s", "a", "end", 1.0, 0.0), ("s", "b", "end", 1.0, 0.0)]);
    assert_eq!(predicted(&bandit, "q-learning", "uniform").warnings, []);
    assert_eq!(
        kinds(&predicted(&bandit, "q-learning", "epsilon-greedy:0.3").warnings),
        [WarningKind::TiedActions]
    );
}

#[test]
fn a_near_tie_names_the_step_size_below_which_it_is_none() {
    // The difference has variance α, so a gap of 0.8 is three deviations at α = 0.071.
    let bandit = noisy_mdp(&[("s", "a", "end", 1.0, 0.0), ("s", "b", "end", 1.0, 0.8)]);
    let warnings = predicted(&bandit, "q-learning", "epsilon-greedy:0.3").warnings;
    assert_eq!(kinds(&warnings), [WarningKind::NearlyTiedActions]);
    assert!(warnings[0].message.contains("only below α ≈ 0.071"), "{warnings:?}");
}

#[test]
fn what_cannot_be_computed_is_left_out_with_a_warning() {
    let greedy = predicted(&Mdp::load("machine").unwrap(), "q-learning", "epsilon-greedy:0");
    assert_eq!(
        (greedy.coefficient, kinds(&greedy.warnings)),
        (None, vec![WarningKind::NoPrediction])
    );

    let large =
        predicted(&Garnet::new(300, 4, 5).build().unwrap(), "q-learning", "epsilon-greedy:0.3");
    assert!(
        large.coefficient.is_some()
            && large.asymptotic_variance.is_some()
            && large.stationary_variance.is_none()
    );
    assert!(kinds(&large.warnings).contains(&WarningKind::NoPrediction));
}

#[test]
fn a_prediction_reports_its_progress_and_can_be_cancelled() {
    use std::ops::ControlFlow;

    let mdp = Mdp::load("twins").unwrap();
    let mut options = qbias::PredictOptions::default();
    options.threads = Some(1);
    let seen = std::sync::Mutex::new(Vec::new());
    let watched = qbias::predict_observed(&mdp, &options, &|progress: qbias::Progress| {
        seen.lock().unwrap().push((progress.done, progress.total));
        ControlFlow::Continue(())
    });
    assert_eq!(watched, qbias::predict(&mdp, &Default::default()));
    let seen = seen.into_inner().unwrap();
    assert!(
        seen.len() > 4
            && seen.is_sorted()
            && seen.last().is_some_and(|(done, total)| done == total)
    );
    assert_eq!(
        qbias::predict_observed(&mdp, &options, &|_| ControlFlow::Break(())),
        Err(qbias::Error::Cancelled)
    );
}
