//! Choosing the engine for an MDP, and the learners that it runs together.

use std::sync::OnceLock;

use super::control::ControlVariate;
use super::driver::{Course, Report, drive};
use super::engine::{Engine, MdpLearners, Schedule, Task};
use super::episode_budget::follow_episodes;
use super::history::History;
use super::reference::Reference;
use super::sampler::Sampler;
use super::vector::{Instructions, Isa, Portable};
use super::{fast, features, formulas};
use crate::linalg::sup_norm;
use crate::sa::Stream;
use crate::td::rows::entries_of_coordinates;
use crate::td::{Algorithm, Problem, QDependence, Rate, Sampling};

pub(crate) struct Simulator<'a> {
    problem: &'a Problem<'a>,
    sampler: Sampler,
    control: Option<ControlVariate>,
    feature_layout: OnceLock<features::Layout>,
    pub(super) engine: Engine,
    pub(super) instructions: Instructions,
}

/// The fastest engine that serves the problem.
pub(crate) fn engine_for(problem: &Problem<'_>) -> Engine {
    let algorithm = &problem.algorithm;
    let is_formula = algorithm.method.one_table_formula().is_some();
    match (problem.q_dependence(), algorithm.sampling()) {
        _ if problem.features.is_some() => Engine::Features,
        (_, Sampling::State) if is_by_entry(algorithm) => Engine::Formulas,
        _ if algorithm.has_own_state() => Engine::Reference,
        _ if algorithm.is_averaged_greedy() => Engine::FastShared,
        // The samples do not depend on the table, so one trajectory or sweep serves all step sizes.
        (QDependence::None, _) if algorithm.is_q_learning() || is_formula => Engine::FastShared,
        (_, Sampling::State | Sampling::StateAction) => Engine::FastIndependent,
        (_, Sampling::Sweep) => Engine::Reference,
    }
}

/// Whether it has formulas, one table and no other modifier, and each entry can keep its part of v and its acting value.
fn is_by_entry(algorithm: &Algorithm) -> bool {
    algorithm.formulas.as_ref().is_some_and(|formulas| formulas.by_entry.is_some())
        && algorithm.tables() == 1
        && !algorithm.modifiers.has_own_state()
}

