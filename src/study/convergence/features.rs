//! The tests of convergence for a learner with linear features. They use the model, and never touch an estimate.

use faer::{Col, ColRef, Mat};

use super::diagnosis::MIN_DRAWS;
use crate::linalg::{IllConditioned, Lu, sup_norm};
use crate::study::assess::{AveragesSource, NEGLIGIBLE, VisitCheck};
use crate::study::plug_in::no_plug_in_with_features;
use crate::study::run::Replicas;
use crate::study::subject::Subject;
use crate::study::warnings::advice::{Adviser, MORE_STEPS, Suggestion};
use crate::study::{PlugIn, RunSettings, Status, Warning, WarningKind};
use crate::td::features::{FlowEnd, MeanField, Root};
use crate::theory::AtRoot;

/// e⁻²⁰ of the initial error is then left.
const RELAXATIONS: f64 = 20.0;
/// What is advised at least, so that the advice gets somewhere.
const LEAST_GROWTH: f64 = 4.0;

pub(in crate::study) struct FeatureDiagnosis<'a> {
    pub subject: &'a Subject<'a>,
    pub field: Option<&'a MeanField<'a>>,
    pub settings: &'a RunSettings,
    pub adviser: Adviser,
    pub replicas: &'a Replicas,
    pub plug_in: Option<&'a PlugIn>,
}

/// By entry: the errors of the averages that are no bias.
struct Leftovers {
    /// What is left of the initial weights, at the rates of the fixed point.
    remembered: Vec<f64>,
    /// What is left of them because some replica hardly played the entries that would move them.
    unlearnt: Vec<f64>,
    /// What is owed to outcomes that were hardly drawn.
    unseen: Vec<f64>,
}

impl AveragesSource for FeatureDiagnosis<'_> {
    fn list(&self, entries: &[usize]) -> String {
        self.subject.list_entries(entries)
    }

    fn adviser(&self) -> Adviser {
        self.adviser
    }

    /// An entry learns from the updates of others, so its own visits say nothing.
    fn check_visits(&self) -> VisitCheck {
        let entries = self.subject.status.len();
        VisitCheck { status: vec![Status::Ok; entries], is_undersampled: vec![false; entries] }
    }

    fn diagnose(&self, visit_check: VisitCheck) -> (Vec<Status>, Vec<Warning>) {
        let mut status = self.subject.status.clone();
        let (Some(field), Some(root)) = (self.field, self.subject.problem.only_root()) else {
            return (status, Vec::new());
        };
        let leftovers = self.leftovers(field, root);
        let mean = &self.replicas.averages.means[0];
        let negligible = NEGLIGIBLE * field.size(&self.subject.problem.fixed_point);
        for entry in Status::Ok.positions_in(&self.subject.status) {
            let tolerance = mean.noise(entry) + negligible;
            status[entry] = match &leftovers {
                Ok(own) if own.remembered[entry] > tolerance => Status::Unconverged,
                Ok(own) if own.unlearnt[entry] > tolerance => Status::RarelyVisited,
                Ok(own) if own.unseen[entry] > tolerance => Status::RareOutcome,
                Ok(_) if visit_check.status[entry] == Status::Ok => Status::Ok,
                _ => Status::Unconverged,
            };
        }
        if status.contains(&Status::Ok) && self.has_gone_elsewhere(field) {
            for entry in Status::Ok.positions_in(&self.subject.status) {
                status[entry] = Status::NoFixedPoint;
            }
        }
        let warnings = self.warnings(&status, root);
        (status, warnings)
    }

    /// The warning about a missing plug-in estimate is given here, with its own cause.
    fn has_transitions(&self) -> bool {
        false
    }

    fn plug_in(&self) -> Option<&PlugIn> {
        self.plug_in
    }

    fn expects_intervals(&self) -> bool {
        self.settings.replicas > 1
    }

    fn fixed_point(&self) -> Option<&[f64]> {
        Some(&self.subject.problem.fixed_point)
    }

    fn is_noiseless(&self) -> bool {
        let at_root = self.field.and_then(|field| AtRoot::new(field).ok());
        at_root
            .is_some_and(|at_root| at_root.squared_td_errors().iter().all(|&square| square == 0.0))
    }
}

