//! Vector instructions, chosen when the program runs.
//!
//! Every set gives the same bits, because no sum is fused or reordered.

/// The states of four xoshiro256++ generators side by side: by word, then generator.
pub(super) type FourGenerators = [[u64; 4]; 4];

/// Four numbers that one instruction works on.
pub(super) type F64x4 = [f64; 4];

#[inline(always)]
fn zip(a: F64x4, b: F64x4, operation: impl Fn(f64, f64) -> f64) -> F64x4 {
    std::array::from_fn(|i| operation(a[i], b[i]))
}

/// The instruction set to use.
#[derive(Clone, Copy)]
pub(super) enum Instructions {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
}

impl Instructions {
    pub fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            return Self::Avx2(avx2);
        }
        Self::Portable
    }
}

/// What differs between instruction set architectures.
pub(super) trait Isa: Copy + 'static {
    /// Whether enough machines use this set to compile the loops for each width of a row.
    const IS_COMMON: bool = true;

    /// Runs `work`, which must be inlined, compiled for this set.
    fn run<T>(self, work: impl FnOnce() -> T) -> T;

    /// Begins to bring an item into the cache. Any address will do.
    #[inline(always)]
    fn prefetch<T>(self, _item: *const T) {}

    /// Fills `words`, whose length is a multiple of eight, from each generator in turn.
    fn fill(self, generators: &mut FourGenerators, words: &mut [u64]);

    #[inline(always)]
    fn add(self, a: F64x4, b: F64x4) -> F64x4 {
        zip(a, b, |a, b| a + b)
    }

    #[inline(always)]
    fn sub(self, a: F64x4, b: F64x4) -> F64x4 {
        zip(a, b, |a, b| a - b)
    }

    #[inline(always)]
    fn mul(self, a: F64x4, b: F64x4) -> F64x4 {
        zip(a, b, |a, b| a * b)
    }

    #[inline(always)]
    fn max(self, a: F64x4, b: F64x4) -> F64x4 {
        zip(a, b, |a, b| if a > b { a } else { b })
    }

    /// The first of each pair, and the second.
    #[inline(always)]
    fn unzip(self, pairs: [[f64; 2]; 4]) -> [F64x4; 2] {
        [pairs.map(|pair| pair[0]), pairs.map(|pair| pair[1])]
    }

    /// The largest of the four, in every place.
    #[inline(always)]
    fn top(self, [a, b, c, d]: F64x4) -> F64x4 {
        let [first, second, ..] = self.max([a, b, a, b], [c, d, c, d]);
        [if first > second { first } else { second }; 4]
    }

    /// The vector with another number in one place.
    #[inline(always)]
    fn replace(self, mut vector: F64x4, place: usize, number: f64) -> F64x4 {
        vector[place] = number;
        vector
    }

    /// In each place, the sum of the numbers up to it.
    #[inline(always)]
    fn running_sums(self, [a, b, c, d]: F64x4) -> F64x4 {
        [a, a + b, c + (a + b), (c + d) + (a + b)]
    }

    /// A bit for each place where `a` is at least `b`.
    #[inline(always)]
    fn reaches(self, a: F64x4, b: F64x4) -> u32 {
        (0..4).map(|i| u32::from(a[i] >= b[i]) << i).sum()
    }
}

/// Evaluates an expression in a function of its own, which is compiled for the instruction set. All that it calls must be
/// inlined.
macro_rules! run {
    ($isa:expr, $work:expr) => {
        $isa.run(
            #[inline(always)]
            || $work,
        )
    };
}
pub(super) use run;

