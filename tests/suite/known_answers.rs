//! Intervals, predictions and verdicts are held against the known fixed point and against each other.

use qbias::{
    Mdp, Noise, PredictOptions, Regime, RunOptions, RunResult, Status, Transition, WarningKind,
    predict, run,
};
use rand::{RngExt, SeedableRng};

use crate::common::{case, compared, has, kinds, l2, message, options, run_builtin, with_discount};

const LADDER: [f64; 4] = [0.05, 0.1, 0.2, 0.4];

fn load(name: &str) -> Mdp {
    Mdp::load(case(name)).unwrap()
}

fn without_theory(policy: &str, steps: u64) -> RunOptions {
    let mut options = options(policy, &LADDER, steps);
    options.predict = false;
    options
}

/// The largest error of an entry that is ok, in half-widths of its interval.
fn worst_miss(result: &RunResult) -> f64 {
    let estimate = &result.extrapolated;
    let misses = (0..result.status.len()).filter(|&i| result.status[i] == Status::Ok).map(|i| {
        (estimate.mean[i] - result.fixed_point[i]).abs()
            / (estimate.upper[i].unwrap() - estimate.mean[i])
    });
    misses.fold(0.0, f64::max)
}

/// 2 to 4 states with two actions. By turns, some actions have a rare gain, a rare loss, or heavy noise.
fn hard_model(seed: u64) -> Mdp {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    let states: usize = rng.random_range(2..=4);
    let mut builder = Mdp::builder(format!("hard-{seed}"), 0.9).start("0", 1.0);
    for state in 0..states {
        for action in 0..2 {
            let to = |next: usize, p: f64| {
                Transition::new(state.to_string(), action.to_string(), next.to_string(), p)
            };
            let is_hard = rng.random_bool(0.5);
            let rare = if is_hard && seed % 3 != 2 {
                10f64.powf(rng.random_range(-3.0..-2.0))
            } else {
                0.0
            };
            if rare > 0.0 {
                let sign = if seed.is_multiple_of(3) { 1.0 } else { -1.0 };
                builder = builder
                    .transition(to(state, rare).reward(sign * rng.random_range(0.5..1.5) / rare));
            }
            let sd = if is_hard && seed % 3 == 2 {
                rng.random_range(5.0..30.0)
            } else {
                rng.random_range(0.0..1.0)
            };
            let reward = rng.random_range(0.0..2.0);
            let share = rng.random_range(0.1..0.9);
            for (next, p) in
                [((state + 1) % states, share), (rng.random_range(0..states), 1.0 - share)]
            {
                builder = builder.transition(
                    to(next, p * (1.0 - rare)).reward(reward).noise(Noise::Normal { sd }),
                );
            }
        }
    }
    builder.build().unwrap()
}

#[test]
#[ignore = "a long simulation"]
fn on_hard_models_all_intervals_hold_in_95_runs_of_100() {
    const RUNS: u64 = 50;
    let mut misses = 0.0;
    for seed in 1..=RUNS {
        let policy = if seed % 2 == 0 { "uniform" } else { "epsilon-greedy:0.3" };
        let result = run(&hard_model(seed), &without_theory(policy, 500_000)).unwrap();
        let miss = worst_miss(&result);
        assert!(
            miss < 1.3 || has(&result.warnings, WarningKind::IntervalMisses),
            "seed {seed}: {miss} half-widths"
        );
        misses += f64::from(miss > 1.0);
    }
    let expected = 0.05 * RUNS as f64;
    assert!(misses < expected + crate::common::WITHIN_ERRORS * expected.sqrt(), "{misses}");
}

#[test]
#[ignore = "takes many seconds"]
fn a_tolerance_is_not_met_while_a_bias_is_left_that_the_averages_do_not_show() {
    let mut options = RunOptions::default();
    options.tolerance = Some(0.2);
    options.budget = Some(1_000_000_000);
    options.predict = false;
    let result = run(&load("lottery.ron"), &options).unwrap();
    assert!(
        result.extrapolated.mean[0] - result.fixed_point[0] > 0.2 && worst_miss(&result) <= 1.0
    );
    assert!(
        has(&result.warnings, WarningKind::ToleranceNotMet)
            && result.to_string().contains("is not met")
    );
}

#[test]
#[ignore = "takes many seconds"]
fn a_wrong_prediction_is_withheld_before_a_run_has_to_refute_it() {
    // Only the Gaussian closure takes Maxmin under ε-greedy, and this noise is far from normal.
    let mut maxmin = options("epsilon-greedy:0.3", &[0.1, 0.2], 2_000_000);
    maxmin.algorithm = "maxmin:2".parse().unwrap();
    let result = run(&crate::common::lottery(), &maxmin).unwrap();
    assert!(result.levels.iter().all(|level| level.predicted_bias.is_none()));

    for name in ["machine", "twins", "garnet"] {
        let result = run_builtin(name, &options("epsilon-greedy:0.3", &LADDER, 1_000_000));
        assert!(!has(&result.warnings, WarningKind::PredictionDisagrees), "{name}");
    }
}

