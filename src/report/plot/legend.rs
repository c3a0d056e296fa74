//! The legend, in columns below a chart.

use super::scene::{Anchor, Scene};
use super::series::Series;
use super::style::Colour;

/// The length of the sample of a line.
const SAMPLE: f64 = 28.0;
/// Where the label begins.
const INDENT: f64 = 34.0;

/// Each label stands once, with the look of the first series that has it.
pub(super) fn draw_legend<'a>(scene: &mut Scene, all: impl Iterator<Item = &'a Series>) {
    let mut named: Vec<&Series> = Vec::new();
    for series in all {
        if !series.label.is_empty() && named.iter().all(|earlier| earlier.label != series.label) {
            named.push(series);
        }
    }
    let room = Scene::WIDTH - 2.0 * Scene::MARGIN;
    let widths = named
        .iter()
        .map(|series| Scene::width_of(&series.label, Scene::SMALL_TEXT) + INDENT + Scene::MARGIN);
    let column = widths.fold(INDENT, f64::max).min(room);
    let rows = named.len().div_ceil((room / column) as usize).max(1);
    let left = (Scene::WIDTH - named.len().div_ceil(rows) as f64 * column + Scene::MARGIN) / 2.0;
    for (i, series) in named.iter().enumerate() {
        let x = left + (i / rows) as f64 * column;
        let y = scene.height + ((i % rows) as f64 + 0.5) * Scene::LINE;
        if let Some(stroke) = series.stroke {
            scene.line(&[(x, y), (x + SAMPLE, y)], stroke, series.width(), series.colour);
        }
        if let Some(marker) = series.marker {
            scene.marker(marker, (x + SAMPLE / 2.0, y), 4.5, series.is_hollow, series.colour);
        }
        let label = Scene::shortened(&series.label, Scene::SMALL_TEXT, room - INDENT);
        scene.text(label, (x + INDENT, y), Scene::SMALL_TEXT, Anchor::Left, Colour::BLACK);
    }
    scene.height += named.len().min(rows) as f64 * Scene::LINE + Scene::MARGIN / 2.0;
}
