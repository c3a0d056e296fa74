//! The pictures of a run, a log or a recursion.

use super::map::Map;
use super::{Figure, chart, floor_line, guides, step_size_chart, with_interval};
use crate::report::number::element;
use crate::report::origin::AnyEstimates;
use crate::report::plot::{Chart, Colour, Marker, Point, Scale, Series, Stroke, nth_style};
use crate::study::{BiasEstimator, Details, Estimator, Level, PlugIn, Status};

pub(in crate::report) const NAMES: [&str; 5] = [
    "bias-by-step-size",
    "error-by-samples",
    "predicted-by-measured",
    "bias-map",
    "estimates-by-value",
];

/// More step sizes than this would crowd a picture, so some are skipped.
const MAX_LEVELS: usize = 5;
const NONE_OK: &str = "There is no bias to show. See the warnings.";

pub(in crate::report) fn all(result: &AnyEstimates) -> Vec<Figure> {
    let smallest = &result.levels[0];
    let map = result.grid.as_ref().and_then(|grid| {
        let map = Map {
            grid,
            entries: &result.entries,
            fixed_point: &result.fixed_point,
            status: &result.status,
            bias: &smallest.bias,
        };
        map.figure(NAMES[3], &result.title(), &format!("measured bias at α = {}", smallest.alpha))
    });
    let details = result
        .details
        .as_ref()
        .filter(|_| !result.options.is_recursion())
        .map(|details| by_samples(result, details));
    let has_theory = result.levels.iter().any(|level| level.predicted_bias.is_some());
    let plug_in = result.plug_in.as_ref().filter(|_| result.fixed_point.is_empty());
    let by_value = plug_in.map(|plug_in| by_value(result, plug_in));
    [Some(by_step_size(result)), details, has_theory.then(|| by_entry(result)), map, by_value]
        .into_iter()
        .flatten()
        .collect()
}

/// Evenly spaced among them, from the smallest on.
fn shown_levels(result: &AnyEstimates) -> impl Iterator<Item = &Level> {
    result.levels.iter().step_by(result.levels.len().div_ceil(MAX_LEVELS))
}

fn theory(result: &AnyEstimates) -> &'static str {
    super::predicted(result.levels.iter().map(|level| &level.explanation))
}

fn by_step_size(result: &AnyEstimates) -> Figure {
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
    let measure = match result.levels[0].bias_estimator {
        BiasEstimator::Plain | BiasEstimator::ControlVariate => "measured",
        BiasEstimator::PlugIn => "average less plug-in",
        BiasEstimator::Extrapolated => "average less extrapolation",
    };
    let mut series = vec![
        Series::new(theory(result), Colour::VERMILION, predicted.clone()).stroked(Stroke::Solid),
        Series::new(measure, Colour::BLUE, points.clone()).marked(Marker::Circle),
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
        result.title(),
        if is_real || points.is_empty() { "" } else { ". No bias stands out of the noise." }
    );
    let label = match (Status::Ok.positions_in(&result.status).len(), result.entries.len()) {
        (ok, all) if ok < all => format!("L2 norm of the bias, {ok} of {all} entries"),
        _ => "L2 norm of the bias".to_owned(),
    };

    let scene = step_size_chart(
        title,
        result.levels.iter().map(|level| level.alpha).collect(),
        (&label, if is_real { Scale::Log } else { Scale::Linear }),
        series,
        NONE_OK,
    );
    Figure::new(
        NAMES[0],
        scene,
        "Bias against step size, over the entries that are ok. Bars are the L2 norm of the standard errors, and may be smaller than their points. Slope 1 is that of a smooth update, as with clear action gaps, and slope ½ that of a kink, as at a tie.",
    )
}

fn by_samples(result: &AnyEstimates, details: &Details) -> Figure {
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
        result.title(),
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

fn by_entry(result: &AnyEstimates) -> Figure {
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
        result.title(),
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

fn by_value(result: &AnyEstimates, plug_in: &PlugIn) -> Figure {
    let level = &result.levels[0];
    let mut intervals = Vec::new();
    let mut averages = Vec::new();
    let mut extrapolations = Vec::new();
    for entry in 0..result.entries.len() {
        let Some((value, half_width)) = plug_in.interval(entry) else { continue };
        intervals.push(Point { y_bar: Some((-half_width, half_width)), ..Point::at(value, 0.0) });
        if result.status[entry] == Status::Ok {
            averages.push(Point::at(value, level.mean[entry] - value));
            extrapolations.push(Point::at(value, result.extrapolated.mean[entry] - value));
        }
    }
    let mut series = vec![
        Series::new("plug-in, with its interval", Colour::GREY, intervals)
            .marked(Marker::Circle)
            .hollow(),
        Series::new(format!("average, α = {}", level.alpha), Colour::BLUE, averages)
            .marked(Marker::Circle),
    ];
    if !result.extrapolated.exponents.is_empty() {
        series.push(
            Series::new("extrapolated", Colour::GREEN, extrapolations).marked(Marker::Diamond),
        );
    }
    series.retain(|series| !series.points.is_empty());
    let labels = ["plug-in estimate", "estimate less the plug-in"];
    let otherwise = "The plug-in estimate has no interval. See the warnings.";
    let caption = "How far the average and the extrapolation are from the plug-in estimate, for each entry that is ok. The true value lies within the bars, which are left out if there are many points.";
    Figure::new(
        NAMES[4],
        chart(result.title(), Scale::Linear, labels, series, otherwise).scene(),
        caption,
    )
}
