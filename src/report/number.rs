//! Numbers for people.

use crate::estimate::Interval;

/// What stands where a value does not exist.
pub(super) const MISSING: &str = "–";
/// The powers of ten that are easier to read written out.
const PLAIN_EXPONENTS: std::ops::RangeInclusive<i32> = -5..=8;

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

/// A value of Q, with digits enough to show a bias of 10⁻⁵ of it.
pub(super) fn value(x: f64) -> String {
    significant(x, 6)
}

/// "x ± error", with two digits of the error, and `x` to the same place or to seven digits.
pub(super) fn with_error(x: Option<f64>, error: Option<f64>) -> String {
    match (x, error) {
        (Some(x), Some(error)) => {
            let digits = exponent(x, 2) - exponent(error, 2) + 2;
            let shown = if digits < 1 {
                significant(0.0, 1)
            } else {
                significant(x, digits.min(7) as usize)
            };
            format!("{shown} ± {}", significant(error, 2))
        }
        (x, _) => optional(x, 6),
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
    let in_units = |units: f64| {
        let digits = units.abs().max(1.0).log10() as usize + 1;
        significant(units * unit, digits)
    };
    format!("{} ± {}", in_units((x / unit).round()), in_units((uncertainty / unit).ceil()))
}

/// "value ± the longer arm of its interval".
pub(super) fn with_margin(interval: Option<&Interval>) -> String {
    let Some(&Interval { value, lower, upper }) = interval else { return MISSING.to_owned() };
    match lower.zip(upper).map(|(lower, upper)| (value - lower).max(upper - value)) {
        Some(margin) if margin > 0.0 => with_error(Some(value), Some(margin)),
        _ => significant(value, 3),
    }
}

/// "[lower, upper]", with more digits than a value has if it takes them to tell the ends apart.
pub(super) fn interval_of(lower: f64, upper: f64) -> String {
    let digits = (6..12)
        .find(|&digits| significant(lower, digits) != significant(upper, digits))
        .unwrap_or(12);
    format!("[{}, {}]", significant(lower, digits), significant(upper, digits))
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
        assert_eq!(with_error(Some(1531.4), Some(120.0)), "1531 ± 120");
        assert_eq!(with_error(Some(3e-15), Some(2e-11)), "0 ± 2.0e-11");
        assert_eq!(with_error(Some(2.0), Some(2e-11)), "2.000000 ± 2.0e-11");
        assert_eq!(with_error(None, None), MISSING);
        assert_eq!(with_uncertainty(Some(-0.073_771), Some(0.0062)), "-0.074 ± 0.007");
        assert_eq!(with_uncertainty(Some(0.006_104), Some(0.041)), "0.01 ± 0.05");
        assert_eq!(with_uncertainty(Some(1531.4), Some(121.0)), "1530 ± 130");
        assert_eq!(with_uncertainty(Some(-0.001), Some(0.25)), "0 ± 0.3");
        assert_eq!(significant(9.996, 3), "10.0");
        assert_eq!(grouped(10_002_003), "10,002,003");
    }
}
