//! Doubtful numbers come with a status and a warning.

use qbias::{Init, Mdp, Status, WarningKind, run};

use crate::common::{kinds, noisy_mdp, options, predicted, run_builtin, with_discount};

const GREEDY: &str = "epsilon-greedy:0.3";
const ALPHAS: [f64; 3] = [0.05, 0.1, 0.2];

#[test]
fn unreachable_and_transient_entries_have_no_bias() {
    let mdp = noisy_mdp(&[
        ("door", "in", "room", 1.0, 5.0),
        ("room", "stay", "room", 0.5, 1.0),
        ("room", "stay", "hall", 0.5, 0.0),
        ("hall", "back", "room", 1.0, 0.0),
        ("attic", "down", "room", 1.0, 9.0),
    ]);
    let result = run(&mdp, &options(GREEDY, &ALPHAS, 100_000)).unwrap();
    let prediction = predicted(&mdp, "q-learning", GREEDY);
    assert_eq!(result.status, [Status::Transient, Status::Ok, Status::Ok, Status::Unreachable]);
    assert_eq!(prediction.status, result.status);
    let level = &result.levels[0];
    for vector in [
        &level.bias,
        &level.bias_stderr,
        &result.extrapolated.lower,
        &prediction.coefficient.unwrap(),
    ] {
        assert_eq!(
            vector.iter().map(Option::is_some).collect::<Vec<_>>(),
            [false, true, true, false]
        );
    }
    assert_eq!(kinds(&result.warnings)[..2], [WarningKind::Unreachable, WarningKind::Transient]);
    assert_eq!(result.verdict.unwrap().entries, 2);
}

#[test]
fn several_recurrent_classes_have_no_bias() {
    let mdp = noisy_mdp(&[
        ("fork", "a", "left", 1.0, 0.0),
        ("fork", "b", "right", 1.0, 0.0),
        ("left", "x", "left", 1.0, 1.0),
        ("right", "x", "right", 1.0, 2.0),
    ]);
    let result = run(&mdp, &options(GREEDY, &ALPHAS, 10_000)).unwrap();
    assert_eq!(result.status[2..], [Status::SeveralClasses; 2]);
    assert_eq!((&result.levels[0].bias[..], result.verdict), (&[None; 4][..], None));
    let prediction = predicted(&mdp, "q-learning", GREEDY);
    assert_eq!(prediction.coefficient, None);
    assert!(
        [result.warnings, prediction.warnings]
            .iter()
            .all(|w| kinds(w).contains(&WarningKind::SeveralClasses))
    );
}

#[test]
#[ignore = "a long simulation"]
fn river_swim_is_stuck_and_the_suggested_flag_cures_it() {
    let mut options = options(GREEDY, &ALPHAS, 1_000_000);
    let stuck = run_builtin("river-swim", &options);
    assert_eq!((stuck.warnings[0].kind, stuck.verdict), (WarningKind::Stuck, None));

    options.init =
        qbias::Init::Constant(stuck.warnings[0].advice[0].options["init"].as_f64().unwrap());
    let cured = run_builtin("river-swim", &options);
    assert_eq!(cured.status, [Status::Ok; 12]);
    assert_eq!(cured.verdict.unwrap().covered, Some(12));
}

#[test]
fn leftover_transient_is_never_passed_off_as_bias() {
    // CliffWalking has no randomness and so no bias: any error is left over from the start.
    for (policy, steps) in
        [("epsilon-greedy:0.1", 1_000_000), (GREEDY, 100_000), ("uniform", 100_000)]
    {
        let result = run_builtin("cliff-walking", &options(policy, &ALPHAS, steps));
        let error = |entry: usize| (result.levels[0].mean[entry] - result.fixed_point[entry]).abs();
        let (ok, flagged): (Vec<usize>, Vec<usize>) =
            (0..148).partition(|&entry| result.status[entry] == Status::Ok);
        assert!(
            flagged.iter().any(|&entry| error(entry) > 0.01),
            "{policy}: nothing was left over"
        );
        assert!(ok.iter().all(|&entry| error(entry) < 2e-4), "{policy}");
        assert!(kinds(&result.warnings).contains(&WarningKind::RarelyVisited), "{policy}");
    }
}

