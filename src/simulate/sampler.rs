//! The environment's transitions, laid out for drawing from: an alias table for each entry.

use std::hint::select_unpredictable;

use super::alias::{columns, split};
use super::random::{Needs, StepDraws};
use super::vector::Isa;
use crate::mdp::Dynamics;
use crate::sa::Shape;

/// Padding every entry to the same number of columns may multiply the table by this, or fill this many columns. Seeded
/// results depend on both.
const MAX_PADDING: usize = 4;
const SMALL_TABLE: usize = 1 << 16;

/// A column of an alias table, with its own outcome and its alias. The limits on an MDP's size keep states within 32 bits.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Column {
    threshold: u64,
    nexts: [u32; 2],
    rewards: [f64; 2],
}

/// A scale and a shape.
type ScaledNoise = (f64, Shape);

pub(super) struct Sampler {
    /// Usually every entry is padded to `width` columns. The first columns of all entries come first, then the second, and
    /// so on, so that the learners of a replica share the work of finding the column.
    columns: Vec<Column>,
    width: usize,
    entries: usize,
    /// Where padding would take too much room, each entry has just its own columns, and this says where they begin, with a
    /// last one for the end. Otherwise it is empty.
    first_columns: Vec<usize>,
    /// By column and outcome; empty if all outcomes have the `common_noise`.
    noises: Vec<[ScaledNoise; 2]>,
    common_noise: ScaledNoise,
    /// The state that stands for all terminal ones: one past the last.
    pub terminal: usize,
    pub needs: Needs,
}

impl Sampler {
    pub fn new(dynamics: &Dynamics) -> Self {
        let terminal = dynamics.states();
        let entries = dynamics.entries();
        let all = dynamics.all_outcomes();
        let width = (0..entries).map(|entry| dynamics.outcomes(entry).len()).max().unwrap_or(0);
        let is_padded = width * entries <= SMALL_TABLE.max(MAX_PADDING * all.len());
        let size = if is_padded { width * entries } else { all.len() };
        let common_noise = all[0].noise.scaled_shape();
        let has_one_noise = all.iter().all(|outcome| outcome.noise.scaled_shape() == common_noise);

        let mut table = vec![Column::default(); size];
        let mut noises = vec![[common_noise; 2]; if has_one_noise { 0 } else { size }];
        let mut first_columns = if is_padded { Vec::new() } else { vec![0] };
        for entry in 0..entries {
            let outcomes = dynamics.outcomes(entry);
            let count = if is_padded { width } else { outcomes.len() };
            let law = (0..count).map(|i| outcomes.get(i).map_or(0.0, |o| o.probability));
            for (own, (threshold, alias)) in columns(law).into_iter().enumerate() {
                let at = if is_padded { own * entries + entry } else { first_columns[entry] + own };
                // Padding has no mass, so it does not matter what it stands for.
                let both = [own, alias].map(|i| outcomes.get(i).unwrap_or(&outcomes[0]));
                table[at] = Column {
                    threshold,
                    nexts: both.map(|outcome| outcome.next.unwrap_or(terminal) as u32),
                    rewards: both.map(|outcome| outcome.reward),
                };
                if !has_one_noise {
                    noises[at] = both.map(|outcome| outcome.noise.scaled_shape());
                }
            }
            if !is_padded {
                first_columns.push(first_columns[entry] + count);
            }
        }
        let needs = Needs::of(dynamics);
        Self {
            columns: table,
            width,
            entries,
            first_columns,
            noises,
            common_noise,
            terminal,
            needs,
        }
    }

    /// Whether all entries are padded and all outcomes have the same noise, as in most models.
    pub fn is_regular(&self) -> bool {
        self.first_columns.is_empty() && self.noises.is_empty()
    }

    /// Whether learners on this model would mostly wait for memory.
    pub fn is_large(&self) -> bool {
        /// A second-level cache.
        const CACHE_BYTES: usize = 1 << 20;
        /// A value, its weighted change and its visits, for each of four learners.
        const ENTRY_BYTES: usize = 4 * 24;
        let own_bytes = size_of_val(&self.columns[..]) + size_of_val(&self.noises[..]);
        own_bytes + ENTRY_BYTES * self.entries > CACHE_BYTES
    }

