//! What the replicas of a run saw.

use super::RunSettings;
use super::details::SnapshotPlan;
use crate::estimate::{Samples, StepSizes, Summary};
use crate::simulate::{EpisodeLog, History, Schedule, Simulator, Snapshot, Window};
use crate::study::Error;
use crate::study::workers::WorkerPool;
use crate::td::{Backup, Problem, Rate};

/// Each replica keeps 48 bytes for each step size and entry, so about 5 GB here.
const MAX_CELLS: u64 = 100_000_000;

pub(in crate::study) struct Replicas {
    pub samples: Samples,
    /// The averaged table at each level.
    pub means: Vec<Summary>,
    /// By level, then replica.
    pub windows: Vec<Vec<Window>>,
    /// How far one visit moves the reported table at each level: α over the number of tables.
    pub paces: Vec<f64>,
    /// By replica, level and time, if details are wanted.
    pub snapshots: Vec<Vec<Vec<Snapshot>>>,
}

impl Replicas {
    pub(super) fn simulate(
        problem: &Problem<'_>,
        settings: &RunSettings,
        workers: &WorkerPool<'_>,
        has_details: bool,
    ) -> Result<Self, Error> {
        let learners = (settings.replicas * settings.alpha.len()) as u64;
        let cells = learners * problem.fixed_point.len() as u64;
        if cells > MAX_CELLS {
            return Err(Error::TooLarge { cells, limit: MAX_CELLS });
        }
        let simulator = if settings.predict {
            Simulator::new(problem).with_control_variate()
        } else {
            Simulator::new(problem)
        };
        let snapshot_plan = SnapshotPlan::new(settings, problem.fixed_point.len(), has_details);
        let schedule = Schedule {
            rates: &settings.alpha.iter().copied().map(Rate::Constant).collect::<Vec<_>>(),
            table: &settings.init.table(&problem.fixed_point),
            stops: &Window::stops(settings.burn_in, settings.steps),
            snapshots: &snapshot_plan.steps,
            counted_stops: &[],
            episode_log: EpisodeLog::default(),
        };
        workers.expect(learners.saturating_mul(settings.burn_in + settings.steps));
        let digest = |histories: Vec<History>| {
            (Self::windows(&histories, settings), snapshot_plan.keep(&histories))
        };
        let (windows, snapshots) = workers
            .simulate(&simulator, &schedule, (settings.seed, settings.replicas), digest)?
            .into_iter()
            .unzip();
        Ok(Self { snapshots, ..Self::new(windows, settings)? })
    }

    /// One replica's windows, from histories that begin with those of the step sizes.
    pub fn windows(histories: &[History], settings: &RunSettings) -> Vec<Window> {
        let levels = &histories[..settings.alpha.len()];
        levels.iter().map(|history| history.window(settings.burn_in, settings.steps)).collect()
    }

    /// From the windows by replica, then level.
    pub fn new(replicas: Vec<Vec<Window>>, settings: &RunSettings) -> Result<Self, Error> {
        let averages = replicas
            .iter()
            .map(|windows| windows.iter().map(|window| window.mean.clone()).collect())
            .collect();
        let samples = Samples::new(StepSizes::new(settings.alpha.clone())?, averages)?;
        let mut windows = vec![Vec::new(); settings.alpha.len()];
        for replica in replicas {
            windows.iter_mut().zip(replica).for_each(|(level, window)| level.push(window));
        }
        let tables = settings.setting.algorithm.tables() as f64;
        let paces = settings.alpha.iter().map(|alpha| alpha / tables).collect();
        Ok(Self { means: samples.levels(), samples, windows, paces, snapshots: Vec::new() })
    }
}
