//! Each piece of advice is read out of its warning and followed, and things must then be better.

use qbias::WarningKind::{self, *};
use qbias::{
    Comparison, Mdp, RunOptions, RunResult, Status, StreamOptions, StreamingEstimator, parse_count,
    run,
};
use rand::{RngExt, SeedableRng};

use crate::common::{case, compared, has, l2, message, noisy_mdp, options, with_discount};

const GREEDY: &str = "epsilon-greedy:0.3";
const ALPHAS: [f64; 3] = [0.05, 0.1, 0.2];

/// The options with the flags that stand in `text`. The model is replaced if they name a discount.
fn following(text: &str, mdp: &mut Mdp, options: &RunOptions) -> RunOptions {
    let mut options = options.clone();
    let words: Vec<&str> = text.split(' ').collect();
    let flags: Vec<&[&str]> = words.windows(2).filter(|pair| pair[0].starts_with("--")).collect();
    assert!(!flags.is_empty(), "no advice in {text:?}");
    for pair in flags {
        let value = pair[1].trim_end_matches(['.', ',', ';']);
        match pair[0] {
            "--steps" => options.steps = Some(parse_count(value).unwrap()),
            "--burn-in" => options.burn_in = Some(parse_count(value).unwrap()),
            "--time-limit" => options.time_limit = Some(parse_count(value).unwrap()),
            "--budget" => options.budget = Some(parse_count(value).unwrap()),
            "--replicas" => options.replicas = value.parse().unwrap(),
            "--alpha" => {
                options.alpha = Some(value.split(',').map(|x| x.parse().unwrap()).collect())
            }
            "--init" => options.init = value.parse().unwrap(),
            "--policy" => options.policy = value.parse().unwrap(),
            "--extrapolation" => options.extrapolation = value.parse().unwrap(),
            "--discount" => *mdp = mdp.with_discount(value.parse().unwrap()).unwrap(),
            other => panic!("{other} in {text:?}"),
        }
    }
    options
}

/// The advice's data, which must say the same as its text.
fn as_flags(advice: &qbias::Advice) -> String {
    let flag = |(name, value): (&String, &serde_json::Value)| {
        format!("--{} {}", name.replace('_', "-"), value.to_string().trim_matches(['"', '[', ']']))
    };
    advice.options.iter().map(flag).collect::<Vec<_>>().join(" ")
}

/// The run that has the warning, and one for each of the alternatives that it advises.
#[track_caller]
fn before_and_after(
    mdp: &Mdp,
    options: &RunOptions,
    kind: WarningKind,
) -> (RunResult, Vec<RunResult>) {
    let mut options = options.clone();
    options.predict = false;
    let before = run(mdp, &options).unwrap();
    let said = message(&before.warnings, kind);
    let advice = &before.warnings.iter().find(|warning| warning.kind == kind).unwrap().advice;
    assert_eq!(said.split(" Or ").count(), advice.len(), "{said}");
    let mut after = Vec::new();
    for (alternative, advice) in said.split(" Or ").zip(advice) {
        let mut changed_mdp = mdp.clone();
        let changed = following(alternative, &mut changed_mdp, &options);
        assert_eq!(changed, following(&as_flags(advice), &mut mdp.clone(), &options), "{said}");
        after.push(run(&changed_mdp, &changed).unwrap());
    }
    (before, after)
}

/// Of the estimate, over all entries.
fn error(result: &RunResult) -> f64 {
    l2(result.extrapolated.mean.iter().zip(&result.fixed_point).map(|(a, b)| a - b))
}

/// Each alternative must end the warning and lower the error. Returns how many there are.
#[track_caller]
fn assert_cured(mdp: &Mdp, options: &RunOptions, kind: WarningKind) -> usize {
    let (before, after) = before_and_after(mdp, options, kind);
    for after in &after {
        let said = message(&before.warnings, kind);
        assert!(!has(&after.warnings, kind), "{said}\n{:#?}", after.warnings);
        assert!(error(after) < error(&before), "{said}\n{} to {}", error(&before), error(after));
    }
    after.len()
}

fn builtin(name: &str) -> Mdp {
    Mdp::load(name).unwrap()
}

