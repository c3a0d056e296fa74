//! Where features come from.

use qbias::ndarray::{Array2, array};
use qbias::{LoadOptions, Mdp, MdpError};

use super::{model, with};
use crate::common::qbias_in;

const TWO_STATES: &str = r#"Table(discount: 0.5, start: {"1": 1.0}, terminal: ["2"], transitions: [
    (state: "1", action: "0", next: "0", prob: 1.0), (state: "1", action: "1", next: "2", prob: 1.0),
    (state: "0", action: "1", next: "1", prob: 1.0, reward: 1.0)],
)"#;

fn two_states() -> Mdp {
    Mdp::from_ron(TWO_STATES).unwrap()
}

fn of_matrix(matrix: Array2<f64>) -> Mdp {
    two_states().with_feature_matrix(matrix.view()).unwrap()
}

fn of_file(contents: impl AsRef<[u8]>) -> Result<Mdp, MdpError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    two_states().with_features(file.path().to_str().unwrap())
}

/// The numbers 1, 2, … in this shape.
fn npy(shape: &str, count: u32) -> Vec<u8> {
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}\n");
    let mut bytes =
        [&b"\x93NUMPY\x01\x00"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes()]
            .concat();
    bytes.extend((1..=count).flat_map(|number| f64::from(number).to_le_bytes()));
    bytes
}

#[test]
fn rows_go_by_their_names_and_features_of_the_state_get_weights_for_each_action() {
    let by_entry = of_matrix(array![[1.5, 0.0], [0.0, 2.0], [3.0, 4.0]]);
    for text in [
        "state,action,f,g\n0,1,3,4\n1,1,0,2\n1,0,1.5,0\n",
        "Features of each state\n\nState;Action;a;r\n1,0;0;1,5;0\n1;1;0;2\n0;1;3;4\n0;0;9;9\n2;0;;\n",
        ",state,action,0,1\n0,1,0,1.5,False\n1,1,1,0,2\n2,0,1,3,4\n",
    ] {
        assert_eq!(of_file(text).unwrap(), by_entry, "{text}");
    }
    let with_notes =
        of_file("state,action,f,note,g\n0,1,3,late,4\n1,1,0,,2\n1,0,1.5,early,0\n").unwrap();
    assert!(with_notes == by_entry && with_notes.assumptions()[0].contains("note"));
    assert!(with_notes.with_features("tabular").unwrap().assumptions().is_empty());
    let by_state =
        of_matrix(array![[3.0, 4.0, 0.0, 0.0], [0.0, 0.0, 3.0, 4.0], [0.0, 0.0, 1.0, 2.0]]);
    assert_eq!(of_file("state,a,b\n0,1,2\n1,3,4\n").unwrap(), by_state);
    assert_eq!(of_file(npy("(2, 2)", 4)).unwrap(), by_state);
    assert_eq!(of_file(npy("(3, 2)", 6)).unwrap(), by_state);
    assert_eq!(of_file(npy("(3, 2, 1)", 6)).unwrap(), of_matrix(array![[3.0], [4.0], [2.0]]));
    assert_eq!(
        two_states().with_features("groups:2").unwrap(),
        of_matrix(array![[0., 1., 0., 0.], [0., 0., 0., 1.], [0., 0., 1., 0.]])
    );
}

#[test]
fn a_faulty_row_is_named_with_its_line() {
    for (rows, line, cause) in [
        ("1,0,1\n1,1,2\n", 3, r#""0/1" is missing"#),
        ("1,0,1\n1,1,2\n1,0,3\n0,1,3\n", 4, r#""1/0" is repeated"#),
        ("1,0,1\n1,1,NaN\n0,1,3\n", 3, r#""NaN" in the column "f" is not a number"#),
        ("1,0,1\n1,1\n0,1,3\n", 3, "is not a number"),
        ("1,0,1e99\n", 2, "at most 1e30"),
        ("1,0,1\n7,1,2\n", 3, r#"no state "7""#),
        ("1,0,1\n1,up,2\n", 3, r#"no action "up""#),
        ("1,0,0\n1,1,0\n0,1,0\n", 4, "all 0"),
    ] {
        let error = of_file(format!("state,action,f\n{rows}")).unwrap_err();
        assert!(error.to_string().contains(cause) && error.line() == Some(line), "{error}");
    }
    assert!(of_file(npy("(5, 2, 1)", 10)).unwrap_err().to_string().contains("(5, 2, 1)"));
    for (spelling, cause) in [
        ("groups:3", "from 1 to"),
        ("groups:x", "whole numbers"),
        ("random:4", "`random:D:SEED`"),
        ("random:0:1", "empty"),
        ("random:99999999999:1", "the limit is 2048"),
        ("missing.csv", "no file"),
    ] {
        let error = two_states().with_features(spelling).unwrap_err().to_string();
        assert!(error.contains(cause), "{spelling}: {error}");
    }
}

#[test]
fn features_survive_being_written_and_changes_of_the_environment() {
    let sparse = Array2::from_shape_fn((3, 9), |(i, j)| if i == j { 0.1 } else { 0.0 });
    let lake = Mdp::load("frozen-lake-4x4").unwrap();
    let on_a_grid = lake.with_feature_matrix(Array2::eye(44).view()).unwrap();
    for mdp in [
        model("ladder"),
        of_matrix(sparse),
        on_a_grid,
        with("garnet", "random:3:7"),
        with("frozen-lake-4x4", "groups:4"),
    ] {
        assert_eq!(Mdp::from_ron(&mdp.to_ron()).unwrap(), mdp);
        assert_eq!(mdp.with_discount(0.4).unwrap().feature_count(), mdp.feature_count());
        assert_ne!(mdp.with_features("tabular").unwrap(), mdp);
    }
    let mut options = LoadOptions::default();
    options.start = vec!["4".to_owned()];
    options.reachable_only = true;
    let part = Mdp::load_with("boyan-chain", &options).unwrap();
    let prediction = crate::common::predicted(&part, "q-learning", "uniform");
    assert_eq!((part.entries().len(), prediction.target.distance), (9, 0.0));
}

/// Saved files name them by their seed.
#[test]
fn random_features_are_the_same_in_every_release() {
    let prediction =
        crate::common::predicted(&with("machine", "random:2:1"), "expected-sarsa", "uniform");
    crate::common::assert_close(
        &prediction.weights.unwrap().fixed_point,
        &[1.0582480467, 7.1717263568],
        1e-9,
        "θ*",
    );
}

#[test]
fn a_file_names_its_features_from_its_own_folder_and_the_command_repeats_them() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().join("inner");
    std::fs::create_dir(&inner).unwrap();
    std::fs::write(inner.join("env.ron"), TWO_STATES.replace("\n)", r#" features: "phi.csv")"#))
        .unwrap();
    std::fs::write(inner.join("phi.csv"), "state,f\n0,1\n1,0.5\n").unwrap();
    let title = |flags: &str| {
        qbias_in(&folder, &format!("run inner/env.ron --steps 1e4 --policy uniform{flags}")).out
    };
    assert!(title("").contains("2 features"));
    assert!(!title(" --features tabular").contains("features"));
    assert!(title(" --features random:1:1 --out out").contains("1 feature:"));
    let page = std::fs::read_to_string(folder.path().join("out/report.html")).unwrap();
    assert!(page.contains("--features=random:1:1") && page.contains("Weights"));
    assert!(folder.path().join("out/weights.csv").is_file());
}
