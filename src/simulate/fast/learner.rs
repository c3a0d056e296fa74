//! One learner with a trajectory of its own, and the parts of its step.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::layout::{PADDING, Row, Vectors};
use crate::simulate::counter::TransitionCounter;
use crate::simulate::engine::Task;
use crate::simulate::episodes::EpisodeRecorder;
use crate::simulate::exploration::Exploration;
use crate::simulate::history::Totals;
use crate::simulate::random::{RandomBuffer, StepDraws};
use crate::simulate::vector::{F64x4, Isa};
use crate::td::agent::{StepSize, Tables};
use crate::td::exponential::exp;
use crate::td::greedy::{Greedy, below, weighted};
use crate::td::policy::Behaviour;
use crate::td::rows::Rows;
use crate::td::{Policy, Properties};

/// For each place of a vector: 1 there, and 0 in the others.
pub(super) const ONE_HOT: [F64x4; 4] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.0, 0.0, 0.0, 1.0]];

/// The actions in a set, in ascending order. Bit a of `set` says whether action a is in it, for a below 8.
const fn members(set: usize) -> [u8; 8] {
    let mut members = [0; 8];
    let mut action = 0;
    while action < 8 {
        if set >> action & 1 == 1 {
            members[(set & ((1 << action) - 1)).count_ones() as usize] = action as u8;
        }
        action += 1;
    }
    members
}

/// [`members`] of every set.
const MEMBERS: [[u8; 8]; 256] = {
    let mut all = [[0; 8]; 256];
    let mut set = 0;
    while set < 256 {
        all[set] = members(set);
        set += 1;
    }
    all
};

/// 1, 2, 3 and 4 all divide 12, so one uniform draw from 0 … 11 chooses uniformly among any set of up to four actions.
const TWELFTHS: usize = 12;

/// `PICKS[draw][set]` is the action that such a draw chooses. It has room for 256 sets, so that indexing by a byte needs no check.
const PICKS: [[u8; 256]; TWELFTHS] = {
    let mut picks = [[0; 256]; TWELFTHS];
    let mut index = 0;
    while index < 16 * TWELFTHS {
        let twelfth = index / 16;
        let set = index % 16;
        picks[twelfth][set] = MEMBERS[set][set.count_ones() as usize * twelfth / TWELFTHS];
        index += 1;
    }
    picks
};

/// A state's acting values, with what it takes to choose an action and to bootstrap without reading them.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct StateRow<V> {
    /// The largest value.
    pub top: f64,
    pub first_entry: u32,
    actions: u32,
    /// In a wide row: a greedy action, and a value that no other action's exceeds. They tie if that reaches `top`.
    runner_up_bound: f64,
    greedy_action: u32,
    /// In a row of up to eight actions: a bit for each greedy one, and a bit for each that exists.
    sets: [u8; 2],
    row: Row<V>,
    visits: V,
}

impl<V: Vectors> StateRow<V> {
    fn new(isa: impl Isa, first_entry: usize, values: &[f64]) -> Self {
        let vectors = values.len().div_ceil(4);
        let mut row = Row::<V>::new(vectors);
        row.values.as_mut().as_flattened_mut()[..values.len()].copy_from_slice(values);
        let all_actions = u8::MAX >> 8usize.saturating_sub(values.len());
        let mut state = Self {
            top: 0.0,
            first_entry: first_entry as u32,
            actions: values.len() as u32,
            runner_up_bound: 0.0,
            greedy_action: 0,
            sets: [0, all_actions],
            row,
            visits: V::filled(vectors, 0.0),
        };
        state.find_greedy(isa);
        state
    }

    #[inline(always)]
    pub fn entries(&self) -> Range<usize> {
        self.first_entry as usize..self.first_entry as usize + self.actions()
    }

    /// For an array, in a form that shows the compiler how short a loop over them is.
    #[inline(always)]
    fn actions(&self) -> usize {
        let actions = self.actions as usize;
        if V::WIDTH > 0 { actions.min(4 * V::WIDTH) } else { actions }
    }

