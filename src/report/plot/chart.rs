//! Series on two axes, with the legend below them.

use super::axis::{Range, Scale};
use super::scene::{Anchor, Scene};
use super::series::{Frame, Series};
use super::style::{Colour, Stroke};

/// Of the area within the axes, in pixels.
const HEIGHT: f64 = 330.0;
const TICK: f64 = 5.0;
const TICK_TEXT: f64 = 15.5;
/// The room of a legend's sample.
const SAMPLE: f64 = 34.0;
/// Beyond so many points in all, markers shrink and error bars are left out, or they would hide each other.
const CROWD: usize = 400;

pub(in crate::report) struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Values to label instead of round ones, if they stand far enough apart.
    pub marks: Vec<f64>,
}

impl Axis {
    fn ticks(&self, range: Range) -> Vec<(f64, String)> {
        /// Of the axis: about a label of six characters.
        const LEAST_GAP: f64 = 0.12;
        let marks: Vec<(f64, String)> =
            self.marks.iter().map(|&mark| (mark, mark.to_string())).collect();
        let is_clear = self
            .marks
            .windows(2)
            .all(|pair| range.share(pair[1]) - range.share(pair[0]) > LEAST_GAP);
        let fits = marks
            .iter()
            .all(|(mark, label)| label.len() <= 7 && (0.0..1.0).contains(&range.share(*mark)));
        if is_clear && fits && !marks.is_empty() { marks } else { range.ticks() }
    }
}

pub(in crate::report) struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    /// Whether both axes have one range.
    pub is_square: bool,
    /// A series without points still stands in the legend. One whose points have no place does not.
    pub series: Vec<Series>,
    /// What to say instead, if no point has a place.
    pub otherwise: String,
}

impl Chart {
    pub fn scene(mut self) -> Scene {
        let (mut scene, (x_scale, y_scale)) =
            (Scene::titled(&self.title), (self.x.scale, self.y.scale));
        self.series.retain_mut(|series| {
            let was_empty = series.points.is_empty();
            series
                .points
                .retain(|point| x_scale.place(point.x).and(y_scale.place(point.y)).is_some());
            was_empty || !series.points.is_empty()
        });
        let points = || self.series.iter().flat_map(|series| &series.points);
        let is_crowded = self
            .series
            .iter()
            .filter(|series| series.stroke.is_none())
            .map(|series| series.points.len())
            .sum::<usize>()
            > CROWD;
        // On a log scale a bar that reaches nearly to 0 would take all the room.
        let ends = |scale: Scale, x: f64, bar: Option<(f64, f64)>| {
            let (low, high) = bar.filter(|_| !is_crowded).unwrap_or((x, x));
            if scale == Scale::Log {
                [x, low.max(x / 3.0), high.min(3.0 * x)]
            } else {
                [x, low, high]
            }
        };
        let (xs, ys) = (
            || points().flat_map(|p| ends(x_scale, p.x, p.x_bar)),
            || points().flat_map(|p| ends(y_scale, p.y, p.y_bar)),
        );
        let ranges = match self.is_square {
            true => Range::around(x_scale, xs().chain(ys())).map(|range| (range, range)),
            false => Range::around(x_scale, xs()).zip(Range::around(y_scale, ys())),
        };
        let Some((x, y)) = ranges else {
            scene.height += Scene::LINE;
            scene.paragraph(&self.otherwise, Colour::GREY);
            scene.height += 2.0 * Scene::LINE;
            return scene;
        };
        let widest = y
            .ticks()
            .iter()
            .map(|(_, label)| Scene::width_of(label, TICK_TEXT))
            .fold(0.0, f64::max);
        let (left, top) = (Scene::MARGIN + Scene::LINE + widest + 3.0 * TICK, scene.height + 8.0);
        let frame = Frame {
            x,
            y,
            corners: [
                (left, top),
                (
                    Scene::WIDTH - 2.0 * Scene::MARGIN,
                    top + if self.is_square { 1.25 * HEIGHT } else { HEIGHT },
                ),
            ],
        };
        self.draw_axes(&mut scene, &frame);
        self.series
            .iter()
            .filter(|series| series.is_band)
            .for_each(|series| series.draw_band(&mut scene, &frame));
        self.series.iter().for_each(|series| series.draw_line(&mut scene, &frame));
        self.series.iter().for_each(|series| series.draw_points(&mut scene, &frame, is_crowded));
        scene.frame(frame.corners, 1.0, Colour::BLACK);
        self.draw_legend(&mut scene);
        scene
    }

