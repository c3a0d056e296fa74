//! An extrapolated Q table from a RON file. The learner's greedy action follows a running average of Q, so this works with
//! close action gaps too.
//!
//!     cargo run --release --example extrapolated_q -- envs/frozen-lake-4x4.ron

use qbias::{Mdp, RunOptions, Status, run};

fn main() -> Result<(), qbias::Error> {
    let mdp = Mdp::load(std::env::args().nth(1).unwrap_or_else(|| "machine".into()))?;

    let mut options = RunOptions::default();
    options.algorithm = "q-learning with averaged-greedy".parse()?;
    options.policy = "epsilon-greedy:0.3".parse()?;
    options.alpha = Some(vec![0.05, 0.1, 0.2]);
    let result = run(&mdp, &options)?;

    println!("{:20} {:>9} {:>9} {:>12}  interval", "entry", "Q*", "averaged", "extrapolated");
    let estimate = &result.extrapolated;
    for (i, (state, action)) in mdp.entries().enumerate() {
        let interval = match (result.status[i], estimate.lower[i], estimate.upper[i]) {
            (Status::Ok, Some(lower), Some(upper)) => format!("[{lower:.4}, {upper:.4}]"),
            (status, ..) => status.to_string(),
        };
        let exact = result.fixed_point[i];
        let plain = result.levels[0].mean[i];
        let entry = format!("{state}/{action}");
        println!("{entry:20} {exact:9.4} {plain:9.4} {:12.4}  {interval}", estimate.mean[i]);
    }
    for warning in &result.warnings {
        eprintln!("{warning}");
    }
    Ok(())
}