#[test]
fn a_gap_that_one_update_can_jump_is_not_smooth() {
    let gain = std::fs::read_to_string(case("wide-gap-jackpot.ron")).unwrap();
    // The same with a rare loss on the better action, and with the jackpot one state further on.
    let loss = gain.replace("10000.0", "-10000.0").replace("-50.0", "50.0");
    let later =
        gain.replace(r#"state: "s", action: "lot""#, r#"state: "t", action: "lot""#).replace(
            "transitions: [",
            r#"transitions: [(state: "s", action: "go", next: "t", prob: 1),"#,
        );
    for text in [gain, loss, later] {
        let mut options = PredictOptions::default();
        options.policy = "uniform".parse().unwrap();
        options.alpha = Some(vec![0.001, 0.05]);
        let prediction = predict(&Mdp::from_ron(&text).unwrap(), &options).unwrap();
        let regimes: Vec<_> =
            prediction.levels.iter().map(|level| level.explanation.regime.unwrap()).collect();
        assert_eq!(regimes, [Regime::Smooth, Regime::Crossover], "{text}");
        assert!(
            message(&prediction.warnings, WarningKind::NearlyTiedActions).contains("in one update")
        );
    }
}

#[test]
fn differences_that_rounding_hides_are_pointed_out_and_subtracting_the_offset_cures_it() {
    let noisy = std::fs::read_to_string(case("offset-1e13.ron")).unwrap();
    let is_imprecise = |text: &str| {
        has(&qbias::check(&Mdp::from_ron(text).unwrap()).warnings, WarningKind::Imprecise)
    };
    assert!(is_imprecise(&noisy) && is_imprecise(&noisy.replace(", noise: Normal(sd: 1.0)", "")));

    let shifted = noisy.replace("1000000000000", "");
    assert!(!is_imprecise(&shifted));
    assert_eq!(Mdp::from_ron(&shifted).unwrap().action_gaps(), [Some(1.0)]);
}

#[test]
fn the_verdict_gives_one_replica_and_all_entries_too() {
    let mut options = without_theory("epsilon-greedy:0.3", 500_000);
    options.details = true;
    let result = run_builtin("frozen-lake-8x8", &options);
    let verdict = result.verdict.unwrap();
    let errors = |table: &[f64], only_ok: bool| {
        let entries = (0..table.len()).filter(|&i| !only_ok || result.status[i] == Status::Ok);
        l2(entries.map(|i| table[i] - result.fixed_point[i]))
    };
    let replicas = &result.details.as_ref().unwrap().replicas;
    let of_one = l2(replicas.iter().map(|tables| errors(&tables[0], true))) / 4.0;
    crate::common::assert_close(
        &[
            verdict.plain_error_of_one_replica.unwrap(),
            verdict.extrapolated_error_of_all_entries.unwrap(),
        ],
        &[of_one, errors(&result.extrapolated.mean, false)],
        1e-12,
        "errors",
    );
    let text = result.to_string();
    let scope = text.lines().find(|line| line.starts_with("Errors are L2 norms")).unwrap();
    assert!(
        verdict.entries < 212 && text.contains(&format!("Entries: {} ok", verdict.entries)),
        "{text}"
    );
    assert!(
        scope.contains("over all")
            && scope.contains("replicas pooled")
            && text.contains("One learner's error"),
        "{scope}"
    );
}

#[test]
#[ignore = "a long simulation"]
fn a_stuck_corner_condemns_only_what_it_spoils() {
    let lake = with_discount("frozen-lake-8x8", 0.99);
    let mut options = options("epsilon-greedy:0.1", &[0.1], 10_000_000);
    options.burn_in = Some(20_000_000);
    options.predict = false;
    let stuck = run(&lake, &options).unwrap();
    options.init = "0.9".parse().unwrap();
    let cured = run(&lake, &options).unwrap();
    assert!(has(&stuck.warnings, WarningKind::Stuck) && !has(&cured.warnings, WarningKind::Stuck));

    let status_of = |state: &str| {
        stuck.status[stuck.entries.iter().position(|entry| entry.0 == state).unwrap()]
    };
    assert_eq!(["48", "56", "40"].map(status_of), [Status::Stuck; 3]);
    assert_eq!(["7", "15", "23"].map(status_of), [Status::Ok; 3]);
    for entry in (0..212).filter(|&entry| stuck.status[entry] == Status::Ok) {
        let of = |result: &RunResult| {
            (result.levels[0].mean[entry], result.levels[0].stderr.as_ref().unwrap()[entry])
        };
        crate::common::assert_within_errors(
            of(&stuck),
            of(&cured),
            &format!("{:?}", stuck.entries[entry]),
        );
    }
}

#[test]
fn a_decaying_step_size_that_is_stuck_is_flagged() {
    let with = |env: &str| {
        compared(&format!(r#"envs: ["{env}"], alpha: [], decay: ["visits:0.7"], steps: 1e5"#))
    };
    let stuck = with("river-swim");
    let sound = with("machine");
    assert!(
        stuck.rows.iter().all(|row| row.is_flagged) && has(&stuck.warnings, WarningKind::Stuck)
    );
    assert!(sound.rows.iter().all(|row| !row.is_flagged) && sound.warnings.is_empty());
}

#[test]
fn a_comparison_warns_of_its_extrapolation_as_a_run_does() {
    let comparison = compared(&format!(
        r#"envs: ["twins"], policies: ["uniform"], alpha: {LADDER:?}, extrapolation: "1", steps: 1e6, burn_in: 1e5"#
    ));
    let mut options = without_theory("uniform", 1_000_000);
    options.burn_in = Some(100_000);
    options.extrapolation = "1".parse().unwrap();
    assert_eq!(kinds(&comparison.warnings), kinds(&run_builtin("twins", &options).warnings));
    assert!(has(&comparison.warnings, WarningKind::DoubtfulExponent));
}
