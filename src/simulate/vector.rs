//! Vector instructions, chosen when the program runs.
//!
//! Every set gives the same bits, because no sum is fused or reordered.

use std::cell::Cell;

/// The states of four xoshiro256++ generators side by side: by word, then generator.
pub(super) type Fourfold = [[u64; 4]; 4];

/// Four numbers that instructions work on at once.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Quad(pub [f64; 4]);

impl Quad {
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; 4])
    }

    #[inline(always)]
    fn zip(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        Self(std::array::from_fn(|i| f(self.0[i], other.0[i])))
    }
}

/// The bytes of a cache line.
pub(super) const LINE: usize = 64;

/// Items that begin where a cache line does, so that short rows of them do not straddle two.
#[derive(Default)]
pub(super) struct Aligned<T> {
    padded: Vec<T>,
    first: usize,
}

impl<T: Clone + Default> Aligned<T> {
    pub fn new(items: impl ExactSizeIterator<Item = T>) -> Self {
        let per_line = LINE / size_of::<T>();
        let mut padded = Vec::<T>::with_capacity(items.len() + per_line);
        let first = padded.as_ptr().align_offset(LINE).min(per_line);
        padded.extend(std::iter::repeat_n(T::default(), first).chain(items));
        Self { padded, first }
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        &self.padded[self.first..]
    }
}

/// What differs between sets of instructions.
pub(super) trait Isa: Copy {
    /// Whether one instruction takes a whole [`Quad`].
    const IS_WIDE: bool = false;

    /// Runs `work`, which must be inlined, compiled for this set.
    fn run<T>(self, work: impl FnOnce() -> T) -> T;

    /// Begins to bring a place into the cache. Any address will do.
    fn prefetch<T>(self, _place: *const T) {}

    /// Fills `words`, whose length is a multiple of four, from each generator in turn.
    fn fill(self, generators: &mut Fourfold, words: &mut [u64]);

    #[inline(always)]
    fn add(self, a: Quad, b: Quad) -> Quad {
        a.zip(b, |a, b| a + b)
    }

    #[inline(always)]
    fn sub(self, a: Quad, b: Quad) -> Quad {
        a.zip(b, |a, b| a - b)
    }

    #[inline(always)]
    fn mul(self, a: Quad, b: Quad) -> Quad {
        a.zip(b, |a, b| a * b)
    }

