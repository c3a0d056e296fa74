//! A replica's random numbers, made a block of steps ahead in tight loops of their own.
//!
//! Blocks are always whole, so the numbers do not depend on where a run stops or on the engine.

use std::ops::Range;

use rand::Rng;

use super::vector::{FourGenerators, Isa, Portable};
use super::{alias, normal};
use crate::mdp::Dynamics;
use crate::sa::{NOISE_SHAPES, Shape, Stream};
use crate::td::agent::AgentRng;

/// The steps in a block. Their numbers take at most 6 KiB, a small part of the first-level cache.
pub(super) const BLOCK: usize = 128;

/// The random numbers of one step, which all step sizes of a replica share.
#[derive(Clone, Copy)]
pub(super) struct StepDraws<'a> {
    pub action_bits: u64,
    pub outcome_bits: u64,
    /// The state to go to if the episode ends.
    pub restart: usize,
    noises: &'a [[f64; BLOCK]; NOISE_SHAPES.len()],
    index: usize,
}

impl StepDraws<'_> {
    /// A unit noise; 0 for a shape that the model does not have.
    #[inline(always)]
    pub fn noise(&self, shape: Shape) -> f64 {
        self.noises[shape as usize][self.index]
    }

    #[inline(always)]
    pub fn extra_bits(&self) -> AgentRng {
        AgentRng(self.action_bits ^ self.outcome_bits.rotate_left(32))
    }
}

pub(super) struct RandomBuffer<'a> {
    needs: &'a Needs,
    generators: FourGenerators,
    /// For what not every model needs.
    stream: Stream,
    /// Two for each step.
    words: [u64; 2 * BLOCK],
    noises: [[f64; BLOCK]; NOISE_SHAPES.len()],
    restarts: [u32; BLOCK],
    /// How many of the block's steps have been taken.
    used: usize,
    /// Where the first episode starts.
    pub first_state: usize,
}

/// What a model needs drawn beside actions and outcomes.
pub(super) struct Needs {
    /// An alias table: each column's threshold, and its start states below and above that.
    starts: Vec<(u64, [u32; 2])>,
    /// The shapes of noise that the model has, so that no others are drawn.
    pub shapes: Vec<Shape>,
}

impl Needs {
    pub fn of(dynamics: &Dynamics) -> Self {
        let is_used = |&wanted: &Shape| {
            let mut noises = dynamics.all_outcomes().iter().map(|o| o.noise.scaled_shape());
            noises.any(|(scale, shape)| scale > 0.0 && shape == wanted)
        };
        let mut starts = Vec::new();
        let columns = alias::columns(dynamics.start.iter().map(|&(_, p)| p));
        for (own, (threshold, alias)) in columns.into_iter().enumerate() {
            starts.push((threshold, [own, alias].map(|index| dynamics.start[index].0 as u32)));
        }
        Self { starts, shapes: NOISE_SHAPES.into_iter().filter(is_used).collect() }
    }

    pub fn has_noise(&self) -> bool {
        !self.shapes.is_empty()
    }
}

#[inline(always)]
fn draw_start(starts: &[(u64, [u32; 2])], bits: u64) -> u32 {
    let (column, height) = alias::split(bits, starts.len());
    let (threshold, states) = &starts[column];
    states[usize::from(height >= *threshold)]
}

impl<'a> RandomBuffer<'a> {
    /// One for each replica's stream.
    pub fn for_each(needs: &'a Needs, streams: &[Stream]) -> Vec<Self> {
        streams.iter().map(|stream| Self::new(needs, stream.clone())).collect()
    }

    fn new(needs: &'a Needs, mut stream: Stream) -> Self {
        let generators = [[(); 4]; 4].map(|word| word.map(|()| stream.next_u64()));
        let first_state = draw_start(&needs.starts, stream.next_u64()) as usize;
        let mut buffer = Self {
            needs,
            generators,
            stream,
            words: [0; 2 * BLOCK],
            noises: [[0.0; BLOCK]; NOISE_SHAPES.len()],
            restarts: [first_state as u32; BLOCK],
            used: 0,
            first_state,
        };
        buffer.refill(Portable);
        buffer
    }

    /// The indices of the next steps: at least one, and at most `wanted`.
    #[inline(always)]
    pub fn take(&mut self, isa: impl Isa, wanted: u64) -> Range<usize> {
        if self.used == BLOCK {
            self.refill(isa);
        }
        let first = self.used;
        self.used += wanted.min((BLOCK - first) as u64) as usize;
        first..self.used
    }

    /// The same from the buffers of replicas that keep in step, and so give the same indices.
    #[inline(always)]
    pub fn take_from_each(buffers: &mut [Self], isa: impl Isa, wanted: u64) -> Range<usize> {
        let mut indices = 0..0;
        for buffer in buffers {
            indices = buffer.take(isa, wanted);
        }
        indices
    }

    #[inline(always)]
    pub fn draws(&self, index: usize) -> StepDraws<'_> {
        let [action_bits, outcome_bits] = self.words.as_chunks().0[index];
        let restart = self.restarts[index] as usize;
        StepDraws { action_bits, outcome_bits, restart, noises: &self.noises, index }
    }

    #[inline(never)]
    fn refill(&mut self, isa: impl Isa) {
        isa.run(
            #[inline(always)]
            || {
                if self.needs.starts.len() > 1 || self.needs.has_noise() {
                    self.refill_restarts_and_noises(isa);
                }
                isa.fill(&mut self.generators, &mut self.words);
            },
        );
        self.used = 0;
    }

    #[inline(always)]
    fn refill_restarts_and_noises(&mut self, isa: impl Isa) {
        // These words are spent on normal noise, the usual kind.
        isa.fill(&mut self.generators, &mut self.words[..BLOCK]);
        if self.needs.starts.len() > 1 {
            // A copy stays in registers.
            let mut stream = self.stream.clone();
            let starts = &self.needs.starts[..];
            for restart in &mut self.restarts {
                *restart = draw_start(starts, stream.next_u64());
            }
            self.stream = stream;
        }
        for &shape in &self.needs.shapes {
            let noises = &mut self.noises[shape as usize];
            match shape {
                Shape::Normal => normal::fill(isa, noises, &self.words, &mut self.stream),
                Shape::Uniform | Shape::Coin => noises.fill_with(|| shape.sample(&mut self.stream)),
            }
        }
    }
}

/// Each replica's learners, of which there are so many `levels`, with the draws that they share at the step with this `index`.
#[inline(always)]
pub(super) fn by_replica<'a, L>(
    mut learners: &'a mut [L],
    levels: usize,
    buffers: &'a [RandomBuffer<'_>],
    index: usize,
) -> impl Iterator<Item = (&'a mut [L], StepDraws<'a>)> {
    // `chunks_mut` would take a division.
    buffers.iter().map_while(
        #[inline(always)]
        move |buffer| Some((learners.split_off_mut(..levels)?, buffer.draws(index % BLOCK))),
    )
}