#[test]
#[ignore = "takes many seconds"]
fn a_stuck_learner_is_told_to_start_just_above_q_star() {
    let river = builtin("river-swim");
    assert_cured(&river, &options(GREEDY, &ALPHAS, 1_000_000), Stuck);

    // A prize that ends the episode: the largest reward for ever, 20/(1 − γ), would be a hundred times too high.
    let mut corridor = Mdp::builder("corridor", 0.99).start("0", 1.0).terminal("8").terminal("out");
    for state in 0..8 {
        let to = |action: &str, next: String| {
            qbias::Transition::new(state.to_string(), action, next, 1.0)
        };
        corridor = corridor.transition(to("quit", "out".into()).reward(1.0)).transition(
            to("on", (state + 1).to_string()).reward(if state == 7 { 20.0 } else { 0.0 }),
        );
    }
    let corridor = corridor.build().unwrap();
    let options = options("epsilon-greedy:0.1", &ALPHAS, 200_000);
    assert_eq!(before_and_after(&corridor, &options, Stuck).1[0].options.init.to_string(), "21.0");
    assert_cured(&corridor, &options, Stuck);
}

#[test]
fn too_few_visits_are_cured_by_the_steps_or_the_policy_that_is_named() {
    let machine = builtin("machine");
    assert_eq!(
        assert_cured(&machine, &options("epsilon-greedy:0.02", &ALPHAS, 20_000), RarelyVisited),
        2
    );
    assert_cured(&builtin("garnet"), &options(GREEDY, &ALPHAS, 5), Unvisited);

    let bandit = noisy_mdp(&[("s", "good", "end", 1.0, 50.0), ("s", "bad", "end", 1.0, -50.0)]);
    assert_cured(&bandit, &options("epsilon-greedy:0", &ALPHAS, 10_000), Unvisited);
}

#[test]
fn the_uniform_policy_is_not_advised_where_it_gets_less_far() {
    // Any slip leads back to the start of this ladder, which a random walk hardly climbs.
    let names: Vec<String> = (0..12).map(|state| state.to_string()).collect();
    let mut rows = Vec::new();
    for (state, name) in names.iter().enumerate() {
        rows.push((name.as_str(), "up", names[(state + 1) % 12].as_str(), 1.0, 10.0));
        rows.push((name.as_str(), "slip", "0", 1.0, -10.0));
    }
    assert_eq!(
        assert_cured(
            &noisy_mdp(&rows),
            &options("epsilon-greedy:0.1", &ALPHAS, 20_000),
            RarelyVisited
        ),
        1
    );
}

#[test]
fn a_rare_outcome_is_drawn_in_the_steps_that_are_named() {
    let mdp = noisy_mdp(&[("s", "a", "end", 1.0 - 1e-6, 0.0), ("s", "a", "end", 1e-6, 1e6)]);
    assert_cured(&mdp, &options("uniform", &ALPHAS, 1000), RareOutcome);
}

#[test]
fn a_longer_burn_in_lets_the_learner_settle() {
    let mut options = options(GREEDY, &ALPHAS, 200_000);
    options.burn_in = Some(1000);
    assert_cured(&with_discount("machine", 0.99), &options, Unconverged);
}

#[test]
fn states_beyond_the_time_limit_are_unreachable_until_it_is_raised() {
    let mut options = options("uniform", &ALPHAS, 1_000_000);
    options.time_limit = Some(2);
    let (before, after) = before_and_after(&builtin("frozen-lake-4x4"), &options, Unreachable);
    for ((state, _), &status) in before.entries.iter().zip(&before.status) {
        // The near ones bootstrap from values that are never learnt.
        let is_near = ["0", "1", "4"].contains(&state.as_str());
        assert_eq!(status, if is_near { Status::Unconverged } else { Status::Unreachable });
    }
    assert!(before.warnings.iter().all(|warning| !warning.message.contains("--steps")));
    assert_eq!(after[0].status, [Status::Ok; 44]);
}

