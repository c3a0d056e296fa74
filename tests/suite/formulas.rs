//! Rules for v that are written as formulas.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use qbias::{Algorithm, Engine, Error, Mdp, PredictOptions, Regime, RunResult, WarningKind, run};

use crate::common::{
    Reference, assert_close, assert_within_errors, has, kinds, noisy_mdp, options, predicted,
    seeded, whole,
};

const GREEDY: &str = "epsilon-greedy:0.3";

/// Each built-in rule with its formula.
const EQUALS: [(&str, &str); 11] = [
    ("q-learning", "formula:max(q)"),
    ("expected-sarsa", "formula:sum(pi*q)"),
    ("soft-q:2", "formula:2*logsumexp(q/2)"),
    ("mellowmax:2", "formula:2*log(mean(exp(q/2)))"),
    ("double-q", "formula:2:others[argmax(q)]"),
    ("ensemble:3", "formula:3:max(q_mean)"),
    ("ebql:3", "formula:3:others[argmax(q)]"),
    ("clipped-double", "formula:2:a = argmax(q); min(q[a], others[a])"),
    ("clipped-double", "formula:2:q_min[argmax(q)]"),
    (
        "weighted-double:1",
        "formula:2:a = argmax(q); d = abs(others[a] - others[argmin(q)]); b = d/(1 + d); b*q[a] + (1 - b)*others[a]",
    ),
    ("q-learning", "formula:-min(-q) + 0*sqrt(mean((q - mean(q))^2))"),
];

fn ran(mdp: &Mdp, algorithm: &str, policy: &str, steps: u64) -> Result<RunResult, Error> {
    let mut options = options(policy, &[0.1], steps);
    options.algorithm = algorithm.parse()?;
    options.predict = false;
    run(mdp, &options)
}

fn builtin(name: &str) -> Mdp {
    Mdp::load(name).unwrap()
}

#[test]
fn formulas_give_the_analytic_reference_values() {
    let mut checked = std::collections::BTreeSet::new();
    for env in ["machine", "ladder"] {
        let reference = Reference::of(env);
        for row in &reference.analytic {
            let formula = match row.algorithm.split_once(':') {
                Some(("soft-q", t)) => format!("formula:{t}*logsumexp(q/{t})"),
                Some(("mellowmax", t)) => format!("formula:{t}*log(mean(exp(q/{t})))"),
                _ if row.algorithm == "sarsa" => continue,
                _ => EQUALS.iter().find(|(name, _)| *name == row.algorithm).unwrap().1.to_owned(),
            };
            let found = predicted(&builtin(env), &formula, &row.policy);
            for (ours, theirs) in [
                (found.fixed_point.clone(), &row.fixed_point),
                (whole(found.coefficient.as_ref().unwrap()), &row.coefficient),
                (whole(found.stationary_variance.as_ref().unwrap()), &row.stationary_variance),
                (whole(found.asymptotic_variance.as_ref().unwrap()), &row.asymptotic_variance),
            ] {
                assert_close(
                    &reference.reorder(&found.entries, &ours),
                    theirs,
                    1e-8,
                    &format!("{formula} on {env}"),
                );
            }
            checked.insert(row.algorithm.split(':').next().unwrap().to_owned());
        }
    }
    assert_eq!(checked.len(), 5, "{checked:?}");
}

#[test]
#[ignore = "takes many seconds"]
fn each_rule_agrees_with_its_formula_in_the_simulator_and_in_the_theory() {
    for (method, formula) in EQUALS {
        for env in ["machine", "twins"] {
            let mdp = builtin(env);
            let [built_in, written] =
                [method, formula].map(|text| ran(&mdp, text, GREEDY, 3000).unwrap());
            assert_eq!(written.engine, Some(Engine::FastIndependent));
            assert_close(&written.levels[0].mean, &built_in.levels[0].mean, 1e-9, formula);

            let [built_in, written] = [method, formula].map(|text| predicted(&mdp, text, GREEDY));
            assert_close(&written.fixed_point, &built_in.fixed_point, 1e-10, formula);
            assert_eq!(
                written.coefficient.is_some(),
                built_in.coefficient.is_some(),
                "{formula} on {env}"
            );
            if let (Some(written), Some(built_in)) = (&written.coefficient, &built_in.coefficient) {
                assert_close(&whole(written), &whole(built_in), 1e-8, formula);
            }
        }
    }
}

