//! The exponential of four numbers at once, for softmax weights and soft maxima.
//!
//! The standard library's takes one number in each call. This one is plain arithmetic without a branch, which the compiler
//! turns into vector instructions, and which gives the same bits on every machine.

use std::f64::consts::{LN_2, LOG2_E};

/// Smaller arguments are raised to this. exp(−600) is lost in any sum that also holds a 1, and products with it do not
/// underflow.
const LEAST_ARGUMENT: f64 = -600.0;
/// Adding 1.5 · 2⁵² rounds a number to a whole one, which then stands in the low bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// ln 2 in two parts. The first ends in 32 zero bits, so that its products with whole numbers are exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_0000_0000);
const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;

/// 1/n! at index n. For |r| ≤ ln 2/2, the term after the last is below 2 · 10⁻¹⁷ r.
const TAYLOR: [f64; 14] = {
    let mut coefficients = [1.0; 14];
    let mut n = 2;
    while n < coefficients.len() {
        coefficients[n] = coefficients[n - 1] / n as f64;
        n += 1;
    }
    coefficients
};

/// 2ᵏ and exp(r) − 1, where x = k ln 2 + r with a whole k (Cody and Waite's reduction).
#[inline(always)]
fn reduced(x: f64) -> (f64, f64) {
    let x = if x > LEAST_ARGUMENT { x } else { LEAST_ARGUMENT };
    let rounded = x * LOG2_E + ROUNDER;
    let k = rounded - ROUNDER;
    let r = x - k * LN_2_HIGH - k * LN_2_LOW;
    let power = f64::from_bits((rounded.to_bits() << 52).wrapping_add(1f64.to_bits()));

    // Estrin's scheme: the pairs of terms do not wait for each other, as those of Horner's would.
    let r2 = r * r;
    let r4 = r2 * r2;
    let pair = |n: usize| TAYLOR[n] + TAYLOR[n + 1] * r;
    let four_terms = |n: usize| pair(n) + pair(n + 2) * r2;
    let series = four_terms(2) + (four_terms(6) + four_terms(10) * r4) * r4;
    (power, r + r2 * series)
}

/// exp(x), for x ≤ 0.
#[inline(always)]
pub(crate) fn exp(mut values: [f64; 4]) -> [f64; 4] {
    for value in &mut values {
        let (power, excess) = reduced(*value);
        *value = power * excess + power;
    }
    values
}

/// The relative error of [`rough_exp2`] is below this.
pub(crate) const ROUGH_ERROR: f64 = 1e-4;

/// About 2ˣ, for x ≤ 0, at a third of the cost of [`exp`].
#[inline(always)]
pub(crate) fn rough_exp2(mut values: [f64; 4]) -> [f64; 4] {
    for value in &mut values {
        let x = if *value > LEAST_ARGUMENT { *value } else { LEAST_ARGUMENT };
        let rounded = x + ROUNDER;
        let r = x - (rounded - ROUNDER);
        let mut series = TAYLOR[4] * LN_2.powi(4);
        for n in [3, 2, 1, 0] {
            series = series * r + TAYLOR[n] * LN_2.powi(n as i32);
        }
        *value = f64::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 52));
    }
    values
}

/// exp(x) − 1, for x ≤ 0. It keeps its relative precision near 0.
#[inline(always)]
pub(crate) fn exp_m1(mut values: [f64; 4]) -> [f64; 4] {
    for value in &mut values {
        let (power, excess) = reduced(*value);
        *value = power * excess + (power - 1.0);
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rough_power_keeps_to_its_error() {
        for x in (0..=600_000).map(|k| -f64::from(k) / 1000.0) {
            assert!((rough_exp2([x; 4])[0] / x.exp2() - 1.0).abs() < ROUGH_ERROR, "at {x}");
        }
    }

    #[test]
    fn both_agree_with_the_standard_library_to_rounding() {
        let tiny = (1..300).map(|power| -(0.1f64.powi(power)));
        let spread = (0..=600_000).map(|k| -f64::from(k) / 1000.0);
        for x in tiny.chain(spread) {
            for (ours, exact) in [(exp([x; 4]), x.exp()), (exp_m1([x; 4]), x.exp_m1())] {
                assert!((ours[0] - exact).abs() <= 2.0 * f64::EPSILON * exact.abs(), "at {x}");
            }
        }
        assert_eq!(exp_m1([-1e300, f64::NEG_INFINITY, -601.0, 0.0]), [-1.0, -1.0, -1.0, 0.0]);
    }
}
