//! The pictures of a comparison, environment by environment.

mod episodes;
mod learners;
mod samples;
mod spread;
mod step_size;
mod sweep;

use super::Figure;
use crate::report::folder::DETAILS;
use crate::report::ranking::Ranking;
use crate::study::{Comparison, describe};
use learners::{Learners, doubts};

const BY_SPREAD: &str = "bias-by-spread-";
const BY_STEP_SIZE: &str = "error-by-step-size-";
const RMSE_BY_SAMPLES: &str = "rmse-by-samples-";
const OVERESTIMATION_BY_SAMPLES: &str = "overestimation-by-samples-";
const BY_EPISODE: &str = "episodes-";
const RMSE_BY_SWEEP: &str = "rmse-by-sweep-";
const OVERESTIMATION_BY_SWEEP: &str = "overestimation-by-sweep-";

/// Each is followed by the environment's number and name.
pub(in crate::report) const NAMES: [&str; 7] = [
    BY_SPREAD,
    BY_STEP_SIZE,
    RMSE_BY_SAMPLES,
    OVERESTIMATION_BY_SAMPLES,
    BY_EPISODE,
    RMSE_BY_SWEEP,
    OVERESTIMATION_BY_SWEEP,
];

/// A larger sweep gets only the pictures across its values. Five pictures for each combination would bury those.
const MAX_DETAILED_COMBINATIONS: usize = 4;

pub(in crate::report) fn all(comparison: &Comparison) -> Vec<Figure> {
    let mut figures = Vec::new();
    for ((env, rankings), number) in
        comparison.options.envs.iter().zip(comparison.rankings()).zip(1..)
    {
        let suffix = format!("{number}-{}", in_file_name(env));
        let mut add = |own: Vec<Figure>, suffix: &str, is_detail: bool| {
            for figure in own {
                let mut name = format!("{}{suffix}", figure.name);
                if is_detail || figure.name == BY_SPREAD {
                    name = format!("{DETAILS}/{name}");
                }
                figures.push(Figure { name, ..figure });
            }
        };
        add(sweep::figures(env, &rankings), &suffix, false);
        match &rankings[..] {
            [only] => add(of_ranking(only), &suffix, false),
            several if several.len() <= MAX_DETAILED_COMBINATIONS => {
                for (ranking, point) in several.iter().zip(1..) {
                    let values = describe(ranking.parameters()).replace(' ', "");
                    add(
                        of_ranking(ranking),
                        &format!("{suffix}-{point}-{}", in_file_name(&values)),
                        true,
                    );
                }
            }
            _ => {}
        }
    }
    figures
}

fn of_ranking(ranking: &Ranking<'_>) -> Vec<Figure> {
    let learners = Learners::new(ranking);
    if learners.shown.is_empty() {
        return Vec::new();
    }
    let figures = [
        step_size::figure(&learners),
        Some(samples::rmse(&learners)),
        samples::overestimation(&learners),
        spread::figure(&learners),
        episodes::figure(&learners),
    ];
    let remarks = learners.selection() + doubts(ranking.rows().iter());
    let with_selection = |figure: Figure| Figure { caption: figure.caption + &remarks, ..figure };
    figures.into_iter().flatten().map(with_selection).collect()
}

/// A name is the user's, and must not steer a path.
fn in_file_name(name: &str) -> String {
    name.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
}
