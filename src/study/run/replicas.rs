//! What the replicas of a run saw.

use super::RunSettings;
use super::snapshots::SnapshotPlan;
use crate::estimate::StepSizes;
use crate::mdp::TransitionCounts;
use crate::simulate::{EpisodeLog, History, Schedule, Simulator, Snapshot, Window};
use crate::study::assess::Averages;
use crate::study::plug_in::{PlugInEstimator, features};
use crate::study::workers::WorkerPool;
use crate::study::{Error, PlugIn};
use crate::td::{Problem, Rate};

/// Each replica keeps 16 bytes for each step size and entry, and 24 with the control variate, so about 2.4 GB here.
const MAX_VALUES: u64 = 100_000_000;

pub(in crate::study) struct Replicas {
    pub averages: Averages,
    /// By level, then replica.
    pub windows: Vec<Vec<Window>>,
    /// How far one visit moves the reported table at each level: α over the number of tables.
    pub paces: Vec<f64>,
    /// By replica, level and time, if details are wanted.
    pub snapshots: Vec<Vec<Vec<Snapshot>>>,
}

impl Replicas {
    /// Also returns the plug-in estimate, from the transitions of all replicas at the smallest step size, burn-in included.
    pub(super) fn simulate(
        problem: &Problem<'_>,
        settings: &RunSettings,
        workers: &WorkerPool<'_>,
        has_details: bool,
    ) -> Result<(Self, Option<PlugIn>), Error> {
        let learners = (settings.replicas * settings.alpha.len()) as u64;
        let cells = learners * problem.fixed_point.len() as u64;
        if cells > MAX_VALUES {
            return Err(Error::TooLarge { cells, limit: MAX_VALUES });
        }
        let simulator = if settings.has_control_variate() {
            Simulator::new(problem).with_control_variate()
        } else {
            Simulator::new(problem)
        };
        let snapshot_plan = SnapshotPlan::new(settings, problem.fixed_point.len(), has_details);
        let schedule = Schedule {
            rates: &settings.alpha.iter().copied().map(Rate::Constant).collect::<Vec<_>>(),
            leaders: &[],
            table: &settings.init.table(&problem.fixed_point),
            table_sd: settings.init.sd(),
            in_episodes: false,
            stops: &Window::stops(settings.burn_in, settings.steps),
            snapshots: &snapshot_plan.steps,
            counted_stops: &[settings.burn_in + settings.steps],
            episode_log: EpisodeLog::default(),
        };
        workers.expect(learners.saturating_mul(settings.burn_in + settings.steps));
        let digest = |histories: Vec<History>, counts: &[TransitionCounts]| {
            let window = |history: &History| history.window(settings.burn_in, settings.steps);
            let windows: Vec<Window> = histories.iter().map(window).collect();
            let own_plug_in = problem
                .only_root()
                .and_then(|_| features::of_replica(problem, counts.last()?, &windows[0].mean));
            (windows, snapshot_plan.keep(&histories), own_plug_in)
        };
        let (digests, transitions) =
            workers.simulate(&simulator, &schedule, (settings.seed, settings.replicas), digest)?;
        // The plug-in estimate needs its room.
        drop(simulator);
        let (windows, snapshots, own_plug_ins): (_, _, Vec<_>) = digests.into_iter().collect();
        let plug_in = match problem.features {
            Some(_) => features::pooled(problem, &transitions, &own_plug_ins),
            None => PlugInEstimator::for_problem(problem).estimate(&transitions),
        };
        Ok((Self { snapshots, ..Self::new(windows, settings)? }, plug_in))
    }

    /// From the windows by replica, then level.
    pub fn new(replicas: Vec<Vec<Window>>, settings: &RunSettings) -> Result<Self, Error> {
        let averages = Averages::of_windows(&StepSizes::new(settings.alpha.clone())?, &replicas)?;
        let mut windows = vec![Vec::new(); settings.alpha.len()];
        for replica in replicas {
            for (level, window) in windows.iter_mut().zip(replica) {
                level.push(window);
            }
        }
        let tables = settings.setting.algorithm.tables() as f64;
        let paces = settings.alpha.iter().map(|alpha| alpha / tables).collect();
        Ok(Self { averages, windows, paces, snapshots: Vec::new() })
    }
}
