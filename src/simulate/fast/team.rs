//! The learners that take their steps together, and the loop over them.

use super::layout::Vectors;
use super::learner::Learner;
use crate::sa::Stream;
use crate::simulate::engine::Task;
use crate::simulate::random::{BLOCK, RandomBuffer, StepDraws, by_replica};
use crate::simulate::vector::Isa;

pub(super) struct Team<'a, V: Vectors> {
    /// The step sizes of each replica.
    pub levels: usize,
    /// By replica.
    pub buffers: Vec<RandomBuffer<'a>>,
    /// By replica, then step size.
    pub learners: Vec<Learner<V>>,
}

impl<'a, V: Vectors> Team<'a, V> {
    pub fn new(task: Task<'a>, isa: impl Isa, streams: &[Stream]) -> Self {
        let levels = task.schedule.rates.len();
        let buffers = RandomBuffer::for_each(&task.sampler.needs, streams);
        let mut learners = Vec::new();
        for (buffer, stream) in buffers.iter().zip(streams) {
            let initial = task.initial_values(stream);
            for level in 0..levels {
                learners.push(Learner::new(task, isa, level, &initial, buffer.first_state));
            }
        }
        Self { levels, buffers, learners }
    }

    /// Calls `work` with each learner, its draws, and the number of its step size. For four step sizes the loop is unrolled.
    #[inline(always)]
    pub fn for_each(
        &mut self,
        index: usize,
        mut work: impl FnMut(&mut Learner<V>, StepDraws<'_>, usize),
    ) {
        if self.levels == 4 {
            for (learners, buffer) in
                self.learners.as_chunks_mut::<4>().0.iter_mut().zip(&self.buffers)
            {
                let draws = buffer.draws(index % BLOCK);
                four_times(
                    #[inline(always)]
                    |level| work(&mut learners[level], draws, level),
                );
            }
            return;
        }
        for (learners, draws) in by_replica(&mut self.learners, self.levels, &self.buffers, index) {
            for (level, learner) in learners.iter_mut().enumerate() {
                work(learner, draws, level);
            }
        }
    }
}

/// [`Team::for_each`] with a closure that is inlined, as all must be that run in [`run`](crate::simulate::vector::run).
macro_rules! for_each {
    ($team:expr, $index:expr, |$($argument:pat_param),*| $work:expr) => {
        $team.for_each(
            $index,
            #[inline(always)]
            |$($argument),*| $work,
        )
    };
}
pub(super) use for_each;

/// The compiler would not unroll a loop around so much `work`.
#[inline(always)]
pub(super) fn four_times(mut work: impl FnMut(usize)) {
    work(0);
    work(1);
    work(2);
    work(3);
}