#[test]
fn a_time_limit_keeps_q_star_and_reaches_what_the_chain_leaves() {
    let mut flags = qbias::LoadOptions::default();
    flags.discount = Some(0.9);
    flags.start = vec!["a".into()];
    let sink = Mdp::load_with(case("paying-sink.csv"), &flags).unwrap();
    flags.terminal = vec!["none".into()];
    let two_sinks = Mdp::load_with(case("paying-sink.csv"), &flags).unwrap();
    for (mdp, kind) in [(sink, Transient), (two_sinks, SeveralClasses)] {
        let (before, after) = before_and_after(&mdp, &options(GREEDY, &ALPHAS, 200_000), kind);
        assert!(!message(&before.warnings, kind).contains("terminal"));
        assert!(after[0].status.iter().all(|&status| status == Status::Ok));
        assert!(
            (after[0].extrapolated.lower[0].unwrap()..after[0].extrapolated.upper[0].unwrap())
                .contains(&5.4)
        );
    }
}

#[test]
fn options_that_weaken_a_result_are_replaced() {
    let mut options = options("uniform", &ALPHAS, 100_000);
    options.replicas = 1;
    options.init = qbias::Init::FixedPoint;
    for kind in [OneReplica, InitFixedPoint, NotUnique] {
        let after = before_and_after(&with_discount("frozen-lake-4x4", 1.0), &options, kind).1;
        assert!(!has(&after[0].warnings, kind));
    }
}

#[test]
#[ignore = "takes many seconds"]
fn each_reason_for_not_extrapolating_has_its_cure() {
    let machine = builtin("machine");
    for (alphas, steps, reason) in
        [(&[0.1][..], 1_000_000, "only one step size"), (&[0.01, 0.02], 30_000, "within noise")]
    {
        let mut options = options(GREEDY, alphas, steps);
        options.burn_in = Some(100_000);
        assert!(
            message(&run(&machine, &options).unwrap().warnings, NotExtrapolated).contains(reason)
        );
        assert_cured(&machine, &options, NotExtrapolated);
    }
    // The gap enters the noise at these step sizes.
    let near_tie = noisy_mdp(&[
        ("s", "go", "t", 1.0, 0.0),
        ("t", "a", "end", 1.0, 0.0),
        ("t", "b", "end", 1.0, 0.5),
    ]);
    let (before, after) =
        before_and_after(&near_tie, &options("uniform", &ALPHAS, 500_000), NotExtrapolated);
    assert!(
        message(&before.warnings, NotExtrapolated).contains("faster than α")
            && error(&after[0]) < error(&before)
    );
}

#[test]
#[ignore = "takes many seconds"]
fn a_small_bias_shows_in_more_steps() {
    let mut small_step = options(GREEDY, &[0.002], 100_000);
    small_step.burn_in = Some(500_000);
    let (before, after) = before_and_after(&builtin("machine"), &small_step, BiasWithinNoise);
    let noise = |result: &RunResult| l2(result.levels[0].bias_stderr.iter().flatten().copied());
    assert!(noise(&after[0]) < noise(&before) / 2.0);

    // The prediction tells how many it takes.
    let mut ladder = builtin("ladder");
    let mut few_samples = options(GREEDY, &[0.01], 30_000);
    few_samples.burn_in = Some(100_000);
    few_samples.replicas = 4;
    let warnings = run(&ladder, &few_samples).unwrap().warnings;
    let advised = following(message(&warnings, BiasWithinNoise), &mut ladder, &few_samples);
    assert!(!has(&run(&ladder, &advised).unwrap().warnings, BiasWithinNoise));
}

#[test]
fn wrong_exponents_are_replaced() {
    let mut wrong = options(GREEDY, &ALPHAS, 200_000);
    wrong.extrapolation = "0.25".parse().unwrap();
    assert_cured(&builtin("machine"), &wrong, ExtrapolationWorse);
    for alphas in [&ALPHAS[..], &ALPHAS[..2]] {
        let mut wrong = options("uniform", alphas, 500_000);
        wrong.extrapolation = "1".parse().unwrap();
        assert_cured(&builtin("twins"), &wrong, DoubtfulExponent);
    }
    let near_tie = noisy_mdp(&[
        ("s", "go", "t", 1.0, 0.0),
        ("t", "a", "end", 1.0, 0.0),
        ("t", "b", "end", 1.0, 0.08),
    ]);
    assert_cured(&near_tie, &options("uniform", &ALPHAS, 500_000), DoubtfulExponent);
}