#[test]
fn transient_that_comes_through_slow_actions_is_flagged() {
    // Those actions are not optimal, so no lag counts them, and four replicas are too few to show the drift.
    let mut options = options("uniform", &[0.05, 0.1, 0.2, 0.4], 1_000_000);
    options.replicas = 4;
    options.burn_in = Some(1_000_000);
    let result = run_builtin("cliff-walking", &options);
    let error = |entry: usize| (result.levels[0].mean[entry] - result.fixed_point[entry]).abs();
    let off: Vec<usize> = (0..148).filter(|&entry| error(entry) > 2e-4).collect();
    assert!(off.len() > 100 && off.iter().all(|&entry| result.status[entry] != Status::Ok));
}

#[test]
fn a_missing_burn_in_is_noticed_and_the_suggested_one_cures_it() {
    let mut options = options(GREEDY, &ALPHAS, 50_000);
    options.burn_in = Some(0);
    let hasty = run_builtin("machine", &options);
    assert_eq!(hasty.status, [Status::Unconverged; 5]);
    let (_, advice) = hasty.warnings[0].message.split_once("--burn-in ").unwrap();
    options.burn_in = Some(advice.split(' ').next().unwrap().parse::<f64>().unwrap() as u64);
    assert_eq!(run_builtin("machine", &options).status, [Status::Ok; 5]);
}

#[test]
fn a_slow_mode_is_noticed_even_without_a_test_for_drift() {
    // Every entry has thousands of visits, but the horizon is 10⁴ steps.
    let mut options = options(GREEDY, &ALPHAS, 200_000);
    options.replicas = 1;
    options.burn_in = Some(200_000);
    let result = run(&with_discount("machine", 0.9999), &options).unwrap();
    assert_eq!(result.status, [Status::Unconverged; 5]);
    assert!(kinds(&result.warnings).contains(&WarningKind::OneReplica));
    assert_eq!((&result.levels[0].stderr, result.extrapolated.lower[0]), (&None, None));
}

#[test]
fn an_entry_that_is_never_played_is_unvisited() {
    let mdp = noisy_mdp(&[("s", "good", "end", 1.0, 50.0), ("s", "bad", "end", 1.0, -50.0)]);
    let result = run(&mdp, &options("epsilon-greedy:0", &ALPHAS, 10_000)).unwrap();
    assert_eq!(
        (result.status, result.levels[0].bias[1]),
        (vec![Status::Ok, Status::Unvisited], None)
    );
    assert_eq!(result.warnings[0].kind, WarningKind::Unvisited);
}

#[test]
fn a_bias_of_zero_is_within_noise_and_is_not_extrapolated() {
    let bandit = noisy_mdp(&[("s", "a", "end", 1.0, 0.0), ("s", "b", "end", 1.0, 1.0)]);
    let result = run(&bandit, &options("uniform", &ALPHAS, 100_000)).unwrap();
    assert_eq!(
        kinds(&result.warnings),
        [WarningKind::BiasWithinNoise, WarningKind::NotExtrapolated]
    );
    assert_eq!(result.extrapolated.mean, result.levels[0].mean);
}

#[test]
fn the_wrong_exponent_is_said_to_make_things_worse() {
    let mut options = options(GREEDY, &ALPHAS, 200_000);
    options.extrapolation = "0.25".parse().unwrap();
    assert_eq!(
        kinds(&run_builtin("machine", &options).warnings),
        [WarningKind::ExtrapolationWorse]
    );
}