#[test]
#[ignore = "takes many seconds"]
fn the_predicted_bias_of_a_new_rule_is_the_measured_one() {
    for formula in
        ["formula:0.7*max(q)+0.3*mean(q)", "formula:w = exp((q - max(q))/4); sum(w*q)/sum(w)"]
    {
        let mut options = options(GREEDY, &[0.01], 1_000_000);
        options.algorithm = formula.parse().unwrap();
        let level = run(&builtin("machine"), &options).unwrap().levels.remove(0);
        assert_eq!(level.explanation.regime, Some(Regime::Smooth));
        let measured = whole(&level.bias).into_iter().zip(whole(&level.bias_stderr));
        assert!(measured.clone().any(|(bias, stderr)| bias.abs() > 50.0 * stderr));
        for (measured, predicted) in measured.zip(whole(&level.predicted_bias.unwrap())) {
            assert_within_errors(measured, (predicted, 0.0), formula);
        }
    }
}

#[test]
fn kinks_are_found_wherever_the_rule_has_them() {
    // The two worst actions tie, and the best one is far ahead.
    let with_rewards = |worst: f64| {
        noisy_mdp(&[
            ("s", "go", "t", 1.0, 0.0),
            ("t", "a", "end", 1.0, 20.0),
            ("t", "b", "end", 1.0, 0.0),
            ("t", "c", "end", 1.0, worst),
        ])
    };
    for (worst, formula, wanted) in [
        (0.0, "formula:max(q)", vec![]),
        (0.0, "formula:mean(q)", vec![]),
        (0.0, "formula:0.99*max(q) + 0.01*min(q)", vec![WarningKind::TiedActions]),
        (-0.2, "formula:(max(q) + min(q))/2", vec![WarningKind::NearlyTiedActions]),
        (-5.0, "formula:(max(q) + min(q))/2", vec![]),
        (-5.0, "formula:min(max(q), 20)", vec![WarningKind::TiedActions]),
        (-5.0, "formula:3:max(q_max)", vec![WarningKind::TiedTables]),
        (-5.0, "formula:q[argmax(pi)]", vec![WarningKind::NoPrediction]),
    ] {
        assert_eq!(
            kinds(&predicted(&with_rewards(worst), formula, "uniform").warnings),
            wanted,
            "{formula}"
        );
    }
}

#[test]
fn a_rule_without_one_fixed_point_gets_a_message_and_no_number() {
    for (formula, cause) in [
        ("formula:2*max(q)", "diverges"),
        ("formula:sum(exp(q))", "diverges"),
        ("formula:sqrt(-1 - abs(max(q)))", "NaN"),
        ("formula:max(0, log(-1 - q[argmax(q)]^2))", "NaN"),
        ("formula:max(min(3*max(q), 100), -100)", "at least 2 fixed points"),
    ] {
        let error = ran(&builtin("machine"), formula, GREEDY, 1000).unwrap_err().to_string();
        assert!(error.contains(cause), "{formula}: {error}");
    }
    // v jumps from above the fixed point to below it.
    let one_entry = noisy_mdp(&[("s", "a", "s", 1.0, 0.0)]);
    let error = ran(&one_entry, "formula:m = max(q) - 0.3; -m/max(abs(m), 1e-300)", GREEDY, 1000)
        .unwrap_err();
    assert!(error.to_string().contains("no bias to measure"), "{error}");
}

#[test]
fn a_rule_that_fails_only_on_the_way_gets_an_error_whose_advice_works() {
    let mdp = noisy_mdp(&[("s", "a", "s", 1.0, 10.0)]);
    let mut options = options(GREEDY, &[0.1], 10_000);
    options.algorithm = "formula:sqrt(max(q) - 5)".parse().unwrap();
    assert!(matches!(run(&mdp, &options), Err(Error::Diverged { .. })));
    options.init = "fixed-point".parse().unwrap();
    assert!(!has(&run(&mdp, &options).unwrap().warnings, WarningKind::Unconverged));
}

#[test]
fn operators_bind_as_in_mathematics() {
    // One entry without reward that leads to itself: Q = 0.9 v.
    let mdp = noisy_mdp(&[("s", "a", "s", 1.0, 0.0)]);
    for (text, value) in [
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2**-1", 0.5),
        ("8/4/2", 1.0),
        ("1 - 2 - 3", -4.0),
        ("1+2*3", 7.0),
        ("x = 2; x = x*x; x;", 4.0),
        ("1e1*.5", 5.0),
    ] {
        assert_close(
            &predicted(&mdp, &format!("formula:{text}"), "uniform").fixed_point,
            &[0.9 * value],
            1e-12,
            text,
        );
    }
}

