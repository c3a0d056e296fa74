//! Folders of results. The Python package's tests load a page in a browser.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use qbias::{Estimator, Mdp, Prediction, RunResult};

use crate::common::{options, qbias_in, run_builtin};

const QUICK: &str = "--alpha 0.1,0.2 --steps 2e4 --replicas 3";

pub fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for prefix in ["", "details/"] {
        for entry in fs::read_dir(folder.join(prefix)).into_iter().flatten().flatten() {
            if entry.path().is_file() {
                let name = format!("{prefix}{}", entry.file_name().display());
                files.insert(name, fs::read(entry.path()).unwrap());
            }
        }
    }
    files
}

#[track_caller]
fn succeed(folder: &Path, arguments: &str) -> String {
    let output = qbias_in(folder, arguments);
    assert_eq!(output.code, 0, "{}", output.err);
    output.out
}

#[test]
fn a_folder_is_drawn_again_from_its_json_and_its_command_repeats_it() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("e.ron"), r#"Experiment(envs: ["twins"], algorithms: ["sarsa", "double-q"], steps: 9000, replicas: 3)"#).unwrap();
    fs::write(home.path().join("a.csv"), "s,a,next,p,r\nx,go,y,0.5,1\nx,go,x,0.5,0\ny,go,x,1,0\n")
        .unwrap();
    for (command, json, pictures) in [
        (format!("run van-hasselt-3x3 --policy uniform --init 2 {QUICK}"), "run.json", 4),
        (
            format!("run a.csv --discount 0.5 --start y --no-predict --time-limit 9 {QUICK}"),
            "run.json",
            2,
        ),
        ("predict ladder --first-order".to_owned(), "prediction.json", 1),
        ("compare e.ron".to_owned(), "comparison.json", 4),
    ] {
        let out = tempfile::tempdir().unwrap();
        succeed(home.path(), &format!("{command} --out {}", out.path().display()));
        let written = contents(out.path());
        for (extension, start) in [(".png", &b"\x89PNG"[..]), (".svg", b"<svg"), (".pdf", b"%PDF")]
        {
            assert_eq!(
                written
                    .iter()
                    .filter(|(name, bytes)| name.ends_with(extension) && bytes.starts_with(start))
                    .count(),
                pictures,
                "{command}"
            );
        }
        for name in written.keys().filter(|name| !name.ends_with(".json")) {
            fs::remove_file(out.path().join(name)).unwrap();
        }
        succeed(out.path(), "report .");
        assert!(contents(out.path()) == written, "{command}");

        let page = String::from_utf8_lossy(&written["report.html"]).into_owned();
        let repeat = page
            .split("<pre id=\"command\">qbias ")
            .nth(1)
            .unwrap()
            .split("</pre>")
            .next()
            .unwrap();
        let [mut saved, again] =
            [&written[json], succeed(home.path(), &format!("{repeat} --json")).as_bytes()]
                .map(|bytes| serde_json::from_slice::<serde_json::Value>(bytes).unwrap());
        saved.get_mut("details").map(serde_json::Value::take);
        assert_eq!(saved, again, "{repeat}");
    }
}

#[test]
fn only_what_qbias_wrote_is_replaced() {
    let home = tempfile::tempdir().unwrap();
    let (out, run) = (home.path().join("out"), |env: &str| {
        qbias_in(&home, &format!("run {env} {QUICK} --policy uniform --out out"))
    });
    fs::create_dir(&out).unwrap();
    fs::write(out.join("notes.txt"), "mine").unwrap();
    assert!(run("van-hasselt-3x3").code == 0 && out.join("bias-map.png").exists());
    assert!(run("machine").code == 0 && !out.join("bias-map.png").exists());

    fs::write(out.join("levels.csv"), "edited").unwrap();
    let before = contents(&out);
    for refused in
        [run("twins"), qbias_in(&home, "report out"), qbias_in(&home, "predict twins --out out")]
    {
        assert!(refused.code == 2 && refused.out.is_empty(), "{}", refused.err);
    }
    assert!(contents(&out) == before && before["notes.txt"] == b"mine");
}

#[test]
fn names_stay_text() {
    let name = r#"=1+<script>alert(\"&\")</script>\u{1b}[2J"#;
    let ron = qbias::builtins()[0]
        .source
        .replace("\"good\"", &format!("\"{name}\""))
        .replace("\"machine\"", &format!("\"{name}\""));
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("e.ron"), ron).unwrap();
    fs::write(home.path().join("x.ron"), r#"Experiment(envs: ["e.ron"], steps: 900, replicas: 3)"#)
        .unwrap();
    for command in [&format!("run e.ron {QUICK}"), "predict e.ron", "compare x.ron"] {
        let out = tempfile::tempdir().unwrap();
        let printed = succeed(home.path(), &format!("{command} --out {}", out.path().display()));
        assert!(printed.contains("<script>") && !printed.contains('\u{1b}'));
        for (file, bytes) in contents(out.path())
            .iter()
            .filter(|(file, _)| ![".png", ".pdf", ".json"].iter().any(|end| file.ends_with(end)))
        {
            let text = String::from_utf8_lossy(bytes);
            let is_live = if file.ends_with(".csv") {
                text.contains("\"=1+")
            } else if file.ends_with(".tex") {
                text.contains("(\"&")
            } else {
                text.contains("<script")
            };
            assert!(!is_live && !text.contains('\u{1b}'), "{file}");
            assert!(text.contains("alert(") || file == "curves.csv", "{file}");
        }
    }
}