#[test]
fn starting_at_the_answer_is_pointed_out() {
    let mut options = options(GREEDY, &ALPHAS, 100_000);
    options.init = Init::FixedPoint;
    assert_eq!(
        kinds(&run_builtin("twins", &options).warnings),
        [WarningKind::TiedActions, WarningKind::InitFixedPoint]
    );
}

#[test]
fn undiscounted_idling_makes_the_fixed_point_ambiguous() {
    // Walking into the top edge of the lake is safe for ever. On the cliff every step costs.
    assert_eq!(
        kinds(&qbias::check(&with_discount("frozen-lake-4x4", 1.0)).warnings),
        [WarningKind::NotUnique]
    );
    assert_eq!(qbias::check(&with_discount("cliff-walking", 1.0)).warnings, []);
}

#[test]
fn a_starved_entry_that_changes_the_policy_taints_the_others() {
    // From zero, softmax all but never plays good/service, where at Q* it does so 5% of the time.
    let mut options = options("softmax:1", &[0.05, 0.1], 500_000);
    options.replicas = 8;
    assert!(!run_builtin("machine", &options).status.contains(&Status::Ok));
}

#[test]
fn a_prize_that_is_never_drawn_is_pointed_out() {
    let mdp = noisy_mdp(&[
        ("s", "safe", "end", 1.0, 1.0),
        ("s", "lottery", "end", 1.0 - 1e-9, 0.0),
        ("s", "lottery", "end", 1e-9, 1e10),
    ]);
    let result = run(&mdp, &options("uniform", &ALPHAS, 100_000)).unwrap();
    assert_eq!(result.status, [Status::Ok, Status::RareOutcome]);
    assert_eq!(result.warnings[0].kind, WarningKind::RareOutcome);
}

#[test]
fn a_huge_penalty_does_not_drown_the_other_entries() {
    let mdp = noisy_mdp(&[
        ("s", "a", "s", 1.0, 1.0),
        ("s", "b", "s", 1.0, 1.0),
        ("s", "die", "end", 1.0, -1e11),
    ]);
    let result = run(&mdp, &options("uniform", &ALPHAS, 500_000)).unwrap();
    let level = &result.levels[0];
    assert!(level.bias[0].unwrap() > 100.0 * level.bias_stderr[0].unwrap(), "{level:?}");
    assert!(!result.extrapolated.exponents.is_empty());
}

#[test]
fn a_near_tie_that_passes_for_a_tie_is_pointed_out() {
    let with_gap = |gap: f64| {
        let mdp = noisy_mdp(&[
            ("s", "go", "t", 1.0, 0.0),
            ("t", "a", "end", 1.0, 0.0),
            ("t", "b", "end", 1.0, gap),
        ]);
        let result = run(&mdp, &options("uniform", &ALPHAS, 500_000)).unwrap();
        (
            result.extrapolated.exponents[0],
            kinds(&result.warnings).contains(&WarningKind::DoubtfulExponent),
        )
    };
    assert_eq!([0.0, 0.08].map(with_gap), [(0.5, false), (0.5, true)]);
}

#[test]
fn a_tie_that_the_estimate_ignores_is_pointed_out() {
    let result = run_builtin("twins", &options(GREEDY, &[0.2, 0.4, 0.8], 200_000));
    assert!(
        result.extrapolated.exponents[0] >= 1.0
            && kinds(&result.warnings).contains(&WarningKind::DoubtfulExponent)
    );
}

#[test]
fn a_temperature_inside_the_noise_is_as_a_near_tie() {
    let twins = Mdp::load("twins").unwrap();
    let warned =
        |algorithm: &str, policy: &str| kinds(&predicted(&twins, algorithm, policy).warnings);
    assert_eq!(
        [warned("soft-q:0.01", "uniform"), warned("soft-q:2", "softmax:0.2")],
        [[WarningKind::NearlyTiedActions]; 2]
    );
    assert_eq!(warned("soft-q:2", "softmax:2"), []);
}
