//! The range of an axis, and its ticks.

/// More labels would touch.
const MAX_LABELS: usize = 8;
/// Of the range, left free at each end.
const PADDING: f64 = 0.06;
/// Far beyond any result, and far enough from overflow for ranges and ticks.
const LARGEST: f64 = 1e250;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::report) enum Scale {
    Linear,
    Log,
}

/// From `low` to `high`, which on a log scale are powers of ten's exponents.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    scale: Scale,
    low: f64,
    high: f64,
}

impl Scale {
    /// `None` for a value that has no place on it.
    pub(super) fn place(self, x: f64) -> Option<f64> {
        match self {
            Self::Linear => (x.abs() < LARGEST).then_some(x),
            Self::Log => (1.0 / LARGEST..LARGEST).contains(&x).then(|| x.log10()),
        }
    }
}

impl Range {
    /// `None` if no value has a place.
    pub fn around(scale: Scale, values: impl Iterator<Item = f64>) -> Option<Self> {
        let (low, high) = values
            .filter_map(|x| scale.place(x))
            .map(|x| (x, x))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        // A lone value stands in the middle of a factor of four, or of a range as wide as itself.
        let least = match scale {
            Scale::Log => 0.6,
            Scale::Linear if high - low > 1e-6 * high.abs().max(1.0 / LARGEST) => 0.0,
            Scale::Linear if high.abs() < 1.0 / LARGEST => 2.0,
            Scale::Linear => high.abs(),
        };
        let padding = (PADDING * (high - low)).max((least - (high - low)) / 2.0);
        Some(Self { scale, low: low - padding, high: high + padding })
    }

    /// From 0 at the low end to 1 at the high one. What has no place counts as below all.
    pub fn share(self, x: f64) -> f64 {
        self.scale.place(x).map_or(-1.0, |x| (x - self.low) / (self.high - self.low))
    }

    pub fn span(self) -> f64 {
        self.high - self.low
    }

    pub fn value(self, share: f64) -> f64 {
        let x = self.low + share * (self.high - self.low);
        if self.scale == Scale::Log { 10f64.powf(x) } else { x }
    }

    /// Each with its label, which is empty for a minor tick.
    pub fn ticks(self) -> Vec<(f64, String)> {
        if self.scale == Scale::Linear {
            return linear_ticks(self.low, self.high);
        }
        let within = |&(digit, power): &(i32, i32)| {
            (self.low..=self.high).contains(&(f64::from(digit).log10() + f64::from(power)))
        };
        let all: Vec<(i32, i32)> = (self.low.floor() as i32..=self.high.ceil() as i32)
            .flat_map(|power| (1..10).map(move |digit| (digit, power)))
            .filter(within)
            .collect();
        let count = |digits: &[i32]| all.iter().filter(|(digit, _)| digits.contains(digit)).count();
        let digits: &[i32] = if count(&[1, 2, 5]) < 3 {
            &[1, 2, 3, 5, 7]
        } else if count(&[1, 2, 5]) <= MAX_LABELS {
            &[1, 2, 5]
        } else {
            &[1]
        };
        let stride = count(&[1]).div_ceil(MAX_LABELS).max(1) as i32;
        let is_named =
            |&(digit, power): &(i32, i32)| digits.contains(&digit) && power % stride == 0;
        let is_plain =
            all.iter().filter(|tick| is_named(tick)).all(|(_, power)| (-3..=3).contains(power));
        let tick = |tick @ &(digit, power): &(i32, i32)| {
            let x = f64::from(digit) * 10f64.powi(power);
            let label = match digit {
                _ if !is_named(tick) => String::new(),
                _ if is_plain => format!("{x:.*}", (-power).max(0) as usize),
                1 => format!("10{}", superscript(power)),
                _ => format!("{digit}·10{}", superscript(power)),
            };
            (x, label)
        };
        all.iter().filter(|&&(digit, _)| digit == 1 || stride == 1).map(tick).collect()
    }
}

/// At 1, 2 or 5 times a power of ten apart.
pub(in crate::report) fn linear_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    // Fewer than on a log axis, since these labels are longer.
    let least = (high - low) / (MAX_LABELS - 2) as f64;
    if !(1.0 / LARGEST..LARGEST).contains(&least) {
        return Vec::new();
    }
    let floor = least.log10().floor() as i32;
    let (digit, power) = [(1, floor), (2, floor), (5, floor)]
        .into_iter()
        .find(|&(digit, power)| f64::from(digit) * 10f64.powi(power) >= least)
        .unwrap_or((1, floor + 1));
    let step = f64::from(digit) * 10f64.powi(power);
    let tick = |n: i64| {
        let x = n as f64 * step;
        let label = match power {
            _ if n == 0 => "0".to_owned(),
            -4..=3 => format!("{x:.*}", (-power).max(0) as usize),
            _ => format!("{}e{power}", n * i64::from(digit)),
        };
        (x, label.replace('-', "−"))
    };
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(tick).collect()
}

fn superscript(power: i32) -> String {
    power
        .to_string()
        .chars()
        .map(|c| {
            c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻')
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale, values: &[f64]) -> String {
        let ticks = Range::around(scale, values.iter().copied()).unwrap().ticks();
        ticks
            .into_iter()
            .map(|(_, label)| label)
            .filter(|label| !label.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn ticks_are_few_and_round() {
        assert_eq!(labels(Scale::Log, &[0.05, 0.4]), "0.05 0.1 0.2");
        assert_eq!(labels(Scale::Log, &[0.1, 0.0, f64::INFINITY]), "0.07 0.1");
        assert_eq!(labels(Scale::Log, &[1e-16, 1.0]), "10⁻¹⁵ 10⁻¹² 10⁻⁹ 10⁻⁶ 10⁻³ 10⁰");
        assert_eq!(labels(Scale::Linear, &[-0.03, 0.1]), "0 0.05 0.10");
        assert_eq!(labels(Scale::Linear, &[0.0]), "−1.0 −0.5 0 0.5 1.0");
        assert!(Range::around(Scale::Log, [0.0, f64::NAN].into_iter()).is_none());
    }
}