#[test]
#[ignore = "a long simulation"]
fn odd_results_draw() {
    let still = "Table(discount: 0.5, start: {\"a\": 1}, transitions: [(state: \"a\", action: \"b\", next: \"a\", prob: 1)])";
    let large = "Garnet(discount: 0.5, states: 2500, actions: 4, branching: 9, seed: 1)";
    for (ron, alpha, steps, replicas, phrase) in [
        (still, &[0.1, 0.2][..], 1000, 2, "No bias stands out"),
        (qbias::builtins()[0].source, &[0.1], 100_000, 1, "measured"),
        (qbias::builtins()[0].source, &[0.1, 0.2], 1, 2, "because no entry is ok"),
        (large, &[0.4, 0.8], 2_000_000, 2, "first 300 of 10000 rows"),
    ] {
        let mut options = options("uniform", alpha, steps);
        options.details = true;
        options.replicas = replicas;
        options.burn_in = Some(steps);
        let page = qbias::run(&Mdp::from_ron(ron).unwrap(), &options).unwrap().to_html();
        assert!(
            page.contains(phrase) && !page.contains("NaN") && page.len() < 3_000_000,
            "{phrase}"
        );
    }
}

#[test]
fn the_last_point_of_a_curve_is_the_error_of_the_replicas_tables() {
    let mut options = options("epsilon-greedy:0.3", &[0.05, 0.1, 0.2], 1 << 17);
    options.details = true;
    options.burn_in = Some(1 << 17);
    options.extrapolation = "1".parse().unwrap();
    let result = run_builtin("machine", &options);
    let details = result.details.as_ref().unwrap();
    for (estimator, alpha, weights) in
        [(Estimator::Tail, 0.1, [0.0, 1.0]), (Estimator::Extrapolated, 0.05, [2.0, -1.0])]
    {
        let errors = details.replicas.iter().flat_map(|tables| {
            result
                .fixed_point
                .iter()
                .enumerate()
                .map(|(i, q)| weights[0] * tables[0][i] + weights[1] * tables[1][i] - q)
        });
        let curve = details
            .curves
            .iter()
            .find(|curve| (curve.estimator, curve.alpha) == (estimator, alpha))
            .unwrap();
        assert!(
            (curve.rmse.last().unwrap().value - crate::common::l2(errors) / 80f64.sqrt()).abs()
                < 1e-9
        );
    }
    assert_eq!(RunResult::from_json(&result.to_json()).unwrap(), result);
}

/// Later releases may add fields, and nothing else.
fn assert_is_kept(old: &serde_json::Value, new: &serde_json::Value) {
    use serde_json::Value::{Array, Object};
    match (old, new) {
        (Object(old), _) => {
            old.iter().for_each(|(field, value)| assert_is_kept(value, &new[field]))
        }
        (Array(old), Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_is_kept(old, new))
        }
        _ => assert_eq!(old, new),
    }
}

#[test]
fn a_log_and_an_estimator_that_were_saved_before_they_had_a_method_open_whole() {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved/format-1");
    let read = |name: &str| fs::read_to_string(saved.join(name)).unwrap();
    let [result, estimator] = ["results/estimate.json", "estimator.json"].map(read);
    for (old, new) in [
        (&result, qbias::EstimateResult::from_json(&result).unwrap().to_json()),
        (&estimator, qbias::StreamingEstimator::from_json(&estimator).unwrap().to_json()),
    ] {
        let [old, new] = [old, &new].map(|text| serde_json::from_str(text).unwrap());
        assert_is_kept(&old, &new);
    }
    let text = qbias::EstimateResult::from_json(&result).unwrap().to_string();
    assert!(text.contains("q-learning") && text.contains("plug-in"), "{text}");
}

#[test]
fn results_of_the_first_release_open_whole() {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved/format-1/results");
    let read = |name: &str| fs::read_to_string(saved.join(name)).unwrap();
    let run = read("run.json");
    let prediction = read("prediction.json");
    for (old, new) in [
        (&run, RunResult::from_json(&run).unwrap().to_json()),
        (&prediction, Prediction::from_json(&prediction).unwrap().to_json()),
    ] {
        let [old, new] = [old, &new].map(|text| serde_json::from_str(text).unwrap());
        assert_is_kept(&old, &new);
    }
    // It kept no receipt for its files.
    let folder = tempfile::tempdir().unwrap();
    for name in ["comparison.json", "results.csv"] {
        fs::copy(saved.join(name), folder.path().join(name)).unwrap();
    }
    fs::copy(saved.join("../saved.ron"), folder.path().join("saved.ron")).unwrap();
    fs::copy(saved.join("../experiment.json"), folder.path().join("experiment.json")).unwrap();
    succeed(folder.path(), "report .");
    succeed(folder.path(), "compare saved.ron --out .");
}

#[test]
fn a_refused_run_takes_away_only_the_folder_that_it_made() {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join("old")).unwrap();
    for command in ["run", "predict"] {
        for (out, stays) in [("new", false), ("old", true)] {
            let output = qbias_in(home.path(), &format!("{command} machine --alpha 7 --out {out}"));
            assert_eq!((output.code, home.path().join(out).exists()), (2, stays), "{command}");
        }
    }
}