    fn draw_axes(&self, scene: &mut Scene, frame: &Frame) {
        let [(left, top), (right, bottom)] = frame.corners;
        for (is_x, ticks) in [(true, self.x.ticks(frame.x)), (false, self.y.ticks(frame.y))] {
            for (value, label) in ticks {
                let ((x, y), length) =
                    (frame.at(value, value), if label.is_empty() { TICK / 2.0 } else { TICK });
                let (tick, grid, place, anchor) = match is_x {
                    true => (
                        [(x, bottom), (x, bottom + length)],
                        [(x, top), (x, bottom)],
                        (x, bottom + TICK + Scene::LINE / 2.0),
                        Anchor::Middle,
                    ),
                    false => (
                        [(left, y), (left - length, y)],
                        [(left, y), (right, y)],
                        (left - 2.0 * TICK, y),
                        Anchor::Right,
                    ),
                };
                scene.line(&tick, Stroke::Solid, 1.0, Colour::BLACK);
                if !label.is_empty() {
                    scene.line(&grid, Stroke::Solid, 1.0, Colour::PALE);
                    scene.text(label, place, TICK_TEXT, anchor, Colour::BLACK);
                }
            }
        }
        scene.text(
            &self.x.label,
            ((left + right) / 2.0, bottom + TICK + 1.6 * Scene::LINE),
            Scene::TEXT,
            Anchor::Middle,
            Colour::BLACK,
        );
        scene.text(
            &self.y.label,
            (Scene::MARGIN + Scene::LINE / 2.0, (top + bottom) / 2.0),
            Scene::TEXT,
            Anchor::Upright,
            Colour::BLACK,
        );
        scene.height = bottom + TICK + 2.5 * Scene::LINE;
    }

    fn draw_legend(&self, scene: &mut Scene) {
        let (named, room): (Vec<&Series>, _) = (
            self.series.iter().filter(|series| !series.label.is_empty()).collect(),
            Scene::WIDTH - 2.0 * Scene::MARGIN,
        );
        let column = named
            .iter()
            .map(|series| Scene::width_of(&series.label, TICK_TEXT) + SAMPLE + Scene::MARGIN)
            .fold(SAMPLE, f64::max)
            .min(room);
        let rows = named.len().div_ceil((room / column) as usize).max(1);
        let left =
            (Scene::WIDTH - named.len().div_ceil(rows) as f64 * column + Scene::MARGIN) / 2.0;
        for (i, series) in named.iter().enumerate() {
            let (x, y) = (
                left + (i / rows) as f64 * column,
                scene.height + ((i % rows) as f64 + 0.5) * Scene::LINE,
            );
            if let Some(stroke) = series.stroke {
                scene.line(&[(x, y), (x + 28.0, y)], stroke, series.width(), series.colour);
            }
            if let Some(marker) = series.marker {
                scene.marker(marker, (x + 14.0, y), 4.5, series.is_hollow, series.colour);
            }
            scene.text(
                Scene::shortened(&series.label, room - SAMPLE),
                (x + SAMPLE, y),
                TICK_TEXT,
                Anchor::Left,
                Colour::BLACK,
            );
        }
        scene.height += named.len().min(rows) as f64 * Scene::LINE + Scene::MARGIN / 2.0;
    }
}
