//! The modifiers `with state`, `with step` and `with acting`.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use qbias::{Algorithm, Engine, Error, Mdp, RunResult, WarningKind, run};

use crate::common::{
    MeanTable, assert_close, assert_within_errors, compared, has, options, seeded,
};

const GREEDY: &str = "epsilon-greedy:0.3";
const EXAMPLES: [&str; 4] = [
    "q-learning with state m = 0.8*m + 0.2*delta with step m",
    "formula:max(q - 0.3*sqrt(v)) with state v = v + 0.1*(delta^2 - v)",
    "q-learning with step max(delta, 0) + 0.5*min(delta, 0)",
    "double-q with target:5 with acting q + sqrt(log(1 + sum(n))/n^2 + 1/n)",
];

fn ran(env: &str, algorithm: &str, policy: &str, steps: u64) -> Result<RunResult, Error> {
    let mut options = options(policy, &[0.2], steps);
    options.algorithm = algorithm.parse()?;
    options.predict = false;
    options.burn_in = Some(steps / 10);
    run(&Mdp::load(env)?, &options)
}

fn mean(algorithm: &str, policy: &str) -> Vec<f64> {
    ran("machine", algorithm, policy, 2000).unwrap().levels.remove(0).mean
}

#[test]
fn the_mean_tables_are_those_of_textbook_loops() {
    let rows: Vec<MeanTable> =
        serde_json::from_str(include_str!("../reference/own-state.json")).unwrap();
    for row in rows {
        let result = ran(&row.env, &row.algorithm, &row.policy, 400_000).unwrap();
        let level = &result.levels[0];
        assert_eq!((level.alpha, result.engine), (row.alpha, Some(Engine::Formulas)));
        assert_eq!(result.fixed_point, result.target.q_star);
        assert!(has(&result.warnings, WarningKind::UnknownLimit));
        for (i, entry) in row.entries.iter().enumerate() {
            let own = result.entries.iter().position(|own| own == entry).unwrap();
            // The reference has six decimals.
            let theirs = (row.mean[i], row.stderr[i].max(1e-6));
            let ours = (level.mean[own], level.stderr.as_ref().unwrap()[own]);
            assert_within_errors(ours, theirs, &format!("{} at {entry:?}", row.algorithm));
        }
    }
}

#[test]
fn step_delta_and_acting_q_are_the_plain_method() {
    let methods = [
        "q-learning",
        "sarsa",
        "expected-sarsa",
        "double-q",
        "maxmin:3",
        "soft-q:1",
        "formula:sum(pi*q)",
        "q-learning with trace:0.5",
        "double-q with replay:10:2 with target:7",
    ];
    for method in methods {
        for policy in [GREEDY, "softmax:2", "uniform", "epsilon-greedy:visits:0.5"] {
            let plain = mean(method, policy);
            for modifier in ["step delta", "acting q", "state d = delta with step d"] {
                let own = mean(&format!("{method} with {modifier}"), policy);
                assert_close(
                    &own,
                    &plain,
                    1e-9,
                    &format!("{method} with {modifier} under {policy}"),
                );
            }
        }
    }
}

#[test]
fn an_update_counts_then_assigns_in_order_and_then_moves_q() {
    for (one, other) in [
        // A state sees the new values of those before it, and the old ones of itself and of those after it.
        ("state a = a + 1 with state b = a with step delta/b", "step delta/n"),
        ("state b = a with state a = a + 1 with step delta/(b + 1)", "step delta/n"),
        ("state target = delta + q with step target - q", "step delta"),
        ("step 0.1*delta/alpha", "step delta/2"),
        ("acting q + 2/sqrt(c + 1) with state c = n", "acting q + 2/sqrt(n + 1) + 0*max(q)"),
    ] {
        let [first, second] =
            [one, other].map(|own| mean(&format!("q-learning with {own}"), GREEDY));
        assert_close(&first, &second, 1e-9, one);
    }
    let myopic = mean("q-learning with step reward - q", "uniform");
    assert_close(&myopic, &mean("formula:0*max(q)", "uniform"), 1e-9, "reward");
    assert_eq!(mean("formula:max(q + 0*n)", GREEDY), mean("q-learning", GREEDY));
    // Expected SARSA averages over the policy that is played.
    let pessimist = mean("expected-sarsa with acting -q", "epsilon-greedy:0.5");
    let by_hand = mean("formula:(mean(q) + min(q))/2 with acting -q", "epsilon-greedy:0.5");
    assert_close(&pessimist, &by_hand, 1e-9, "acting");
}

