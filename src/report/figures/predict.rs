//! The pictures of a prediction.

use super::map::Map;
use super::{Figure, guides, predicted, step_size_chart};
use crate::report::plot::{Colour, Marker, Point, Scale, Series, Stroke, nth_style};
use crate::study::{PredictedLevel, Prediction};

pub(in crate::report) const NAMES: [&str; 2] = ["bias-by-step-size", "bias-map"];

pub(in crate::report) fn all(result: &Prediction) -> Vec<Figure> {
    let smallest = &result.levels[0];
    let map = result.grid.as_ref().zip(smallest.bias.as_ref()).and_then(|(grid, bias)| {
        let map = Map {
            grid,
            entries: &result.entries,
            fixed_point: &result.fixed_point,
            status: &result.status,
            bias,
        };
        map.figure(NAMES[1], &result.title(), &format!("predicted bias at α = {}", smallest.alpha))
    });
    [by_step_size(result)].into_iter().chain(map).collect()
}

fn by_step_size(result: &Prediction) -> Figure {
    let points = |norm: &dyn Fn(&PredictedLevel) -> Option<f64>| -> Vec<Point> {
        result
            .levels
            .iter()
            .filter_map(|level| Some(Point::at(level.alpha, norm(level)?)))
            .collect()
    };
    let total = points(&|level| level.bias_norm);
    let parts = ["memory", "maximisation", "policy"].into_iter().enumerate().map(|(i, cause)| {
        let (colour, marker) = nth_style(i + 1);
        Series::new(
            format!("from {cause}"),
            colour,
            points(&|level| Some(level.visible_parts()?[i])),
        )
        .stroked(Stroke::Dashed)
        .marked(marker)
        .hollow()
    });
    let all = Series::new(
        predicted(result.levels.iter().map(|level| &level.explanation)),
        Colour::BLUE,
        total.clone(),
    )
    .stroked(Stroke::Solid)
    .marked(Marker::Circle);
    let mut series: Vec<Series> =
        [all].into_iter().chain(parts).filter(|series| !series.points.is_empty()).collect();
    series.extend(guides(&total).into_iter().filter(|_| total.len() > 1));
    let otherwise = if total.is_empty() {
        "The theory gives no bias here. See the warnings."
    } else {
        "The predicted bias is 0 at every step size."
    };
    let scene = step_size_chart(
        result.options.to_string(),
        result.levels.iter().map(|level| level.alpha).collect(),
        ("L2 norm of the bias", Scale::Log),
        series,
        otherwise,
    );
    Figure::new(
        NAMES[0],
        scene,
        "Predicted bias against step size, and its parts by cause, which may cancel. Slope 1 is that of clear action gaps, and slope ½ that of ties.",
    )
}