    /// The first of the numbers in `vectors`, one for each action.
    #[inline(always)]
    fn by_action<'a>(&self, vectors: &'a V) -> &'a [f64] {
        &vectors.as_ref().as_flattened()[..self.actions()]
    }

    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        self.by_action(&self.row.values)
    }

    /// Finds `top` and the greedy actions.
    #[inline(always)]
    fn find_greedy(&mut self, isa: impl Isa) {
        let top = isa.top(self.row.maxima(isa));
        self.top = top[0];
        let vectors = self.row.values.as_ref();
        if V::WIDTH > 0 {
            let mut greedy = 0;
            for (index, &vector) in vectors.iter().enumerate() {
                greedy |= isa.reaches(vector, top) << (4 * index);
            }
            self.sets[0] = greedy as u8;
            return;
        }
        let mut action = 0;
        for (index, &vector) in vectors.iter().enumerate() {
            let greedy = isa.reaches(vector, top);
            action = select_unpredictable(
                greedy != 0,
                4 * index + greedy.trailing_zeros() as usize,
                action,
            );
        }
        // The largest value of the other actions: padding is put in the place of the greedy one.
        let mut others = isa.add(vectors[action / 4], isa.mul(ONE_HOT[action % 4], [PADDING; 4]));
        for (index, &vector) in vectors.iter().enumerate() {
            others =
                isa.max(others, *select_unpredictable(index == action / 4, &[PADDING; 4], &vector));
        }
        self.greedy_action = action as u32;
        self.runner_up_bound = isa.top(others)[0];
    }

    /// Any action if the policy `explores`, and else a greedy one; both uniformly.
    #[inline(always)]
    pub fn epsilon_greedy_action(&self, explores: bool, bits: u32) -> usize {
        if V::WIDTH > 0 {
            let candidates = self.sets[usize::from(explores)];
            if V::WIDTH == 1 {
                return PICKS[below(TWELFTHS, bits)][usize::from(candidates)] as usize % 4;
            }
            let choice = below(candidates.count_ones() as usize, bits);
            return MEMBERS[usize::from(candidates)][choice % 8].into();
        }
        let any = below(self.actions as usize, bits);
        let is_tied = (self.runner_up_bound >= self.top) & !explores;
        let greedy = Greedy { action: self.greedy_action, is_tied };
        select_unpredictable(explores, any, greedy.pick(self.values(), bits))
    }

    /// An action with weight exp(Q(a)/T). `scratch` must be at least as long as the row.
    #[inline(always)]
    pub fn softmax_action(
        &self,
        isa: impl Isa,
        inverse_temperature: f64,
        bits: u64,
        scratch: &mut V,
    ) -> usize {
        let values = self.row.values.as_ref();
        let weights = &mut scratch.as_mut()[..values.len()];
        let mut totals = [0.0; 4];
        for (weights, &vector) in weights.iter_mut().zip(values) {
            *weights = exp(isa.mul(isa.sub(vector, [self.top; 4]), [inverse_temperature; 4]));
            totals = isa.add(totals, *weights);
        }
        let total = (totals[0] + totals[2]) + (totals[1] + totals[3]);
        // Only rounding could lead into the padding.
        weighted(weights.as_flattened(), total, bits).min(self.actions as usize - 1)
    }

    /// Counts a visit to an action whose value has changed.
    #[inline(always)]
    fn finish_update(&mut self, isa: impl Isa, action: usize) {
        let visits = &mut self.visits.as_mut()[V::index(action / 4)];
        *visits = isa.add(*visits, ONE_HOT[action % 4]);
        if V::WIDTH == 0 {
            // A wide row is searched only if the greedy action may have changed.
            let value = self.row.values.as_ref().as_flattened()[action];
            let bound = if value > self.runner_up_bound { value } else { self.runner_up_bound };
            let was_greedy = action == self.greedy_action as usize;
            self.top = select(was_greedy, value, self.top);
            self.runner_up_bound = select(was_greedy, self.runner_up_bound, bound);
            if self.top > self.runner_up_bound {
                return;
            }
        }
        self.find_greedy(isa);
    }

    /// Q(a) += α (target − Q(a)). `alphas` is α times the action's [`ONE_HOT`].
    #[inline(always)]
    pub fn learn(
        &mut self,
        isa: impl Isa,
        action: usize,
        alphas: F64x4,
        target: f64,
        remaining: f64,
    ) {
        self.row.learn(isa, action / 4, alphas, [target; 4], remaining);
        self.finish_update(isa, action);
    }

    #[inline(always)]
    pub fn set_value(&mut self, isa: impl Isa, action: usize, value: f64) {
        let vector = &mut self.row.values.as_mut()[V::index(action / 4)];
        let others = isa.mul(*vector, isa.sub([1.0; 4], ONE_HOT[action % 4]));
        *vector = isa.add(others, isa.mul([value; 4], ONE_HOT[action % 4]));
        self.finish_update(isa, action);
    }
}

/// The transition that a learner is about to learn from.
#[derive(Clone, Copy, Default)]
pub(super) struct Transition {
    pub state: usize,
    pub action: usize,
    pub entry: usize,
    pub reward: f64,
    /// The terminal state, if the episode has ended.
    pub next: usize,
}

pub(super) struct Learner<'a, V> {
    /// By state, with a last one of value 0 for the terminal state. With one table, they are that table.
    pub rows: Vec<StateRow<V>>,
    /// Where the next step begins.
    pub state: usize,
    pub last: Transition,
    /// v for the last transition, unless the method takes the maximum.
    pub value: f64,
    /// The step size times each [`ONE_HOT`] if it is constant, and else 0.
    pub alphas: [F64x4; 4],
    /// The action to play next, once it is drawn.
    pub planned_action: Option<usize>,
    /// A method's tables if it has several, and otherwise none.
    pub tables: Tables<'a>,
    pub step_size: StepSize,
    pub exploration: Exploration,
    pub episodes: EpisodeRecorder,
    pub transitions: TransitionCounter,
    pub control_sums: Vec<f64>,
}