    /// A slot is one of the two outcomes of a column.
    pub fn slots(&self) -> usize {
        2 * self.columns.len()
    }

    /// The entry, the mean reward and the next state of the outcome in a slot.
    pub fn outcome_in(&self, slot: usize) -> (usize, f64, Option<usize>) {
        let at = slot / 2;
        let entry = if self.first_columns.is_empty() {
            at % self.entries
        } else {
            self.first_columns.partition_point(|&first| first <= at) - 1
        };
        let column = &self.columns[at];
        let next = column.nexts[slot % 2] as usize;
        (entry, column.rewards[slot % 2], (next != self.terminal).then_some(next))
    }

    /// `REGULAR` may be set if the sampler [is](Self::is_regular) so. That is then not asked again.
    #[inline(always)]
    pub fn view<const REGULAR: bool>(&self) -> SamplerView<'_> {
        SamplerView {
            columns: &self.columns,
            width: self.width,
            entries: self.entries,
            first_columns: if REGULAR { &[] } else { &self.first_columns },
            noises: if REGULAR { &[] } else { &self.noises },
            common_noise: self.common_noise,
            terminal: self.terminal,
        }
    }
}

/// A sampler as plain values, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct SamplerView<'a> {
    columns: &'a [Column],
    width: usize,
    entries: usize,
    first_columns: &'a [usize],
    noises: &'a [[ScaledNoise; 2]],
    common_noise: ScaledNoise,
    pub terminal: usize,
}

impl<'a> SamplerView<'a> {
    #[inline(always)]
    pub fn draw(self, draws: StepDraws<'a>) -> OutcomeDraw<'a> {
        let (column, height) = split(draws.outcome_bits, self.width);
        let (scale, shape) = self.common_noise;
        OutcomeDraw {
            sampler: self,
            offset: column * self.entries,
            height,
            common_noise: scale * draws.noise(shape),
            draws,
        }
    }
}

/// What a learner sees after playing an entry.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub reward: f64,
    /// The terminal state, if the episode has ended.
    pub next: usize,
    /// Where the sampler keeps this outcome.
    pub slot: usize,
    /// The part of the reward that is noise.
    pub noise: f64,
}

/// What a step's random numbers settle for every entry.
#[derive(Clone, Copy)]
pub(super) struct OutcomeDraw<'a> {
    sampler: SamplerView<'a>,
    /// Of the drawn column of the first entry.
    offset: usize,
    height: u64,
    common_noise: f64,
    draws: StepDraws<'a>,
}

impl OutcomeDraw<'_> {
    /// The index of an entry's drawn column, and the height in it.
    #[inline(always)]
    fn column(&self, entry: usize) -> (usize, u64) {
        let first_columns = self.sampler.first_columns;
        if first_columns.is_empty() {
            return (self.offset + entry, self.height);
        }
        let first = first_columns[entry];
        let (column, height) = split(self.draws.outcome_bits, first_columns[entry + 1] - first);
        (first + column, height)
    }

    /// Begins to fetch what [`observe`](Self::observe) will read for so many entries from the first on. If the columns
    /// are not padded, this is a wrong guess.
    #[inline(always)]
    pub fn prefetch_row(&self, isa: impl Isa, first_entry: usize, entries: usize) {
        let first = self.sampler.columns.as_ptr().wrapping_add(self.offset + first_entry);
        // A cache line holds two columns, and the row may begin with the second of a line.
        for entry in (0..=entries).step_by(2) {
            isa.prefetch(first.wrapping_add(entry));
        }
    }

    #[inline(always)]
    pub fn observe(&self, entry: usize) -> Observation {
        let (at, height) = self.column(entry);
        let column = &self.sampler.columns[at];
        let side = usize::from(height >= column.threshold);
        let mut noise = self.common_noise;
        if !self.sampler.noises.is_empty() {
            let (scale, shape) = self.sampler.noises[at][side];
            noise = scale * self.draws.noise(shape);
        }
        let next = column.nexts[side] as usize;
        Observation { reward: column.rewards[side] + noise, next, slot: 2 * at + side, noise }
    }

    /// Where a learner goes on from after reaching `next`: there, or at a new start if the episode has ended.
    #[inline(always)]
    pub fn next_state(&self, next: usize) -> usize {
        select_unpredictable(next == self.sampler.terminal, self.draws.restart, next)
    }
}
