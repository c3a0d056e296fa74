//! The smooth maxima of soft Q-learning and mellowmax.

use super::exponential::exp_m1;
use super::greedy::top;
use crate::sa::Scalar;

/// τ log meanₐ exp(Q(a)/τ).
///
/// It is taken from the maximum, so that nothing overflows, and through exp − 1 and log(1 + ·), so that a large τ gives
/// the mean and not rounding.
#[inline(always)]
pub(super) fn log_mean_exp<T: Scalar>(row: &[T], temperature: f64) -> T {
    let top = top(row);
    if T::NDERIV == 0 {
        let excess = sum_of_exp_m1(row, top, temperature) / row.len() as f64;
        return T::from(ln_1p(excess) * temperature + top);
    }
    let excess: T = row.iter().map(|&q| ((q - top) / temperature).exp_m1()).sum();
    (excess / row.len() as f64).ln_1p() * temperature + top
}

/// τ log Σₐ exp(Q(a)/τ).
#[inline(always)]
pub(super) fn log_sum_exp<T: Scalar>(row: &[T], temperature: f64) -> T {
    if T::NDERIV == 0 {
        let top = top(row);
        let sum = sum_of_exp_m1(row, top, temperature) + row.len() as f64;
        return T::from(sum.ln() * temperature + top);
    }
    log_mean_exp(row, temperature) + temperature * (row.len() as f64).ln()
}

/// Σₐ (exp((Q(a) − top)/τ) − 1) without derivatives, four actions at a time.
#[inline(always)]
fn sum_of_exp_m1<T: Scalar>(row: &[T], top: f64, temperature: f64) -> f64 {
    let inverse = temperature.recip();
    let mut sums = [0.0; 4];
    for first in (0..row.len()).step_by(4) {
        // A missing action has the exponent 0, and adds nothing.
        let value = |action: usize| row.get(first + action).map_or(top, |q| q.re());
        let values = [value(0), value(1), value(2), value(3)];
        // Without `black_box` the compiler would follow the sums below, and work on two numbers at a time.
        let terms = std::hint::black_box(exp_m1(values.map(|q| (q - top) * inverse)));
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum += term;
        }
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

/// log(1 + x), with the rounding error of 1 + x taken out. The standard library's takes three times as long.
#[inline(always)]
fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    sum.ln() - ((sum - 1.0) - x) / sum
}

/// The derivative of either by each value: exp(Q(a)/τ) over the sum of those.
pub(super) fn softmax_shares(row: &[f64], temperature: f64) -> Vec<f64> {
    let top = top(row);
    let weights: Vec<f64> = row.iter().map(|q| ((q - top) / temperature).exp()).collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

#[cfg(test)]
mod tests {
    use num_dual::Dual64;

    use super::*;

    #[test]
    fn plain_numbers_give_what_dual_numbers_do() {
        let values = [1.0, 2.5, -3.0, 2.4, 0.0, -700.0, 2.5, 1.5, -1.0];
        for temperature in [1e-100, 0.01, 1.0, 1e12, 1e100] {
            for actions in 1..=values.len() {
                let row = &values[..actions];
                let duals: Vec<Dual64> = row.iter().map(|&q| Dual64::from(q)).collect();
                for (plain, dual) in [
                    (log_mean_exp(row, temperature), log_mean_exp(&duals, temperature).re),
                    (log_sum_exp(row, temperature), log_sum_exp(&duals, temperature).re),
                ] {
                    assert!((plain - dual).abs() <= 1e-14 * dual.abs().max(1.0), "{plain}, {dual}");
                }
            }
        }
    }
}
