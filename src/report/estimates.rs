//! The two estimates side by side, as runs and logs both show them.

use std::fmt;

use super::number::{MISSING, interval_of, optional, value};
use crate::estimate::{Extrapolated, RemainderSource};
use crate::study::{PlugIn, Status};

pub(super) const HEADER: [&str; 4] = ["extrapolated", "interval", "plug-in", "interval"];
pub(super) const CSV_HEADER: &str =
    "estimate,stderr,remainder,lower,upper,plug_in,plug_in_stderr,plug_in_lower,plug_in_upper";

#[derive(Clone, Copy)]
pub(super) struct Estimates<'a> {
    pub alpha: &'a [f64],
    pub extrapolated: &'a Extrapolated,
    pub plug_in: Option<&'a PlugIn>,
}

impl Estimates<'_> {
    /// Under [`HEADER`].
    pub fn cells(self, entry: usize) -> [String; 4] {
        let interval = |lower: Option<f64>, upper: Option<f64>| match (lower, upper) {
            (Some(lower), Some(upper)) => interval_of(lower, upper),
            (Some(lower), None) => format!("at least {}", value(lower)),
            _ => MISSING.to_owned(),
        };
        let [_, _, _, lower, upper, plug_in, _, plug_in_lower, plug_in_upper] = self.numbers(entry);
        [
            value(self.extrapolated.mean[entry]),
            interval(lower, upper),
            optional(plug_in, 6),
            interval(plug_in_lower, plug_in_upper),
        ]
    }

    /// Under [`CSV_HEADER`].
    pub fn numbers(self, entry: usize) -> [Option<f64>; 9] {
        let Self { extrapolated, plug_in, .. } = self;
        [
            Some(extrapolated.mean[entry]),
            extrapolated.stderr.as_ref().map(|stderr| stderr[entry]),
            extrapolated.remainder[entry],
            extrapolated.lower[entry],
            extrapolated.upper[entry],
            plug_in.and_then(|plug_in| plug_in.mean[entry]),
            plug_in.and_then(|plug_in| plug_in.stderr[entry]),
            plug_in.and_then(|plug_in| plug_in.lower[entry]),
            plug_in.and_then(|plug_in| plug_in.upper[entry]),
        ]
    }

    /// What the columns mean, a sentence to a line.
    pub fn explanation(self) -> Vec<String> {
        let list =
            |numbers: &[f64]| numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(", ");
        let used = list(&self.alpha[..self.extrapolated.weights.len()]);
        let mut sentences = vec![match self.extrapolated.exponents.as_slice() {
            [] => format!("Extrapolated: here just the plain average at α = {used}."),
            [p] => format!("Extrapolated: Richardson-Romberg from α = {used}, exponent {p}."),
            several => format!(
                "Extrapolated: Richardson-Romberg from α = {used}, exponents {}.",
                list(several)
            ),
        }];
        if self.extrapolated.remainder_source == Some(RemainderSource::PlugIn) {
            sentences.push(
                "Plug-in: the exact solution of the MDP that the observed transitions define."
                    .to_owned(),
            );
            sentences
                .push("With a chance of 95% or more, all these intervals hold at once. Outcomes that the samples never drew are not covered.".to_owned());
        } else {
            sentences.push(
                "Each interval allows for the noise, and by a heuristic for the bias that is left."
                    .to_owned(),
            );
        }
        sentences
    }

    /// Whether every vector has so many `entries`.
    pub fn fit(self, entries: usize) -> bool {
        let Extrapolated { mean, stderr, remainder, lower, upper, weights, .. } = self.extrapolated;
        let mut lengths = vec![mean.len(), remainder.len(), lower.len(), upper.len()];
        lengths.extend(stderr.as_ref().map(Vec::len));
        if let Some(PlugIn { mean, stderr, lower, upper, visits }) = self.plug_in {
            lengths.extend([mean.len(), stderr.len(), lower.len(), upper.len(), visits.len()]);
        }
        lengths.iter().all(|&length| length == entries)
            && (1..=self.alpha.len()).contains(&weights.len())
    }
}

/// "Entries: 5 ok, 1 unconverged."
pub(super) fn write_status_counts(f: &mut fmt::Formatter<'_>, statuses: &[Status]) -> fmt::Result {
    let mut counts = vec![(Status::Ok, 0)];
    for &status in statuses {
        match counts.iter_mut().find(|(known, _)| *known == status) {
            Some((_, count)) => *count += 1,
            None => counts.push((status, 1)),
        }
    }
    let counts: Vec<String> =
        counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
    write!(f, "\nEntries: {}.", counts.join(", "))
}
