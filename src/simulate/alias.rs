//! Walker's alias method.
//!
//! rand_distr's version returns an index and draws for itself. Here the outcomes are stored in the table,
//! so that one cache line and 64 given bits yield the whole outcome, and step sizes can share draws.

/// For each column, its threshold and its alias, by Vose's construction. Column i stands for outcome i at
/// heights below the threshold, and for the alias from there on.
pub(super) fn columns(law: impl ExactSizeIterator<Item = f64>) -> Vec<(u64, usize)> {
    let count = law.len();
    let mut mass: Vec<f64> = law.map(|p| p * count as f64).collect();
    let mut columns: Vec<(u64, usize)> = (0..count).map(|own| (u64::MAX, own)).collect();
    let (mut light, mut heavy): (Vec<usize>, Vec<usize>) = (0..count).partition(|&i| mass[i] < 1.0);
    // Whatever is left in either list has mass 1 up to rounding, and keeps its whole column.
    while let (Some(&receiver), Some(&donor)) = (light.last(), heavy.last()) {
        light.pop();
        columns[receiver] = ((mass[receiver] * 2f64.powi(64)) as u64, donor);
        mass[donor] -= 1.0 - mass[receiver];
        if mass[donor] < 1.0 {
            light.extend(heavy.pop());
        }
    }
    columns
}

/// bits × n / 2⁶⁴ has one of n columns as its whole part, and the height in it as its fraction.
#[inline(always)]
pub(super) fn split(bits: u64, columns: usize) -> (usize, u64) {
    let scaled = u128::from(bits) * columns as u128;
    ((scaled >> 64) as usize, scaled as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evenly_spaced_bits_reproduce_the_law() {
        let laws: [&[f64]; 5] = [
            &[1.0],
            &[1.0 / 3.0; 3],
            &[0.25, 0.75, 0.0],
            &[0.7, 0.001, 0.299],
            &[0.05, 0.4, 0.05, 0.3, 0.2],
        ];
        let points = 1u64 << 20;
        for law in laws {
            let table = columns(law.iter().copied());
            let mut counts = vec![0.0; law.len()];
            for i in 0..points {
                let (own, height) = split(i << 44, table.len());
                let (threshold, alias) = table[own];
                counts[if height < threshold { own } else { alias }] += 1.0;
            }
            // A value fills at most one piece of each column, and each piece is off by one point.
            let is_right =
                |(count, p): (&f64, &f64)| (count - p * points as f64).abs() <= law.len() as f64;
            assert!(counts.iter().zip(law).all(is_right), "{law:?}: {counts:?}");
        }
    }
}