#[test]
fn divergence_and_nan_are_errors_in_both_engines() {
    for method in ["q-learning", "sarsa"] {
        for modifier in [
            "step 100*delta",
            "step min(1, sqrt(-1 - n))",
            "state unused = 2*unused + 1",
            "state s = log(5 - n) with step delta",
            "acting q + sqrt(3 - n)",
        ] {
            let result = ran("machine", &format!("{method} with {modifier}"), GREEDY, 20_000);
            assert!(matches!(result, Err(Error::Diverged { .. })), "{method} with {modifier}");
        }
        let with_infinite_bonus = format!("{method} with acting q + 1/sqrt(n)");
        assert!(ran("machine", &with_infinite_bonus, "softmax:1", 2000).is_ok());
    }
    let result = ran("machine", "formula:max(q + sqrt(3 - n))", GREEDY, 2000);
    assert!(matches!(result, Err(Error::Diverged { .. })));
}

#[test]
fn a_mistake_is_shown_with_its_place() {
    for (text, cause, place) in [
        ("q-learning with state m = 0.8*m + detla", "did you mean `delta`?", "detla"),
        ("q-learning with state 0.8*m", "a name and `=`", "0.8*m"),
        ("q-learning with state delta = 1", "has a meaning already", "delta"),
        ("q-learning with step max(q)", "`max(x, y)`", "q"),
        ("q-learning with step delta)", "an operator", ")"),
        ("q-learning with acting max(q)", "needs a row", "max(q)"),
        ("q-learning with acting q + delta", "is unknown", "delta"),
        ("formula:max(q - vv) with state v = delta", "is unknown", "vv"),
    ] {
        let message = text.parse::<Algorithm>().unwrap_err().to_string();
        let lines: Vec<&str> = message.lines().collect();
        let marks = lines.iter().position(|line| line.contains('^')).unwrap();
        let marked =
            lines[marks - 1].chars().zip(lines[marks].chars()).filter(|&(_, mark)| mark == '^');
        assert_eq!(marked.map(|(own, _)| own).collect::<String>(), place, "{message}");
        assert!(message.contains(cause), "{message}");
    }
    for text in [
        "speedy-q with step delta",
        "synchronous-q with step delta",
        "q-learning with averaged-greedy with step delta",
        "sarsa with step delta with step delta",
    ] {
        assert!(
            text.parse::<Algorithm>().unwrap_err().to_string().contains("is not possible"),
            "{text}"
        );
    }
}

#[test]
fn a_swept_value_keeps_its_sign_and_decays_apply() {
    let comparison = compared(
        r#"envs: ["machine"], algorithms: ["q-learning", "q-learning with step $w^2*delta as own"], sweep: {"w": [-1]},
        policies: ["epsilon-greedy:linear:1:0.1:500"], alpha: [], decay: ["visits:0.7"], estimators: ["tail"], steps: 2000, replicas: 4"#,
    );
    assert_eq!(comparison.rows.len(), 2);
    assert_eq!(comparison.rows[0].metrics, comparison.rows[1].metrics);
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_mutated_method_prints_as_it_parses_and_runs_or_is_refused(
        example in select(&EXAMPLES),
        edits in prop::collection::vec(
            (any::<Index>(), 0..4usize, select(&["", " ", "=", ";", ":", "(", ")", "[", "-", "^", "/", ",", "é", "n", "q", "m", "0", "1e308", " with ", "state ", "step ", "acting ", "pi", "max"])),
            1..3,
        ),
    ) {
        let mut characters: Vec<char> = example.chars().collect();
        for (place, removed, inserted) in edits {
            let start = place.index(characters.len());
            characters.splice(start..(start + removed).min(characters.len()), inserted.chars());
        }
        let text: String = characters.into_iter().collect();
        if let Ok(algorithm) = text.parse::<Algorithm>() {
            prop_assert_eq!(&algorithm.to_string().parse::<Algorithm>().unwrap(), &algorithm);
            if let Ok(result) = ran("twins", &text, GREEDY, 50) {
                prop_assert!(result.levels[0].mean.iter().all(|q| q.abs() < 1e125));
            }
        }
    }
}