/// Whatever the target has by default.
#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Isa for Portable {
    /// Nearly every x86-64 processor has AVX2. The tests try all widths anyway, for the sake of other processors.
    const IS_COMMON: bool = cfg!(any(test, not(target_arch = "x86_64")));

    #[inline(always)]
    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(never)]
    fn fill(self, generators: &mut FourGenerators, words: &mut [u64]) {
        for i in 0..4 {
            let [mut a, mut b, mut c, mut d] = generators.map(|word| word[i]);
            for words in words.as_chunks_mut::<4>().0 {
                words[i] = a.wrapping_add(d).rotate_left(23).wrapping_add(a);
                (a, b, c, d) = (a ^ d ^ b, b ^ c ^ a, c ^ a ^ (b << 17), (d ^ b).rotate_left(45));
            }
            for (word, value) in generators.iter_mut().zip([a, b, c, d]) {
                word[i] = value;
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{__m256i, _CMP_GE_OQ, _MM_HINT_T0};

    // The macro, because with debug assertions the function of that name sends every value through memory.
    use pulp::cast;
    use pulp::x86::V3;

    use super::F64x4;

    /// In bytes.
    const CACHE_LINE: usize = 64;

    impl super::Isa for V3 {
        #[inline(always)]
        fn run<T>(self, work: impl FnOnce() -> T) -> T {
            self.vectorize(work)
        }

        #[inline(always)]
        fn fill(self, generators: &mut super::FourGenerators, words: &mut [u64]) {
            let x = self.avx2;
            let [mut a, mut b, mut c, mut d]: [__m256i; 4] = cast!(*generators);
            for eight in words.as_chunks_mut::<4>().0.as_chunks_mut::<2>().0 {
                for words in eight {
                    let sum = x._mm256_add_epi64(a, d);
                    let rotated = x._mm256_or_si256(
                        x._mm256_slli_epi64::<23>(sum),
                        x._mm256_srli_epi64::<41>(sum),
                    );
                    *words = cast!(x._mm256_add_epi64(rotated, a));
                    let ca = x._mm256_xor_si256(c, a);
                    let db = x._mm256_xor_si256(d, b);
                    c = x._mm256_xor_si256(ca, x._mm256_slli_epi64::<17>(b));
                    d = x._mm256_or_si256(
                        x._mm256_slli_epi64::<45>(db),
                        x._mm256_srli_epi64::<19>(db),
                    );
                    (a, b) = (x._mm256_xor_si256(a, db), x._mm256_xor_si256(b, ca));
                }
            }
            *generators = cast!([a, b, c, d]);
        }

        #[inline(always)]
        fn add(self, a: F64x4, b: F64x4) -> F64x4 {
            cast!(self.avx._mm256_add_pd(cast!(a), cast!(b)))
        }

        #[inline(always)]
        fn sub(self, a: F64x4, b: F64x4) -> F64x4 {
            cast!(self.avx._mm256_sub_pd(cast!(a), cast!(b)))
        }

        #[inline(always)]
        fn mul(self, a: F64x4, b: F64x4) -> F64x4 {
            cast!(self.avx._mm256_mul_pd(cast!(a), cast!(b)))
        }

        #[inline(always)]
        fn max(self, a: F64x4, b: F64x4) -> F64x4 {
            cast!(self.avx._mm256_max_pd(cast!(a), cast!(b)))
        }

        #[inline(always)]
        fn prefetch<T>(self, item: *const T) {
            for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
                self.sse._mm_prefetch::<_MM_HINT_T0>(item.cast::<i8>().wrapping_add(offset));
            }
        }

        #[inline(always)]
        fn unzip(self, [a, b, c, d]: [[f64; 2]; 4]) -> [F64x4; 2] {
            let even = self.avx._mm256_set_m128d(cast!(c), cast!(a));
            let odd = self.avx._mm256_set_m128d(cast!(d), cast!(b));
            [
                cast!(self.avx._mm256_unpacklo_pd(even, odd)),
                cast!(self.avx._mm256_unpackhi_pd(even, odd)),
            ]
        }

        /// The pairs' maxima are taken twice over, or else the halves are swapped by an instruction that takes
        /// twice as long on AMD's processors.
        #[inline(always)]
        fn top(self, a: F64x4) -> F64x4 {
            let swapped = cast!(self.avx._mm256_permute_pd::<0b0101>(cast!(a)));
            let pairs = self.max(a, swapped);
            let again = self.max(swapped, a);
            self.max(
                pairs,
                cast!(self.avx._mm256_permute2f128_pd::<0x21>(cast!(pairs), cast!(again))),
            )
        }

        #[inline(always)]
        fn replace(self, vector: F64x4, place: usize, number: f64) -> F64x4 {
            let mask: F64x4 = [0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0][3 - place..].as_chunks().0[0];
            cast!(self.avx._mm256_blendv_pd(cast!(vector), cast!([number; 4]), cast!(mask)))
        }

        #[inline(always)]
        fn running_sums(self, a: F64x4) -> F64x4 {
            let zeros = self.avx._mm256_setzero_pd();
            let pairs = self.add(a, cast!(self.avx._mm256_unpacklo_pd(zeros, cast!(a))));
            let sums = self.avx._mm256_permute_pd::<0b1111>(cast!(pairs));
            self.add(pairs, cast!(self.avx._mm256_permute2f128_pd::<0x08>(sums, zeros)))
        }

        #[inline(always)]
        fn reaches(self, a: F64x4, b: F64x4) -> u32 {
            self.avx._mm256_movemask_pd(self.avx._mm256_cmp_pd::<_CMP_GE_OQ>(cast!(a), cast!(b)))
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
        let mut generators: FourGenerators =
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
