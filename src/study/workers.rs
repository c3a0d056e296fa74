//! The threads that run replicas, and their reports to the observer.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Error, Observer, Progress};
use crate::mdp::TransitionCounts;
use crate::sa::{Stream, replica_streams};
use crate::simulate::{History, Schedule, Simulator};
use crate::td::ProblemError;

/// More than any one machine has cores.
const MAX_THREADS: u64 = 1024;
/// As much as a program's main thread usually has, since a whole run is done on these.
const STACK_BYTES: usize = 8 << 20;
/// The most counts of transitions that wait to be pooled. Each takes 48 bytes, so 200 MB.
const MAX_WAITING_COUNTS: usize = 4_000_000;

pub(super) struct WorkerPool<'a> {
    pool: rayon::ThreadPool,
    observer: &'a dyn Observer,
    total: AtomicU64,
    done: AtomicU64,
    is_stopped: AtomicBool,
}

impl<'a> WorkerPool<'a> {
    pub fn new(threads: Option<usize>, observer: &'a dyn Observer) -> Result<Self, Error> {
        Error::check_count("threads", threads.map(|threads| threads as u64), 1, MAX_THREADS)?;
        // Zero threads means one for each core.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
        let pool = pool.stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Error::Threads(error.to_string()))?;
        Ok(Self { pool, observer, total: 0.into(), done: 0.into(), is_stopped: false.into() })
    }

    /// Announces so many more updates to come.
    pub fn expect(&self, updates: u64) {
        self.total.store(self.total.load(Relaxed).saturating_add(updates), Relaxed);
    }

    /// Reports so much more work as done, and tells whether to go on.
    pub fn advance(&self, work: u64) -> ControlFlow<()> {
        let done = self.done.fetch_add(work, Relaxed) + work;
        let progress = Progress { done, total: self.total.load(Relaxed) };
        if self.is_stopped.load(Relaxed) || self.observer.progress(progress).is_break() {
            self.is_stopped.store(true, Relaxed);
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    /// Does other work on the same threads, and never on rayon's global ones, which do not survive a `fork`.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
        let result = self.pool.install(work);
        if self.is_stopped.load(Relaxed) { Err(Error::Cancelled) } else { Ok(result) }
    }

    /// What `digest` makes of each replica's histories and of its counts at the counted stops, in the order of the
    /// replicas. Also the counts at the last such stop, pooled in that order, so that rounding does not depend on the threads.
    pub fn simulate<T: Send>(
        &self,
        simulator: &Simulator<'_>,
        schedule: &Schedule<'_>,
        (seed, replicas): (u64, usize),
        digest: impl Fn(Vec<History>, &[TransitionCounts]) -> T + Sync,
    ) -> Result<(Vec<T>, TransitionCounts), Error> {
        if simulator.algorithm().is_external() {
            return Err(ProblemError::NotDefined(simulator.algorithm().to_string()).into());
        }
        let report = |updates: u64| self.advance(updates);
        let run_task = |streams: &[Stream]| {
            let mut finished = Vec::new();
            for mut histories in
                simulator.replicas(schedule, streams, &report).ok_or(Error::Cancelled)?
            {
                if histories.iter().any(|history| history.has_endless_episode) {
                    return Err(Error::EpisodeBudget(
                        "an episode had not ended after 1e7 steps; give a `time_limit`",
                    ));
                }
                if let Some(level) =
                    histories.iter().position(|history| simulator.has_diverged(schedule, history))
                {
                    let algorithm = simulator.algorithm().to_string();
                    return Err(Error::Diverged {
                        algorithm,
                        step_size: schedule.rates[level].to_string(),
                    });
                }
                let mut counts = std::mem::take(&mut histories[0].transitions);
                finished.push((digest(histories, &counts), counts.pop().unwrap_or_default()));
            }
            Ok(finished)
        };

        // Put several replicas in a task only if every thread still gets one.
        let threads = self.pool.current_num_threads();
        let per_task = simulator.replicas_at_once(schedule).min(replicas / threads).max(1);
        let per_round =
            (MAX_WAITING_COUNTS / simulator.outcomes()).max(1).next_multiple_of(per_task * threads);
        let mut digests = Vec::new();
        let mut pooled = TransitionCounts::default();
        for streams in replica_streams(seed, replicas).chunks(per_round) {
            let tasks = streams.par_chunks(per_task).with_max_len(1).map(run_task);
            let finished: Result<Vec<_>, Error> = self.pool.install(|| tasks.collect());
            for (digested, counts) in finished?.into_iter().flatten() {
                digests.push(digested);
                pooled.pool(&counts);
            }
        }
        Ok((digests, pooled))
    }
}
