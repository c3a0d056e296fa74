//! A replica's random numbers, made a block ahead in tight loops of their own.
//!
//! Blocks are always whole, so the numbers do not depend on where a run stops or on the path that it takes.

use std::ops::Range;

use rand::Rng;

use super::normal;
use super::sampler::Sampler;
use super::scaled::State;
use super::vector::{Fourfold, Isa, Portable};
use crate::sa::{NOISE_SHAPES, Shape, Stream};

/// At most 6 KiB, a small part of the first-level cache.
pub(super) const BLOCK: usize = 128;

/// The random numbers of one step, which all step sizes of a replica share.
#[derive(Clone, Copy, Debug)]
pub(super) struct Draw<'a> {
    pub action: u64,
    pub outcome: u64,
    /// Where to go if the episode ends.
    pub restart: State,
    noises: &'a [[f64; BLOCK]; NOISE_SHAPES.len()],
    index: usize,
}

impl Draw<'_> {
    /// A unit noise; 0 for a shape that the model does not have.
    #[inline(always)]
    pub fn noise(&self, shape: Shape) -> f64 {
        self.noises[shape as usize][self.index]
    }

    /// 64 more bits, for choosing a table or breaking its ties. They are hashed from the others by
    /// SplitMix64's finaliser and not drawn, so that every method sees the same stream and
    /// differences between methods are paired.
    #[inline(always)]
    pub fn spare(&self) -> u64 {
        let z = self.action ^ self.outcome.rotate_left(32);
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }
}

pub(super) struct Supply<'a> {
    sampler: &'a Sampler,
    fourfold: Fourfold,
    /// For what not every model needs.
    stream: Stream,
    /// Two for each step.
    words: [u64; 2 * BLOCK],
    noises: [[f64; BLOCK]; NOISE_SHAPES.len()],
    restarts: [State; BLOCK],
    used: usize,
    /// Where the first episode starts.
    pub start: usize,
}

impl<'a> Supply<'a> {
    pub fn new(sampler: &'a Sampler, mut stream: Stream) -> Self {
        let fourfold = [[(); 4]; 4].map(|word| word.map(|()| stream.next_u64()));
        let start = sampler.start(stream.next_u64());
        let (words, noises, restarts) =
            ([0; 2 * BLOCK], [[0.0; BLOCK]; NOISE_SHAPES.len()], [State::new(start); BLOCK]);
        let mut supply =
            Self { sampler, fourfold, stream, words, noises, restarts, used: 0, start };
        supply.refill(Portable);
        supply
    }

    /// The indices of the next draws: at least one, and at most `wanted`.
    #[inline(always)]
    pub fn take(&mut self, isa: impl Isa, wanted: u64) -> Range<usize> {
        if self.used == BLOCK {
            self.refill(isa);
        }
        let first = self.used;
        self.used += wanted.min((BLOCK - first) as u64) as usize;
        // The minimum changes nothing, but shows the compiler that the indices need no check.
        first..self.used.min(BLOCK)
    }

    #[inline(always)]
    pub fn draw(&self, index: usize) -> Draw<'_> {
        let [action, outcome] = self.words.as_chunks().0[index];
        Draw { action, outcome, restart: self.restarts[index], noises: &self.noises, index }
    }

    /// A draw, and the one after it, which at the end of a block is only a guess.
    #[inline(always)]
    pub fn two_draws(&self, index: usize) -> [Draw<'_>; 2] {
        [self.draw(index), self.draw((index + 1) % BLOCK)]
    }

    #[inline(always)]
    fn refill(&mut self, isa: impl Isa) {
        if self.sampler.has_several_starts() || !self.sampler.shapes.is_empty() {
            isa.fill(&mut self.fourfold, &mut self.words[..BLOCK]);
            self.refill_others(isa);
        }
        isa.fill(&mut self.fourfold, &mut self.words);
        self.used = 0;
    }

    /// The first words are spent on normal noise, the usual kind.
    #[inline(never)]
    fn refill_others(&mut self, isa: impl Isa) {
        if self.sampler.has_several_starts() {
            self.restarts.fill_with(|| State::new(self.sampler.start(self.stream.next_u64())));
        }
        for &shape in &self.sampler.shapes {
            match shape {
                Shape::Normal => isa.run(
                    #[inline(always)]
                    || {
                        normal::fill(
                            isa,
                            &mut self.noises[shape as usize],
                            &self.words,
                            &mut self.stream,
                        )
                    },
                ),
                Shape::Uniform | Shape::Coin => {
                    self.noises[shape as usize].fill_with(|| shape.sample(&mut self.stream))
                }
            }
        }
    }
}