impl FeatureDiagnosis<'_> {
    /// At the smallest step size, which is the slowest.
    fn leftovers(&self, field: &MeanField<'_>, root: &Root) -> Result<Leftovers, IllConditioned> {
        let MeanField { problem, features, .. } = field;
        let RunSettings { init, steps, replicas, .. } = self.settings;
        let windows = &self.replicas.windows[0];
        let initial = features.weights_of(&init.table(&problem.fixed_point))?;
        let error: Vec<f64> = initial.iter().zip(&root.weights).map(|(a, b)| a - b).collect();
        let error = field.moved_directions() * ColRef::from_slice(&error);
        let table =
            |weights: Col<f64>| features.table(&weights.iter().copied().collect::<Vec<_>>());
        let system = Lu::new((-&root.jacobian).as_ref());
        // How far the fixed point moves if each entry's mean TD error is off by `push`.
        let response = |push: &[f64]| {
            Ok(features.table(&system.solve_vector(&field.drift(&root.shares, push))?))
        };

        let fewest = |entry: usize| {
            windows.iter().map(|window| window.visits.get(entry)).fold(f64::INFINITY, f64::min)
        };
        let shares: Vec<f64> =
            (0..root.shares.len()).map(|entry| fewest(entry) / *steps as f64).collect();
        let own = table(self.left_in_average(&-features.gram(&shares), error.clone())?);
        let through_values = field.change_of_td_errors(&problem.slopes(&problem.fixed_point), &own);
        let passed_on =
            response(&through_values.iter().zip(&own).map(|(a, b)| a + b).collect::<Vec<_>>())?;

        let at_root = AtRoot::new(field)?;
        let mut rare = Vec::new();
        for (entry, share) in root.shares.iter().enumerate() {
            let draws = share * (*steps as f64) * (*replicas as f64);
            let outcomes = problem
                .dynamics
                .outcomes(entry)
                .iter()
                .filter(|o| o.probability * draws < MIN_DRAWS);
            rare.push(outcomes.map(|o| o.probability * at_root.td_error(entry, o)).sum());
        }
        Ok(Leftovers {
            remembered: table(self.left_in_average(&root.jacobian, error)?)
                .into_iter()
                .map(f64::abs)
                .collect(),
            unlearnt: own.iter().zip(passed_on).map(|(a, b)| a.abs() + b.abs()).collect(),
            unseen: response(&rare)?.into_iter().map(f64::abs).collect(),
        })
    }

    /// The mean over the window of exp(α t `rates`) `error`. The window is cut down to a power of two, and the exponential is
    /// built by squaring.
    fn left_in_average(
        &self,
        rates: &Mat<f64>,
        mut error: Col<f64>,
    ) -> Result<Col<f64>, IllConditioned> {
        /// Smaller numbers change nothing, and are slow to multiply.
        const TINY: f64 = 1e-30;
        let RunSettings { alpha, steps, burn_in, .. } = self.settings;
        let identity = Mat::<f64>::identity(rates.nrows(), rates.nrows());
        let mut decay = Lu::new((identity - alpha[0] * rates).as_ref()).inverse()?;
        for bit in 0..=steps.max(burn_in).ilog2() {
            if burn_in >> bit & 1 == 1 {
                error = &decay * error;
            }
            if bit < steps.ilog2() {
                error = 0.5 * (&decay * &error + error);
            }
            let square = &decay * &decay;
            decay = Mat::from_fn(square.nrows(), square.ncols(), |i, j| {
                if square[(i, j)].abs() < TINY { 0.0 } else { square[(i, j)] }
            });
        }
        Ok(error)
    }

    /// Whether the mean flow from the average does not lead to the fixed point, as from another initial table it need not.
    fn has_gone_elsewhere(&self, field: &MeanField<'_>) -> bool {
        let bound = sup_norm(self.subject.mdp.q_star().iter().copied());
        let roots = [self.subject.problem.fixed_point.clone()];
        let weights = field.features.weights_of(&self.replicas.averages.means[0].mean);
        !matches!(
            weights.and_then(|weights| field.follow(weights, &roots, bound)),
            Ok(FlowEnd::Root(_))
        )
    }

    fn warnings(&self, status: &[Status], root: &Root) -> Vec<Warning> {
        let RunSettings { alpha, steps, burn_in, .. } = self.settings;
        let listed = |wanted: Status| {
            Some(wanted.positions_in(status))
                .filter(|entries| !entries.is_empty())
                .map(|entries| self.list(&entries))
        };
        let mut warnings = Vec::new();
        if let Some(entries) = listed(Status::Unconverged) {
            let needed = (RELAXATIONS / (alpha[0] * root.rate)).max(LEAST_GROWTH * *burn_in as f64);
            let warning = WarningKind::Unconverged.with_message(format!(
                "The weights have not settled, which looks like bias in {entries}."
            ));
            warnings.push(warning.with_advice(
                "Try {}.",
                self.adviser.lengths(needed.max(LEAST_GROWTH * *steps as f64), needed),
            ));
        }
        if let Some(entries) = listed(Status::RarelyVisited) {
            let warning = WarningKind::RarelyVisited.with_message(format!("Some replica hardly played the entries that would teach it the values of {entries}."));
            warnings.push(warning.with_suggestion(Suggestion::in_words(
                "Let it explore more, or start from higher values.",
            )));
        }
        if let Some(entries) = listed(Status::RareOutcome) {
            let warning = WarningKind::RareOutcome
                .with_message(format!("Outcomes that were hardly drawn matter to {entries}."));
            warnings.push(warning.with_advice("Try {}.", self.adviser.more_steps(MORE_STEPS)));
        }
        if status.contains(&Status::NoFixedPoint) {
            warnings.push(WarningKind::NoFixedPoint.with_message(
                "The learner has settled away from the fixed point, where its mean update does not lead back, so its distance from that is not bias.",
            ));
        } else if self.plug_in.is_none() && status.contains(&Status::Ok) {
            warnings.push(no_plug_in_with_features("Any intervals rest on a heuristic."));
        }
        warnings
    }
}
