//! Folders that several writers want, and cells that were changed or that another release made.

use std::fs;
use std::path::Path;

use qbias::{CompareOptions, Experiment, ReservedFolder, RunResult, WarningKind, compare, merge};

use crate::common::{has, message, options, qbias_in, run_builtin};
use crate::reports::contents;

#[test]
fn a_second_run_on_a_folder_is_refused_and_writes_nothing() {
    let home = tempfile::tempdir().unwrap();
    let out = home.path().join("out");
    let run = || qbias_in(home.path(), "run twins --alpha 0.1 --steps 1000 --out out");
    let first = ReservedFolder::new(&out).unwrap();
    let before = contents(&out);
    let second = run();
    assert!(
        second.code == 2 && second.err.contains("another qbias is working on it"),
        "{}",
        second.err
    );
    assert!(contents(&out) == before);
    drop(first);
    assert!(!out.exists());

    // A killed run leaves its lock's file, but no lock.
    fs::create_dir(&out).unwrap();
    for name in before.keys() {
        fs::write(out.join(name), "").unwrap();
    }
    assert_eq!(run().code, 0);
    assert!(contents(&out).keys().all(|name| !name.starts_with('.')));
}

#[test]
fn results_that_are_saved_at_once_are_never_mixed() {
    let results = ["machine", "twins", "ladder", "van-hasselt-3x3"]
        .map(|name| run_builtin(name, &options("uniform", &[0.1], 10_000)));
    for _ in 0..5 {
        let shared = tempfile::tempdir().unwrap();
        let alone = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for result in &results {
                scope.spawn(|| result.save(shared.path()).unwrap());
            }
        });
        let last = fs::read_to_string(shared.path().join("run.json")).unwrap();
        RunResult::from_json(&last).unwrap().save(alone.path()).unwrap();
        let [mut shared, mut alone] = [shared.path(), alone.path()].map(contents);
        shared.remove("qbias-files.json");
        alone.remove("qbias-files.json");
        assert!(shared == alone);
    }
}

fn into(folder: &Path) -> CompareOptions {
    let mut options = CompareOptions::default();
    options.out = Some(folder.to_owned());
    options
}

#[test]
fn a_cell_whose_numbers_were_changed_is_run_again() {
    let experiment =
        Experiment::from_ron(r#"Experiment(envs: ["twins"], steps: 1000)"#, &[]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let right = compare(&experiment, &into(folder.path())).unwrap();
    let path = folder.path().join("cells/0000.json");
    let saved = fs::read_to_string(&path).unwrap();
    let edited = saved.replace("\"distance_to_q_star\":0.0", "\"distance_to_q_star\":7.0");
    let mut without_digest: serde_json::Value = serde_json::from_str(&edited).unwrap();
    without_digest.as_object_mut().unwrap().remove("sha256").unwrap();
    assert_ne!(edited, saved);
    for text in [edited, without_digest.to_string()] {
        fs::write(&path, text).unwrap();
        assert_eq!(merge(&[folder.path()], None).unwrap().count(qbias::CellState::Missing), 1);
        assert_eq!(compare(&experiment, &into(folder.path())).unwrap(), right);
        assert_eq!(fs::read_to_string(&path).unwrap(), saved);
    }
}

#[test]
fn a_result_says_which_release_made_each_cell() {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved/release-0.1.0");
    let experiment = Experiment::load(saved.join("two-cells.ron")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    // Merging copies the old cell, and must not pass it off as new.
    merge(&[&saved], Some(folder.path())).unwrap();
    let mixed = compare(&experiment, &into(folder.path())).unwrap();
    let versions: Vec<_> =
        mixed.cells.iter().map(|cell| cell.version.as_deref().unwrap()).collect();
    assert_eq!(versions, [env!("CARGO_PKG_VERSION"), "0.1.0"]);
    assert!(
        message(&mixed.warnings, WarningKind::MixedReleases).contains("0.1.0 ran 1 cell (double-q")
    );

    let fresh = compare(&experiment, &into(tempfile::tempdir().unwrap().path())).unwrap();
    assert!(!has(&fresh.warnings, WarningKind::MixedReleases));
    // The old release had no overestimation, and no plug-in row, which may shift the ranks of the others.
    let learnt = |comparison: &qbias::Comparison| {
        let mut rows = comparison.rows.clone();
        rows.retain(|row| row.estimator != qbias::Estimator::PlugIn);
        for row in &mut rows {
            row.rank = 0;
            row.alphas.clear();
            row.metrics.overestimation = None;
            // Its saved losses do not say how large a loss could be, so they cannot tell when to give no interval.
            row.metrics.value_lost = None;
            // Its curves were saved with their intervals.
            for point in &mut row.curve {
                point.overestimation = None;
                point.rmse_to_q_star = None;
                for interval in [&mut point.rmse, &mut point.sup_error] {
                    interval.lower = None;
                    interval.upper = None;
                }
            }
        }
        rows
    };
    assert_eq!(learnt(&fresh), learnt(&mixed));
}

#[test]
fn the_temporary_files_of_a_killed_writer_are_removed_by_the_next() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("e.ron"), r#"Experiment(envs: ["twins"], steps: 100, replicas: 3)"#)
        .unwrap();
    for (command, left) in [
        ("run twins --alpha 0.1 --steps 1000 --no-predict --out run", "run"),
        ("compare e.ron --out compare", "compare"),
        ("compare e.ron --out compare", "compare/cells"),
    ] {
        assert_eq!(qbias_in(home.path(), command).code, 0);
        let [temporary, users] = [".qbias-aB3xYz.partial", ".qbias-config"]
            .map(|name| home.path().join(left).join(name));
        fs::write(&temporary, "half").unwrap();
        fs::write(&users, "mine").unwrap();
        assert_eq!(qbias_in(home.path(), command).code, 0);
        assert!(!temporary.exists() && users.exists(), "{left}");
    }
}

#[test]
fn a_saved_cell_of_the_former_speedy_q_is_run_again() {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved/release-0.2.0");
    let folder = tempfile::tempdir().unwrap();
    merge(&[&saved], Some(folder.path())).unwrap();
    let experiment = Experiment::load(saved.join("speedy.ron")).unwrap();
    let resumed = compare(&experiment, &into(folder.path())).unwrap();
    let versions: Vec<_> =
        resumed.cells.iter().map(|cell| cell.version.as_deref().unwrap()).collect();
    assert_eq!(versions, ["0.2.0", env!("CARGO_PKG_VERSION")]);
    // The old cell has the default replicas of its release, and is ranked by its distance from Q* all the same.
    assert_eq!(resumed.options.replicas, 16);
    assert_eq!(resumed.rows[1].learner.algorithm, "formula:0");
    assert!(resumed.rows[1].metrics.bias_to_q_star.unwrap().value > 9.0);
}
