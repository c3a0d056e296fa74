//! Linear features.

mod files;
mod fixed_points;
mod runs;
mod theory;

use qbias::{Mdp, PredictOptions, Prediction};

/// A file of `tests/reference/features`.
fn file(name: &str) -> String {
    format!("{}/tests/reference/features/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The built-in or the file of this name, with the features of the same name.
fn model(name: &str) -> Mdp {
    let mdp = Mdp::load(name).or_else(|_| Mdp::load(file(&format!("{name}.ron")))).unwrap();
    mdp.with_features(&file(&format!("{name}.csv"))).unwrap()
}

fn with(env: &str, features: &str) -> Mdp {
    Mdp::load(env).unwrap().with_features(features).unwrap()
}

fn one_hot(mdp: &Mdp) -> Mdp {
    mdp.with_feature_matrix(qbias::ndarray::Array2::eye(mdp.entries().len()).view()).unwrap()
}

fn predicted_at(mdp: &Mdp, algorithm: &str, policy: &str, alpha: &[f64]) -> Prediction {
    let mut options = PredictOptions::default();
    options.algorithm = algorithm.parse().unwrap();
    options.policy = policy.parse().unwrap();
    options.alpha = Some(alpha.to_vec());
    qbias::predict(mdp, &options).unwrap()
}

#[derive(serde::Deserialize)]
struct Reference {
    analytic: Vec<Row>,
    exact: Vec<Row>,
    simulated: Vec<Row>,
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Row {
    algorithm: String,
    policy: String,
    alpha: f64,
    weights: Vec<f64>,
    fixed_point: Vec<f64>,
    coefficient: Vec<f64>,
    bias: Vec<f64>,
    mean: Vec<f64>,
    stderr: Vec<f64>,
}

fn references() -> [(Mdp, Reference); 2] {
    ["machine", "ladder"].map(|name| {
        let text = std::fs::read_to_string(file(&format!("{name}.json"))).unwrap();
        (model(name), serde_json::from_str(&text).unwrap())
    })
}
