//! The pictures of a run.

use super::map::Map;
use super::{Figure, chart, floor_line, guides, step_size_chart, with_interval};
use crate::report::plot::{Chart, Colour, Marker, Point, Scale, Series, Stroke, nth_style};
use crate::report::text::predict::element;
use crate::study::{Details, Estimator, Level, RunResult, Status};

pub(in crate::report) const NAMES: [&str; 4] =
    ["bias-by-step-size", "error-by-samples", "predicted-by-measured", "bias-map"];

/// More step sizes than this would crowd a picture, so some are skipped.
const MAX_LEVELS: usize = 5;
const NONE_OK: &str = "No entry is ok, so there is no bias to show. See the warnings.";

pub(in crate::report) fn all(result: &RunResult) -> Vec<Figure> {
    let smallest = &result.levels[0];
    let map = result.grid.as_ref().and_then(|grid| {
        let map = Map {
            grid,
            entries: &result.entries,
            fixed_point: &result.fixed_point,
            status: &result.status,
            bias: &smallest.bias,
        };
        map.figure(
            NAMES[3],
            &result.options.setting,
            &format!("measured bias at α = {}", smallest.alpha),
        )
    });
    let details = result.details.as_ref().map(|details| by_samples(result, details));
    [Some(by_step_size(result)), details, result.options.predict.then(|| by_entry(result)), map]
        .into_iter()
        .flatten()
        .collect()
}

/// Evenly spaced among them, from the smallest on.
fn shown_levels(result: &RunResult) -> impl Iterator<Item = &Level> {
    result.levels.iter().step_by(result.levels.len().div_ceil(MAX_LEVELS))
}

fn theory(result: &RunResult) -> &'static str {
    super::predicted(result.levels.iter().map(|level| &level.explanation))
}

fn by_step_size(result: &RunResult) -> Figure {
    let measured = |level: &Level| {
        let norm = level.bias_norm?;
        Some(Point {
            y_bar: level.bias_stderr_norm.map(|error| (norm - error, norm + error)),
            ..Point::at(level.alpha, norm)
        })
    };
    // What is lost in the noise has no slope, and may be 0, so it gets a linear scale.
    let is_real =
        result.levels.iter().any(|level| level.bias_norm > level.bias_stderr_norm.or(Some(0.0)));
    let points: Vec<Point> = result.levels.iter().filter_map(measured).collect();
    let predicted: Vec<Point> = result
        .levels
        .iter()
        .filter_map(|level| Some(Point::at(level.alpha, level.predicted_bias_norm?)))
        .collect();
    let left = result
        .verdict
        .filter(|_| !result.extrapolated.exponents.is_empty())
        .map(|verdict| Point::at(result.levels[0].alpha, verdict.extrapolated_error));
    let mut series = vec![
        Series::new(theory(result), Colour::VERMILION, predicted.clone()).stroked(Stroke::Solid),
        Series::new("measured", Colour::BLUE, points.clone()).marked(Marker::Circle),
        Series::new("error after extrapolation", Colour::GREEN, left)
            .stroked(Stroke::Solid)
            .extended(0.0),
    ];
    if predicted.len() == 1 {
        series[0] = Series::new(theory(result), Colour::VERMILION, predicted)
            .marked(Marker::Diamond)
            .hollow();
    }
    series.retain(|series| !series.points.is_empty());
    series.extend(guides(&points).into_iter().filter(|_| is_real && points.len() > 1));
    let title = format!(
        "{}{}",
        result.options.setting,
        if is_real || points.is_empty() { "" } else { ". No bias stands out of the noise." }
    );
    let label = match (Status::Ok.positions_in(&result.status).len(), result.entries.len()) {
        (ok, all) if ok < all => format!("L2 norm of the bias, {ok} of {all} entries"),
        _ => "L2 norm of the bias".to_owned(),
    };

    let scene = step_size_chart(
        title,
        result.options.alpha.clone(),
        (&label, if is_real { Scale::Log } else { Scale::Linear }),
        series,
        NONE_OK,
    );
    Figure::new(
        NAMES[0],
        scene,
        "Bias against step size, over the entries that are ok. Bars are the L2 norm of the standard errors, and may be smaller than their points. Slope 1 is that of clear action gaps, and slope ½ that of ties.",
    )
}