#[test]
fn a_mistake_is_shown_with_its_place_and_the_nearest_name() {
    for (text, cause, marked) in [
        ("0.5*maen(q)", "did you mean `mean`", "maen"),
        ("max(Q)", "did you mean `q`", "Q"),
        ("top = max(q); tpo", "`tpo` is unknown", "tpo"),
        ("max(q) mean(q)", "an operator", "m"),
        ("max(q) + * 2", "a number, a name or `(`", "*"),
        ("2*q", "one number", "2*q"),
        ("argmax(q) + 1", "an action", "argmax(q)"),
        ("q[0]", "an action, such as", "0"),
        ("mean(max(q))", "a row, such as", "max(q)"),
        ("max(others)", "formula:2:", "others"),
        ("mean(q, q)", "one argument", "mean"),
        ("q = 1; q", "has a meaning", "q"),
        ("max(q) + 1/0", "not a finite number", "1/0"),
    ] {
        let error = format!("formula:{text}").parse::<Algorithm>().unwrap_err().to_string();
        let lines: Vec<&str> = error.lines().collect();
        let marks = lines.iter().position(|line| line.ends_with('^')).unwrap();
        let pairs = lines[marks - 1].chars().zip(lines[marks].chars());
        let found: String =
            pairs.filter(|&(_, mark)| mark == '^').map(|(character, _)| character).collect();
        assert!(error.contains(cause) && found == marked, "{error}");
    }
    for text in
        ["(".repeat(100_000), "-".repeat(100_000), format!("{}1{}", "(".repeat(33), ")".repeat(33))]
    {
        assert!(
            format!("formula:{text}")
                .parse::<Algorithm>()
                .unwrap_err()
                .to_string()
                .contains("up to")
        );
    }
    for longest in ["-".repeat(999) + "1", "1^".repeat(499) + "1", "1+".repeat(499) + "1"] {
        assert!(format!("formula:{longest}").parse::<Algorithm>().is_ok());
    }
}

/// Formulas of the right form, for two tables.
fn any_formula() -> impl Strategy<Value = String> {
    let leaves = select(&["q", "q", "others", "q_min", "pi", "0", "0.5", "2", "-1", "1e300"])
        .prop_map(str::to_owned);
    let expression = leaves.prop_recursive(4, 12, 2, |inner| {
        let forms = select(&[
            "(X+Y)",
            "(X-Y)",
            "(X*Y)",
            "(X/Y)",
            "(X^Y)",
            "max(X,Y)",
            "min(X,Y)",
            "abs(X)",
            "exp(X)",
            "log(X)",
            "sqrt(X)",
            "mean(X+0*q)",
            "logsumexp(X+0*q)",
            "(X+0*q)[argmin(Y+0*q)]",
        ]);
        (forms, inner.clone(), inner)
            .prop_map(|(form, x, y)| form.replace('X', &x).replace('Y', &y))
    });
    expression.prop_map(|expression| format!("formula:2:max({expression}+0*q)"))
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn no_mutation_of_a_formula_makes_the_parser_panic(
        formula in any_formula(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..3usize, select(&["", "(", ")", "[", ";", "=", ",", ":", " with ", "e", ".", "γ", "\u{0}", "\n", "^", "9e999"])), 0..4),
    ) {
        let mut characters: Vec<char> = formula.chars().collect();
        for (place, removed, inserted) in edits {
            let start = place.index(characters.len());
            characters.splice(start..(start + removed).min(characters.len()), inserted.chars());
        }
        if let Ok(algorithm) = characters.into_iter().collect::<String>().parse::<Algorithm>() {
            prop_assert_eq!(algorithm.to_string().parse::<Algorithm>(), Ok(algorithm));
        }
    }
}

#[test]
#[ignore = "a minute of closures"]
fn any_formula_gives_finite_numbers_or_an_error() {
    let twins = builtin("twins");
    let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
    let mut runs = 0;
    let mut predictions = 0;
    for _ in 0..60 {
        let formula = any_formula().new_tree(&mut runner).unwrap().current();
        let Ok(result) = ran(&twins, &formula, "softmax:1", 300) else { continue };
        runs += 1;
        assert!(
            result.levels[0].mean.iter().chain(&result.fixed_point).all(|x| x.is_finite()),
            "{formula}"
        );
        let mut options = PredictOptions::default();
        options.algorithm = formula.parse().unwrap();
        options.alpha = Some(vec![0.1]);
        if let Some(bias) =
            qbias::predict(&twins, &options).ok().and_then(|mut own| own.levels.remove(0).bias)
        {
            predictions += 1;
            assert!(bias.iter().flatten().all(|x| x.is_finite()), "{formula}");
        }
    }
    // Both outcomes must have been tried.
    assert!(predictions > 0 && runs < 60, "{runs} runs, {predictions} predictions");
}
