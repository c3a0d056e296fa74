//! Series on two axes, in one panel or several, with the legend below them.

use super::axis::{Range, Scale};
use super::legend::draw_legend;
use super::notes::draw_notes;
use super::scene::{Anchor, Scene};
use super::series::{Frame, Series};
use super::style::{Colour, Stroke};

/// Of the area within the axes, in pixels, with one, two and three panels side by side.
const HEIGHTS: [f64; 3] = [330.0, 220.0, 150.0];
const BAND_OPACITY: f64 = 0.16;
/// Many bands share this, so that the lines still show where all of them overlap.
const ALL_BANDS_OPACITY: f64 = 0.64;
const TICK: f64 = 5.0;
/// Between panels.
const GAP: f64 = 20.0;
/// Beyond so many points in all, markers shrink and error bars are left out, or they would hide each other.
const CROWD: usize = 400;

pub(in crate::report) struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Values to mark instead of round ones, each with its label.
    pub marks: Vec<(f64, String)>,
}

impl Axis {
    /// Marks these values, if they are few and short enough.
    pub fn mark(&mut self, values: &[f64]) {
        /// As many labels of so many characters as fit across a picture.
        const MAX_MARKS: usize = 9;
        const MAX_LENGTH: usize = 7;
        let marks: Vec<(f64, String)> =
            values.iter().map(|&value| (value, value.to_string().replace('-', "−"))).collect();
        if marks.len() <= MAX_MARKS
            && marks.iter().all(|(_, label)| label.chars().count() <= MAX_LENGTH)
        {
            self.marks = marks;
        }
    }

