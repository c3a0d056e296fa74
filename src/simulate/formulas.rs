//! The engine for Q-learning with formulas of its own, where v is a maximum of values that each entry can keep, and so are the
//! acting values. All learners go through each part of a step together, so that they wait for memory at once, and each formula is
//! taken for them all in one pass.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::driver::Learners;
use super::engine::{MdpLearners, Records, Task};
use super::history::Totals;
use super::random::{BLOCK, RandomBuffer, by_replica};
use super::trajectory::{Step, Trajectory};
use super::vector::{Isa, run};
use crate::sa::Stream;
use crate::td::divergence::finite_or_marked;
use crate::td::greedy::{Greedy, below, top};
use crate::td::method::{EntryFormula, FIRST_STATE, OwnFormulas};
use crate::td::policy::{Behaviour, EpsilonGreedy};
use crate::td::{Problem, StepSize};

/// The most learners: two replicas of four step sizes.
pub(super) const WIDTH: usize = 8;

/// One number of each learner.
type Numbers = [f64; WIDTH];

struct Learner {
    trajectory: Trajectory,
    step_size: StepSize,
    /// By entry: q, n, the states, and Σ Δₖ (N − k).
    kept: Vec<f64>,
    /// By entry: what v is the maximum of, and what the policy reads.
    maximised: Vec<f64>,
    acting: Vec<f64>,
    /// The one that is being learnt from.
    step: Step,
    /// Whether an acting value was NaN. The next update then makes Q so, which ends the run.
    has_failed: bool,
}

pub(super) struct WithFormulas<'a, I> {
    task: Task<'a>,
    formulas: &'a OwnFormulas,
    isa: I,
    /// By replica.
    buffers: Vec<RandomBuffer<'a>>,
    learners: Vec<Learner>,
    inputs: Vec<Numbers>,
    room: Vec<Numbers>,
}

impl<'a, I: Isa> WithFormulas<'a, I> {
    pub fn new(task: Task<'a>, formulas: &'a OwnFormulas, isa: I, streams: &[Stream]) -> Self {
        let buffers = RandomBuffer::for_each(&task.sampler.needs, streams);
        let entries = task.problem.dynamics.entries();
        let mut learners = Vec::new();
        for (buffer, stream) in buffers.iter().zip(streams) {
            let mut kept = vec![0.0; entries * (formulas.kept() + 1)];
            for (numbers, q) in
                kept.chunks_mut(formulas.kept() + 1).zip(task.initial_values(stream))
            {
                numbers[0] = q;
            }
            for level in 0..task.schedule.rates.len() {
                learners.push(Learner {
                    trajectory: Trajectory::new(task, level, buffer.first_state),
                    step_size: task.step_size(level),
                    kept: kept.clone(),
                    maximised: vec![0.0; entries],
                    acting: vec![0.0; entries],
                    step: Step::default(),
                    has_failed: false,
                });
            }
        }
        let inputs = vec![[0.0; WIDTH]; formulas.inputs()];
        let room = vec![[0.0; WIDTH]; formulas.room()];
        let mut engine = Self { task, formulas, isa, buffers, learners, inputs, room };
        for entry in 0..entries {
            for (place, learner) in engine.learners.iter_mut().enumerate() {
                learner.step.entry = entry;
                engine.inputs[0][place] = learner.kept[entry * (formulas.kept() + 1)];
            }
            engine.renew();
        }
        engine
    }

    /// Draws each learner's entry.
    #[inline(always)]
    fn choose(&mut self, index: usize, constant_epsilon: Option<EpsilonGreedy>) {
        let Problem { policy, dynamics, .. } = self.task.problem;
        let sampler = self.task.sampler.view();
        let stride = self.formulas.kept() + 1;
        let levels = self.task.schedule.rates.len();
        for (learners, draws) in by_replica(&mut self.learners, levels, &self.buffers, index) {
            let outcome = sampler.draw(draws);
            let bits = draws.action_bits;
            for learner in learners {
                let state = learner.trajectory.state;
                let entries = dynamics.row(state);
                let row = &learner.acting[entries.clone()];
                let action = match constant_epsilon {
                    Some(policy) => select_unpredictable(
                        policy.explores(bits),
                        below(row.len(), bits as u32),
                        Greedy::of(row).pick(row, bits as u32),
                    ),
                    None => {
                        let present =
                            learner.trajectory.exploration.policy_in(state).unwrap_or(policy);
                        present.sample(entries.start, row, bits)
                    }
                };
                learner.step.entry = entries.start + action;
                outcome.prefetch(self.isa, learner.step.entry);
                self.isa.prefetch(learner.kept.as_ptr().wrapping_add(stride * learner.step.entry));
                self.isa
                    .prefetch(learner.trajectory.visits.as_ptr().wrapping_add(learner.step.entry));
            }
        }
    }

    /// `PLAIN` says that ε does not decay, and episodes need not be followed.
    #[inline(always)]
    fn play<const PLAIN: bool>(&mut self, index: usize) {
        let dynamics = &self.task.problem.dynamics;
        let sampler = self.task.sampler.view();
        let levels = self.task.schedule.rates.len();
        for (learners, draws) in by_replica(&mut self.learners, levels, &self.buffers, index) {
            for learner in learners {
                let entry = learner.step.entry;
                learner.step = learner.trajectory.play::<PLAIN>(
                    self.isa,
                    sampler,
                    draws,
                    entry,
                    dynamics.discount,
                );
                let first = dynamics.row(learner.step.next).start;
                for values in [&learner.maximised, &learner.acting] {
                    self.isa.prefetch(values.as_ptr().wrapping_add(first).cast::<[f64; 16]>());
                }
            }
        }
    }

