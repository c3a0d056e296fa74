//! The pictures of a comparison, environment by environment.

use std::collections::HashMap;

use super::{Figure, chart, floor_line, with_interval};
use crate::report::plot::{Colour, Marker, Point, Scale, Series, Stroke, nth_style};
use crate::report::text::table::text;
use crate::study::{Comparison, Estimator, Learner, Row};

/// Each is followed by the environment's number and name.
pub(in crate::report) const NAMES: [&str; 3] = ["bias-by-spread-", "rmse-by-samples-", "episodes-"];

/// More would be told apart by nobody. The best are shown.
const MAX_SERIES: usize = 10;
/// Noisy curves with bands hide each other sooner.
const MAX_CURVES: usize = 6;

/// The rows of one environment, from the best on.
struct Field<'a> {
    comparison: &'a Comparison,
    env: &'a str,
    rows: Vec<&'a Row>,
    /// Each learner's best row that is no plug-in, in the experiment's order.
    leaders: Vec<&'a Row>,
    suffix: String,
}

pub(in crate::report) fn all(comparison: &Comparison) -> Vec<Figure> {
    let fields = comparison
        .options
        .envs
        .iter()
        .zip(1..)
        .map(|(env, number)| Field::new(comparison, env, number));
    fields
        .filter(|field| !field.rows.is_empty())
        .flat_map(|field| [Some(field.by_spread()), Some(field.by_samples()), field.by_episode()])
        .flatten()
        .collect()
}

impl<'a> Field<'a> {
    fn new(comparison: &'a Comparison, env: &'a str, number: usize) -> Self {
        let rows: Vec<&Row> = comparison.rows.iter().filter(|row| row.learner.env == env).collect();
        let mut best_rows: HashMap<&Learner, &Row> = HashMap::new();
        for &row in rows.iter().filter(|row| row.estimator != Estimator::PlugIn) {
            best_rows.entry(&row.learner).or_insert(row);
        }
        let mut leaders: Vec<&Row> = comparison
            .cells
            .iter()
            .filter_map(|cell| best_rows.get(&cell.learner).copied())
            .collect();
        let mut ranks: Vec<usize> = leaders.iter().map(|row| row.rank).collect();
        ranks.sort_unstable();
        leaders.retain(|row| {
            ranks.get(MAX_SERIES).is_none_or(|&first_left_out| row.rank < first_left_out)
        });
        // A name is the user's, and must not steer a path.
        let name: String =
            env.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        Self { comparison, env, rows, leaders, suffix: format!("{number}-{name}") }
    }

    /// The names that differ among the learners, or else those that all share.
    fn names(&self, learner: &Learner, are_shared: bool) -> Vec<String> {
        let options = &self.comparison.options;
        let parts = [
            (&learner.algorithm, options.algorithms.len() == 1 && options.policies.len() > 1),
            (&learner.policy, options.policies.len() == 1),
        ];
        parts
            .into_iter()
            .filter(|(_, is_shared)| *is_shared == are_shared)
            .map(|(name, _)| text(name))
            .collect()
    }

    fn label(&self, learner: &Learner) -> String {
        self.names(learner, false).join(", ")
    }

    fn title(&self) -> String {
        [vec![text(self.env)], self.names(&self.rows[0].learner, true)].concat().join(", ")
    }

    /// A learner looks the same in every picture.
    fn style(&self, learner: &Learner) -> (Colour, Marker) {
        let cells = self.comparison.cells.iter().filter(|cell| cell.learner.env == self.env);
        nth_style(cells.take_while(|cell| cell.learner != *learner).count())
    }

    fn caption(&self, own: &str) -> String {
        let cells =
            self.comparison.cells.iter().filter(|cell| cell.learner.env == self.env).count();
        if cells > MAX_SERIES {
            format!("{own} Shown are the best {} of {cells} learners.", self.leaders.len())
        } else {
            own.to_owned()
        }
    }

    fn by_spread(&self) -> Figure {
        let (mut series, mut keys) = (Vec::new(), Vec::<Series>::new());
        for leader in &self.leaders {
            let (colour, marker) = self.style(&leader.learner);
            let (mut tails, mut others) = (Vec::new(), Vec::new());
            for row in self.rows.iter().filter(|row| {
                row.learner == leader.learner
                    && matches!(row.estimator, Estimator::Tail | Estimator::Extrapolated)
            }) {
                let (Some(bias), Some(sd)) = (row.metrics.bias, row.metrics.sd) else { continue };
                let point = with_interval(sd.value, &bias);
                let is_extrapolated = row.estimator == Estimator::Extrapolated;
                let mark = |label: &str, colour, points: Option<Point>| match bias.lower {
                    Some(0.0) => Series::new(
                        label,
                        colour,
                        points.map(|point| Point::at(point.x, bias.upper.unwrap_or_default())),
                    )
                    .marked(Marker::Limit),
                    _ => Series::new(label, colour, points).marked(if points.is_some() {
                        marker
                    } else {
                        Marker::Circle
                    }),
                };
                let kind = match (is_extrapolated, bias.lower == Some(0.0)) {
                    (true, true) => "extrapolated, upper limit",
                    (true, false) => "extrapolated",
                    (false, true) => "upper limit",
                    (false, false) => "",
                };
                others.push(Series { is_hollow: is_extrapolated, ..mark("", colour, Some(point)) });
                if !kind.is_empty() && keys.iter().all(|key| key.label != kind) {
                    keys.push(Series {
                        is_hollow: is_extrapolated,
                        ..mark(kind, Colour::GREY, None)
                    });
                }
                if let (Ok(alpha), false) = (row.step_size.parse::<f64>(), is_extrapolated) {
                    tails.extend(
                        others
                            .last()
                            .map(|own| (alpha, Point::at(own.points[0].x, own.points[0].y))),
                    );
                }
            }
            tails.sort_by(|a, b| a.0.total_cmp(&b.0));
            series.push(
                Series::new(self.label(&leader.learner), colour, [])
                    .stroked(Stroke::Solid)
                    .marked(marker),
            );
            series.push(
                Series::new("", colour, tails.into_iter().map(|(_, point)| point))
                    .stroked(Stroke::Solid),
            );
            series.extend(others);
        }
        series.extend(keys);
        let otherwise = if self.comparison.options.replicas < 3 {
            "Telling bias from spread takes three replicas."
        } else {
            "No estimate has both a bias and a spread."
        };
        let scene = chart(
            self.title(),
            Scale::Log,
            ["spread: standard deviation across replicas", "bias"],
            series,
            otherwise,
        )
        .scene();
        let caption = "Bias against spread, each a root mean square over entries, with the bias's 95% interval. Lines join the tail averages of the constant step sizes; lone filled points are those of decaying ones. A bias that may be 0 is shown by its upper limit.";
        Figure::new(format!("{}{}", NAMES[0], self.suffix), scene, self.caption(caption))
    }

