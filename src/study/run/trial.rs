//! One simulation with its estimate and statuses, before any theory.

use super::{Pilot, Replicas, RunSettings};
use crate::estimate::{Extrapolated, Fallback, extrapolate_judging};
use crate::study::advice::{Adviser, Interface};
use crate::study::convergence::{Diagnosis, screen};
use crate::study::subject::Subject;
use crate::study::workers::WorkerPool;
use crate::study::{Error, Status, Warning};
use crate::theory::Linearised;

/// What the model says, which every trial of a run or of a comparison's cell is held against.
#[derive(Clone, Copy)]
pub(in crate::study) struct ModelFacts<'a> {
    pub subject: &'a Subject<'a>,
    pub linearised: Option<&'a Linearised<'a>>,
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
    pub interface: Interface,
    pub replicas: Replicas,
    pub extrapolated: Extrapolated,
    pub fallback: Option<Fallback>,
    pub status: Vec<Status>,
    /// Those about convergence.
    pub warnings: Vec<Warning>,
}

impl RunContext<'_> {
    pub fn trial(&self, settings: RunSettings) -> Result<Trial, Error> {
        let problem = &self.facts.subject.problem;
        let replicas = Replicas::simulate(problem, &settings, self.workers, self.has_details)?;
        Trial::new(self.facts, settings, Interface::Flags, replicas)
    }
}

impl Trial {
    /// Extrapolates what the replicas saw, and tests whether they have converged.
    pub fn new(
        ModelFacts { subject, linearised, pilot }: ModelFacts<'_>,
        settings: RunSettings,
        interface: Interface,
        replicas: Replicas,
    ) -> Result<Self, Error> {
        // The estimate rests on the samples alone. The model comes in only after it is made.
        let screened = screen(&replicas, &settings);
        let judged = Status::Ok.positions_in(&screened.status);
        let (mut extrapolated, fallback) =
            extrapolate_judging(&replicas.samples, &settings.extrapolation, &judged)?;

        let adviser = Adviser { interface, settings: &settings };
        let (status, warnings) =
            Diagnosis { subject, linearised, pilot, adviser, replicas: &replicas }
                .conclude(screened);
        for entry in (0..status.len()).filter(|&entry| !status[entry].has_bias()) {
            extrapolated.drop_interval(entry);
        }
        Ok(Self { settings, interface, replicas, extrapolated, fallback, status, warnings })
    }

    pub fn adviser(&self) -> Adviser<'_> {
        Adviser { interface: self.interface, settings: &self.settings }
    }
}