impl<'a, V: Vectors> Learner<'a, V> {
    /// `initial` has the value of each coordinate.
    pub fn new(
        task: Task<'a>,
        isa: impl Isa,
        level: usize,
        initial: &[f64],
        first_state: usize,
    ) -> Self {
        let rate = task.schedule.rates[level];
        let dynamics = &task.problem.dynamics;
        let algorithm = &task.problem.algorithm;
        let count = algorithm.tables();
        let mut rows = Vec::with_capacity(dynamics.states() + 1);
        let mut acting_values = Vec::new();
        for entries in dynamics.rows() {
            let coordinates = Rows::within(initial, entries.clone(), count);
            acting_values.clear();
            acting_values.extend(
                (0..entries.len())
                    .map(|action| algorithm.method.acting_value(coordinates.across(action))),
            );
            rows.push(StateRow::new(isa, entries.start, &acting_values));
        }
        rows.push(StateRow::new(isa, 0, &[0.0]));
        Self {
            rows,
            state: first_state,
            last: Transition::default(),
            value: 0.0,
            alphas: ONE_HOT.map(|one| isa.mul(one, [rate.constant().unwrap_or_default(); 4])),
            planned_action: None,
            tables: Tables::new(dynamics, if count > 1 { initial.to_vec() } else { Vec::new() }),
            step_size: task.step_size(level),
            exploration: Exploration::new(task.problem),
            episodes: task.episode_recorder(),
            transitions: task.transition_counter(level),
            control_sums: task.control_sums(),
        }
    }

    /// Begins to fetch the first values and sums that the several tables have for the state with this first entry.
    #[inline(always)]
    pub fn prefetch_tables(&self, isa: impl Isa, first_entry: usize) {
        if self.tables.count > 0 {
            for numbers in [&self.tables.values, &self.tables.weighted_changes] {
                let first = numbers.as_ptr().wrapping_add(self.tables.count * first_entry);
                isa.prefetch(first.cast::<[f64; 16]>());
            }
        }
    }

    /// The planned action. Only SARSA can be without one, at its first step or after the time limit.
    #[inline(always)]
    pub fn action_to_play(&self, policy: &Policy, draws: StepDraws<'_>) -> usize {
        self.planned_action.unwrap_or_else(|| {
            let row = &self.rows[self.state];
            let policy = self.exploration.policy_in(self.state).unwrap_or(policy);
            policy.sample(row.entries().start, row.values(), draws.extra_bits().draw())
        })
    }

    /// SARSA's v: Q(s′, a′) for the planned action a′, or 0 if the episode has ended.
    #[inline(always)]
    pub fn planned_value(&self, terminal: usize) -> f64 {
        let value = self.rows[self.state].values()[self.planned_action.unwrap_or_default()];
        select(self.last.next == terminal, 0.0, value)
    }

    /// Records the last transition, and starts anew if the time limit ends the episode.
    #[inline(always)]
    pub fn follow_episode(&mut self, terminal: usize, restart: usize) {
        let Transition { entry, reward, next, .. } = self.last;
        if self.episodes.record(entry, reward, next == terminal) {
            self.state = restart;
            self.planned_action = None;
        }
        self.step_size.end_step(self.episodes.has_just_ended());
    }

    pub fn totals(&self) -> Totals {
        let states = &self.rows[..self.rows.len() - 1];
        let collect = |part: fn(&StateRow<V>) -> &V| {
            states.iter().flat_map(|state| state.by_action(part(state))).copied().collect()
        };
        let mut totals = Totals {
            values: self.tables.values.clone(),
            weighted_changes: self.tables.weighted_changes.clone(),
            visits: collect(|state| &state.visits),
            control_sums: self.control_sums.clone(),
            greedy_actions: Vec::new(),
        };
        if totals.values.is_empty() {
            totals.values = collect(|state| &state.row.values);
            totals.weighted_changes = collect(|state| &state.row.weighted_changes);
        }
        totals
    }

    pub fn reset_sums(&mut self) {
        for state in &mut self.rows {
            state.row.reset_sums();
            state.visits.as_mut().fill([0.0; 4]);
        }
        self.tables.weighted_changes.fill(0.0);
        self.control_sums.fill(0.0);
    }
}

/// Each replica's learners, of which there are so many `levels`, with the draws that they share at a step.
#[inline(always)]
pub(super) fn by_replica<'a, 'b, V>(
    mut learners: &'b mut [Learner<'a, V>],
    levels: usize,
    buffers: &'b [RandomBuffer<'_>],
    index: usize,
) -> impl Iterator<Item = (&'b mut [Learner<'a, V>], StepDraws<'b>)> {
    // `chunks_mut` would take a division.
    buffers.iter().map_while(
        #[inline(always)]
        move |buffer| Some((learners.split_off_mut(..levels)?, buffer.draws(index))),
    )
}

/// One of two numbers, without a branch.
#[inline(always)]
pub(super) fn select(condition: bool, if_true: f64, if_false: f64) -> f64 {
    f64::from_bits(select_unpredictable(condition, if_true.to_bits(), if_false.to_bits()))
}
