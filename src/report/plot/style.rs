//! Colours, markers and strokes.

use std::f64::consts::TAU;

pub(in crate::report) type Xy = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::report) struct Colour(pub u8, pub u8, pub u8);

/// Those with hues are Okabe and Ito's, which readers with any common colour blindness tell apart.
impl Colour {
    pub const BLUE: Self = Self(0, 114, 178);
    pub const VERMILION: Self = Self(213, 94, 0);
    pub const GREEN: Self = Self(0, 158, 115);
    pub const PURPLE: Self = Self(204, 121, 167);
    pub const ORANGE: Self = Self(230, 159, 0);
    pub const SKY: Self = Self(86, 180, 233);
    pub const BLACK: Self = Self(25, 25, 25);
    pub const GREY: Self = Self(125, 125, 125);
    pub const PALE: Self = Self(232, 232, 232);
    pub const WHITE: Self = Self(255, 255, 255);

    /// The n-th of so many shades of it, from dark to light.
    pub fn shade(self, n: usize, count: usize) -> Self {
        /// Beyond this, a shade would be hard to tell from black or from the paper.
        const MOST: f64 = 0.55;
        let place = if count > 1 { 2.0 * n as f64 / (count - 1) as f64 - 1.0 } else { 0.0 };
        self.towards(if place < 0.0 { Self::BLACK } else { Self::WHITE }, MOST * place.abs())
    }

    fn towards(self, other: Self, share: f64) -> Self {
        let mix =
            |a: u8, b: u8| (f64::from(a) + share * (f64::from(b) - f64::from(a))).round() as u8;
        Self(mix(self.0, other.0), mix(self.1, other.1), mix(self.2, other.2))
    }
}

/// Blue at −1, white at 0 and vermilion at 1; light enough throughout for black marks to show on it.
pub(in crate::report) fn diverging(x: f64) -> Colour {
    Colour::WHITE
        .towards(if x < 0.0 { Colour::BLUE } else { Colour::VERMILION }, 0.85 * x.abs().min(1.0))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::report) enum Marker {
    Circle,
    Square,
    Diamond,
    Triangle,
    /// Pointing down, for a value that is only known to be below it.
    Limit,
}

impl Marker {
    /// The corners about a centre; none for a circle.
    pub(super) fn corners(self, (x, y): Xy, radius: f64) -> Vec<Xy> {
        // The radii make the areas about equal.
        let (count, turn, radius) = match self {
            Self::Circle => (0, 0.0, radius),
            Self::Square => (4, 0.125, 1.25 * radius),
            Self::Diamond => (4, 0.0, 1.3 * radius),
            Self::Triangle => (3, -0.25, 1.4 * radius),
            Self::Limit => (3, 0.25, 1.4 * radius),
        };
        (0..count)
            .map(|i| TAU * (turn + f64::from(i) / f64::from(count)))
            .map(|angle| (x + radius * angle.cos(), y + radius * angle.sin()))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::report) enum Stroke {
    Solid,
    Dashed,
    Dotted,
    LongDashed,
}

/// Four strokes that differ in grey.
pub(in crate::report) fn nth_stroke(n: usize) -> Stroke {
    [Stroke::Solid, Stroke::Dashed, Stroke::Dotted, Stroke::LongDashed][n % 4]
}

/// Twelve colours, which are Okabe and Ito's seven and five of Paul Tol's, and four markers. 48 series differ, and the first
/// four do in grey too.
pub(in crate::report) fn nth_style(n: usize) -> (Colour, Marker) {
    const COLOURS: [Colour; 12] = [
        Colour::BLUE,
        Colour::VERMILION,
        Colour::GREEN,
        Colour::PURPLE,
        Colour::ORANGE,
        Colour::SKY,
        Colour(136, 34, 85),
        Colour(153, 153, 51),
        Colour(51, 34, 136),
        Colour(102, 51, 0),
        Colour(17, 85, 34),
        Colour::BLACK,
    ];
    const MARKERS: [Marker; 4] =
        [Marker::Circle, Marker::Square, Marker::Diamond, Marker::Triangle];
    (COLOURS[n % COLOURS.len()], MARKERS[(n + n / COLOURS.len()) % MARKERS.len()])
}