#[test]
fn noise_that_extrapolation_amplifies_is_lowered() {
    let bandit = noisy_mdp(&[("s", "a", "end", 1.0, 0.0), ("s", "b", "end", 1.0, 1.0)]);
    let mut options = options("epsilon-greedy:0.9", &[0.01, 0.0101, 0.0102], 20_000);
    options.extrapolation = "1,2".parse().unwrap();
    let (before, after) = before_and_after(&bandit, &options, ExtrapolationWorse);
    assert!(error(&after[0]) < error(&before));
}

#[test]
#[ignore = "a long simulation"]
fn intervals_that_miss_hold_with_the_steps_that_are_named() {
    // One run in a hundred has the warning by chance. Each such run is followed up.
    let bandit = noisy_mdp(&[("s", "a", "end", 1.0, 0.0)]);
    let mut options = options("uniform", &ALPHAS, 2000);
    options.predict = false;
    let mut warned = 0;
    let mut warned_again = 0;
    for seed in 0..1500 {
        options.seed = seed;
        if has(&run(&bandit, &options).unwrap().warnings, IntervalMisses) {
            warned += 1;
            let after = before_and_after(&bandit, &options, IntervalMisses).1;
            warned_again += usize::from(has(&after[0].warnings, IntervalMisses));
        }
    }
    // Poisson with a mean of 15, and then of 0.15 or a little more, since the longer run repeats the first samples.
    assert!((3..=33).contains(&warned) && warned_again <= 3, "{warned}, then {warned_again}");
}

#[test]
fn a_rust_program_is_told_the_statement_that_follows_the_advice() {
    let mut options = options("uniform", &ALPHAS, 100_000);
    options.replicas = 1;
    let warnings = run(&builtin("twins"), &options).unwrap().warnings;
    let warning = warnings.iter().find(|warning| warning.kind == OneReplica).unwrap();
    assert!(warning.message.contains("--replicas 16"));
    assert!(
        warning.to_string().contains("`options.replicas = 16`")
            && !warning.to_string().contains("--")
    );
}

#[test]
fn the_budget_that_is_named_reaches_the_tolerance() {
    let mut options = RunOptions::default();
    options.tolerance = Some(0.03);
    options.budget = Some(5_000_000);
    let after = before_and_after(&builtin("twins"), &options, ToleranceNotMet).1;
    assert!(!has(&after[0].warnings, ToleranceNotMet));
}

/// The experiment with these fields, but for those that the first alternative of its warning replaces.
#[track_caller]
fn experiment_after(fields: &[&str], kind: WarningKind) -> Comparison {
    let before = compared(&fields.join(", "));
    assert!(
        before.warnings.iter().all(|warning| !warning.message.contains("--")),
        "{:#?}",
        before.warnings
    );
    let advice = message(&before.warnings, kind).split(" Or ").next().unwrap();
    let mut changed: Vec<&str> =
        advice.split('`').skip(1).step_by(2).filter(|text| text.contains(": ")).collect();
    let name = |field: &str| field.split(':').next().map(str::to_owned);
    let kept: Vec<&str> = fields
        .iter()
        .copied()
        .filter(|old| changed.iter().all(|new| name(new) != name(old)))
        .collect();
    changed.extend(kept);
    compared(&changed.join(", "))
}

