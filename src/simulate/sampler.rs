//! The environment, laid out for drawing from.

use std::hint::{cold_path, select_unpredictable};

use super::alias::{columns, sample, split};
use super::draws::Draw;
use super::scaled::{Entry, State};
use super::vector::{Aligned, Isa};
use crate::mdp::Dynamics;
use crate::sa::{NOISE_SHAPES, Shape};

/// Padding every entry to the same number of columns may multiply the table by this, or fill this many.
const MAX_PADDING: usize = 4;
const SMALL_TABLE: usize = 1 << 16;

/// Columns beyond a quarter of a second-level cache are worth packing.
const CACHED_BYTES: usize = 1 << 17;

/// A column of an alias table, with its own outcome and its alias.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub(super) struct Column {
    pub threshold: u64,
    pub nexts: [State; 2],
    pub rewards: [f64; 2],
}

/// A column in a quarter of the room. The full one decides when a height has the same high half as the threshold.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
struct Packed {
    high_threshold: u32,
    /// Both in one word, so that no load waits for the comparison.
    nexts: u32,
}

/// A scale and a shape.
type ScaledNoise = (f64, Shape);

enum Layout {
    /// Every entry has so many columns. The first of each come first, then the second, and so on, so that
    /// the entry is only added to the draw's offset.
    Regular(usize),
    /// Where each entry's columns begin, and a last one for the end.
    Ragged(Vec<usize>),
}

pub(super) struct Sampler {
    layout: Layout,
    entries: usize,
    columns: Vec<Column>,
    /// The columns again, and each entry's reward; or both empty. See [`Sampler::pack`].
    packed: Aligned<Packed>,
    rewards: Vec<f64>,
    /// By column and outcome; empty if all outcomes have the `common` noise.
    noises: Vec<[ScaledNoise; 2]>,
    common: ScaledNoise,
    starts: Vec<usize>,
    start_columns: Vec<(u64, usize)>,
    /// The shapes of noise that the model has, so that no others are drawn.
    pub shapes: Vec<Shape>,
    /// The state that stands for all terminal ones: one past the last.
    pub terminal: usize,
}

/// A sampler with a regular layout, as plain values that a loop can keep in registers.
#[derive(Clone, Copy)]
pub(super) struct Regular<'a> {
    columns: &'a [Column],
    packed: &'a [Packed],
    rewards: &'a [f64],
    noises: &'a [[ScaledNoise; 2]],
    pub common: ScaledNoise,
    pub width: usize,
    entries: usize,
}

impl Sampler {
    /// The limits on an MDP's size keep every state within 32 bits.
    pub fn new(dynamics: &Dynamics) -> Self {
        let (terminal, entries, all) =
            (dynamics.states(), dynamics.entries(), dynamics.all_outcomes());
        let lengths = || (0..entries).map(|entry| dynamics.outcomes(entry).len());
        let width = lengths()
            .max()
            .filter(|widest| widest * entries <= SMALL_TABLE.max(MAX_PADDING * all.len()));
        let ends = lengths().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        let layout = width
            .map_or_else(|| Layout::Ragged([0].into_iter().chain(ends).collect()), Layout::Regular);

        let (size, common) =
            (width.map_or(all.len(), |width| width * entries), all[0].noise.scaled_shape());
        let is_common = all.iter().all(|outcome| outcome.noise.scaled_shape() == common);
        let (mut table, mut noises) =
            (vec![Column::default(); size], vec![[common; 2]; if is_common { 0 } else { size }]);
        for entry in 0..entries {
            let outcomes = dynamics.outcomes(entry);
            let law = (0..width.unwrap_or(outcomes.len()))
                .map(|i| outcomes.get(i).map_or(0.0, |outcome| outcome.probability));
            for (own, (threshold, alias)) in columns(law).into_iter().enumerate() {
                let at = if let Layout::Ragged(firsts) = &layout {
                    firsts[entry] + own
                } else {
                    own * entries + entry
                };
                // Padding has no mass, so it does not matter what it stands for.
                let both = [own, alias].map(|i| outcomes.get(i).unwrap_or(&outcomes[0]));
                table[at] = Column {
                    threshold,
                    nexts: both.map(|o| State::new(o.next.unwrap_or(terminal))),
                    rewards: both.map(|o| o.reward),
                };
                noises
                    .get_mut(at)
                    .into_iter()
                    .for_each(|noise| *noise = both.map(|o| o.noise.scaled_shape()));
            }
        }
        let is_used = |&wanted: &Shape| {
            all.iter()
                .map(|o| o.noise.scaled_shape())
                .any(|(scale, shape)| scale > 0.0 && shape == wanted)
        };
        let (packed, rewards) =
            width.and_then(|_| Self::pack(&table, dynamics)).unwrap_or_default();
        Self {
            layout,
            entries,
            columns: table,
            packed,
            rewards,
            noises,
            common,
            starts: dynamics.start.iter().map(|&(state, _)| state).collect(),
            start_columns: columns(dynamics.start.iter().map(|&(_, p)| p)),
            shapes: NOISE_SHAPES.into_iter().filter(is_used).collect(),
            terminal,
        }
    }

