//! One simulation with its estimate and statuses, before any theory.

use super::{Pilot, Replicas, RunSettings};
use crate::estimate::{Extrapolated, Fallback, extrapolate_judging};
use crate::study::crew::Crew;
use crate::study::subject::Subject;
use crate::study::trust::{Diagnosis, screen};
use crate::study::{Error, Status, Warning};
use crate::td::Linearised;

/// What every trial of a run shares.
pub(super) struct Bench<'a> {
    pub subject: &'a Subject<'a>,
    pub linearised: Option<&'a Linearised<'a>>,
    pub pilot: &'a Pilot,
    pub crew: &'a Crew<'a>,
    pub has_details: bool,
}

pub(super) struct Trial {
    pub settings: RunSettings,
    pub replicas: Replicas,
    pub extrapolated: Extrapolated,
    pub fallback: Option<Fallback>,
    pub status: Vec<Status>,
    pub warnings: Vec<Warning>,
}

impl Bench<'_> {
    pub fn trial(&self, settings: RunSettings) -> Result<Trial, Error> {
        let Self { subject, linearised, pilot, crew, has_details } = *self;
        let replicas = Replicas::simulate(&subject.problem, &settings, crew, has_details)?;

        // The estimate rests on the samples alone. The model comes in only after it is made.
        let screened = screen(&replicas, &settings);
        let judged = Status::Ok.positions_in(&screened.status);
        let (mut extrapolated, fallback) =
            extrapolate_judging(&replicas.samples, &settings.extrapolation, &judged)?;

        let (status, warnings) =
            Diagnosis { subject, linearised, pilot, settings: &settings, replicas: &replicas }
                .conclude(screened);
        for entry in (0..status.len()).filter(|&entry| !status[entry].has_bias()) {
            extrapolated.drop_interval(entry);
        }
        Ok(Trial { settings, replicas, extrapolated, fallback, status, warnings })
    }
}
