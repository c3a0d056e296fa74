//! A picture as a list of shapes, in pixels from the top left.

use super::font::text_width;
use super::style::{Colour, Marker, Stroke, Xy};

/// Which point of a text stands at its place. That is always halfway up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::report) enum Anchor {
    Left,
    Middle,
    Right,
    /// The middle of a text that reads upwards.
    Upright,
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Path { points: Vec<Xy>, width: f64 },
    Polygon { corners: Vec<Xy>, opacity: f64 },
    Rectangle([Xy; 2]),
    Disc { centre: Xy, radius: f64 },
    Text { text: String, at: Xy, size: f64, anchor: Anchor },
}

#[derive(Clone, Debug)]
pub(in crate::report) struct Scene {
    pub height: f64,
    pub(super) shapes: Vec<(Shape, Colour)>,
}

impl Scene {
    /// At the width of a paper's column, text of the usual size comes out at about 7 points.
    pub const WIDTH: f64 = 640.0;
    pub const TEXT: f64 = 17.0;
    /// Of ticks and legends.
    pub const SMALL_TEXT: f64 = 15.5;
    pub const MARGIN: f64 = 14.0;
    pub const LINE: f64 = 22.0;

    /// Its height is that of the title so far.
    pub fn titled(title: &str) -> Self {
        let mut scene = Self { height: Self::MARGIN, shapes: Vec::new() };
        scene.paragraph(title, Colour::BLACK);
        scene
    }

    /// Adds centred lines at the bottom, at most three.
    pub fn paragraph(&mut self, text: &str, colour: Colour) {
        let room = Self::WIDTH - 2.0 * Self::MARGIN;
        let mut lines = Vec::<String>::new();
        for word in text.split(' ') {
            let is_last = lines.len() == 3;
            match lines.last_mut() {
                Some(line)
                    if is_last || text_width(&format!("{line} {word}"), Self::TEXT) <= room =>
                {
                    *line = format!("{line} {word}")
                }
                _ => lines.push(word.to_owned()),
            }
        }
        for line in lines {
            self.text(
                Self::shortened(&line, Self::TEXT, room),
                (Self::WIDTH / 2.0, self.height + Self::LINE / 2.0),
                Self::TEXT,
                Anchor::Middle,
                colour,
            );
            self.height += Self::LINE;
        }
    }

    pub fn width_of(text: &str, size: f64) -> f64 {
        text_width(text, size)
    }

    /// With an ellipsis if it does not fit.
    pub fn shortened(text: &str, size: f64, room: f64) -> String {
        // No line holds more, and a name may be of any length.
        let mut kept: String = text.chars().take(200).collect();
        if kept.len() == text.len() && text_width(text, size) <= room {
            return kept;
        }
        while text_width(&format!("{kept}…"), size) > room && kept.pop().is_some() {}
        kept + "…"
    }

    pub fn text(
        &mut self,
        text: impl Into<String>,
        at: Xy,
        size: f64,
        anchor: Anchor,
        colour: Colour,
    ) {
        self.shapes.push((Shape::Text { text: text.into(), at, size, anchor }, colour));
    }

    pub fn rectangle(&mut self, corners: [Xy; 2], colour: Colour) {
        self.shapes.push((Shape::Rectangle(corners), colour));
    }

    pub fn frame(&mut self, [(left, top), (right, bottom)]: [Xy; 2], width: f64, colour: Colour) {
        self.line(
            &[
                (left, top),
                (right, top),
                (right, bottom),
                (left, bottom),
                (left, top),
                (right, top),
            ],
            Stroke::Solid,
            width,
            colour,
        );
    }

    pub fn polygon(&mut self, corners: Vec<Xy>, opacity: f64, colour: Colour) {
        self.shapes.push((Shape::Polygon { corners, opacity }, colour));
    }

    pub fn marker(
        &mut self,
        marker: Marker,
        centre: Xy,
        radius: f64,
        is_hollow: bool,
        colour: Colour,
    ) {
        let layers = [Some((radius, colour)), is_hollow.then_some((0.62 * radius, Colour::WHITE))];
        for (radius, colour) in layers.into_iter().flatten() {
            match marker {
                Marker::Circle => self.shapes.push((Shape::Disc { centre, radius }, colour)),
                _ => self.polygon(marker.corners(centre, radius), 1.0, colour),
            }
        }
    }

    pub fn line(&mut self, points: &[Xy], stroke: Stroke, width: f64, colour: Colour) {
        let (dash, period) = match stroke {
            Stroke::Solid => {
                return self.shapes.push((Shape::Path { points: points.to_vec(), width }, colour));
            }
            Stroke::Dashed => (7.0, 11.0),
            Stroke::Dotted => (2.0, 5.0),
            Stroke::LongDashed => (18.0, 24.0),
        };
        // Where the next dash begins, along the current segment.
        let mut next = 0.0;
        for ends in points.windows(2) {
            let dx = ends[1].0 - ends[0].0;
            let dy = ends[1].1 - ends[0].1;
            let length = dx.hypot(dy);
            let along = |distance: f64| {
                (
                    ends[0].0 + dx * distance.clamp(0.0, length) / length,
                    ends[0].1 + dy * distance.clamp(0.0, length) / length,
                )
            };
            while next < length && length > 0.0 {
                self.shapes.push((
                    Shape::Path { points: vec![along(next), along(next + dash)], width },
                    colour,
                ));
                if next + dash > length {
                    break;
                }
                next += period;
            }
            next -= length;
        }
    }
}