    /// The inputs of each learner's update.
    #[inline(always)]
    fn gather<const PLAIN: bool>(&mut self) {
        let dynamics = &self.task.problem.dynamics;
        let count = self.formulas.kept();
        let (kept_inputs, of_update) = self.inputs.split_at_mut(count);
        let [td_errors, rewards, alphas] = of_update else {
            unreachable!("an update has three inputs of its own")
        };
        for (place, learner) in self.learners.iter_mut().enumerate().take(WIDTH) {
            let Step { entry, reward, discount, next, .. } = learner.step;
            let next_value = finite_or_marked(top(&learner.maximised[dynamics.row(next)]));
            let kept = &learner.kept[entry * (count + 1)..][..count];
            for (input, &number) in kept_inputs.iter_mut().zip(kept) {
                input[place] = number;
            }
            td_errors[place] = reward + discount * next_value - kept[0];
            rewards[place] = reward;
            alphas[place] = learner.step_size.for_update_of(entry);
            if !PLAIN {
                learner.step_size.end_step(learner.trajectory.records.episodes.has_just_ended());
            }
        }
    }

    /// The update, whose change has this `weight` in the average.
    #[inline(always)]
    fn learn(&mut self, weight: f64) {
        let changes = self.formulas.update(&mut self.inputs, &mut self.room);
        let count = self.formulas.kept();
        for (place, learner) in self.learners.iter_mut().enumerate().take(WIDTH) {
            let kept = &mut learner.kept[learner.step.entry * (count + 1)..][..count + 1];
            let change = if learner.has_failed { f64::NAN } else { changes[place] };
            let new = finite_or_marked(kept[0] + change);
            kept[count] += (new - kept[0]) * weight;
            kept[0] = new;
            kept[1] += 1.0;
            self.inputs[0][place] = new;
            for (state, input) in
                kept[FIRST_STATE..count].iter_mut().zip(&self.inputs[FIRST_STATE..])
            {
                *state = input[place];
            }
        }
        self.renew();
    }

    /// The values that each learner's entry keeps for v and for the policy, from the `inputs`.
    #[inline(always)]
    fn renew(&mut self) {
        let by_entry = self.formulas.by_entry.as_ref();
        let maximised = self.or_q(by_entry.and_then(|own| own.maximised.as_ref()));
        let mut acting = self.or_q(by_entry.and_then(|own| own.acting.as_ref()));
        if self.formulas.has_acting() {
            for value in &mut acting {
                *value = OwnFormulas::bounded(*value);
            }
        }
        for (place, learner) in self.learners.iter_mut().enumerate().take(WIDTH) {
            // A maximum would pass over a NaN, and an infinite v ends the run too.
            learner.maximised[learner.step.entry] =
                if maximised[place].is_nan() { f64::INFINITY } else { maximised[place] };
            learner.acting[learner.step.entry] =
                if acting[place].is_nan() { 0.0 } else { acting[place] };
            learner.has_failed |= acting[place].is_nan();
        }
    }

    #[inline(always)]
    fn or_q(&mut self, formula: Option<&EntryFormula>) -> Numbers {
        match formula {
            Some(formula) => formula.evaluate(&self.inputs, &mut self.room),
            None => self.inputs[0],
        }
    }

    #[inline(always)]
    fn take_steps<const PLAIN: bool>(&mut self, indices: Range<usize>, mut remaining: f64) {
        let problem = self.task.problem;
        let epsilon = problem.policy.epsilon().filter(|_| problem.epsilon_decay().is_none());
        let constant_epsilon = epsilon.map(EpsilonGreedy::new);
        for index in indices.start..indices.end.min(BLOCK) {
            self.choose(index, constant_epsilon);
            self.play::<PLAIN>(index);
            self.gather::<PLAIN>();
            self.learn(remaining);
            remaining -= 1.0;
        }
    }

    /// The number at this place among those that a learner keeps for each entry.
    fn table(&self, learner: usize, place: usize) -> Vec<f64> {
        self.learners[learner].kept[place..]
            .iter()
            .step_by(self.formulas.kept() + 1)
            .copied()
            .collect()
    }
}

impl<I: Isa> Learners for WithFormulas<'_, I> {
    fn advance(&mut self, steps: u64, remaining: f64) -> u64 {
        let Self { task, isa, .. } = *self;
        let is_plain = task.problem.epsilon_decay().is_none() && !task.follows_episodes();
        let indices = RandomBuffer::take_from_each(&mut self.buffers, isa, steps);
        let taken = indices.len() as u64;
        if is_plain {
            run!(isa, self.take_steps::<true>(indices, remaining));
        } else {
            run!(isa, self.take_steps::<false>(indices, remaining));
        }
        taken
    }

    fn totals(&self, learner: usize) -> Totals {
        Totals {
            values: self.table(learner, 0),
            weighted_changes: self.table(learner, self.formulas.kept()),
            visits: self.learners[learner].trajectory.visits.clone(),
            ..Totals::default()
        }
    }

    fn reset_sums(&mut self) {
        let count = self.formulas.kept();
        for learner in &mut self.learners {
            learner.trajectory.visits.fill(0.0);
            for numbers in learner.kept.chunks_mut(count + 1) {
                numbers[count] = 0.0;
            }
        }
    }
}

impl<I: Isa> MdpLearners for WithFormulas<'_, I> {
    fn records(&self, learner: usize) -> &Records {
        &self.learners[learner].trajectory.records
    }
}
