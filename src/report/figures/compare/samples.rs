//! The RMSE and the overestimation against the number of samples.

use super::learners::{Learners, LineStyle, MAX_SHOWN, Shown};
use super::{OVERESTIMATION_BY_SAMPLES, RMSE_BY_SAMPLES};
use crate::linalg::sort_by_number;
use crate::report::figures::{Figure, chart, floor_line, with_interval, zero_line};
use crate::report::plot::{Colour, Panel, Point, Scale, Series, Stroke, nth_stroke, nth_style};
use crate::report::ranking::step_size_label;
use crate::study::{Estimator, Row};

/// With more learners, a second curve for each would hide the first.
const MAX_WITH_EXTRAPOLATION: usize = 4;

fn unit(learners: &Learners<'_>) -> &'static str {
    learners.ranking.options.unit()
}

fn rmse_points(learners: &Learners<'_>, row: &Row) -> Vec<Point> {
    let is_from_fixed_point = learners.ranking.comparison.ranked_metric().is_from_fixed_point();
    let mut points = Vec::new();
    for point in &row.curve {
        let rmse = if is_from_fixed_point { Some(point.rmse) } else { point.rmse_to_q_star };
        points.extend(rmse.map(|rmse| with_interval(point.samples as f64, &rmse)));
    }
    points
}

/// A curve: its row, its label and its line style.
type Curve<'a> = (&'a Row, String, LineStyle);

/// A lone learner's best plain estimate at each step size, in shades of its colour, and its extrapolation.
fn curves_by_step_size<'a>(learner: &Shown<'a>, step_sizes: &[String]) -> Vec<Curve<'a>> {
    let mut curves = Vec::new();
    for (i, step_size) in step_sizes.iter().enumerate() {
        let is_wanted = |row: &&&Row| row.step_size == *step_size && row.estimator.is_plain();
        let Some(&row) = learner.rows.iter().find(is_wanted) else { continue };
        let line_style = LineStyle {
            colour: learner.line_style.colour.shade(i, step_sizes.len()),
            // Marker and stroke together tell sixteen apart, in grey too.
            marker: nth_style(i % 4).1,
            stroke: nth_stroke(i + i / 4),
        };
        curves.push((
            row,
            format!("{}, {}", row.estimator, step_size_label(step_size)),
            line_style,
        ));
    }
    if curves.len() > MAX_SHOWN {
        sort_by_number(&mut curves, |(row, ..)| row.rank as f64);
        curves.truncate(MAX_SHOWN);
    }
    if let Some(&row) = learner.rows.iter().find(|row| row.is_extrapolated()) {
        let label = format!("extrapolated from {}", step_size_label(&row.step_size));
        curves.push((row, label, learner.line_style));
    }
    curves
}

/// Each learner's best plain estimate, and its extrapolation where that is better.
fn curves_by_learner<'a>(learners: &[Shown<'a>], has_one_step_size: bool) -> Vec<Curve<'a>> {
    let mut curves = Vec::new();
    for learner in learners {
        let plain = learner.best_plain;
        let mut label = format!("{}: {}", learner.label, plain.estimator);
        if !has_one_step_size {
            label += &format!(", {}", step_size_label(&plain.step_size));
        }
        curves.push((plain, label, learner.line_style));
        if let Some(&row) =
            learner.rows.iter().find(|row| row.is_extrapolated() && row.rank < plain.rank)
            && learners.len() <= MAX_WITH_EXTRAPOLATION
        {
            curves.push((row, format!("{}: extrapolated", learner.label), learner.line_style));
        }
    }
    curves
}

