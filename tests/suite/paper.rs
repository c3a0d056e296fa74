//! What a comparison gives for a paper: its verdict on the step size, its tables and its pictures.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use qbias::Comparison;

use crate::common::compared;
use crate::reports::contents;

fn saved(comparison: &Comparison) -> BTreeMap<String, String> {
    let folder = tempfile::tempdir().unwrap();
    comparison.save(folder.path()).unwrap();
    contents(folder.path())
        .into_iter()
        .map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes).into_owned()))
        .collect()
}

#[test]
fn one_line_says_which_step_size_suits_the_budget() {
    for (fields, phrases) in [
        // The error is mostly bias.
        (
            r#"envs: ["machine"], alpha: [0.1, 0.2, 0.4], steps: 1e6"#,
            &["best is the extrapolation", "smallest tried", "Extrapolating paid"][..],
        ),
        // It is mostly what is left of the initial table.
        (
            r#"envs: ["machine"], alpha: [0.01, 0.02], extrapolation: 1, steps: 2000"#,
            &["at α = 0.02", "largest tried", "did not pay"],
        ),
        (
            r#"envs: ["machine"], alpha: [0.0001, 0.03, 0.9], extrapolation: None, steps: 1e5"#,
            &["tail average at α = 0.03"],
        ),
    ] {
        let text = format!("{:#}", compared(fields));
        let line = text.lines().find(|line| line.starts_with("q-learning: best is")).unwrap();
        assert!(phrases.iter().all(|phrase| line.contains(phrase)), "{line}");
        assert_eq!(line.contains("tried"), phrases.len() > 1, "{line}");
    }
}

#[test]
fn a_sweep_has_its_values_in_every_table_and_a_picture_across_them() {
    let files = saved(&compared(
        r#"envs: ["twins"], algorithms: ["q-learning", "soft-q:$policy"], alpha: [0.1], steps: 900, sweep: {"policy": [1, 2, 3, 4, 5]}"#,
    ));
    for name in ["results.csv", "curves.csv", "differences.csv"] {
        assert!(
            files[name].starts_with("parameter_policy,env,")
                && files[name].contains("\n5,twins,soft-q:5,"),
            "{name}"
        );
        assert!(files[name].contains(",overestimation,"), "{name}");
    }
    let pictures: Vec<&String> = files.keys().filter(|name| name.ends_with(".svg")).collect();
    assert_eq!(pictures, ["overestimation-by-sweep-1-twins.svg", "rmse-by-sweep-1-twins.svg"]);
    assert!(files["rmse-by-sweep-1-twins.svg"].contains("soft-q:$policy"));
    // Each method once, at its best value.
    let latex = &files["results.tex"];
    assert_eq!([latex.matches("\\boldmath").count(), latex.matches("policy~=~").count()], [1, 1]);
}

