//! Comparisons that are killed, split and merged, through the binary.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const EXPERIMENT: &str = r#"Experiment(
    envs: ["machine", "own.ron"], algorithms: ["q-learning", "sarsa", "double-q"], alpha: [0.1, 0.2], steps: 2e5, replicas: 8,
    episodes: (count: 3), time_limit: 50,
)"#;
const RESULTS: [&str; 5] =
    ["comparison.json", "results.csv", "differences.csv", "curves.csv", "episodes.csv"];

/// A folder with the experiment in `in/`, away from the working folder.
fn workplace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("in")).unwrap();
    fs::write(folder.path().join("in/test.ron"), EXPERIMENT).unwrap();
    fs::write(
        folder.path().join("in/own.ron"),
        include_str!("../../envs/twins.ron").replace("\"twins\"", "\"=1+1\""),
    )
    .unwrap();
    folder
}

fn command(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_qbias"));
    command.args(arguments.split(' ')).current_dir(folder);
    command
}

#[track_caller]
fn qbias(folder: &TempDir, arguments: &str, code: i32) -> Output {
    let output = command(folder, arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{}", String::from_utf8_lossy(&output.stderr));
    output
}

fn results(out: &Path) -> [String; 5] {
    RESULTS.map(|name| fs::read_to_string(out.join(name)).unwrap())
}

#[test]
fn a_killed_comparison_resumes_to_the_same_result() {
    let folder = workplace();
    let whole = folder.path().join("whole");
    let killed = folder.path().join("killed");
    let expected = qbias(&folder, "compare in/test.ron --out whole", 0);

    let mut child = command(&folder, "compare in/test.ron --out killed --threads 1")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while !killed.join("cells/0001.json").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!killed.join("cells/0005.json").exists() && !killed.join("comparison.json").exists());

    // A finished cell is not run again, and a damaged one is.
    let written = || fs::metadata(killed.join("cells/0000.json")).unwrap().modified().unwrap();
    let before = written();
    fs::write(killed.join("cells/0001.json"), "{\"version\":").unwrap();
    assert_eq!(qbias(&folder, "compare in/test.ron --out killed", 0).stdout, expected.stdout);
    assert_eq!((results(&killed), written()), (results(&whole), before));
}

#[test]
fn merged_shards_equal_one_machine() {
    let folder = workplace();
    let expected = qbias(&folder, "compare in/test.ron --out whole", 0);
    qbias(&folder, "compare in/test.ron --out a --shard 1/3", 0);
    qbias(&folder, "compare in/test.ron --out b --shard 2/3", 0);
    assert!(
        String::from_utf8_lossy(&qbias(&folder, "merge a b", 1).stderr)
            .contains("2 of 6 cells are missing")
    );
    qbias(&folder, "compare in/test.ron --out b --shard 0/3", 0);
    assert_eq!(qbias(&folder, "merge a b --out merged", 0).stdout, expected.stdout);
    assert_eq!(results(&folder.path().join("merged")), results(&folder.path().join("whole")));

    let csv = &results(&folder.path().join("whole"))[1..];
    assert!(
        csv.iter().all(|table| table.contains("\n'=1+1,q-learning,") && !table.contains("\n="))
    );
}

#[test]
fn a_folder_of_something_else_is_refused_and_left_alone() {
    let folder = workplace();
    let refusal = |arguments: &str| String::from_utf8(qbias(&folder, arguments, 2).stderr).unwrap();
    let out = folder.path().join("out");
    let own = folder.path().join("in/own.ron");
    qbias(&folder, "compare in/test.ron --out out", 0);
    let before = results(&out);

    fs::write(
        folder.path().join("in/other.ron"),
        EXPERIMENT.replace("replicas: 8", "replicas: 9, name: \"test\""),
    )
    .unwrap();
    assert!(refusal("compare in/other.ron --out out").contains("differs in `replicas`"));
    qbias(&folder, "compare in/other.ron --out other --shard 1/6", 0);
    assert!(refusal("merge out other").contains("another experiment"));
    fs::write(&own, fs::read_to_string(&own).unwrap().replace("reward: 2.0", "reward: 2.5"))
        .unwrap();
    assert!(refusal("compare in/test.ron --out out").contains("contents of an environment"));
    assert_eq!(results(&out), before);

    fs::write(folder.path().join("in/results.csv"), "mine").unwrap();
    assert!(refusal("compare in/test.ron --out in").contains("results.csv"));
    assert_eq!(fs::read_to_string(folder.path().join("in/results.csv")).unwrap(), "mine");
    assert!(refusal("compare in/test.ron --out x --shard 4/3").contains("i/n"));
}

#[test]
fn a_failed_cell_gives_exit_code_1_and_a_mistake_2_before_any_work() {
    let folder = workplace();
    let write = |algorithm: &str| {
        let text = format!(
            r#"Experiment(envs: ["cliff-walking"], discount: 1, steps: 100, algorithms: ["sarsa", "{algorithm}"])"#
        );
        fs::write(folder.path().join("in/test.ron"), text).unwrap();
    };
    write("soft-q");
    qbias(&folder, "compare in/test.ron --out out", 2);
    assert!(!folder.path().join("out").exists());
    write("soft-q:5");
    let output = qbias(&folder, "compare in/test.ron --out out", 1);
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("sarsa")
            && String::from_utf8_lossy(&output.stderr).contains("soft-q:5")
    );
    assert!(folder.path().join("out/results.csv").exists());
}

#[test]
fn a_folder_of_the_first_format_is_resumed_without_new_work() {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved/format-1");
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("cells")).unwrap();
    for name in ["saved.ron", "experiment.json", "cells/0000.json"] {
        fs::copy(saved.join(name), folder.path().join(name)).unwrap();
    }
    assert!(String::from_utf8_lossy(&qbias(&folder, "merge .", 0).stdout).contains("tail"));
    let written =
        || fs::metadata(folder.path().join("cells/0000.json")).unwrap().modified().unwrap();
    let before = written();
    qbias(&folder, "compare saved.ron --out .", 0);
    assert_eq!(written(), before);
}