    /// Each entry's reward, if none depends on the outcome.
    pub fn entry_rewards(dynamics: &Dynamics) -> Option<Vec<f64>> {
        let reward = |entry: usize| {
            let outcomes = dynamics.outcomes(entry);
            outcomes.iter().all(|o| o.reward == outcomes[0].reward).then_some(outcomes[0].reward)
        };
        (0..dynamics.entries()).map(reward).collect()
    }

    /// For a large table whose states fit in 16 bits, and whose rewards do not depend on the outcome.
    fn pack(table: &[Column], dynamics: &Dynamics) -> Option<(Aligned<Packed>, Vec<f64>)> {
        if size_of_val(table) <= CACHED_BYTES || dynamics.states() > usize::from(u16::MAX) {
            return None;
        }
        let rewards = Self::entry_rewards(dynamics)?;
        let packed = |column: &Column| Packed {
            high_threshold: (column.threshold >> 32) as u32,
            nexts: (column.nexts[0].index() | column.nexts[1].index() << 16) as u32,
        };
        Some((Aligned::new(table.iter().map(packed)), rewards))
    }

    #[inline(always)]
    fn view(&self, width: usize) -> Regular<'_> {
        Regular {
            columns: &self.columns,
            rewards: &self.rewards,
            packed: self.packed.as_slice(),
            noises: &self.noises,
            common: self.common,
            width,
            entries: self.entries,
        }
    }

    pub fn regular(&self) -> Option<Regular<'_>> {
        if let Layout::Regular(width) = self.layout { Some(self.view(width)) } else { None }
    }

    /// An entry's columns, if the layout is regular.
    pub fn columns_of(&self, entry: usize) -> impl Iterator<Item = &Column> {
        self.columns[entry..].iter().step_by(self.entries)
    }

    pub fn has_several_starts(&self) -> bool {
        self.starts.len() > 1
    }

    #[inline(always)]
    pub fn start(&self, bits: u64) -> usize {
        self.starts[sample(&self.start_columns, bits)]
    }

    /// The reward and the next state after playing `entry`.
    #[inline(always)]
    pub fn transition(&self, entry: usize, draw: &Draw<'_>) -> (f64, usize) {
        let (reward, next) = match &self.layout {
            Layout::Regular(width) => {
                self.view(*width).throw(draw).transition::<false>(Entry::new(entry))
            }
            Layout::Ragged(firsts) => {
                let (column, height) = split(draw.outcome, firsts[entry + 1] - firsts[entry]);
                self.view(0)
                    .throw_at(firsts[entry] + column, height, draw)
                    .transition::<false>(Entry::new(0))
            }
        };
        (reward, next.index())
    }
}

