//! Numbers for people.

use crate::estimate::Interval;

/// What stands where a value does not exist.
pub(super) const MISSING: &str = "–";
/// The powers of ten that are easier to read written out.
const PLAIN_EXPONENTS: std::ops::RangeInclusive<i32> = -5..=8;
/// The same for the last digit of an error.
const PLAIN_PLACES: std::ops::RangeInclusive<i32> = -8..=7;

/// The power of ten of the leading digit, after rounding to so many digits.
fn exponent(x: f64, digits: usize) -> i32 {
    format!("{x:.*e}", digits - 1).rsplit('e').next().and_then(|e| e.parse().ok()).unwrap_or(0)
}

/// `x` to so many significant digits.
pub(super) fn significant(x: f64, digits: usize) -> String {
    match exponent(x, digits) {
        _ if x == 0.0 => "0".to_owned(),
        e if PLAIN_EXPONENTS.contains(&e) => {
            format!("{x:.*}", (digits as i32 - 1 - e).max(0) as usize)
        }
        _ => format!("{x:.*e}", digits - 1),
    }
}

pub(super) fn optional(x: Option<f64>, digits: usize) -> String {
    x.map_or_else(|| MISSING.to_owned(), |x| significant(x, digits))
}

pub(super) fn or_missing(x: Option<impl ToString>) -> String {
    x.map_or_else(|| MISSING.to_owned(), |x| x.to_string())
}

/// One element of a vector that may be missing as a whole.
pub(super) fn element(vector: &Option<Vec<Option<f64>>>, entry: usize) -> Option<f64> {
    vector.as_ref()?[entry]
}

/// An exact value of Q, with digits enough to show a bias of 10⁻⁵ of it.
pub(super) fn value(x: f64) -> String {
    significant(x, 6)
}

/// `x` and its `error`, both ending at the digit for 10 to this `place`. They are written out, or else both have a power of ten.
fn to_place(x: f64, error: f64, place: i32) -> String {
    let unit = 10f64.powi(place);
    let shown = |number: f64| {
        // Adding zero turns −0 into 0.
        let units = (number / unit).round() + 0.0;
        if PLAIN_PLACES.contains(&place) {
            format!("{:.*}", (-place).max(0) as usize, units * unit)
        } else {
            format!("{:.*e}", units.abs().max(1.0).log10() as usize, units * unit)
                .replace("0e0", "0")
        }
    };
    format!("{} ± {}", shown(x), shown(error))
}

/// "x ± error", with two digits of the error. Without an error, `x` has three digits.
pub(super) fn with_error(x: Option<f64>, error: Option<f64>) -> String {
    match (x, error) {
        (Some(x), Some(error)) if error > 0.0 => to_place(x, error, exponent(error, 2) - 1),
        (x, _) => optional(x, 3),
    }
}

/// "x ± uncertainty" for a prediction. Its uncertainty is itself rough, so it is rounded up to one digit, or to two if the
/// first is a 1, and `x` ends at the same place. Without an uncertainty, `x` has three digits.
pub(super) fn with_uncertainty(x: Option<f64>, uncertainty: Option<f64>) -> String {
    let (Some(x), Some(uncertainty)) = (x, uncertainty.filter(|&uncertainty| uncertainty > 0.0))
    else {
        return optional(x, 3);
    };
    let place = exponent(uncertainty / 2.0, 15);
    let unit = 10f64.powi(place);
    to_place(x, (uncertainty / unit).ceil() * unit, place)
}

/// "value ± the longer arm of its interval".
pub(super) fn with_margin(interval: Option<&Interval>) -> String {
    let Some(&Interval { value, lower, upper }) = interval else { return MISSING.to_owned() };
    with_error(
        Some(value),
        lower.zip(upper).map(|(lower, upper)| (value - lower).max(upper - value)),
    )
}

/// 1234567 as 1,234,567.
pub(super) fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_follow_the_error() {
        assert_eq!(with_error(Some(-0.098_512), Some(0.000_312)), "-0.09851 ± 0.00031");
        assert_eq!(with_error(Some(1531.4), Some(120.0)), "1530 ± 120");
        assert_eq!(with_error(Some(8e-6), Some(7.6e-5)), "0.000008 ± 0.000076");
        assert_eq!(with_error(Some(3.21e-10), Some(2e-11)), "3.21e-10 ± 2.0e-11");
        assert_eq!(with_error(None, None), MISSING);
        assert_eq!(with_uncertainty(Some(-0.073_771), Some(0.0062)), "-0.074 ± 0.007");
        assert_eq!(with_uncertainty(Some(0.006_104), Some(0.041)), "0.01 ± 0.05");
        assert_eq!(with_uncertainty(Some(1531.4), Some(121.0)), "1530 ± 130");
        assert_eq!(with_uncertainty(Some(-0.001), Some(0.25)), "0.0 ± 0.3");
        assert_eq!(significant(9.996, 3), "10.0");
        assert_eq!(grouped(10_002_003), "10,002,003");
    }
}
