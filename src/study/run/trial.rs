//! One simulation with its estimate and statuses, before any theory.

use super::{Pilot, Replicas, RunSettings};
use crate::estimate::Rounded;
use crate::study::assess::{Assessment, BareAverages, assess};
use crate::study::convergence::{Diagnosis, FeatureDiagnosis};
use crate::study::predict::theory::Theory;
use crate::study::subject::Subject;
use crate::study::warnings::advice::{Adviser, Budget};
use crate::study::workers::WorkerPool;
use crate::study::{Error, PlugIn, Warning, WarningKind};
use crate::td::features::MeanField;
use crate::td::policy::EpsilonDecay;
use crate::theory::Linearised;

/// What the model says, which every trial of a run or of a comparison's cell is held against.
#[derive(Clone, Copy)]
pub(in crate::study) struct ModelFacts<'a> {
    pub subject: &'a Subject<'a>,
    /// For a table.
    pub linearised: Option<&'a Linearised<'a>>,
    /// For features.
    pub field: Option<&'a MeanField<'a>>,
    pub pilot: &'a Pilot,
}

/// What every trial of a run shares.
pub(super) struct RunContext<'a> {
    pub facts: ModelFacts<'a>,
    pub workers: &'a WorkerPool<'a>,
    pub has_details: bool,
}

pub(in crate::study) struct Trial {
    pub settings: RunSettings,
    pub adviser: Adviser,
    pub replicas: Replicas,
    pub assessment: Assessment,
}

impl RunContext<'_> {
    pub fn trial(&self, settings: RunSettings) -> Result<Trial, Error> {
        let problem = &self.facts.subject.problem;
        let (replicas, plug_in) =
            Replicas::simulate(problem, &settings, self.workers, self.has_details)?;
        let mut trial = Trial::new(self.facts, settings, None, replicas, plug_in.as_ref())?;
        // Only the assessment reads the drifts, and the result needs their room.
        trial.replicas.averages.forget_drifts();
        for window in trial.replicas.windows.iter_mut().flatten() {
            window.drift = Rounded::default();
        }
        Ok(trial)
    }
}

impl Trial {
    pub fn new(
        ModelFacts { subject, linearised, field, pilot }: ModelFacts<'_>,
        settings: RunSettings,
        budget: Option<Budget>,
        replicas: Replicas,
        plug_in: Option<&PlugIn>,
    ) -> Result<Self, Error> {
        let adviser = settings.adviser(budget);
        if subject.problem.features.is_some() {
            let source = FeatureDiagnosis {
                subject,
                field,
                settings: &settings,
                adviser,
                replicas: &replicas,
                plug_in,
            };
            let mut assessment = assess(&replicas.averages, &settings.extrapolation, &source)?;
            // Without one fixed point there is nothing to estimate, as the subject's own warning says.
            if subject.problem.only_root().is_none() {
                assessment.estimate_warnings.clear();
            }
            return Ok(Self { settings, adviser, replicas, assessment });
        }
        let source = Diagnosis {
            subject,
            linearised,
            pilot,
            settings: &settings,
            adviser,
            replicas: &replicas,
            plug_in,
        };
        let assessment = assess(&replicas.averages, &settings.extrapolation, &source)?;
        Ok(Self { settings, adviser, replicas, assessment })
    }

    /// For replicas that ran elsewhere.
    pub fn without_visits(
        subject: &Subject<'_>,
        settings: RunSettings,
        budget: Option<Budget>,
        replicas: Replicas,
    ) -> Result<Self, Error> {
        let adviser = settings.adviser(budget);
        let source = BareAverages {
            status: subject.status.clone(),
            list: &|entries| subject.list_entries(entries),
            adviser,
            fixed_point: Some(&subject.problem.fixed_point),
        };
        let assessment = assess(&replicas.averages, &settings.extrapolation, &source)?;
        Ok(Self { settings, adviser, replicas, assessment })
    }

    /// The warnings about the estimates, with the one that takes the theory's knowledge of ties.
    pub fn estimate_warnings(&self, subject: &Subject<'_>, theory: &Theory) -> Vec<Warning> {
        let exponents = &self.assessment.extrapolated.exponents;
        let mut warnings = Vec::new();
        warnings.extend(theory.exponent_warning(subject, exponents, &self.settings.alpha));
        warnings.extend(self.epsilon_warning(subject));
        warnings.extend_from_slice(&self.assessment.estimate_warnings);
        warnings
    }

    fn epsilon_warning(&self, subject: &Subject<'_>) -> Option<Warning> {
        /// Advice is rounded to two digits, which may take 5% off.
        const MARGIN: f64 = 1.1;
        let warning = WarningKind::DecayingEpsilon.with_message(
            "ε was still decaying while the iterates were averaged, so their bias mixes those of several policies.",
        );
        match subject.problem.epsilon_decay()? {
            EpsilonDecay::Visits { .. } => Some(warning),
            EpsilonDecay::Linear { steps, .. } if steps > self.settings.burn_in => {
                let advice = self.adviser.lengths(0.0, MARGIN * steps as f64);
                Some(warning.with_advice("To average under the final ε alone, use {}.", advice))
            }
            EpsilonDecay::Linear { .. } => None,
        }
    }
}
