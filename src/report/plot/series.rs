//! Points, lines and bands within a frame.

use std::collections::HashSet;

use super::axis::Range;
use super::scene::Scene;
use super::style::Xy;
use super::style::{Colour, Marker, Stroke};

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::report) struct Point {
    pub x: f64,
    pub y: f64,
    pub x_bar: Option<(f64, f64)>,
    pub y_bar: Option<(f64, f64)>,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub(in crate::report) struct Series {
    /// Empty for none in the legend.
    pub label: String,
    pub colour: Colour,
    pub stroke: Option<Stroke>,
    pub marker: Option<Marker>,
    pub is_hollow: bool,
    /// Whether the vertical bars join into a band.
    pub is_band: bool,
    /// A straight line across the whole chart through the first point, with this slope on the chart's scales.
    pub slope: Option<f64>,
    /// Written beside the first point, if there is room.
    pub note: String,
    pub points: Vec<Point>,
}

impl Series {
    pub fn new(
        label: impl Into<String>,
        colour: Colour,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self {
            label: label.into(),
            colour,
            stroke: None,
            marker: None,
            is_hollow: false,
            is_band: false,
            slope: None,
            note: String::new(),
            points: points.into_iter().collect(),
        }
    }

    pub fn stroked(self, stroke: Stroke) -> Self {
        Self { stroke: Some(stroke), ..self }
    }

    pub fn marked(self, marker: Marker) -> Self {
        Self { marker: Some(marker), ..self }
    }

    pub fn hollow(self) -> Self {
        Self { is_hollow: true, ..self }
    }

    pub fn banded(self) -> Self {
        Self { is_band: true, ..self }
    }

    pub fn extended(self, slope: f64) -> Self {
        Self { slope: Some(slope), ..self }
    }
}

/// The area within the axes.
pub(super) struct Frame {
    pub x: Range,
    pub y: Range,
    pub corners: [Xy; 2],
}

impl Frame {
    /// What lies outside comes to the edge.
    pub fn at(&self, x: f64, y: f64) -> Xy {
        let [(left, top), (right, bottom)] = self.corners;
        (
            left + self.x.share(x).clamp(0.0, 1.0) * (right - left),
            bottom + self.y.share(y).clamp(0.0, 1.0) * (top - bottom),
        )
    }
}

impl Series {
    pub(super) fn width(&self) -> f64 {
        if self.colour == Colour::GREY { 1.25 } else { 2.0 }
    }

    pub(super) fn draw_band(&self, scene: &mut Scene, frame: &Frame, opacity: f64) {
        let bars: Vec<(f64, (f64, f64))> =
            self.points.iter().filter_map(|point| Some((point.x, point.y_bar?))).collect();
        let low = bars.iter().map(|&(x, (low, _))| frame.at(x, low));
        let high =
            bars.iter().rev().map(|&(x, (_, high))| frame.at(x, high.min(frame.y.value(1.0))));
        if bars.len() > 1 {
            scene.polygon(low.chain(high).collect(), opacity, self.colour);
        }
    }

    pub(super) fn draw_line(&self, scene: &mut Scene, frame: &Frame) {
        let (Some(stroke), Some(first)) = (self.stroke, self.points.first()) else { return };
        let points: Vec<Xy> = match self.slope {
            None => self.points.iter().map(|point| frame.at(point.x, point.y)).collect(),
            Some(slope) => {
                // In shares of the two ranges, in which the line is cut where it leaves the unit square.
                let x = frame.x.share(first.x);
                let y = frame.y.share(first.y);
                let slope = slope * frame.x.span() / frame.y.span();
                let (from, to) = if slope > 0.0 {
                    ((x - y / slope).max(0.0), (x + (1.0 - y) / slope).min(1.0))
                } else {
                    (0.0, 1.0)
                };
                [from, to]
                    .map(|end| frame.at(frame.x.value(end), frame.y.value(y + slope * (end - x))))
                    .into()
            }
        };
        scene.line(&points, stroke, self.width(), self.colour);
    }

    pub(super) fn draw_points(&self, scene: &mut Scene, frame: &Frame, is_crowded: bool) {
        let Some(marker) = self.marker else { return };
        let mut taken = HashSet::new();
        for point in &self.points {
            let (x, y) = frame.at(point.x, point.y);
            if !taken.insert((x as i32, y as i32)) {
                continue;
            }
            let across = point.x_bar.map(|(low, high)| {
                [frame.at(low, point.y), frame.at(high.min(frame.x.value(1.0)), point.y)]
            });
            let up = point.y_bar.filter(|_| !self.is_band).map(|(low, high)| {
                [frame.at(point.x, low), frame.at(point.x, high.min(frame.y.value(1.0)))]
            });
            for bar in across.iter().chain(&up).filter(|_| !is_crowded) {
                scene.line(bar, Stroke::Solid, 1.25, self.colour);
            }
            let radius = if is_crowded {
                1.75
            } else if self.is_band {
                3.0
            } else {
                4.5
            };
            scene.marker(marker, (x, y), radius, self.is_hollow && !is_crowded, self.colour);
        }
    }
}
