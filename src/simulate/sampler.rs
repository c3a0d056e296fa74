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

#[derive(Clone, Copy)]
struct Common {
    width: usize,
    entries: usize,
    /// Of the noise.
    scale: f64,
    shape: Shape,
}

pub(super) struct Sampler {
    /// Usually every entry is padded to `width` columns. The first columns of all entries come first, then the second, and
    /// so on, so that the learners of a replica share the work of finding the column.
    columns: Vec<Column>,
    /// Where padding would take too much room, each entry has just its own columns, and this says where they begin, with a
    /// last one for the end. Otherwise it is empty.
    first_columns: Vec<usize>,
    /// The scale and the shape of the noise, by slot. Each is empty if the common one serves all outcomes.
    scales: Vec<f64>,
    shapes: Vec<Shape>,
    common: Common,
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
        let needs = Needs::of(dynamics);
        let (common_scale, first_shape) = all[0].noise.scaled_shape();
        let common_shape = needs.shapes.first().copied().unwrap_or(first_shape);
        let has_one_shape = needs.shapes.len() <= 1;
        let has_one_scale =
            all.iter().all(|outcome| outcome.noise.scaled_shape().0 == common_scale);

        let mut table = vec![Column::default(); size];
        let mut scales = vec![0.0; if has_one_scale && has_one_shape { 0 } else { 2 * size }];
        let mut shapes = vec![common_shape; if has_one_shape { 0 } else { 2 * size }];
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
                for (side, outcome) in both.into_iter().enumerate() {
                    let (scale, shape) = outcome.noise.scaled_shape();
                    if !scales.is_empty() {
                        scales[2 * at + side] = scale;
                    }
                    if !shapes.is_empty() {
                        shapes[2 * at + side] = shape;
                    }
                }
            }
            if !is_padded {
                first_columns.push(first_columns[entry] + count);
            }
        }
        let common = Common { width, entries, scale: common_scale, shape: common_shape };
        Self { columns: table, first_columns, scales, shapes, common, terminal, needs }
    }

    /// Whether all entries are padded and all noise has one shape, as in nearly all models.
    pub fn is_regular(&self) -> bool {
        self.first_columns.is_empty() && self.shapes.is_empty()
    }

    /// Whether it is regular, and all noise has one scale too.
    pub fn is_plain(&self) -> bool {
        self.is_regular() && self.scales.is_empty()
    }

    /// Whether learners on this model would mostly wait for memory.
    pub fn is_large(&self) -> bool {
        /// A second-level cache.
        const CACHE_BYTES: usize = 1 << 20;
        /// A value, its weighted change and its visits, for each of four learners.
        const ENTRY_BYTES: usize = 4 * 24;
        let own_bytes = size_of_val(&self.columns[..]) + size_of_val(&self.scales[..]);
        own_bytes + ENTRY_BYTES * self.common.entries > CACHE_BYTES
    }

    /// A slot is one of the two outcomes of a column.
    pub fn slots(&self) -> usize {
        2 * self.columns.len()
    }

    /// The entry, the mean reward and the next state of the outcome in a slot.
    pub fn outcome_in(&self, slot: usize) -> (usize, f64, Option<usize>) {
        let at = slot / 2;
        let entry = if self.first_columns.is_empty() {
            at % self.common.entries
        } else {
            self.first_columns.partition_point(|&first| first <= at) - 1
        };
        let column = &self.columns[at];
        let next = column.nexts[slot % 2] as usize;
        (entry, column.rewards[slot % 2], (next != self.terminal).then_some(next))
    }

    #[inline(always)]
    pub fn view(&self) -> SamplerView<'_> {
        let Self { ref columns, ref first_columns, ref scales, ref shapes, common, .. } = *self;
        let terminal = self.terminal;
        SamplerView { columns, first_columns, scales, shapes, common, has_noise: true, terminal }
    }
}

/// A sampler as plain values, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct SamplerView<'a> {
    columns: &'a [Column],
    first_columns: &'a [usize],
    scales: &'a [f64],
    shapes: &'a [Shape],
    common: Common,
    has_noise: bool,
    pub terminal: usize,
}

impl<'a> SamplerView<'a> {
    /// The same view of a sampler that [is](Sampler::is_regular) so. That is then not asked at each step.
    #[inline(always)]
    pub fn regular(self) -> Self {
        Self { first_columns: &[], shapes: &[], ..self }
    }

    /// Likewise for a regular one that is known to have no noise, or only one scale of it.
    #[inline(always)]
    pub fn assuming(self, has_noise: bool, has_scales: bool) -> Self {
        let scales = if has_scales { self.scales } else { &[] };
        Self { has_noise, scales, ..self.regular() }
    }

    #[inline(always)]
    pub fn draw(self, draws: StepDraws<'a>) -> OutcomeDraw<'a> {
        let Common { width, entries, shape, .. } = self.common;
        let (column, height) = split(draws.outcome_bits, width);
        let unit_noise = draws.noise(shape);
        OutcomeDraw { sampler: self, offset: column * entries, height, unit_noise, draws }
    }
}

/// What a learner sees after playing an entry.
#[derive(Clone, Copy, Default)]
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
    /// Of the common shape.
    unit_noise: f64,
    pub draws: StepDraws<'a>,
}

impl OutcomeDraw<'_> {
    /// The index of an entry's drawn column, and the height in it.
    #[inline(always)]
    fn column(&self, entry: usize) -> (usize, u64) {
        let first_columns = self.sampler.first_columns;
        if first_columns.is_empty() {
            // In 32 bits, as the engines keep their entries, the sum takes an instruction less.
            return ((self.offset as u32 + entry as u32) as usize, self.height);
        }
        let first = first_columns[entry];
        let (column, height) = split(self.draws.outcome_bits, first_columns[entry + 1] - first);
        (first + column, height)
    }

    /// Begins to fetch what [`observe`](Self::observe) will read. If the columns are not padded, this is a wrong guess.
    #[inline(always)]
    pub fn prefetch(&self, isa: impl Isa, entry: usize) {
        isa.prefetch(self.sampler.columns.as_ptr().wrapping_add(self.offset + entry));
    }

    #[inline(always)]
    pub fn observe(&self, entry: usize) -> Observation {
        let (at, height) = self.column(entry);
        let column = &self.sampler.columns[at];
        let side = usize::from(height >= column.threshold);
        let slot = 2 * at + side;
        let scale = self.sampler.scales.get(slot).copied().unwrap_or(self.sampler.common.scale);
        let noise = match self.sampler.shapes.get(slot) {
            // Adding −0 changes no number, so the compiler leaves it out.
            _ if !self.sampler.has_noise => -0.0,
            Some(&shape) => scale * self.draws.noise(shape),
            None => scale * self.unit_noise,
        };
        let next = column.nexts[side] as usize;
        Observation { reward: column.rewards[side] + noise, next, slot, noise }
    }

    /// Where a learner goes on from after reaching `next`: there, or at a new start if the episode has ended.
    #[inline(always)]
    pub fn next_state(&self, next: usize) -> usize {
        select_unpredictable(next == self.sampler.terminal, self.draws.restart, next)
    }
}