#[test]
fn an_experiment_gets_its_advice_in_its_own_options() {
    for (fields, kind) in [
        (&[r#"envs: ["river-swim"]"#, "alpha: [0.1]", "steps: 4e5"][..], Stuck),
        (
            &[r#"envs: ["river-swim"]"#, "alpha: []", r#"decay: ["visits:0.7"]"#, "steps: 2e5"],
            Stuck,
        ),
        (
            &[r#"envs: ["machine"]"#, "discount: 0.99", "steps: 2e5", "alpha: [0.025, 0.05]"],
            Unconverged,
        ),
        (&[r#"envs: ["machine"]"#, "steps: 2000"], RarelyVisited),
        (&[r#"envs: ["twins"]"#, r#"extrapolation: "1""#, "steps: 4e5"], DoubtfulExponent),
        (&[r#"envs: ["twins"]"#, "replicas: 1", "steps: 100"], OneReplica),
        (&[r#"envs: ["twins"]"#, "episodes: (count: 500)", "steps: 100"], FewEpisodes),
        (&[r#"envs: ["machine"]"#, "episodes: (count: 5)", "steps: 1000"], FewEpisodes),
    ] {
        let after = experiment_after(fields, kind);
        assert!(!has(&after.warnings, kind), "{fields:?}: {:#?}", after.warnings);
    }
}

/// Two states in turn, and every step costs 1. State 1 has only action 1.
fn feed(estimator: &mut StreamingEstimator, steps: u64) {
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..steps / 2 {
        estimator.observe(0, rng.random_range(0..2), -1.0, 1, false).unwrap();
        estimator.observe(1, 1, -1.0, 0, false).unwrap();
    }
}

#[test]
fn a_stream_is_told_of_the_mask_and_of_the_steps_that_it_needs() {
    let options = StreamOptions::default();
    let mut unmasked = StreamingEstimator::new(2, 2, 0.9, &options).unwrap();
    feed(&mut unmasked, 100_000);
    let warnings = unmasked.estimate().unwrap().warnings;
    assert!(
        message(&warnings, Unconverged)
            .contains("(1/0). If the states lack those actions, give the estimator an action mask")
    );
    assert!(
        warnings
            .iter()
            .all(|warning| !warning.message.contains("--") && !warning.message.contains("in all"))
    );

    let mut masked =
        StreamingEstimator::with_action_mask(&[[true, true], [false, true]], 0.9, &options)
            .unwrap();
    assert!(masked.observe(1, 0, -1.0, 0, false).is_err());
    let mut fed = 500;
    feed(&mut masked, fed);
    for kind in [RarelyVisited, Unconverged] {
        let warnings = masked.estimate().unwrap().warnings;
        let named = message(&warnings, kind).split("need about ").nth(1).unwrap().split(' ').next();
        let wanted = parse_count(named.unwrap()).unwrap();
        feed(&mut masked, wanted - fed);
        fed = wanted;
        assert!(!has(&masked.estimate().unwrap().warnings, kind));
    }
    let estimate = masked.estimate().unwrap();
    assert_eq!(
        (estimate.entries, estimate.status),
        (vec![(0, 0), (0, 1), (1, 1)], vec![Status::Ok; 3])
    );
    crate::common::assert_close(&estimate.extrapolated.mean, &[-10.0; 3], 1e-6, "Q");
    assert_eq!(masked.values(1).unwrap()[0], f64::NEG_INFINITY);
}

#[test]
fn advice_says_what_it_costs_and_ends_before_a_run_gets_too_long() {
    let bandit = |chance: f64| {
        noisy_mdp(&[("s", "a", "end", 1.0 - chance, 0.0), ("s", "a", "end", chance, 1.0 / chance)])
    };
    let options = options("uniform", &ALPHAS, 1000);
    let (before, after) = before_and_after(&bandit(1e-6), &options, RareOutcome);
    let samples = |result: &RunResult| (result.options.steps + result.options.burn_in) as f64;
    let warning = before.warnings.iter().find(|warning| warning.kind == RareOutcome).unwrap();
    let cost = warning.advice[0].cost.as_ref().unwrap().as_f64().unwrap();
    // Both are rounded to two digits.
    assert!((cost * samples(&before) / samples(&after[0]) - 1.0).abs() < 0.1, "{cost}");
    assert!(warning.message.contains(&format!("({cost} times the samples)")));

    let warnings = run(&bandit(1e-12), &options).unwrap().warnings;
    let warning = warnings.iter().find(|warning| warning.kind == RareOutcome).unwrap();
    assert!(warning.advice.is_empty() && warning.message.contains("times the samples"));
}

#[test]
#[ignore = "a long simulation"]
fn the_uniform_policy_is_advised_with_the_length_that_it_needs() {
    let mut taxi = builtin("taxi");
    let before = run(&taxi, &RunOptions::default()).unwrap();
    let uniform = message(&before.warnings, RarelyVisited).split(" Or ").nth(1).unwrap();
    let advised = following(uniform, &mut taxi, &RunOptions::default());
    let ok = |result: &RunResult| result.status.iter().filter(|&&own| own == Status::Ok).count();
    assert!(ok(&run(&taxi, &advised).unwrap()) > 2 * ok(&before));
}