    /// The ticks along so many pixels. A label is left out where it would touch the one before; `size` gives its extent.
    fn ticks(&self, range: Range, length: f64, size: impl Fn(&str) -> f64) -> Vec<(f64, String)> {
        let mut ticks = self.marks.clone();
        ticks.retain(|&(value, _)| (0.0..1.0).contains(&range.share(value)));
        if ticks.is_empty() {
            ticks = range.ticks();
        }
        let mut free_from = f64::NEG_INFINITY;
        for (value, label) in ticks.iter_mut().filter(|(_, label)| !label.is_empty()) {
            let middle = range.share(*value) * length;
            if middle - size(label) / 2.0 < free_from {
                label.clear();
            } else {
                free_from = middle + size(label) / 2.0 + TICK;
            }
        }
        ticks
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

/// One of several small charts that share their axes and their legend.
pub(in crate::report) struct Panel {
    pub title: String,
    pub series: Vec<Series>,
}

impl Chart {
    pub fn scene(mut self) -> Scene {
        let series = std::mem::take(&mut self.series);
        self.in_panels(vec![Panel { title: String::new(), series }])
    }

    /// The chart's own series then stand only in the legend.
    pub fn in_panels(self, mut panels: Vec<Panel>) -> Scene {
        let mut scene = Scene::titled(&self.title);
        for panel in &mut panels {
            panel.series.retain_mut(|series| {
                let was_empty = series.points.is_empty();
                series.points.retain(|point| {
                    self.x.scale.place(point.x).and(self.y.scale.place(point.y)).is_some()
                });
                was_empty || !series.points.is_empty()
            });
        }
        let all_series = || panels.iter().flat_map(|panel| &panel.series);
        let scattered =
            all_series().filter(|series| series.stroke.is_none()).map(|series| series.points.len());
        let is_crowded = scattered.sum::<usize>() > CROWD * panels.len();
        let Some((x, y)) = self.ranges(all_series(), is_crowded) else {
            scene.height += Scene::LINE;
            scene.paragraph(&self.otherwise, Colour::GREY);
            scene.height += 2.0 * Scene::LINE;
            return scene;
        };

        let columns = match panels.len() {
            1 => 1,
            2 | 4 => 2,
            _ => 3,
        };
        let height = HEIGHTS[columns - 1] * if self.is_square { 1.25 } else { 1.0 };
        let y_ticks = self.y.ticks(y, height, |_| Scene::SMALL_TEXT);
        let widest = y_ticks
            .iter()
            .map(|(_, label)| Scene::width_of(label, Scene::SMALL_TEXT))
            .fold(0.0, f64::max);
        let left = Scene::MARGIN + Scene::LINE + widest + 3.0 * TICK;
        let right = Scene::WIDTH - 2.0 * Scene::MARGIN;
        let width = (right - left + GAP) / columns as f64 - GAP;
        let x_ticks = self.x.ticks(x, width, |label| Scene::width_of(label, Scene::SMALL_TEXT));
        let title_room =
            if panels.iter().any(|panel| !panel.title.is_empty()) { Scene::LINE } else { 0.0 };
        let top = scene.height + 8.0 + title_room;
        let mut bottom = top;
        for (i, panel) in panels.iter().enumerate() {
            let own_left = left + (i % columns) as f64 * (width + GAP);
            let own_top = top + (i / columns) as f64 * (height + GAP / 2.0 + title_room);
            bottom = own_top + height;
            let frame = Frame { x, y, corners: [(own_left, own_top), (own_left + width, bottom)] };
            // Only the lowest panel of a column has room for labels below it.
            draw_x_ticks(&mut scene, &frame, &x_ticks, i + columns >= panels.len());
            draw_y_ticks(&mut scene, &frame, &y_ticks, i % columns == 0);
            panel.draw(&mut scene, &frame, is_crowded);
        }
        let below = ((left + right) / 2.0, bottom + TICK + 1.6 * Scene::LINE);
        scene.text(&self.x.label, below, Scene::TEXT, Anchor::Middle, Colour::BLACK);
        let beside = (Scene::MARGIN + Scene::LINE / 2.0, (top + bottom) / 2.0);
        scene.text(&self.y.label, beside, Scene::TEXT, Anchor::Upright, Colour::BLACK);
        scene.height = bottom + TICK + 2.5 * Scene::LINE;
        draw_legend(&mut scene, all_series().chain(&self.series));
        scene
    }

    fn ranges<'a>(
        &self,
        series: impl Iterator<Item = &'a Series>,
        is_crowded: bool,
    ) -> Option<(Range, Range)> {
        // On a log scale a bar that reaches nearly to 0 would take all the room.
        let ends = |scale: Scale, x: f64, bar: Option<(f64, f64)>| {
            let (low, high) = bar.filter(|_| !is_crowded).unwrap_or((x, x));
            if scale == Scale::Log {
                [x, low.max(x / 3.0), high.min(3.0 * x)]
            } else {
                [x, low, high]
            }
        };
        let mut xs = Vec::new();
        let mut ys = Vec::new();
        for point in series.flat_map(|series| &series.points) {
            xs.extend(ends(self.x.scale, point.x, point.x_bar));
            ys.extend(ends(self.y.scale, point.y, point.y_bar));
        }
        if self.is_square {
            return Range::around(self.x.scale, xs.into_iter().chain(ys))
                .map(|range| (range, range));
        }
        Range::around(self.x.scale, xs.into_iter()).zip(Range::around(self.y.scale, ys.into_iter()))
    }
}

impl Panel {
    fn draw(&self, scene: &mut Scene, frame: &Frame, is_crowded: bool) {
        let banded: Vec<&Series> = self.series.iter().filter(|series| series.is_band).collect();
        let opacity = BAND_OPACITY.min(ALL_BANDS_OPACITY / banded.len() as f64);
        for series in banded {
            series.draw_band(scene, frame, opacity);
        }
        for series in &self.series {
            series.draw_line(scene, frame);
        }
        for series in &self.series {
            series.draw_points(scene, frame, is_crowded);
        }
        draw_notes(scene, frame, &self.series);
        scene.frame(frame.corners, 1.0, Colour::BLACK);
        if !self.title.is_empty() {
            let [(left, top), (right, _)] = frame.corners;
            // A long title shrinks by up to a quarter before it is cut.
            let room = right - left + GAP / 2.0;
            let size = Scene::SMALL_TEXT
                * (0.98 * room / Scene::width_of(&self.title, Scene::SMALL_TEXT)).clamp(0.75, 1.0);
            let above = ((left + right) / 2.0, top - Scene::LINE / 2.0);
            scene.text(
                Scene::shortened(&self.title, size, room),
                above,
                size,
                Anchor::Middle,
                Colour::BLACK,
            );
        }
    }
}

/// A tick without a label is a minor one, and has no line across the frame.
fn draw_x_ticks(scene: &mut Scene, frame: &Frame, ticks: &[(f64, String)], has_labels: bool) {
    let [(_, top), (_, bottom)] = frame.corners;
    for (value, label) in ticks {
        let (x, _) = frame.at(*value, 0.0);
        let length = if label.is_empty() { TICK / 2.0 } else { TICK };
        scene.line(&[(x, bottom), (x, bottom + length)], Stroke::Solid, 1.0, Colour::BLACK);
        if label.is_empty() {
            continue;
        }
        scene.line(&[(x, top), (x, bottom)], Stroke::Solid, 1.0, Colour::PALE);
        if has_labels {
            scene.text(
                label,
                (x, bottom + TICK + Scene::LINE / 2.0),
                Scene::SMALL_TEXT,
                Anchor::Middle,
                Colour::BLACK,
            );
        }
    }
}

fn draw_y_ticks(scene: &mut Scene, frame: &Frame, ticks: &[(f64, String)], has_labels: bool) {
    let [(left, _), (right, _)] = frame.corners;
    for (value, label) in ticks {
        let (_, y) = frame.at(0.0, *value);
        let length = if label.is_empty() { TICK / 2.0 } else { TICK };
        scene.line(&[(left, y), (left - length, y)], Stroke::Solid, 1.0, Colour::BLACK);
        if label.is_empty() {
            continue;
        }
        scene.line(&[(left, y), (right, y)], Stroke::Solid, 1.0, Colour::PALE);
        if has_labels {
            scene.text(
                label,
                (left - 2.0 * TICK, y),
                Scene::SMALL_TEXT,
                Anchor::Right,
                Colour::BLACK,
            );
        }
    }
}
