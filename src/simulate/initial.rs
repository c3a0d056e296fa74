//! The tables that a replica starts from.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::mdp::{Dynamics, Features};
use crate::sa::Stream;
use crate::td::rows::{coordinate, entries_of_coordinates};

/// The value of each coordinate of so many `tables`: its entry of `mean`, plus normal noise with this `sd`.
///
/// The noise has a generator of its own, so the replica's other draws do not depend on it. It is drawn table by table, so
/// methods with different numbers of tables share their first ones.
pub(crate) fn initial_values(
    dynamics: &Dynamics,
    tables: usize,
    mean: &[f64],
    sd: f64,
    replica: &Stream,
) -> Vec<f64> {
    let mut values: Vec<f64> =
        entries_of_coordinates(dynamics, tables).map(|entry| mean[entry]).collect();
    if sd == 0.0 {
        return values;
    }
    let mut stream = Stream::seed_from_u64(replica.clone().next_u64());
    for table in 0..tables {
        for row in dynamics.rows() {
            for action in 0..row.len() {
                values[coordinate(&row, tables, table, action)] +=
                    sd * stream.sample::<f64, _>(StandardNormal);
            }
        }
    }
    values
}

/// The weights whose values are nearest to the table `mean`, each plus normal noise with this `sd`.
pub(super) fn initial_weights(
    features: &Features,
    mean: &[f64],
    sd: f64,
    replica: &Stream,
) -> Vec<f64> {
    // A problem is made only of features that can be fitted.
    let mut weights = features.weights_of(mean).unwrap_or_else(|_| vec![0.0; features.dimension()]);
    let mut stream = Stream::seed_from_u64(replica.clone().next_u64());
    for weight in &mut weights {
        *weight += sd * stream.sample::<f64, _>(StandardNormal);
    }
    weights
}
