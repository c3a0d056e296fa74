//! The binary, as scripts and people use it.

use serde_json::{Value, json};

use crate::common::{Output, qbias_in};

/// Runs in an empty folder, apart from the given files.
fn qbias_with(files: &[(&str, &str)], arguments: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files.iter() {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    qbias_in(&folder, arguments)
}

fn qbias(arguments: &str) -> Output {
    qbias_with(&[], arguments)
}

fn json_of(arguments: &str) -> Value {
    let output = qbias(&format!("{arguments} --json"));
    assert_eq!(output.code, 0, "{}", output.err);
    serde_json::from_str(&output.out).unwrap()
}

#[track_caller]
fn assert_vectors(object: &Value, fields: &str, length: usize) {
    for field in fields.split(' ') {
        let is_full =
            |values: &Vec<Value>| values.len() == length && !values.contains(&Value::Null);
        assert!(object[field].as_array().is_some_and(is_full), "{field}: {}", object[field]);
    }
}

#[test]
fn run_json_has_its_documented_fields() {
    let result = json_of("run machine --alpha 0.2,0.05,0.1 --steps 2e5");
    assert_eq!(
        (&result["format"], &result["entries"][0], &result["status"][0]),
        (&json!(1), &json!(["good", "run"]), &json!("ok"))
    );
    assert_vectors(&result, "entries fixed_point status", 5);
    for (level, alpha) in result["levels"].as_array().unwrap().iter().zip([0.05, 0.1, 0.2]) {
        assert_eq!(
            (&level["alpha"], &level["bias_estimator"]),
            (&json!(alpha), &json!("control-variate"))
        );
        assert_vectors(level, "mean stderr visits bias bias_stderr predicted_bias", 5);
    }
    assert_vectors(&result["extrapolated"], "mean stderr remainder lower upper", 5);
    assert_eq!(
        (&result["extrapolated"]["exponents"][0], &result["warnings"]),
        (&json!(1.0), &json!([]))
    );
}

#[test]
fn the_recorded_options_repeat_the_run() {
    let first = json_of(
        "run ladder --steps 50_000 --discount 0.7 --init -2.5 --policy softmax:2 --extrapolation 1,2 --seed 9",
    );
    let flag = |name: &str| {
        let value = first["options"][name].to_string().replace(['"', '[', ']'], "");
        format!("--{} {value}", name.replace('_', "-"))
    };
    let flags = "discount algorithm policy alpha steps burn_in replicas seed init extrapolation"
        .split(' ')
        .map(flag);
    assert_eq!(
        json_of(&format!("run ladder --threads 1 {}", flags.collect::<Vec<_>>().join(" "))),
        first
    );
    assert_eq!(
        (&first["options"]["discount"], &first["version"]),
        (&json!(0.7), &json!(env!("CARGO_PKG_VERSION")))
    );
}

#[test]
fn predict_json_has_its_documented_fields() {
    let result = json_of("predict ladder");
    assert_vectors(
        &result,
        "entries fixed_point coefficient stationary_variance asymptotic_variance",
        6,
    );
    assert_vectors(&result["levels"][3], "bias", 6);
    let tied = json_of("predict twins");
    assert_eq!(
        (&tied["coefficient"], &tied["warnings"][0]["kind"]),
        (&Value::Null, &json!("tied-actions"))
    );
}

#[test]
fn text_goes_to_standard_output_and_warnings_to_standard_error() {
    let output = qbias("run twins --steps 2e5");
    assert!(
        output.out.contains("fork/play") && output.out.starts_with("Extrapolation cut"),
        "{}",
        output.out
    );
    assert!(
        output.err.starts_with("warning[doubtful-exponent]") && !output.out.contains("warning[")
    );
}

#[test]
fn warnings_with_one_cause_are_one_unless_all_are_asked_for() {
    let warnings = |arguments: &str| qbias(arguments).err.lines().count();
    let short = "run frozen-lake-4x4 --steps 2e4 --burn-in 0 --no-predict";
    assert_eq!(warnings(short), 1);
    assert!(warnings(&format!("{short} --all")) > 1);
}

#[test]
#[ignore = "a minute of simulation"]
fn a_default_run_of_every_builtin_is_short_and_begins_with_the_answer() {
    for builtin in qbias::builtins().iter().filter(|builtin| builtin.name != "diverging") {
        let output = qbias(&format!("run {}", builtin.name));
        let all = output.out + &output.err;
        assert!(all.lines().count() <= 30 && all.split_whitespace().count() <= 300, "{all}");
        let answers = [
            "Extrapolation ",
            "Nothing was extrapolated",
            "This learner has no",
            "These numbers are not",
        ];
        assert!(answers.iter().any(|answer| all.starts_with(answer)), "{all}");
        assert!(!all.contains("e-1"), "{all}");
    }
}

#[test]
fn a_large_table_shows_its_worst_entries_unless_all_are_asked_for() {
    let is_entry =
        |line: &&str| line.split_whitespace().next().is_some_and(|word| word.contains('/'));
    let rows = |arguments: &str| qbias(arguments).out.lines().filter(is_entry).count();
    assert_eq!(
        (rows("predict garnet --first-order"), rows("predict garnet --first-order --all")),
        (5, 24)
    );
}

#[test]
fn a_builtin_can_be_printed_and_checked_as_a_file() {
    assert!(qbias("envs").out.lines().any(|line| line.starts_with("twins") && line.contains("√α")));
    let checked = qbias_with(&[("mine.ron", &qbias("envs twins").out)], "check mine.ron");
    assert_eq!((checked.code, checked.out), (0, qbias("check twins").out));
}

#[test]
fn control_characters_in_names_do_not_reach_the_terminal() {
    let text = qbias("envs twins").out.replace("table", "\\u{1b}[2J");
    let output = qbias_with(&[("mine.ron", &text)], "run mine.ron --steps 1000");
    assert!(output.out.contains("[2J") && output.err.contains("[2J"));
    assert!(!(output.out + &output.err).contains('\u{1b}'));
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    for (arguments, cause) in [
        ("run machne", r#"did you mean "machine"?"#),
        ("run .", "cannot read"),
        ("check bad.ron", "bad.ron:2:"),
        ("envs nothing", "no built-in"),
        ("run machine --alpha 0", "outside (0, 1]"),
        ("run machine --alpha -0.1,0.2", "outside (0, 1]"),
        ("predict machine --alpha NaN", "not a finite number"),
        ("run machine --alpha 0.1,0.10", "repeated"),
        ("run machine --discount 1.01", "between 0 and 1"),
        ("run machine --discount -0.1", "between 0 and 1"),
        ("run machine --discount 1", "no finite Q*"),
        ("run machine --steps 0", "`steps` is 0"),
        ("run machine --steps 1.5", "whole number"),
        ("run machine --steps 1e18", "must be between"),
        ("run machine --burn-in -1", "whole number"),
        ("run machine --replicas 0", "`replicas` is 0"),
        ("run machine --tolerance 0", "positive"),
        ("run machine --tolerance 0.1 --replicas 1", "two replicas"),
        ("run machine --budget 1e6", "--tolerance"),
        ("run machine --threads 0", "`threads` is 0"),
        ("run machine --init inf", "initial table"),
        ("run machine --policy sofmax:1", "did you mean `softmax`?"),
        ("run machine --policy epsilon-greedy:2", "between 0 and 1"),
        ("run machine --algorithm qlearning", "did you mean `q-learning`?"),
        ("run machine --extrapolation fast", "`auto`, `none`"),
        ("run machine --alpha 0.1,0.2 --extrapolation 1,2", "at least 3 step sizes"),
    ] {
        let output = qbias_with(&[("bad.ron", "Table(\n  oops: 1)")], arguments);
        assert!(
            output.code == 2 && output.out.is_empty() && output.err.contains(cause),
            "{arguments}: {}",
            output.err
        );
    }
}

#[test]
fn every_command_has_examples_and_every_shell_completes_them() {
    for command in
        ["run", "predict", "compare", "merge", "check", "convert", "report", "envs", "completions"]
    {
        assert!(qbias(&format!("{command} --help")).out.contains(&format!("qbias {command}")));
        assert!(qbias(&format!("{command} --help")).out.contains("Examples:"), "{command}");
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = qbias(&format!("completions {shell}")).out;
        assert!(script.contains("convert") && script.contains("burn-in"), "{shell}");
    }
}

#[test]
fn convert_says_what_it_assumed_and_replaces_no_file() {
    let files = [("a.csv", "s,a,next,p,r\nx,go,y,1,1\ny,go,x,1,0\n"), ("mine.ron", "precious")];
    let printed = qbias_with(&files, "convert a.csv --discount 0.5");
    assert!(
        printed.err.contains("warning[assumed]")
            && printed.out.starts_with("// The file gives no start")
    );
    assert_eq!(qbias::Mdp::from_ron(&printed.out).unwrap().q_star(), [4.0 / 3.0, 2.0 / 3.0]);
    let refused = qbias_with(&files, "convert a.csv --discount 0.5 --out mine.ron");
    assert!(refused.code == 2 && refused.err.contains("exists already"), "{}", refused.err);
}
