//! Choosing the path that a replica's learners take. All paths give the same result.

use super::choice::MAX_ACTIONS;
use super::convoy::Convoy;
use super::greedy_lanes::GreedyLanes;
use super::lane::Lanes;
use super::pocket::{Pocket, Walk};
use super::track::Ledger;
use super::vector::{Isa, Portable};
use super::{Path, Schedule, Simulator};
use crate::sa::Stream;
use crate::td::method::{Backup, Shortcut, with_method};
use crate::td::policy::{Behaviour, EpsilonGreedy, with_policy};
use crate::td::{Reaction, Sampling};

/// Some learners of one or two replicas, with copies of their streams, behind one dynamic call for many steps.
pub(super) trait Learners {
    /// Takes so many `steps`, of the `remaining` ones up to the next stop.
    fn advance(&mut self, steps: u64, remaining: u64);
    /// One learner's books, brought up to date. Lanes count through one replica, and then the next.
    fn ledger(&mut self, lane: usize) -> &mut Ledger;
    /// Begins anew the sums that are kept outside the ledgers, after those have closed their books.
    fn reopen(&mut self) {}
}

/// Steps whose visits a path may count in 32 bits: far within those, and enough for carrying them over to cost nothing.
pub(super) const MAX_UNCOUNTED: u64 = 1 << 24;

type Boxed<'a> = Box<dyn Learners + 'a>;

fn boxed<'a>(learners: Option<impl Learners + 'a>) -> Option<Boxed<'a>> {
    learners.map(|learners| Box::new(learners) as Boxed<'a>)
}

/// The lanes of a vector, and as many chains of loads as the processor has room for.
const LANES: usize = 4;

/// So many rows, in four lanes, fill a first-level cache. Beyond, two replicas only crowd each other out.
const FEW_ROWS: usize = 64;

/// So many fill a second-level cache. Beyond, the pocket's greedy walk would wait for short rows, which it does not
/// fetch ahead.
const MANY_ROWS: usize = 1024;

