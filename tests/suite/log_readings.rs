//! Logs are read as they were meant, and get only the intervals that they can support.

use std::fmt::Write;

use qbias::{
    EstimateOptions, EstimateResult, Status, StreamOptions, StreamingEstimator, WarningKind,
};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{assert_within_errors, case, has, message};

const HEADER: &str = "state,action,reward,next,terminated\n";

fn of_text(text: &str, options: &EstimateOptions) -> Result<EstimateResult, qbias::Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.csv");
    std::fs::write(&path, text).unwrap();
    qbias::estimate(path, 0.9, options)
}

fn read(text: &str) -> EstimateResult {
    of_text(text, &EstimateOptions::default()).unwrap()
}

/// The plug-in's lower end, estimate and upper end.
fn plug_in(result: &EstimateResult, name: &str) -> [Option<f64>; 3] {
    let entry =
        result.entries.iter().position(|(state, action)| format!("{state}/{action}") == name);
    let plug_in = result.plug_in.as_ref().unwrap();
    [&plug_in.lower, &plug_in.mean, &plug_in.upper].map(|vector| vector[entry.unwrap()])
}

fn says(result: &EstimateResult, words: &str) -> bool {
    result.warnings.iter().any(|warning| warning.message.contains(words))
}

#[test]
fn each_way_of_logging_the_ends_of_episodes_gives_the_right_values_and_is_named() {
    let heating = [("cold/run", 8.1), ("warm/run", 9.0), ("hot/run", 10.0)];
    let hall = [("hall/go", 0.9), ("door/go", 1.0)];
    for (name, values, said) in [
        ("autoreset-next-step.csv", &heating[..], "as the resets of a vector environment"),
        ("autoreset-same-step.csv", &heating, "the state after the reset"),
        ("done-with-timeouts.csv", &heating, "true at step 5"),
        (
            "done-at-the-limit.csv",
            &[("high/stop", 4.0), ("low/draw", 3.6)],
            "truncated and not done",
        ),
        ("no-next.csv", &hall, "that of the row after it"),
        ("terminations.csv", &hall, ""),
        ("new-obs.csv", &hall, ""),
        ("buffer.npz", &[("0/0", 0.9), ("1/0", 1.0)], ""),
    ] {
        let result = qbias::estimate(case("logs").join(name), 0.9, &Default::default()).unwrap();
        for &(entry, value) in values {
            let found = plug_in(&result, entry).map(|end| (end.unwrap() - value).abs() < 1e-9);
            assert_eq!(found, [true; 3], "{name}: {entry}");
        }
        let assumed = result.warnings.iter().filter(|own| own.kind == WarningKind::Assumed).count();
        assert_eq!(assumed, usize::from(!said.is_empty()), "{name}: {:#?}", result.warnings);
        assert!(says(&result, said), "{name}");
    }
}

#[test]
fn the_flags_go_before_the_evidence() {
    let mut options = EstimateOptions::default();
    options.autoreset = Some("disabled".to_owned());
    let as_steps = qbias::estimate(case("logs/autoreset-next-step.csv"), 0.9, &options).unwrap();
    assert!((plug_in(&as_steps, "cold/run")[1].unwrap() - 3.44).abs() < 0.01);
    options.autoreset = Some("sometimes".to_owned());
    assert!(qbias::estimate(case("logs/autoreset-next-step.csv"), 0.9, &options).is_err());

    // The last step's entry occurs nowhere else, so nothing shows that this is a limit.
    let text =
        "state,action,reward,next,done\n".to_owned() + &"a,go,0,b,0\nb,go,1,b,1\n".repeat(50);
    assert!(says(&read(&text), "give --time-limit"));
    let mut options = EstimateOptions::default();
    options.time_limit = Some(2);
    assert_eq!(plug_in(&of_text(&text, &options).unwrap(), "a/go")[2], None);
}

#[test]
fn one_flag_ends_episodes_at_all_states_that_are_never_left() {
    let path = case("logs/unmarked-ends.csv");
    let before = qbias::estimate(&path, 0.9, &Default::default()).unwrap();
    assert!(message(&before.warnings, WarningKind::NeverLeft).contains("--terminal never-left"));
    assert!(!has(&before.warnings, WarningKind::NoTrajectory));
    let mut options = EstimateOptions::default();
    options.terminal = vec!["never-left".to_owned()];
    let after = qbias::estimate(&path, 0.9, &options).unwrap();
    assert!(plug_in(&after, "open/move").iter().all(|end| (end.unwrap() - 0.9).abs() < 1e-9));
}

