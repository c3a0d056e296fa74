//! Normal draws by Marsaglia and Tsang's ziggurat, from words that were drawn beforehand.
//!
//! rand_distr's version is the same method, but behind a call that draws for itself.

use std::array::from_fn;
use std::sync::LazyLock;

use rand::{Rng, RngExt};

use super::vector::Isa;
use crate::sa::Stream;

const LAYERS: usize = 256;
/// Where the tail begins, and the area of each layer under exp(−x²/2), for so many layers.
const TAIL: f64 = 3.654_152_885_361_009;
const AREA: f64 = 0.004_928_673_233_974_655;

fn density(x: f64) -> f64 {
    (-x * x / 2.0).exp()
}

/// The half-widths of the layers, from the base up to a last one of 0. The base's includes the tail's area.
static WIDTHS: LazyLock<[f64; LAYERS + 1]> = LazyLock::new(|| {
    let mut widths = [0.0; LAYERS + 1];
    widths[0] = AREA / density(TAIL);
    widths[1] = TAIL;
    for i in 2..LAYERS {
        widths[i] = (-2.0 * (AREA / widths[i - 1] + density(widths[i - 1])).ln()).sqrt();
    }
    widths
});

/// Where each layer begins, and a last one for the top.
static HEIGHTS: LazyLock<[f64; LAYERS + 1]> = LazyLock::new(|| WIDTHS.map(density));

/// The layer is the word's low byte.
#[inline(always)]
fn layer(word: u64) -> usize {
    word as usize % LAYERS
}

/// Uniform from 2 to 4, from the high 52 bits. Less 3, it is the point's share of the layer's half-width.
#[inline(always)]
fn from_two_to_four(word: u64) -> f64 {
    f64::from_bits(2f64.to_bits() | word >> 12)
}

/// One draw for each word, of which there are a multiple of four. About one in seventy needs more, from `stream`.
#[inline(always)]
pub(super) fn fill(isa: impl Isa, draws: &mut [f64], words: &[u64], stream: &mut Stream) {
    let widths = &*WIDTHS;
    // A bit for each point of a group that is not plainly under the curve. Those wait, so that the loop has no branch.
    for (draws, words) in draws.chunks_mut(64).zip(words.chunks(64)) {
        let mut outside = 0u64;
        for (draws, words) in
            draws.as_chunks_mut::<4>().0.iter_mut().zip(words.as_chunks::<4>().0).rev()
        {
            let [own, above] =
                isa.unzip(from_fn(|i| [widths[layer(words[i])], widths[layer(words[i]) + 1]]));
            let shares = isa.sub(from_fn(|i| from_two_to_four(words[i])), [3.0; 4]);
            *draws = isa.mul(shares, own);
            let beyond = isa.reaches(from_fn(|i| draws[i].abs()), above);
            outside = outside << 4 | u64::from(beyond);
        }
        while outside != 0 {
            let i = outside.trailing_zeros() as usize;
            draws[i] = at_the_edge(widths, words[i], stream);
            outside &= outside - 1;
        }
    }
}

#[cold]
fn at_the_edge(widths: &[f64; LAYERS + 1], mut word: u64, stream: &mut Stream) -> f64 {
    loop {
        let layer = layer(word);
        let x = (from_two_to_four(word) - 3.0) * widths[layer];
        if x.abs() < widths[layer + 1] {
            return x;
        }
        if layer == 0 {
            return beyond_the_tail(stream).copysign(x);
        }
        let bottom = HEIGHTS[layer];
        let top = HEIGHTS[layer + 1];
        let height = bottom + (top - bottom) * stream.random::<f64>();
        // The density is top · exp(−d), and 1 − d ≤ exp(−d) ≤ 1 − d + d²/2 mostly decides.
        let d = (x * x - widths[layer + 1] * widths[layer + 1]) / 2.0;
        if height < top * (1.0 - d) || height < top * (1.0 - d + d * d / 2.0) && height < density(x)
        {
            return x;
        }
        word = stream.next_u64();
    }
}

/// By rejection from an exponential law.
fn beyond_the_tail(stream: &mut Stream) -> f64 {
    loop {
        let [excess, height] = [TAIL, 1.0].map(|rate| -(1.0 - stream.random::<f64>()).ln() / rate);
        if 2.0 * height >= excess * excess {
            return TAIL + excess;
        }
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;
    use crate::sa::replica_streams;

    #[test]
    fn the_top_layer_has_the_area_of_the_others() {
        let width = WIDTHS[LAYERS - 1];
        assert!((width * (1.0 - density(width)) / AREA - 1.0).abs() < 1e-9);
    }

    #[test]
    fn draws_fall_into_bins_as_the_normal_law_says() {
        // Forty bins of a quarter each. The outer ones are beyond the start of the tail.
        let mut stream = replica_streams(1, 1).remove(0);
        let mut counts = [0.0; 40];
        let mut draws = [0.0; 1000];
        for _ in 0..20_000 {
            fill(
                super::super::vector::Portable,
                &mut draws,
                &[(); 1000].map(|()| stream.next_u64()),
                &mut stream,
            );
            for x in draws.iter() {
                counts[((4.0 * x + 20.0) as usize).min(39)] += 1.0;
            }
        }
        let below = |edge: u32| {
            if edge.is_multiple_of(40) {
                f64::from(edge / 40)
            } else {
                Normal::standard().cdf(f64::from(edge) / 4.0 - 5.0)
            }
        };
        for (count, bin) in counts.into_iter().zip(0..) {
            let expected = 2e7 * (below(bin + 1) - below(bin));
            assert!(
                (count - expected).abs() < 4.5 * expected.sqrt(),
                "bin {bin}: {count} against {expected}"
            );
        }
    }
}
