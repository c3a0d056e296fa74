//! The pictures of an estimate from a user's own transitions.

use super::{Figure, chart, guides, step_size_chart};
use crate::report::plot::{Colour, Marker, Point, Scale, Series};
use crate::study::{EstimateResult, Status};

pub(in crate::report) const NAMES: [&str; 2] = ["bias-by-step-size", "estimates-by-value"];

pub(in crate::report) fn all(result: &EstimateResult) -> Vec<Figure> {
    vec![by_step_size(result), by_value(result)]
}

fn by_step_size(result: &EstimateResult) -> Figure {
    let mut points = Vec::new();
    for level in &result.levels {
        if let (Some(norm), Some(error)) = (level.bias_norm, level.bias_stderr_norm) {
            points.push(Point {
                y_bar: Some((norm - error, norm + error)),
                ..Point::at(level.alpha, norm)
            });
        }
    }
    // What is lost in the noise has no slope, and may be 0, so it gets a linear scale.
    let is_real = result.levels.iter().any(|level| level.bias_norm > level.bias_stderr_norm);
    let mut series = Vec::new();
    if !points.is_empty() {
        series.push(
            Series::new("average less plug-in", Colour::BLUE, points.clone())
                .marked(Marker::Circle),
        );
    }
    if is_real && points.len() > 1 {
        series.extend(guides(&points));
    }
    let scene = step_size_chart(
        result.title(),
        result.options.alpha.clone(),
        ("L2 norm of the estimated bias", if is_real { Scale::Log } else { Scale::Linear }),
        series,
        "No entry is ok, so there is no bias to show. See the warnings.",
    );
    let caption = "Estimated bias against step size, over the entries that are ok. Bars are the L2 norm of the standard errors. Slope 1 is that of clear action gaps, and slope ½ that of ties.";
    Figure::new(NAMES[0], scene, caption)
}

fn by_value(result: &EstimateResult) -> Figure {
    let level = &result.levels[0];
    let mut intervals = Vec::new();
    let mut averages = Vec::new();
    let mut extrapolations = Vec::new();
    for entry in 0..result.entries.len() {
        let Some((value, half_width)) =
            result.plug_in.as_ref().and_then(|plug_in| plug_in.interval(entry))
        else {
            continue;
        };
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
    let labels = ["plug-in estimate of Q*", "estimate less the plug-in"];
    let otherwise = "The plug-in estimate has no interval. See the warnings.";
    let caption = "How far the average and the extrapolation are from the plug-in estimate, for each entry that is ok. Q* lies within the bars, which are left out if there are many points.";
    Figure::new(
        NAMES[1],
        chart(result.title(), Scale::Linear, labels, series, otherwise).scene(),
        caption,
    )
}
