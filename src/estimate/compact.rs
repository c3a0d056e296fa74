//! Vectors that take less room than one of `f64`. A run keeps several for each replica and step size.

/// Whole numbers, exactly. On a large model nearly all are small.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Counts {
    len: usize,
    /// `u16::MAX` stands for one of the `large` ones. It is empty if all are 0.
    small: Vec<u16>,
    /// With their positions, in ascending order of those.
    large: Vec<(usize, f64)>,
}

impl Counts {
    pub fn of(counts: &[f64]) -> Self {
        let mut large = Vec::new();
        for (position, &count) in counts.iter().enumerate() {
            if count >= f64::from(u16::MAX) {
                large.push((position, count));
            }
        }
        let mut small = Vec::new();
        if counts.iter().any(|&count| count > 0.0) {
            // The cast saturates.
            small.extend(counts.iter().map(|&count| count as u16));
        }
        Self { len: counts.len(), small, large }
    }

    pub fn get(&self, position: usize) -> f64 {
        match self.small.get(position).copied().unwrap_or(0) {
            u16::MAX => self.large[self.large.partition_point(|&(own, _)| own < position)].1,
            count => f64::from(count),
        }
    }

    pub fn to_vec(&self) -> Vec<f64> {
        (0..self.len).map(|position| self.get(position)).collect()
    }
}

/// Numbers rounded to six significant digits, which is enough for a test of whether they differ from zero. Each is the upper
/// half of its `f64`, because an `f32` could not hold the largest.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Rounded(Vec<u32>);

impl Rounded {
    pub fn of(numbers: impl Iterator<Item = f64>) -> Self {
        Self(
            numbers.map(|number| (number.to_bits().saturating_add(1 << 31) >> 32) as u32).collect(),
        )
    }

    pub fn get(&self, position: usize) -> f64 {
        f64::from_bits(u64::from(self.0[position]) << 32)
    }

    pub fn to_vec(&self) -> Vec<f64> {
        (0..self.0.len()).map(|position| self.get(position)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_exact_and_rounded_numbers_keep_six_digits() {
        let counts = [0.0, 65_534.0, 1e15, 65_535.0, 7.0, 65_536.0];
        assert_eq!(Counts::of(&counts).to_vec(), counts);
        assert_eq!(Counts::of(&[0.0; 3]).to_vec(), [0.0; 3]);

        let numbers = [0.0, 1.0 / 3.0, -1.999_999_9, 1e150, -1e-200];
        for (rounded, exact) in Rounded::of(numbers.into_iter()).to_vec().into_iter().zip(numbers) {
            assert!((rounded - exact).abs() <= 5e-7 * exact.abs(), "{exact}");
        }
    }
}