impl<'a> Simulator<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        Self {
            problem,
            sampler: Sampler::new(&problem.dynamics),
            control: None,
            feature_layout: OnceLock::new(),
            engine: engine_for(problem),
            instructions: Instructions::detect(),
        }
    }

    /// Also sums δ*.
    pub fn with_control_variate(self) -> Self {
        Self { control: Some(ControlVariate::new(self.problem)), ..self }
    }

    /// How many replicas are best taken at once.
    pub fn replicas_at_once(&self, schedule: &Schedule<'_>) -> usize {
        let groups = self.groups(schedule);
        let rates = &schedule.rates[..groups.first().map_or(0, Vec::len)];
        let task = self.task(Schedule { rates, ..*schedule });
        match self.engine {
            Engine::Reference => 1,
            Engine::Formulas => formulas::WIDTH / groups.iter().map(Vec::len).max().unwrap_or(1),
            Engine::Features => features::replicas_at_once(task),
            fast => fast::replicas_at_once(task, fast == Engine::FastShared),
        }
    }

    pub fn algorithm(&self) -> &Algorithm {
        &self.problem.algorithm
    }

    /// Whether some value of a learner became NaN or grew without bound. With features and too large a step size the weights may
    /// also burst out and come back, which leaves a finite average that means nothing.
    pub fn has_diverged(&self, schedule: &Schedule<'_>, history: &History) -> bool {
        /// Times the largest value, reward or initial value.
        const BURST: f64 = 1e4;
        let Problem { dynamics, fixed_point, features, .. } = self.problem;
        let Some(features) = features else { return history.has_diverged() };
        let rewards =
            dynamics.all_outcomes().iter().map(|o| o.reward.abs() + o.noise.variance().sqrt());
        let initial = schedule.table_sd * features.largest_squared_length().sqrt();
        let size = sup_norm(
            fixed_point.iter().chain(schedule.table).copied().chain(rewards).chain([initial]),
        );
        history.has_diverged() || history.largest_mean() > BURST * size
    }

    /// The most distinct transitions that a replica can count.
    pub fn outcomes(&self) -> usize {
        self.problem.dynamics.all_outcomes().len()
    }

    /// For each replica, one history for each rate; or `None` if `report` stopped them. A replica's histories do not
    /// depend on which others it is run with. The engine for formulas takes no more than [at once](Self::replicas_at_once).
    pub fn replicas(
        &self,
        schedule: &Schedule<'_>,
        streams: &[Stream],
        report: Report<'_>,
    ) -> Option<Vec<Vec<History>>> {
        let mut replicas = vec![vec![History::default(); schedule.rates.len()]; streams.len()];
        let mut is_done = vec![false; schedule.rates.len()];
        for (group, levels) in self.groups(schedule).into_iter().enumerate() {
            let rates: Vec<Rate> = levels.iter().map(|&level| schedule.rates[level]).collect();
            let counted_stops = if group == 0 { schedule.counted_stops } else { &[] };
            let task =
                self.task(Schedule { rates: &rates, leaders: &[], counted_stops, ..*schedule });
            let mut learners = self.start(task, streams);
            // A leader that runs again is no progress.
            let new_levels = levels.iter().filter(|&&level| !is_done[level]).count() as u64;
            let report = |updates: u64| report(updates * new_levels / levels.len() as u64);
            let follow = if schedule.in_episodes { follow_episodes } else { follow };
            let mut histories = follow(&mut *learners, task, streams.len(), &report)?.into_iter();
            for replica in &mut replicas {
                for (&level, history) in levels.iter().zip(histories.by_ref()) {
                    if !is_done[level] {
                        replica[level] = history;
                    }
                }
            }
            for level in levels {
                is_done[level] = true;
            }
        }
        Some(replicas)
    }

    /// The positions of the rates that are simulated together. Decaying step sizes go apart, so that they do not slow the
    /// constant ones. With `averaged-greedy`, each group begins with its leader.
    fn groups(&self, schedule: &Schedule<'_>) -> Vec<Vec<usize>> {
        /// The step sizes in a vector.
        const WIDTH: usize = 4;
        let levels: Vec<usize> = (0..schedule.rates.len()).collect();
        if !(self.algorithm().is_averaged_greedy() && self.problem.has_shared_trajectory()) {
            let is_constant = |&level: &usize| schedule.rates[level].constant().is_some();
            let kinds = levels.chunk_by(|a, b| is_constant(a) == is_constant(b));
            return kinds.flat_map(|levels| levels.chunks(WIDTH)).map(Vec::from).collect();
        }
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for level in levels {
            let leader = schedule.leaders.get(level).copied().unwrap_or(0);
            let open = groups.iter_mut().find(|group| group[0] == leader && group.len() < WIDTH);
            match open {
                Some(group) => group.push(level),
                None if level == leader => groups.push(vec![level]),
                None => groups.push(vec![leader, level]),
            }
        }
        groups
    }

    fn task<'b>(&'b self, schedule: Schedule<'b>) -> Task<'b> {
        Task {
            problem: self.problem,
            sampler: &self.sampler,
            control: self.control.as_ref(),
            feature_layout: &self.feature_layout,
            schedule,
        }
    }

    fn start<'b>(&self, task: Task<'b>, streams: &[Stream]) -> Box<dyn MdpLearners + 'b> {
        if self.engine == Engine::Reference {
            return Box::new(Reference::new(task, streams));
        }
        match self.instructions {
            Instructions::Portable => self.start_with(Portable, task, streams),
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(avx2) => self.start_with(avx2, task, streams),
        }
    }

    fn start_with<'b>(
        &self,
        isa: impl Isa,
        task: Task<'b>,
        streams: &[Stream],
    ) -> Box<dyn MdpLearners + 'b> {
        match (&task.problem.features, &task.problem.algorithm.formulas) {
            (Some(own), _) => features::start(task, own, isa, streams),
            (None, Some(own)) => Box::new(formulas::WithFormulas::new(task, own, isa, streams)),
            (None, None) => fast::start(task, self.engine == Engine::FastShared, isa, streams),
        }
    }
}

/// Runs learners to the last stop, and gives the history of each.
fn follow(
    learners: &mut dyn MdpLearners,
    task: Task<'_>,
    replicas: usize,
    report: Report<'_>,
) -> Option<Vec<History>> {
    let Task { problem, sampler, schedule, .. } = task;
    let entry_of: Vec<usize> =
        entries_of_coordinates(&problem.dynamics, problem.algorithm.tables()).collect();
    let course = Course {
        rates: &schedule.rates.repeat(replicas),
        entry_of: &entry_of,
        stops: schedule.stops,
        snapshots: schedule.snapshots,
        batch: task.batch(),
    };
    let mut transitions = vec![Vec::new(); replicas];
    let mut histories = drive(learners, course, report, &mut |learners, stop| {
        if schedule.counted_stops.contains(&stop) {
            for (replica, own) in transitions.iter_mut().enumerate() {
                own.push(
                    learners.records(replica * schedule.rates.len()).transitions.counts(sampler),
                );
            }
        }
    })?;
    for (replica, own) in transitions.into_iter().enumerate() {
        histories[replica * schedule.rates.len()].transitions = own;
    }
    for (learner, history) in histories.iter_mut().enumerate() {
        history.episodes = learners.records(learner).episodes.finished.clone();
    }
    Some(histories)
}