    fn by_samples(&self) -> Figure {
        let series = self.leaders.iter().map(|row| {
            let (colour, marker) = self.style(&row.learner);
            let label = format!(
                "{}: {}, {}{}",
                self.label(&row.learner),
                row.estimator,
                text(&row.step_size),
                if row.is_flagged { " (!)" } else { "" }
            );
            Series::new(
                label,
                colour,
                row.curve.iter().map(|point| with_interval(point.samples as f64, &point.rmse)),
            )
            .stroked(Stroke::Solid)
            .marked(marker)
            .banded()
        });
        let scene = chart(
            self.title(),
            Scale::Log,
            ["samples", "RMSE against its own fixed point"],
            series.chain(self.baselines()).collect(),
            "The error is 0 throughout.",
        )
        .scene();
        let caption = "RMSE against samples with 95% bands, for each method's estimator and step size that are best at the whole budget. (!) marks one that has a warning. The plug-in solves the MDP that the samples of the best learner define. No estimator beats the floor with those samples, once they are many.";
        Figure::new(format!("{}{}", NAMES[1], self.suffix), scene, self.caption(caption))
    }

    /// The plug-in estimate and the floor, for the samples of the best learner.
    fn baselines(&self) -> Vec<Series> {
        let Some(best) = self.leaders.iter().min_by_key(|row| row.rank) else { return Vec::new() };
        let mut series = Vec::new();
        let is_plug_in =
            |row: &&&Row| row.learner == best.learner && row.estimator == Estimator::PlugIn;
        if let Some(row) = self.rows.iter().find(is_plug_in) {
            let points =
                row.curve.iter().map(|point| with_interval(point.samples as f64, &point.rmse));
            let label = format!("{}: plug-in", self.label(&row.learner));
            series.push(Series::new(label, Colour::BLACK, points).stroked(Stroke::Dashed).banded());
        }
        let cell = self.comparison.cells.iter().find(|cell| cell.learner == best.learner);
        if let Some(floor) = cell.and_then(|cell| cell.error_floor) {
            let samples = best.curve.iter().map(|point| point.samples);
            series.push(floor_line("floor for any estimator", Colour::GREY, floor, samples));
        }
        series
    }

    fn by_episode(&self) -> Option<Figure> {
        let wanted = self.comparison.options.episodes.as_ref()?;
        let cells = self.comparison.cells.iter().filter(|cell| cell.learner.env == self.env);
        let each = (MAX_CURVES / self.leaders.len().max(1)).max(1);
        let curves = cells
            .flat_map(|cell| cell.episodes.iter().take(each).map(move |curve| (cell, curve)))
            .take(MAX_SERIES);
        let series = curves.enumerate().map(|(i, (cell, curve))| {
            let values = if wanted.state.is_some() { &curve.share } else { &curve.reward };
            // No more than one to a pixel.
            let points = values
                .iter()
                .zip(1..)
                .step_by(values.len().div_ceil(500).max(1))
                .map(|(value, episode)| with_interval(f64::from(episode), value));
            Series::new(
                format!("{}, {}", self.label(&cell.learner), text(&curve.step_size)),
                nth_style(i).0,
                points,
            )
            .stroked(if i < 7 { Stroke::Solid } else { Stroke::Dashed })
            .banded()
        });
        let (label, caption) = match wanted.state.as_ref().zip(wanted.action.as_ref()) {
            Some((state, action)) => (
                "share of the replicas",
                format!(
                    "The share of the replicas that play {}/{} in each episode",
                    text(state),
                    text(action)
                ),
            ),
            None => ("reward of the episode", "The mean reward of each episode".to_owned()),
        };
        let scene = chart(
            self.title(),
            Scale::Linear,
            ["episode", label],
            series.collect(),
            "No episode was finished.",
        )
        .scene();
        Some(Figure::new(
            format!("{}{}", NAMES[2], self.suffix),
            scene,
            format!("{caption}, with 95% bands, at up to {each} of each learner's step sizes."),
        ))
    }
}
