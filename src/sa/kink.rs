//! Is the model smooth at its root? Dual numbers do not notice a kink.

use std::collections::BTreeMap;

use num_dual::Dual64;
use rand::RngExt;

use super::model::for_each_outcome;
use super::{Model, ModelError, replica_streams};
use crate::linalg::sup_norm;

/// The longer probe, as a share of a coordinate's size: far inside any noise, and far above rounding.
const PROBE: f64 = 1e-5;
/// A coordinate's size is that of its noise, but at least this share of itself, or the probe would round away.
const LEAST_SIZE: f64 = 1e-4;
/// The shorter probe is this many times shorter.
const SHORTER: f64 = 8.0;
/// A smooth function's error from its tangent then falls 64-fold, and at a kink 8-fold.
const LEAST_FALL: f64 = 24.0;
/// A thousand ulps of the terms.
const ROUNDING: f64 = 1000.0 * f64::EPSILON;

/// K and f, with their derivatives, by (state, whether it is f, column).
type Values = BTreeMap<(usize, bool, usize), Dual64>;

/// Compares K and f of the recurrent states with their tangents, on both sides of the root. A random
/// direction crosses any kink that is there. The `variances` are the diagonal of W.
pub(crate) fn check_smooth(
    model: &impl Model,
    root: &[f64],
    variances: &[f64],
    stationary_law: &[f64],
) -> Result<(), ModelError> {
    let mut stream = replica_streams(0, 1).remove(0);
    let sizes = root
        .iter()
        .zip(variances)
        .map(|(x, &w)| if w > 0.0 { w.sqrt().max(LEAST_SIZE * x.abs()) } else { x.abs() });
    let direction: Vec<f64> = sizes
        .map(|size| (0.5 + stream.random::<f64>()) * if size > 0.0 { size } else { 1.0 })
        .collect();
    // The values at a distance, and the size of the largest term that went into them.
    let at = |distance: f64| -> Result<(Values, f64), ModelError> {
        let theta: Vec<Dual64> =
            root.iter().zip(&direction).map(|(x, &l)| Dual64::new(x + distance * l, l)).collect();
        let mut values = Values::new();
        let mut largest = 0.0_f64;
        for_each_outcome(model, &theta, |x, outcome| {
            *values.entry((x, false, outcome.next)).or_insert(0.0.into()) += outcome.probability;
            for &(i, value) in outcome.mean {
                *values.entry((x, true, i)).or_insert(0.0.into()) += outcome.probability * value;
                largest = largest.max(value.re.abs()).max(value.eps.abs());
            }
        })?;
        Ok((values, largest))
    };
    let (centre, largest) = at(0.0)?;
    for far in [PROBE, -PROBE] {
        let probes = [(far, at(far)?.0), (far / SHORTER, at(far / SHORTER)?.0)];
        for key @ &(state, is_drift, _) in centre.keys().chain(probes[1].1.keys()) {
            let value = |values: &Values| values.get(key).copied().unwrap_or(0.0.into());
            let [far, near] = probes.each_ref().map(|(distance, values)| {
                (value(values).re - value(&centre).re - distance * value(&centre).eps).abs()
            });
            let rounding = ROUNDING
                * if is_drift {
                    largest.max(sup_norm(root.iter().copied()))
                } else {
                    1.0 + value(&centre).eps.abs()
                };
            if stationary_law[state] > 0.0 && near > rounding && near * LEAST_FALL > far {
                return Err(ModelError::Kink(state));
            }
        }
    }
    Ok(())
}