impl Simulator<'_> {
    /// The step sizes that one group of learners takes.
    pub(super) fn group_size(&self) -> usize {
        if self.is_convoy() { 2 * LANES } else { LANES }
    }

    /// The shortcut of a method with one table.
    fn lone_shortcut(&self) -> Option<Shortcut> {
        fn of<M: Backup>(method: &M) -> Option<Shortcut> {
            M::SHORTCUT.filter(|_| method.tables() == 1)
        }
        with_method!(self.problem.algorithm, method => of(method))
    }

    fn is_convoy(&self) -> bool {
        self.problem.reaction() == Reaction::None && self.lone_shortcut() == Some(Shortcut::Maximum)
    }

    /// The pocket's walk and the quads of its rows, where it is the fastest path.
    fn pocket_plan(&self, levels: usize) -> Option<(Walk, usize)> {
        let policy = with_policy!(self.problem.policy, policy => policy.as_epsilon_greedy());
        let walk = match (self.lone_shortcut().filter(|_| levels <= LANES)?, policy) {
            (Shortcut::Swept, _) => Walk::Sweep,
            (Shortcut::Maximum, Some(_)) if self.is_convoy() => Walk::Uniform,
            (Shortcut::Maximum, Some(policy)) if levels > 1 => Walk::Greedy(policy),
            _ => return None,
        };
        let quads = self.pocket_quads()?;
        let waits = matches!(walk, Walk::Greedy(_))
            && quads == 1
            && self.problem.dynamics.states() > MANY_ROWS;
        (!waits).then_some((walk, quads))
    }

    /// How many replicas are best taken at once. Other methods than Q-learning fill the processor with one.
    pub fn company(&self) -> usize {
        let dynamics = &self.problem.dynamics;
        let is_small = dynamics.states() <= FEW_ROWS && dynamics.rows().all(|row| row.len() <= 4);
        let is_q_learning = self.lone_shortcut() == Some(Shortcut::Maximum);
        if self.is_convoy() || is_small && is_q_learning { 2 } else { 1 }
    }

    pub(super) fn learners(&self, schedule: &Schedule<'_>, stream: &Stream) -> Boxed<'_> {
        self.fastest(schedule, std::slice::from_ref(stream)).unwrap_or_else(|| with_method!(self.problem.algorithm, method => with_policy!(self.problem.policy, policy => {
            Box::new(Lanes::new(self, schedule, (method, policy), stream.clone()))
        })))
    }

    /// A fast path that takes all these replicas at once, if there is one.
    pub(super) fn fastest(&self, schedule: &Schedule<'_>, streams: &[Stream]) -> Option<Boxed<'_>> {
        let follows_episodes =
            schedule.episode_log.episodes > 0 || self.problem.time_limit.is_some();
        if follows_episodes || self.path == Path::Plain {
            return None;
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new().filter(|_| self.path == Path::Fastest) {
            return self.fast(schedule, avx2, streams);
        }
        self.fast(schedule, Portable, streams)
    }

    fn fast<I: Isa + 'static>(
        &self,
        schedule: &Schedule<'_>,
        isa: I,
        streams: &[Stream],
    ) -> Option<Boxed<'_>> {
        if let Some((walk, quads)) = self.pocket_plan(schedule.rates.len()) {
            let parts = (isa, walk);
            return match (quads, streams) {
                (1, [one]) => boxed(Pocket::<I, 1, 1>::new(self, schedule, parts, [one])),
                (1, [one, other]) => {
                    boxed(Pocket::<I, 1, 2>::new(self, schedule, parts, [one, other]))
                }
                (_, [one]) => boxed(Pocket::<I, 2, 1>::new(self, schedule, parts, [one])),
                (_, [one, other]) => {
                    boxed(Pocket::<I, 2, 2>::new(self, schedule, parts, [one, other]))
                }
                _ => None,
            };
        }
        match streams {
            [one] if self.is_convoy() => self.convoy(schedule, isa, [one]),
            [one, other] if self.is_convoy() => self.convoy(schedule, isa, [one, other]),
            _ => self.greedy_lanes(schedule, isa, streams),
        }
    }

    fn convoy<I: Isa + 'static, const R: usize>(
        &self,
        schedule: &Schedule<'_>,
        isa: I,
        streams: [&Stream; R],
    ) -> Option<Boxed<'_>> {
        let actions = self
            .problem
            .dynamics
            .common_actions()
            .filter(|_| self.problem.policy.given_probabilities().is_empty());
        match (schedule.rates.len(), actions.unwrap_or(0)) {
            (..=LANES, 2) => boxed(Convoy::<I, 1, 2, R>::new(self, schedule, isa, streams)),
            (..=LANES, 4) => boxed(Convoy::<I, 1, 4, R>::new(self, schedule, isa, streams)),
            (..=LANES, 8) => boxed(Convoy::<I, 1, 8, R>::new(self, schedule, isa, streams)),
            (..=LANES, _) => boxed(Convoy::<I, 1, 0, R>::new(self, schedule, isa, streams)),
            _ => boxed(Convoy::<I, 2, 0, R>::new(self, schedule, isa, streams)),
        }
    }

    fn greedy_lanes<I: Isa + 'static>(
        &self,
        schedule: &Schedule<'_>,
        isa: I,
        streams: &[Stream],
    ) -> Option<Boxed<'_>> {
        let problem = self.problem;
        let widest = problem.dynamics.rows().map(|row| row.len()).max()?;
        let policy = with_policy!(problem.policy, policy => policy.as_epsilon_greedy())?;
        with_method!(problem.algorithm, method => self.lanes_of(schedule, (isa, method, policy), widest, streams))
    }

    /// Each of these loops takes a second to compile, so the constant conditions leave out those that gain little.
    fn lanes_of<'a, M: Backup, I: Isa + 'static>(
        &'a self,
        schedule: &Schedule<'_>,
        parts: (I, &'a M, EpsilonGreedy),
        widest: usize,
        streams: &[Stream],
    ) -> Option<Boxed<'a>> {
        // No sweep follows a trajectory. The constant says so too where it can, and saves compiling.
        if const { matches!(M::SHORTCUT, Some(Shortcut::Swept)) }
            || parts.1.sampling() == Sampling::Sweep
        {
            return None;
        }
        if const { matches!(M::SHORTCUT, Some(Shortcut::Maximum)) }
            && widest <= 4
            && schedule.rates.len() == 1
        {
            return match streams {
                [one] => boxed(GreedyLanes::<_, I, 1, 1, 1>::new(self, schedule, parts, [one])),
                _ => boxed(GreedyLanes::<_, I, 1, 1, 2>::new(
                    self,
                    schedule,
                    parts,
                    streams.as_array()?.each_ref(),
                )),
            };
        }
        if const { I::IS_WIDE && matches!(M::SHORTCUT, Some(Shortcut::Maximum)) }
            && let (..=4, [one, other]) = (widest, streams)
        {
            return boxed(GreedyLanes::<_, I, 1, LANES, 2>::new(
                self,
                schedule,
                parts,
                [one, other],
            ));
        }
        match (widest, schedule.rates.len(), streams) {
            (..=4, _, [one]) => {
                boxed(GreedyLanes::<_, I, 1, LANES, 1>::new(self, schedule, parts, [one]))
            }
            (..=8, 2.., [one]) => {
                boxed(GreedyLanes::<_, I, 2, LANES, 1>::new(self, schedule, parts, [one]))
            }
            (..=MAX_ACTIONS, 2.., [one]) => {
                boxed(GreedyLanes::<_, I, 4, LANES, 1>::new(self, schedule, parts, [one]))
            }
            _ => None,
        }
    }
}