#[test]
fn an_unknown_column_that_marks_ends_is_refused_and_any_other_is_named() {
    let log =
        |name: &str, rows: &str| format!("state,action,reward,next,{name}\n{}", rows.repeat(50));
    for text in [
        log("game_over", "hall,go,0,door,0\ndoor,go,1,hall,1\n"),
        log("fertig", "hall,go,0,door,0\ndoor,go,1,door,1\n"),
    ] {
        let error = of_text(&text, &Default::default()).unwrap_err().to_string();
        assert!(error.contains("rename it to `terminated`"), "{error}");
    }
    assert!(says(&read(&log("explored", "hall,go,0,door,0\ndoor,go,1,hall,1\n")), "\"explored\""));
}

#[test]
fn an_entry_that_can_lead_to_a_barely_tried_action_has_no_upper_end() {
    let safe = "start,go,0,choose,0\nchoose,safe,1,,1\n".repeat(20_000);
    let tried = |times: usize| {
        read(&format!(
            "{HEADER}{}{safe}",
            "start,go,0,choose,0\nchoose,gamble,0,,1\n".repeat(times)
        ))
    };
    let twice = tried(2);
    let [lower, _, upper] = plug_in(&twice, "start/go");
    assert!((lower.unwrap() - 0.9).abs() < 1e-9 && upper.is_none());
    assert!(twice.status[0] != Status::Ok && twice.extrapolated.upper[0].is_none());
    assert!(says(&twice, "choose/gamble") && twice.to_string().contains("at least 0.9"));
    assert!(plug_in(&twice, "choose/safe")[2].is_some());
    assert!(plug_in(&tried(100), "start/go")[2].is_some());

    let lake = qbias::estimate(case("logs/frozenlake4x4-no-goal.csv"), 0.99, &Default::default());
    assert!(lake.unwrap().plug_in.unwrap().upper.iter().all(Option::is_none));
}

/// Two states that pay 0 and 1, each of which is kept nine times in ten.
fn sticky_rows(seed: u64) -> Vec<String> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut state = 0;
    let mut rows = Vec::new();
    for _ in 0..100_000 {
        let next = if rng.random_bool(0.9) { state } else { 1 - state };
        rows.push(format!("{state},0,{state},{next},0"));
        state = next;
    }
    rows
}

#[test]
#[ignore = "takes many seconds"]
fn rows_that_are_no_trajectory_are_noticed_and_environments_are_followed() {
    let bias = |result: &EstimateResult| {
        let level = &result.levels[3];
        (level.mean[0] - result.levels[0].mean[0], level.stderr.as_ref().unwrap()[0])
    };
    let mut rows = sticky_rows(1);
    let in_order = read(&(HEADER.to_owned() + &rows.join("\n")));
    assert!(!has(&in_order.warnings, WarningKind::NoTrajectory) && bias(&in_order).0 > 0.05);
    rows.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
    let shuffled = read(&(HEADER.to_owned() + &rows.join("\n")));
    assert!(message(&shuffled.warnings, WarningKind::NoTrajectory).contains("no trajectory"));

    let environments: Vec<Vec<String>> = (1..=8).map(sticky_rows).collect();
    let mut named = "env,".to_owned() + HEADER;
    let mut unnamed = HEADER.to_owned();
    for step in 0..100_000 {
        for (number, rows) in environments.iter().enumerate() {
            writeln!(named, "{number},{}", rows[step]).unwrap();
            writeln!(unnamed, "{}", rows[step]).unwrap();
        }
    }
    let one_by_one = read(&(HEADER.to_owned() + &environments.concat().join("\n")));
    for (text, is_said) in [(named, false), (unnamed, true)] {
        let result = read(&text);
        assert_eq!(says(&result, "interleave 8 environments"), is_said);
        assert_within_errors(bias(&result), bias(&one_by_one), "the bias");
    }
}

#[test]
fn a_state_with_many_actions_learns_as_a_pass_over_its_row_would() {
    let actions = 300;
    let mut options = StreamOptions::default();
    options.alpha = vec![0.5, 0.9];
    let mut estimator = StreamingEstimator::new(1, actions, 0.9, &options).unwrap();
    let mut table = vec![0.0_f64; actions];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for step in 0..20_000 {
        let action = rng.random_range(0..actions);
        let reward = rng.random_range(-5.0..1.0);
        let best = table.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        table[action] += 0.5 * (reward + 0.9 * best - table[action]);
        estimator.observe(0, action, reward, 0, false).unwrap();
        if step == 10_000 {
            estimator = StreamingEstimator::from_json(&estimator.to_json()).unwrap();
        }
    }
    assert_eq!(estimator.values(0).unwrap(), table);
}