#[test]
fn a_folder_keeps_its_details_apart_and_replaces_only_its_own() {
    let fields = r#"envs: ["twins"], algorithms: ["q-learning", "soft-q:$t"], alpha: [0.1], steps: 900, replicas: 4"#;
    let folder = tempfile::tempdir().unwrap();
    compared(&format!(r#"{fields}, sweep: {{"t": [1, 2]}}"#)).save(folder.path()).unwrap();
    let detail = "details/rmse-by-samples-1-twins-2-t-2.svg";
    assert!(contents(folder.path()).contains_key(detail));
    assert!(contents(folder.path()).keys().all(|name| !name.starts_with("rmse-by-samples")));

    fs::write(folder.path().join("details/notes.txt"), "mine").unwrap();
    let other = compared(&format!(r#"{fields}, sweep: {{"t": [1, 3]}}"#));
    other.save(folder.path()).unwrap();
    let files = contents(folder.path());
    assert!(!files.contains_key(detail) && files.contains_key("details/notes.txt"));
    fs::write(folder.path().join("details/rmse-by-samples-1-twins-2-t-3.svg"), "edited").unwrap();
    assert!(other.save(folder.path()).unwrap_err().to_string().contains("details/rmse"));
}

#[test]
fn a_warning_is_explained_once_and_is_in_no_picture() {
    let comparison =
        compared(r#"envs: ["frozen-lake-4x4"], algorithms: ["q-learning", "sarsa"], steps: 500"#);
    assert!(comparison.rows.iter().all(|row| row.is_flagged));
    let text = comparison.to_string();
    assert_eq!(text.matches("has a warning").count(), 1, "{text}");
    assert!(
        saved(&comparison)
            .iter()
            .all(|(name, text)| !name.ends_with(".svg") || !text.contains("warning"))
    );
}

#[test]
fn plain_q_learning_stays_in_the_pictures_of_many_better_methods() {
    let mut methods: Vec<String> = (1..=14).map(|i| format!("formula:0.0{i:02}*max(q)")).collect();
    methods.push("q-learning".to_owned());
    let comparison = compared(&format!(
        r#"envs: ["machine"], algorithms: {methods:?}, alpha: [0.1], steps: 2000, estimators: ["tail"], rank_by: "rmse""#
    ));
    assert_eq!(comparison.rows.last().unwrap().learner.algorithm, "q-learning");
    assert!(saved(&comparison)["rmse-by-samples-1-machine.svg"].contains("q-learning"));
}

#[test]
fn the_intervals_of_episodes_stay_within_what_an_episode_can_give() {
    let comparison = compared(
        r#"envs: ["frozen-lake-4x4"], alpha: [0.1], decay: ["linear:0.5"], steps: "500 episodes", replicas: 4, episodes: (count: 500)"#,
    );
    let curves = &comparison.cells[0].episodes;
    assert_eq!(curves.len(), 2);
    for curve in curves {
        let rewards =
            || curve.reward.iter().chain(curve.smoothed.iter().map(|window| &window.reward));
        let ends = rewards().flat_map(|reward| [reward.lower, reward.upper]).flatten();
        assert!(ends.into_iter().all(|end| (0.0..=1.0).contains(&end)));
        assert!(rewards().any(|reward| reward.value > 0.0 && reward.lower == Some(0.0)));
        for window in &curve.smoothed {
            let episodes = &curve.reward[window.first - 1..window.last];
            let mean =
                episodes.iter().map(|reward| reward.value).sum::<f64>() / episodes.len() as f64;
            assert!(episodes.len() > 1 && (window.reward.value - mean).abs() < 1e-12);
        }
    }
    assert!(saved(&comparison)["episodes-1-frozen-lake-4x4.svg"].contains("linear:0.5"));
}

#[test]
#[ignore = "needs pdflatex with booktabs, and pdftotext"]
fn the_latex_compiles_and_both_it_and_the_pictures_keep_their_text() {
    let labels = [r"a_b % & \\ α", r"[x] #1 $y {z} ^ ~", "*é ß 中 <>|", "Łukasz’s Q–λ ±1 “ę” — č"];
    let mut methods = labels.map(|label| format!(r#""q-learning as {label}""#)).join(", ");
    methods += &format!(
        r#", "sarsa as {}", "formula:0.7*max(q)+0.3*logsumexp(q/0.001)*0.001+0*mean(q)""#,
        "m".repeat(60)
    );
    let comparison = compared(&format!(
        r#"name: "50%\n\\bad", envs: ["twins", "taxi", "cliff-walking-slippery", "machine"], algorithms: [{methods}], steps: 900, replicas: 3"#
    ));
    let folder = tempfile::tempdir().unwrap();
    comparison.save(folder.path()).unwrap();
    let paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\textwidth=5.5in\begin{document}\input{results}
        \noindent\includegraphics[width=3in]{rmse-by-samples-1-twins.pdf}\end{document}";
    fs::write(folder.path().join("paper.tex"), paper).unwrap();
    let run = |program: &str, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).current_dir(&folder).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{printed}");
        printed
    };
    let log = run("pdflatex", &["-interaction=nonstopmode", "-halt-on-error", "paper.tex"]);
    assert!(!log.contains("Overfull") && !log.contains("too large"), "{log}");
    let text = run("pdftotext", &["paper.pdf", "-"]);
    for part in [r"b % & \ α", "[x] #1 $y {z}", "(U+4E2D)", "ukasz’s Q–λ ±1", "RMSE from Q*"]
    {
        assert!(text.contains(part), "{part}: {text}");
    }
}
