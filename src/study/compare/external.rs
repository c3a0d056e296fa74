//! A cell whose method runs outside this library, as a Python function does.

use ndarray::{ArrayView5, s};
use rand::Rng;
use serde_json::json;

use super::findings::{Findings, Trajectories};
use super::score::Scorer;
use super::task::OpenTask;
use crate::sa::{Noise, replica_streams};
use crate::simulate::{History, initial_values};
use crate::study::subject::Subject;
use crate::study::{Error, WarningKind};
use crate::td::divergence::has_diverged;

/// Nothing says that one trajectory feeds all step sizes.
const IS_SHARED: bool = false;

/// The task of a method `custom:NAME estimating METHOD`. This is for the Python package, and may change in any release.
pub struct ExternalTask(OpenTask);

#[allow(missing_docs)]
impl ExternalTask {
    /// `None` for any other task.
    pub fn of(task: &str) -> Result<Option<Self>, Error> {
        let task = OpenTask::read(task)?;
        Ok(task.cell.algorithm.is_external().then_some(Self(task)))
    }

    pub fn name(&self) -> &str {
        &self.0.cell.name
    }

    /// As JSON: all that the function and its caller need, apart from the initial tables.
    pub fn describe(&self) -> String {
        let OpenTask { plan, mdp, cell, id } = &self.0;
        let dynamics = mdp.dynamics();
        let mut outcomes = Vec::new();
        for entry in 0..dynamics.entries() {
            let state = dynamics.state_of(entry);
            let action = entry - dynamics.row(state).start;
            for outcome in dynamics.outcomes(entry) {
                let (shape, scale) = match outcome.noise {
                    Noise::None => (0, 0.0),
                    Noise::Normal { sd } => (0, sd),
                    Noise::Uniform { half_width } => (1, half_width),
                    Noise::Coin { size } => (2, size),
                };
                let next = outcome.next.map_or(-1, |next| next as i64);
                outcomes.push((
                    state,
                    action,
                    next,
                    outcome.probability,
                    outcome.reward,
                    shape,
                    scale,
                ));
            }
        }
        // The seeds are distinct, and fit a signed integer of 32 bits.
        let first_seed = replica_streams(plan.seed, 1).remove(0).next_u32() / 4;
        let description = json!({
            "outcomes": outcomes,
            "start": dynamics.start,
            "discount": dynamics.discount,
            "policy": cell.policy,
            "time_limit": plan.time_limit,
            "alpha": plan.alpha,
            "parameters": id.learner.parameters,
            "budgets": self.budgets(),
            "seeds": (first_seed..).take(plan.replicas).collect::<Vec<_>>(),
        });
        description.to_string()
    }

    /// One for each replica. A random one is that of the other methods' first table.
    pub fn initial_tables(&self) -> Result<Vec<Vec<f64>>, Error> {
        let OpenTask { plan, mdp, .. } = &self.0;
        if plan.in_episodes {
            return Err(Error::EpisodeBudget("a function gets its budgets in steps"));
        }
        let mean = plan.init.table(&self.subject()?.problem.fixed_point);
        let streams = replica_streams(plan.seed, plan.replicas);
        Ok(streams
            .iter()
            .map(|stream| initial_values(mdp.dynamics(), 1, &mean, plan.init.sd(), stream))
            .collect())
    }

    /// The numbers of steps after which tables are wanted, in ascending order.
    fn budgets(&self) -> Vec<u64> {
        let mut stops = self.0.plan.stops(IS_SHARED);
        stops.retain(|&stop| stop > 0);
        stops
    }

    /// The answer to deliver. `tables` are replicas × step sizes × (the last iterate, the mean of all) × budgets × entries.
    pub fn answer(&self, tables: Result<ArrayView5<'_, f64>, String>) -> String {
        self.0.answer(
            tables.and_then(|tables| self.findings(tables).map_err(|error| error.to_string())),
        )
    }

    fn subject(&self) -> Result<Subject<'_>, Error> {
        let OpenTask { plan, mdp, cell, .. } = &self.0;
        Subject::new(mdp, &cell.algorithm, &cell.policy, plan.time_limit)
    }

    fn findings(&self, tables: ArrayView5<'_, f64>) -> Result<Findings, Error> {
        let plan = &self.0.plan;
        let subject = self.subject()?;
        let budgets = self.budgets();
        Error::check_count("alpha", Some(plan.alpha.len() as u64), 1, u64::MAX)?;
        if tables.dim() != (plan.replicas, plan.alpha.len(), 2, budgets.len(), subject.status.len())
        {
            return Err(Error::Json("the tables do not fit the task".to_owned()));
        }
        let mut histories = Vec::new();
        for replica in tables.outer_iter() {
            let mut by_level = Vec::new();
            for (own, alpha) in replica.outer_iter().zip(&plan.alpha) {
                if own.iter().any(|&value| has_diverged(&[value])) {
                    return Err(Error::Diverged {
                        algorithm: self.name().to_owned(),
                        step_size: alpha.to_string(),
                    });
                }
                by_level.push(History::of_iterates(
                    &budgets,
                    own.slice(s![0, .., ..]),
                    own.slice(s![1, .., ..]),
                ));
            }
            histories.push(by_level);
        }

        let scorer = Scorer::new(&subject, plan.time_limit.is_some());
        let trajectories = Trajectories {
            plan,
            subject: &subject,
            facts: None,
            scorer,
            histories,
            is_shared: IS_SHARED,
            pooled_plug_in: None,
        };
        let mut findings = trajectories.findings()?;
        // These are about the intervals of single entries, which a comparison does not give.
        for estimate in &mut findings.estimates {
            estimate.warnings.retain(|warning| {
                !matches!(warning.kind, WarningKind::IntervalMisses | WarningKind::NoInterval)
            });
        }
        findings.warnings.push(WarningKind::NotPaired.with_message(
            "This method draws its own random numbers, so its differences from other methods are not paired. qbias sees \
             only its tables, at the constant step sizes.",
        ));
        Ok(findings.with_fields())
    }
}