pub(super) fn rmse(learners: &Learners<'_>) -> Figure {
    let mut title = learners.title();
    let step_sizes = learners.step_sizes();
    let (curves, which) = match &learners.shown[..] {
        [only] => {
            title += &format!(", {}", only.label);
            (curves_by_step_size(only, &step_sizes), "the best plain estimator at each step size")
        }
        several => {
            if let [only] = &step_sizes[..] {
                title += &format!(", {}", step_size_label(only));
            }
            (
                curves_by_learner(several, step_sizes.len() == 1),
                "each method's best plain estimator and step size",
            )
        }
    };
    let mut series = Vec::new();
    for (row, label, line_style) in curves {
        let own = line_style.series(label, rmse_points(learners, row)).banded();
        series.push(if row.is_extrapolated() { own.stroked(Stroke::Dashed).hollow() } else { own });
    }
    series.extend(baselines(learners));
    let y_label = format!("RMSE from {}", learners.ranking.comparison.reference());
    let axes = [unit(learners), &y_label];
    let scene = chart(title, Scale::Log, axes, series, "The error is 0 throughout.").scene();
    let caption = format!(
        "The RMSE with 95% bands, for {which}, as judged at the whole budget. The plug-in solves the MDP that the samples of \
         the best learner define. No estimator beats the floor with those samples, once they are many."
    );
    Figure::new(RMSE_BY_SAMPLES, scene, caption)
}

/// The plug-in estimate and the floor, for the samples of the best learner.
fn baselines(learners: &Learners<'_>) -> Vec<Series> {
    let Some(best) = learners.shown.iter().min_by_key(|learner| learner.best_plain.rank) else {
        return Vec::new();
    };
    let mut series = Vec::new();
    if let Some(row) = best.rows.iter().find(|row| row.estimator == Estimator::PlugIn) {
        let label = if learners.shown.len() > 1 {
            format!("{}: plug-in", best.label)
        } else {
            "plug-in".to_owned()
        };
        series.push(
            Series::new(label, Colour::GREY, rmse_points(learners, row))
                .stroked(Stroke::Solid)
                .banded(),
        );
    }
    // The floor is that of the error from the learner's own fixed point.
    let has_floor = best.best_plain.distance_to_q_star == 0.0
        || learners.ranking.comparison.ranked_metric().is_from_fixed_point();
    if let Some(floor) = best.cell.error_floor.filter(|_| has_floor) {
        let samples = best.best_plain.curve.iter().map(|point| point.samples);
        series.push(floor_line("floor for any estimator", Colour::GREY, floor, samples));
    }
    series
}

/// `None` for a result that was saved without this metric.
pub(super) fn overestimation(learners: &Learners<'_>) -> Option<Figure> {
    let rows = learners.ranking.rows();
    let (estimator, name) = [
        (Estimator::Last, "last iterate"),
        (Estimator::Tail, "tail average"),
        (Estimator::Full, "full average"),
    ]
    .into_iter()
    .find(|&(estimator, _)| {
        rows.iter().any(|row| row.estimator == estimator && row.metrics.overestimation.is_some())
    })?;
    let mut panels = Vec::new();
    for step_size in learners.step_sizes().iter().take(MAX_SHOWN) {
        let mut series = Vec::new();
        for learner in &learners.shown {
            let Some(row) = learner
                .rows
                .iter()
                .find(|row| row.estimator == estimator && row.step_size == *step_size)
            else {
                continue;
            };
            let points = row.curve.iter().filter_map(|point| {
                Some(with_interval(point.samples as f64, &point.overestimation?))
            });
            series.push(learner.line_style.series(&learner.label, points).banded());
        }
        series.insert(0, zero_line(learners.ranking.options.samples as f64));
        panels.push(Panel { title: step_size_label(step_size), series });
    }
    let title = format!("{}: the {name}", learners.title());
    let mut chart = chart(
        title,
        Scale::Log,
        [unit(learners), "overestimation of V*"],
        Vec::new(),
        "There is no estimate.",
    );
    chart.y.scale = Scale::Linear;
    let caption = format!(
        "The largest value of the {name} at the start, less V* there, with 95% bands. Each step size has a panel."
    );
    Some(Figure::new(OVERESTIMATION_BY_SAMPLES, chart.in_panels(panels), caption))
}
