//! The errors of the replicas' estimates.

use std::collections::HashMap;

use super::result::{Checkpoint, Metrics};
use crate::estimate::{Link, Statistic};
use crate::linalg::{l2_norm, sup_norm};
use crate::mdp::{Role, Structure, greedy_policy, value_lost};
use crate::study::subject::Subject;

pub(super) struct Scorer<'a> {
    subject: &'a Subject<'a>,
    /// The entries that count. They depend on the environment alone, so that all methods face the same.
    pub entries: Vec<usize>,
    /// The value that is lost by playing the worst action everywhere.
    worst_loss: f64,
}

impl<'a> Scorer<'a> {
    pub fn new(subject: &'a Subject<'a>, has_time_limit: bool) -> Self {
        let dynamics = subject.mdp.dynamics();
        let roles = Structure::of(dynamics, has_time_limit).roles;
        let entries = (0..dynamics.entries())
            .filter(|&entry| roles[dynamics.state_of(entry)] == Role::Recurrent)
            .collect();
        let q_star = subject.mdp.q_star();
        let worst = greedy_policy(dynamics, &q_star.iter().map(|q| -q).collect::<Vec<_>>());
        let worst_loss = value_lost(dynamics, q_star, &worst).unwrap_or(f64::INFINITY);
        Self { subject, entries, worst_loss }
    }

    fn errors(&self, tables: &[Vec<f64>], target: &[f64]) -> Vec<Vec<f64>> {
        tables
            .iter()
            .map(|table| self.entries.iter().map(|&entry| table[entry] - target[entry]).collect())
            .collect()
    }

    pub fn distance_to_q_star(&self) -> f64 {
        let own = &self.subject.problem.fixed_point;
        let q_star = self.subject.mdp.q_star();
        l2_norm(self.entries.iter().map(|&entry| own[entry] - q_star[entry]))
            / (self.entries.len() as f64).sqrt()
    }

    pub fn checkpoint(&self, samples: u64, tables: &[Vec<f64>]) -> Checkpoint {
        let errors = self.errors(tables, &self.subject.problem.fixed_point);
        Checkpoint {
            samples,
            rmse: Statistic::rms(&errors).interval(),
            sup_error: sup_error(&errors).interval(),
            overestimation: Some(self.overestimation(tables).interval()),
            rmse_to_q_star: Some(
                Statistic::rms(&self.errors(tables, self.subject.mdp.q_star())).interval(),
            ),
        }
    }

    /// E maxₐ Q̂(s₀, a) − V*(s₀), the number that van Hasselt (2010) and later papers report.
    fn overestimation(&self, tables: &[Vec<f64>]) -> Statistic {
        /// Of V*. The sums behind an average leave about a hundredth of this.
        const ROUNDING: f64 = 1e-12;
        let optimal = self.subject.mdp.start_value();
        let excess = |table: &Vec<f64>| {
            let excess = self.subject.mdp.start_value_of(table) - optimal;
            if excess.abs() <= ROUNDING * optimal.abs() { 0.0 } else { excess }
        };
        Statistic::new(Link::Mean, tables.iter().map(excess))
    }

    /// Of one table for each replica.
    pub fn metrics(&self, tables: &[Vec<f64>]) -> Metrics<Statistic> {
        let errors = self.errors(tables, &self.subject.problem.fixed_point);
        let (bias, sd) =
            Statistic::bias_and_deviation(&errors).map(|[bias, sd]| (bias, sd)).unzip();
        let to_q_star = self.errors(tables, self.subject.mdp.q_star());
        Metrics {
            bias,
            sd,
            rmse: Statistic::rms(&errors),
            sup_error: sup_error(&errors),
            mean_error: mean_error(&errors),
            overestimation: Some(self.overestimation(tables)),
            rmse_to_q_star: Statistic::rms(&to_q_star),
            value_lost: self
                .values_lost(tables)
                .map(|lost| Statistic::of_losses(lost, self.worst_loss)),
            // It follows from the RMSE and the sd, so a saved cell need not hold it.
            bias_to_q_star: None,
            sup_error_to_q_star: (to_q_star != errors).then(|| sup_error(&to_q_star)),
            mean_error_to_q_star: (to_q_star != errors).then(|| mean_error(&to_q_star)),
        }
    }

    /// Replicas mostly agree on the greedy policy, so each distinct one is evaluated once.
    fn values_lost(&self, tables: &[Vec<f64>]) -> Option<Vec<f64>> {
        let dynamics = self.subject.mdp.dynamics();
        let mut known = HashMap::new();
        let lost = |table: &Vec<f64>| {
            let policy = greedy_policy(dynamics, table);
            let played: Vec<bool> = policy.iter().map(|&p| p > 0.0).collect();
            *known
                .entry(played)
                .or_insert_with(|| value_lost(dynamics, self.subject.mdp.q_star(), &policy))
        };
        tables.iter().map(lost).collect()
    }
}

fn mean_error(errors: &[Vec<f64>]) -> Statistic {
    let mean = |error: &Vec<f64>| error.iter().sum::<f64>() / error.len() as f64;
    Statistic::new(Link::Mean, errors.iter().map(mean))
}

fn sup_error(errors: &[Vec<f64>]) -> Statistic {
    Statistic::new(Link::Size, errors.iter().map(|error| sup_norm(error.iter().copied())))
}