fn by_samples(result: &RunResult, details: &Details) -> Figure {
    let smallest = result.levels[0].alpha;
    let series =
        |estimator: Estimator, alpha: f64, label: String, colour: Colour, stroke: Stroke| {
            let curve = details
                .curves
                .iter()
                .find(|curve| (curve.estimator, curve.alpha) == (estimator, alpha))?;
            let points = details
                .samples
                .iter()
                .zip(&curve.rmse)
                .map(|(&samples, rmse)| with_interval(samples as f64, rmse));
            let series = Series::new(label, colour, points).stroked(stroke).banded();
            Some(if details.samples.len() == 1 { series.marked(Marker::Circle) } else { series })
        };
    let colours = [Colour::BLUE, Colour::SKY, Colour::PURPLE, Colour::ORANGE, Colour::VERMILION];
    let tails = shown_levels(result).zip(colours).zip(0..).map(|((level, colour), i)| {
        series(
            Estimator::Tail,
            level.alpha,
            format!("tail average, α = {}", level.alpha),
            colour,
            Stroke::Solid,
        )
        .map(|series| series.marked(nth_style(i).1))
    });
    let others = [
        series(
            Estimator::Last,
            smallest,
            format!("last iterate, α = {smallest}"),
            Colour::BLACK,
            Stroke::Dotted,
        ),
        series(
            Estimator::Full,
            smallest,
            format!("full average, α = {smallest}"),
            Colour::BLACK,
            Stroke::Dashed,
        ),
        series(
            Estimator::Extrapolated,
            smallest,
            "extrapolated".to_owned(),
            Colour::GREEN,
            Stroke::Solid,
        ),
        details.error_floor.map(|floor| {
            floor_line(
                "floor for any estimator",
                Colour::GREY,
                floor,
                details.samples.iter().copied(),
            )
        }),
    ];
    let labels = ["samples of one replica at each step size", "RMSE of one replica"];
    let otherwise = if details.curves.is_empty() || details.samples.is_empty() {
        "No entry was updated often enough to follow."
    } else {
        "The error is 0 throughout."
    };
    let scene = chart(
        result.options.setting.to_string(),
        Scale::Log,
        labels,
        tails.chain(others).flatten().collect(),
        otherwise,
    )
    .scene();
    let caption = format!(
        "Error against samples, over {} entries{}, with 95% bands across replicas. An average levels off at its bias. A tail is the second half of the samples so far. The extrapolation takes that many samples at each step size that it combines. No estimator beats the floor once samples are many, and the plug-in estimate attains it.",
        details.entries,
        if result.verdict.is_some() { " that are ok" } else { ", none of them ok" }
    );
    Figure::new(NAMES[1], scene, caption)
}

fn by_entry(result: &RunResult) -> Figure {
    let ok = Status::Ok.positions_in(&result.status);
    let level = |(i, level): (usize, &Level)| {
        let point = |&entry: &usize| {
            let bias = level.bias[entry]?;
            let predicted = element(&level.predicted_bias, entry)?;
            let uncertainty = element(&level.explanation.uncertainty, entry);
            Some(Point {
                x_bar: level.bias_stderr[entry].map(|error| (bias - error, bias + error)),
                y_bar: uncertainty.map(|error| (predicted - error, predicted + error)),
                ..Point::at(bias, predicted)
            })
        };
        Series::new(format!("α = {}", level.alpha), nth_style(i).0, ok.iter().filter_map(point))
            .marked(nth_style(i).1)
    };
    let mut series: Vec<Series> = shown_levels(result)
        .enumerate()
        .map(level)
        .filter(|series| !series.points.is_empty())
        .collect();
    // The smallest step size has the tightest cloud, so it goes on top.
    series.reverse();
    if !series.is_empty() {
        series.push(
            Series::new("equal", Colour::GREY, [Point::at(0.0, 0.0)])
                .stroked(Stroke::Dashed)
                .extended(1.0),
        );
    }
    let otherwise =
        if ok.is_empty() { NONE_OK } else { "The theory gives no bias here. See the warnings." };
    let chart = chart(
        result.options.setting.to_string(),
        Scale::Linear,
        ["measured bias", &format!("bias {}", theory(result))],
        series,
        otherwise,
    );
    Figure::new(
        NAMES[2],
        Chart { is_square: true, ..chart }.scene(),
        "Predicted against measured bias, one point for each entry that is ok. Horizontal bars are one standard error, and vertical ones the uncertainty of the prediction. They are left out if there are many points.",
    )
}
