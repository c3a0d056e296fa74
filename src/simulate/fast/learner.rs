//! One learner with a trajectory of its own, and the parts of its step.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::layout::{Alpha, PADDING, Row, Vectors, maxima};
use super::tables::SeveralTables;
use crate::simulate::engine::{Records, Task};
use crate::simulate::episodes::is_truncated;
use crate::simulate::exploration::Exploration;
use crate::simulate::history::Totals;
use crate::simulate::sampler::{Observation, OutcomeDraw};
use crate::simulate::vector::{F64x4, Isa};
use crate::td::agent::StepSize;
use crate::td::exponential::{ROUGH_ERROR, rough_exp2};
use crate::td::greedy::{Greedy, below, uniform};
use crate::td::policy::Behaviour;
use crate::td::rows::Rows;
use crate::td::{Policy, Properties};

/// The actions in each set, in ascending order. Bit a of a set says whether action a is in it, for a below 8.
const MEMBERS: [[u8; 8]; 256] = {
    let mut members = [[0; 8]; 256];
    let mut index = 0usize;
    while index < 256 * 8 {
        let set = index / 8;
        let action = index % 8;
        if set >> action & 1 == 1 {
            members[set][(set & ((1 << action) - 1)).count_ones() as usize] = action as u8;
        }
        index += 1;
    }
    members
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

/// One of a set of actions, uniformly, in a row of one or two vectors.
#[inline(always)]
fn pick<V: Vectors>(set: u8, bits: u32) -> usize {
    if V::WIDTH == 1 {
        return PICKS[below(TWELFTHS, bits)][usize::from(set)] as usize % 4;
    }
    MEMBERS[usize::from(set)][below(set.count_ones() as usize, bits) % 8].into()
}

/// The set of the actions that reach `top`, in a row of one or two vectors.
#[inline(always)]
fn greedy_set(isa: impl Isa, vectors: &[F64x4], top: F64x4) -> u8 {
    let mut greedy = 0;
    for (index, &vector) in vectors.iter().enumerate() {
        greedy |= isa.reaches(vector, top) << (4 * index);
    }
    greedy as u8
}

/// A greedy action of a padded row, uniformly; `None` if the row is too wide to find one in this way.
#[inline(always)]
pub(super) fn greedy_action<V: Vectors>(isa: impl Isa, row: &[F64x4], bits: u32) -> Option<usize> {
    let set = if V::WIDTH > 0 { greedy_set(isa, row, isa.top(maxima(isa, row))) } else { 0 };
    (V::WIDTH > 0).then_some(pick::<V>(set, bits))
}

/// A state's acting values, with what it takes to choose an action and to bootstrap without reading them.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct StateRow<V: Vectors> {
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
    visits: V::Each<[u64; 4]>,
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
            visits: V::each(vectors, [0; 4]),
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

    fn visits(&self) -> impl Iterator<Item = f64> {
        self.visits.as_ref().as_flattened()[..self.actions()].iter().map(|&visits| visits as f64)
    }

    /// Finds `top` and the greedy actions.
    #[inline(always)]
    fn find_greedy(&mut self, isa: impl Isa) {
        let top = isa.top(self.row.maxima(isa));
        self.top = top[0];
        let vectors = self.row.values.as_ref();
        if V::WIDTH > 0 {
            self.sets[0] = greedy_set(isa, vectors, top);
            return;
        }
        let mut action = 0;
        for (index, &vector) in vectors.iter().enumerate() {
            let greedy = isa.reaches(vector, top);
            let first = 4 * index + greedy.trailing_zeros() as usize;
            action = select_unpredictable(greedy != 0, first, action);
        }
        // The largest value of the other actions: padding is put in the place of the greedy one.
        let mut others = isa.replace(vectors[action / 4], action % 4, PADDING);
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
            return pick::<V>(self.sets[usize::from(explores)], bits);
        }
        let any = below(self.actions as usize, bits);
        let is_tied = (self.runner_up_bound >= self.top) & !explores;
        let greedy = Greedy { action: self.greedy_action, is_tied };
        select_unpredictable(explores, any, greedy.pick(self.values(), bits))
    }

    /// The action that a softmax draws with these `bits`, if rough weights settle that. They do unless the draw is near the
    /// border between two actions. `scale` is log₂ e/T, and `scratch` must be at least as long as the row.
    #[inline(always)]
    pub fn softmax_action(
        &self,
        isa: impl Isa,
        scale: f64,
        bits: u64,
        scratch: &mut V,
    ) -> Option<usize> {
        let values = self.row.values.as_ref();
        let running_sums = &mut scratch.as_mut()[..values.len()];
        // Adding −0 changes no number, so the compiler leaves it out.
        let mut total = [-0.0; 4];
        for (sums, &vector) in running_sums.iter_mut().zip(values) {
            let weights = rough_exp2(isa.mul(isa.sub(vector, [self.top; 4]), [scale; 4]));
            *sums = isa.add(total, isa.running_sums(weights));
            total = [sums[3]; 4];
        }
        // A running sum's share of the total is off by at most half of the weights' relative error.
        let low = isa.mul(total, [uniform(bits) - ROUGH_ERROR; 4]);
        let high = isa.mul(total, [uniform(bits) + ROUGH_ERROR; 4]);
        let mut passed = 0;
        let mut in_doubt = 0;
        for &sums in &*running_sums {
            passed += isa.reaches(low, sums).count_ones() as usize;
            in_doubt |= isa.reaches(low, sums) ^ isa.reaches(high, sums);
        }
        (in_doubt == 0).then_some(passed)
    }

    /// Begins to fetch what an update of this action will change.
    #[inline(always)]
    pub fn prefetch(&self, isa: impl Isa, action: usize) {
        // A row of one vector has its values beside `top`, and its sums beside the visits.
        if V::WIDTH != 1 {
            self.row.prefetch(isa, (action / 4).max(V::WIDTH / 2));
        }
        isa.prefetch(self.visits.as_ref().as_ptr().wrapping_add(action / 4));
    }

    /// Keeps `top` and the greedy actions right, after an action's value has changed.
    #[inline(always)]
    fn finish_update(&mut self, isa: impl Isa, action: usize) {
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

    /// Q(a) += α (`to` − Q(a)).
    #[inline(always)]
    pub fn learn(&mut self, isa: impl Isa, action: usize, alpha: &Alpha, to: f64, remaining: f64) {
        self.visits.as_mut()[V::index(action / 4)][action % 4] += 1;
        self.row.learn(isa, action / 4, alpha.at(action), [to; 4], remaining);
        self.finish_update(isa, action);
    }

    #[inline(always)]
    pub fn set_value(&mut self, isa: impl Isa, action: usize, value: f64) {
        self.visits.as_mut()[V::index(action / 4)][action % 4] += 1;
        let vector = &mut self.row.values.as_mut()[V::index(action / 4)];
        *vector = isa.replace(*vector, action % 4, value);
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

pub(super) struct Learner<V: Vectors> {
    /// By state, with a last one of value 0 for the terminal state. With one table, they are that table.
    pub rows: Vec<StateRow<V>>,
    /// Where the next step begins.
    pub state: usize,
    pub last: Transition,
    /// v for the last transition, unless the method takes the maximum.
    pub value: f64,
    /// One that decays is set before each update.
    pub alpha: Alpha,
    /// The action to play next, once it is drawn.
    pub planned_action: Option<usize>,
    pub tables: SeveralTables,
    pub step_size: StepSize,
    pub exploration: Exploration,
    pub records: Records,
}

impl<V: Vectors> Learner<V> {
    /// `initial` has the value of each coordinate, and `state` is the first.
    pub fn new(task: Task<'_>, isa: impl Isa, level: usize, initial: &[f64], state: usize) -> Self {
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
            state,
            last: Transition::default(),
            value: 0.0,
            alpha: Alpha::new(rate.constant().unwrap_or_default()),
            planned_action: None,
            tables: SeveralTables::new::<V>(dynamics, count, initial),
            step_size: task.step_size(level),
            exploration: Exploration::new(task.problem),
            records: task.records(level),
        }
    }

    /// That of the present state.
    #[inline(always)]
    pub fn row(&self) -> &StateRow<V> {
        &self.rows[self.state]
    }

    /// Plays an action of the present state.
    #[inline(always)]
    pub fn take(&mut self, action: usize) {
        let entry = self.row().first_entry as usize + action;
        self.last = Transition { state: self.state, action, entry, ..self.last };
    }

    /// Sees the outcome of the entry that it has just played, and moves on.
    #[inline(always)]
    pub fn observe(&mut self, outcome: OutcomeDraw<'_>) -> Observation {
        let observation = outcome.observe(self.last.entry);
        self.last.reward = observation.reward;
        self.last.next = observation.next;
        self.state = outcome.next_state(observation.next);
        observation
    }

    /// An action by the policy's own definition.
    #[inline(never)]
    pub fn sample_action(&self, policy: &Policy, bits: u64) -> usize {
        let row = self.row();
        let policy = self.exploration.policy_in(self.state).unwrap_or(policy);
        policy.sample(row.entries().start, row.values(), bits)
    }

    /// SARSA's v: Q(s′, a′) for the planned action a′, or 0 if the episode has ended.
    #[inline(always)]
    pub fn planned_value(&self, terminal: usize) -> f64 {
        let value = self.rows[self.state].values()[self.planned_action.unwrap_or_default()];
        select(self.last.next == terminal, 0.0, value)
    }

    /// Starts anew if the time limit ends the episode. If the task `counts_episodes`, it records the last transition too.
    #[inline(always)]
    pub fn follow_episode(&mut self, terminal: usize, restart: usize, counts_episodes: bool) {
        let Transition { entry, reward, next, .. } = self.last;
        let episodes = &mut self.records.episodes;
        let is_truncated = if counts_episodes {
            let is_truncated = episodes.record(entry, reward, next == terminal);
            self.step_size.end_step(episodes.has_just_ended());
            is_truncated
        } else {
            is_truncated(&mut episodes.current.length, episodes.time_limit, next == terminal)
        };
        if is_truncated {
            self.state = restart;
            self.planned_action = None;
        }
    }

    pub fn totals(&self) -> Totals {
        let states = &self.rows[..self.rows.len() - 1];
        let collect = |part: fn(&StateRow<V>) -> &V| {
            states.iter().flat_map(|state| state.by_action(part(state))).copied().collect()
        };
        let [values, weighted_changes] = if self.tables.count == 1 {
            [collect(|state| &state.row.values), collect(|state| &state.row.weighted_changes)]
        } else {
            self.tables.by_coordinate(states.iter().map(StateRow::actions))
        };
        Totals {
            values,
            weighted_changes,
            visits: states.iter().flat_map(StateRow::visits).collect(),
            control_sums: self.records.control_sums.clone(),
            greedy_actions: Vec::new(),
        }
    }

    pub fn reset_sums(&mut self) {
        for state in &mut self.rows {
            state.row.reset_sums();
            state.visits.as_mut().fill([0; 4]);
        }
        self.tables.reset_sums();
        self.records.control_sums.fill(0.0);
    }
}

/// One of two numbers, without a branch.
#[inline(always)]
pub(super) fn select(condition: bool, if_true: f64, if_false: f64) -> f64 {
    f64::from_bits(select_unpredictable(condition, if_true.to_bits(), if_false.to_bits()))
}
