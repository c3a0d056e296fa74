//! An extrapolated Q table from one trajectory, without a model.
//!
//! The environment is a corridor of five cells. Each move goes the other way one time in five, and
//! leaving on the right pays 1 and ends the episode.

use qbias::{StreamOptions, StreamingEstimator};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const CELLS: usize = 5;

fn main() -> Result<(), qbias::Error> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut options = StreamOptions::default();
    options.alpha = vec![0.1, 0.2, 0.4];
    let mut estimator = StreamingEstimator::new(CELLS, 2, 0.9, &options)?;
    let mut state = 0;
    for _ in 0..10_000_000 {
        let action = rng.random_range(0..2);
        let goes_right = (action == 1) != rng.random_bool(0.2);
        let next = if goes_right { state + 1 } else { state.max(1) - 1 };
        let terminated = next == CELLS;
        estimator.observe(state, action, f64::from(terminated), next, terminated)?;
        state = if terminated { 0 } else { next };
    }

    let estimate = estimator.estimate()?;
    let q = &estimate.extrapolated;
    println!("entry  average at α = {}  extrapolated", estimate.alpha[0]);
    for (i, (state, action)) in estimate.entries.iter().enumerate() {
        let half_width = q.upper[i].map_or(f64::INFINITY, |upper| upper - q.mean[i]);
        println!(
            "{state}/{action}    {:<20.5}  {:.5} ± {half_width:.5}",
            estimate.averages[0][i], q.mean[i]
        );
    }
    for warning in estimate.warnings.iter() {
        eprintln!("{warning}");
    }
    Ok(())
}
