//! Recorded models, as the Python package hands them over. Its own tests have the known answers.

use std::ops::ControlFlow;

use qbias::bindings::{RecordedModel, run_recorded};
use qbias::{RunOptions, Simulation, StepSizes, simulate};
use serde_json::{Value, json};

/// Two coordinates and two states. The first state's row follows θ, and the second's is constant.
fn record() -> Value {
    let transitions = json!([{"next": 0, "drift": 0}, {"next": 1, "drift": 1}]);
    let stay_by_theta = json!({
        "instructions": [{"apply": ["tanh", 0]}, {"sum": [0.5, [[2, 0.4]]]}, {"sum": [1.0, [[3, -1.0]]]}],
        "outputs": [3, 4],
    });
    let smooth = json!({
        "instructions": [
            {"combine": ["multiply", 1, 1]}, {"sum": [1.0, [[2, 1.0]]]}, {"combine": ["divide", 0, 3]},
            {"sum": [1.0, [[0, -1.0]]]}, {"sum": [0.0, [[1, -1.0], [4, 1.0]]]},
        ],
        "outputs": [5, 6],
    });
    let kinked = json!({
        "instructions": [
            {"apply": ["is-positive", 1]}, {"sum": [-1.0, [[0, -1.0]]]}, {"sum": [0.0, [[0, -2.0]]]},
            {"where": [2, 3, 4]}, {"combine": ["max", 0, 1]}, {"sum": [0.0, [[1, -1.0], [6, 0.3]]]},
        ],
        "outputs": [5, 7],
    });
    json!({
        "dimension": 2,
        "rows": [
            {"probabilities": {"of-theta": stay_by_theta}, "transitions": transitions},
            {"probabilities": {"constant": [0.3, 0.7]}, "transitions": transitions},
        ],
        "drifts": [smooth, kinked],
        "noise": [0.0, 1.5],
    })
}

#[test]
fn the_engine_of_records_gives_the_averages_of_any_recursion() {
    let model = RecordedModel::from_json(&record().to_string()).unwrap();
    let alphas = vec![0.02, 0.05, 0.1, 0.2, 0.3, 0.4];
    let simulation = Simulation::new(StepSizes::new(alphas.clone()).unwrap(), 5000);
    let reference = simulate(&model, &[2.0, -1.0], &simulation).unwrap().levels();
    let mut options = RunOptions::default();
    options.alpha = Some(alphas);
    options.steps = Some(5000);
    options.predict = false;
    let result = run_recorded(&model, &[2.0, -1.0], &options, &|_| ControlFlow::Continue(()));
    let means: Vec<_> = result.unwrap().levels.into_iter().map(|level| level.mean).collect();
    assert_eq!(means, reference.into_iter().map(|level| level.mean).collect::<Vec<_>>());
}

#[test]
fn a_damaged_record_is_refused() {
    for (place, value) in [
        ("/dimension", json!(1)),
        ("/noise", json!([1.0])),
        ("/rows/1/transitions/0/next", json!(2)),
        ("/rows/1/transitions/0/drift", json!(2)),
        ("/rows/1/probabilities/constant", json!([1.0])),
        ("/drifts/0/outputs/1", json!(7)),
        ("/drifts/0/instructions/0/combine/1", json!(2)),
    ] {
        let mut damaged = record();
        *damaged.pointer_mut(place).unwrap() = value;
        assert!(RecordedModel::from_json(&damaged.to_string()).is_err(), "{place}");
    }
}