    #[inline(always)]
    fn max(self, a: Quad, b: Quad) -> Quad {
        a.zip(b, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    fn min(self, a: Quad, b: Quad) -> Quad {
        a.zip(b, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    fn zero_unless_above(self, a: Quad, floor: Quad) -> Quad {
        a.zip(floor, |a, floor| if a > floor { a } else { 0.0 })
    }

    /// The first of each pair, and the second.
    #[inline(always)]
    fn unzip(self, pairs: [[f64; 2]; 4]) -> [Quad; 2] {
        [Quad(pairs.map(|pair| pair[0])), Quad(pairs.map(|pair| pair[1]))]
    }

    /// The largest of the four, in every place.
    #[inline(always)]
    fn top(self, Quad([a, b, c, d]): Quad) -> Quad {
        let Quad([first, second, ..]) = self.max(Quad([a, b, a, b]), Quad([c, d, c, d]));
        Quad::splat(if first > second { first } else { second })
    }

    /// A bit for each place where `a` is at least `b`.
    #[inline(always)]
    fn reaches(self, a: Quad, b: Quad) -> u32 {
        (0..4).map(|i| u32::from(a.0[i] >= b.0[i]) << i).sum()
    }

    /// The maximum of a row of quads, and a bit for each place that has it.
    #[inline(always)]
    fn best(self, row: &[Quad]) -> (f64, u32) {
        let mut top = row[0];
        for &values in &row[1..] {
            top = self.max(top, values);
        }
        let (top, mut greedy) = (self.top(top), 0);
        for (i, &values) in row.iter().enumerate() {
            greedy |= self.reaches(values, top) << (4 * i);
        }
        (top.0[0], greedy)
    }

    /// [`Tally::update`](super::track::Tally::update) in each place: the new values, and their weighted changes.
    /// Where α is 0, nothing changes.
    #[inline(always)]
    fn step(self, old: Quad, alphas: Quad, target: Quad, remaining: Quad) -> (Quad, Quad) {
        let new = self.add(old, self.mul(alphas, self.sub(target, old)));
        (new, self.mul(self.sub(new, old), remaining))
    }

    /// The same in place.
    #[inline(always)]
    fn learn(
        self,
        (values, weighted_changes): (&Cell<[f64; 4]>, &Cell<[f64; 4]>),
        alphas: Quad,
        target: Quad,
        remaining: Quad,
    ) {
        let sums = Quad(weighted_changes.get());
        let (new, change) = self.step(Quad(values.get()), alphas, target, remaining);
        values.set(new.0);
        weighted_changes.set(self.add(sums, change).0);
    }
}

/// Whatever the target has by default.
#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Isa for Portable {
    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(never)]
    fn fill(self, generators: &mut Fourfold, words: &mut [u64]) {
        for i in 0..4 {
            let [mut a, mut b, mut c, mut d] = generators.map(|word| word[i]);
            for words in words.as_chunks_mut::<4>().0 {
                words[i] = a.wrapping_add(d).rotate_left(23).wrapping_add(a);
                (a, b, c, d) = (a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 17), (d ^ b).rotate_left(45));
            }
            generators.iter_mut().zip([a, b, c, d]).for_each(|(word, value)| word[i] = value);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{__m256i, _CMP_GE_OQ};

    // The macro, because with debug assertions the function of that name sends every value through memory.
    use pulp::cast;
    use pulp::x86::V3;

    use super::Quad;

    impl super::Isa for V3 {
        const IS_WIDE: bool = true;

        #[inline(always)]
        fn run<T>(self, work: impl FnOnce() -> T) -> T {
            self.vectorize(work)
        }

        #[inline(always)]
        fn fill(self, generators: &mut super::Fourfold, words: &mut [u64]) {
            let (x, [mut a, mut b, mut c, mut d]): (_, [__m256i; 4]) =
                (self.avx2, cast!(*generators));
            for words in words.as_chunks_mut::<4>().0 {
                let sum = x._mm256_add_epi64(a, d);
                let rotated = x._mm256_or_si256(
                    x._mm256_slli_epi64::<23>(sum),
                    x._mm256_srli_epi64::<41>(sum),
                );
                *words = cast!(x._mm256_add_epi64(rotated, a));
                let (ca, db) = (x._mm256_xor_si256(c, a), x._mm256_xor_si256(d, b));
                c = x._mm256_xor_si256(ca, x._mm256_slli_epi64::<17>(b));
                d = x._mm256_or_si256(x._mm256_slli_epi64::<45>(db), x._mm256_srli_epi64::<19>(db));
                (a, b) = (x._mm256_xor_si256(a, db), x._mm256_xor_si256(b, ca));
            }
            *generators = cast!([a, b, c, d]);
        }

        #[inline(always)]
        fn add(self, a: Quad, b: Quad) -> Quad {
            Quad(cast!(self.avx._mm256_add_pd(cast!(a.0), cast!(b.0))))
        }

        #[inline(always)]
        fn sub(self, a: Quad, b: Quad) -> Quad {
            Quad(cast!(self.avx._mm256_sub_pd(cast!(a.0), cast!(b.0))))
        }

        #[inline(always)]
        fn mul(self, a: Quad, b: Quad) -> Quad {
            Quad(cast!(self.avx._mm256_mul_pd(cast!(a.0), cast!(b.0))))
        }

        #[inline(always)]
        fn max(self, a: Quad, b: Quad) -> Quad {
            Quad(cast!(self.avx._mm256_max_pd(cast!(a.0), cast!(b.0))))
        }

        #[inline(always)]
        fn min(self, a: Quad, b: Quad) -> Quad {
            Quad(cast!(self.avx._mm256_min_pd(cast!(a.0), cast!(b.0))))
        }

        #[inline(always)]
        fn prefetch<T>(self, place: *const T) {
            self.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(place.cast());
        }

        #[inline(always)]
        fn unzip(self, [a, b, c, d]: [[f64; 2]; 4]) -> [Quad; 2] {
            let (even, odd) = (
                self.avx._mm256_set_m128d(cast!(c), cast!(a)),
                self.avx._mm256_set_m128d(cast!(d), cast!(b)),
            );
            [
                Quad(cast!(self.avx._mm256_unpacklo_pd(even, odd))),
                Quad(cast!(self.avx._mm256_unpackhi_pd(even, odd))),
            ]
        }

        #[inline(always)]
        fn zero_unless_above(self, a: Quad, floor: Quad) -> Quad {
            Quad(cast!(self.avx._mm256_andnot_pd(
                self.avx._mm256_cmp_pd::<_CMP_GE_OQ>(cast!(floor.0), cast!(a.0)),
                cast!(a.0),
            )))
        }

        /// The pairs' maxima are taken twice over, or else the halves are swapped by an instruction that takes
        /// twice as long on AMD's processors.
        #[inline(always)]
        fn top(self, a: Quad) -> Quad {
            let swapped = Quad(cast!(self.avx._mm256_permute_pd::<0b0101>(cast!(a.0))));
            let (pairs, again) = (self.max(a, swapped), self.max(swapped, a));
            self.max(
                pairs,
                Quad(cast!(
                    self.avx._mm256_permute2f128_pd::<0x21>(cast!(pairs.0), cast!(again.0))
                )),
            )
        }

        #[inline(always)]
        fn reaches(self, a: Quad, b: Quad) -> u32 {
            self.avx
                ._mm256_movemask_pd(self.avx._mm256_cmp_pd::<_CMP_GE_OQ>(cast!(a.0), cast!(b.0)))
                as u32
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::sa::Stream;

    #[test]
    fn each_of_the_four_generators_is_xoshiro() {
        let mut generators: Fourfold =
            [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16]];
        let mut streams = [0, 1, 2, 3].map(|i| {
            Stream::from_seed(
                generators.map(|word| word[i].to_le_bytes()).concat().try_into().unwrap(),
            )
        });
        for mut words in [[0; 40]; 2] {
            Portable.fill(&mut generators, &mut words);
            assert_eq!(words, std::array::from_fn(|i| streams[i % 4].next_u64()));
        }
    }
}
