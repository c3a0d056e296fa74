//! Pictures, laid out as plain shapes that plotters then draws as SVG or PNG. Knows no results.
//!
//! Plotters' own charts clamp what is out of range, hang on an infinite bound, and have poor ticks on a log axis and a legend
//! over the data.

mod axis;
mod chart;
mod font;
mod legend;
mod notes;
#[cfg(feature = "pdf")]
mod pdf;
mod render;
mod scene;
mod series;
mod style;

pub(super) use axis::{Scale, linear_ticks};
pub(super) use chart::{Axis, Chart, Panel};
pub(super) use scene::{Anchor, Scene};
pub(super) use series::{Point, Series};
pub(super) use style::{Colour, Marker, Stroke, Xy, diverging, nth_stroke, nth_style};