impl<'a> Regular<'a> {
    /// The same, if all outcomes have the same noise. A loop that is inlined for this copy never asks again.
    #[inline(always)]
    pub fn with_common_noise(self) -> Option<Self> {
        self.noises.is_empty().then_some(Self { noises: &[], ..self })
    }

    #[inline(always)]
    pub fn is_packed(&self) -> bool {
        !self.packed.is_empty()
    }

    #[inline(always)]
    pub fn throw(&self, draw: &Draw<'a>) -> Throw<'a> {
        let (column, height) = split(draw.outcome, self.width);
        self.throw_at(column * self.entries, height, draw)
    }

    #[inline(always)]
    fn throw_at(&self, offset: usize, height: u64, draw: &Draw<'a>) -> Throw<'a> {
        Throw {
            sampler: *self,
            offset: Entry::new(offset),
            height,
            common_noise: self.common.0 * draw.noise(self.common.1),
            draw: *draw,
        }
    }
}

/// What one draw settles for every entry, so that lanes share the work.
#[derive(Clone, Copy)]
pub(super) struct Throw<'a> {
    sampler: Regular<'a>,
    /// Of the drawn column of the first entry.
    offset: Entry,
    height: u64,
    common_noise: f64,
    draw: Draw<'a>,
}

impl Throw<'_> {
    /// Begins to fetch the packed columns of a row's first and last entry, and so of eight between them.
    #[inline(always)]
    pub fn prefetch(&self, isa: impl Isa, state: State, actions: usize) {
        let row = self
            .sampler
            .packed
            .as_ptr()
            .wrapping_add(self.offset.index() + state.index() * actions);
        isa.prefetch(row);
        isa.prefetch(row.wrapping_add(actions - 1));
    }

    /// As [`Sampler::transition`]; from the packed columns, which must exist, if `PACKED`.
    #[inline(always)]
    pub fn transition<const PACKED: bool>(&self, entry: Entry) -> (f64, State) {
        let (Regular { columns, packed, rewards, noises, .. }, at) =
            (self.sampler, self.offset + entry);
        let side = || usize::from(self.height >= at.of(columns).threshold);
        let (reward, next) = if PACKED {
            let (column, high) = (at.of(packed), (self.height >> 32) as u32);
            let mut next = State::new(select_unpredictable(
                high < column.high_threshold,
                column.nexts & 0xffff,
                column.nexts >> 16,
            ) as usize);
            if high == column.high_threshold {
                cold_path();
                next = at.of(columns).nexts[side()];
            }
            (*entry.of(rewards), next)
        } else {
            (at.of(columns).rewards[side()], at.of(columns).nexts[side()])
        };
        let noise = if noises.is_empty() {
            self.common_noise
        } else {
            let (scale, shape) = at.of(noises)[side()];
            scale * self.draw.noise(shape)
        };
        (reward + noise, next)
    }
}

#[cfg(test)]
mod tests {
    use super::super::draws::Supply;
    use super::*;
    use crate::mdp::Mdp;
    use crate::sa::replica_streams;

    #[test]
    fn packed_columns_are_exact_at_their_thresholds() {
        let mdp =
            Mdp::from_ron("Garnet(discount: 0.9, states: 300, actions: 4, branching: 4, seed: 1)")
                .unwrap();
        let sampler = Sampler::new(mdp.dynamics());
        let (view, supply) =
            (sampler.regular().unwrap(), Supply::new(&sampler, replica_streams(1, 1).remove(0)));
        for (at, column) in sampler.columns.iter().enumerate() {
            let entry = at % sampler.entries;
            for (height, side) in [(column.threshold - 1, 0), (column.threshold, 1)] {
                let throw = view.throw_at(at - entry, height, &supply.draw(0));
                assert_eq!(throw.transition::<true>(Entry::new(entry)).1, column.nexts[side]);
            }
        }
    }
}
