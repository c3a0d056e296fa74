//! Which pictures a result has, and what they show.

pub(super) mod compare;
pub(super) mod estimates;
mod map;
pub(super) mod predict;

use super::plot::{Axis, Chart, Colour, Point, Scale, Scene, Series, Stroke};
use crate::estimate::Interval;
use crate::study::{Approximation, Explanation};

pub(super) struct Figure {
    /// Of its files, without the extension.
    pub name: String,
    pub caption: String,
    pub scene: Scene,
}

impl Figure {
    fn new(name: impl Into<String>, scene: Scene, caption: impl Into<String>) -> Self {
        Self { name: name.into(), caption: caption.into(), scene }
    }
}

fn chart(
    title: String,
    scale: Scale,
    [x, y]: [&str; 2],
    series: Vec<Series>,
    otherwise: &str,
) -> Chart {
    let axis = |label: &str| Axis { label: label.to_owned(), scale, marks: Vec::new() };
    Chart {
        title,
        x: axis(x),
        y: axis(y),
        is_square: false,
        series,
        otherwise: otherwise.to_owned(),
    }
}

/// The norm of the bias against the step sizes, which are the ticks.
fn step_size_chart(
    title: String,
    alphas: Vec<f64>,
    (label, scale): (&str, Scale),
    series: Vec<Series>,
    otherwise: &str,
) -> Scene {
    let mut chart = chart(title, Scale::Log, ["step size α", label], series, otherwise);
    chart.x.mark(&alphas);
    chart.y.scale = scale;
    chart.scene()
}

/// What to call a predicted bias. αV alone can be far off, and a picture travels without its warnings.
fn predicted<'a>(mut explanations: impl Iterator<Item = &'a Explanation>) -> &'static str {
    if explanations.any(|own| own.approximation == Some(Approximation::FirstOrder)) {
        "predicted to first order"
    } else {
        "predicted"
    }
}

fn with_interval(x: f64, y: &Interval) -> Point {
    Point { y_bar: y.lower.zip(y.upper), ..Point::at(x, y.value) }
}

/// Lines of slope 1 and ½ through the last point that stands out of its noise.
fn guides(points: &[Point]) -> Vec<Series> {
    let anchor = points
        .iter()
        .rfind(|point| point.y_bar.map_or(point.y, |(low, _)| low) > 0.0)
        .map(|point| Point::at(point.x, point.y));
    let guide = |(label, slope, stroke)| {
        Some(Series::new(label, Colour::GREY, [anchor?]).stroked(stroke).extended(slope))
    };
    [("slope 1", 1.0, Stroke::Dashed), ("slope ½", 0.5, Stroke::Dotted)]
        .into_iter()
        .filter_map(guide)
        .collect()
}

/// The line `floor`/√n over these numbers of samples.
fn floor_line(
    label: &str,
    colour: Colour,
    floor: f64,
    samples: impl Iterator<Item = u64>,
) -> Series {
    let points = samples.map(|samples| Point::at(samples as f64, floor / (samples as f64).sqrt()));
    Series::new(label, colour, points).stroked(Stroke::Dotted)
}

/// A line across the chart at y = 0. `x` is any value on the other axis.
fn zero_line(x: f64) -> Series {
    Series::new("", Colour::GREY, [Point::at(x, 0.0)]).stroked(Stroke::Solid).extended(0.0)
}
