//! Short texts beside points, placed so that they hide nothing.

use super::scene::{Anchor, Scene};
use super::series::{Frame, Series};
use super::style::Xy;

const SIZE: f64 = 12.5;
/// Half the width of a marker.
const RADIUS: f64 = 5.0;

/// The top left and the bottom right corner.
type Area = [Xy; 2];

fn around((x, y): Xy, half_width: f64, half_height: f64) -> Area {
    [(x - half_width, y - half_height), (x + half_width, y + half_height)]
}

fn overlap(a: &Area, b: &Area) -> bool {
    a[0].0 < b[1].0 && b[0].0 < a[1].0 && a[0].1 < b[1].1 && b[0].1 < a[1].1
}

/// A note goes on the first side of its point that is free, and is left out if none is.
pub(super) fn draw_notes(scene: &mut Scene, frame: &Frame, all: &[Series]) {
    let [(left, top), (right, bottom)] = frame.corners;
    let marked =
        all.iter().filter(|series| series.marker.is_some()).flat_map(|series| &series.points);
    let mut taken: Vec<Area> =
        marked.map(|point| around(frame.at(point.x, point.y), RADIUS, RADIUS)).collect();
    for series in all.iter().filter(|series| !series.note.is_empty()) {
        let Some(point) = series.points.first() else { continue };
        let (x, y) = frame.at(point.x, point.y);
        let half_width = Scene::width_of(&series.note, SIZE) / 2.0;
        let across = half_width + RADIUS + 3.0;
        let up = SIZE / 2.0 + RADIUS + 1.0;
        let sides = [(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1)];
        for (sideways, downwards) in sides {
            let centre = (x + f64::from(sideways) * across, y + f64::from(downwards) * up);
            let area = around(centre, half_width, SIZE / 2.0);
            let is_inside =
                left < area[0].0 && area[1].0 < right && top < area[0].1 && area[1].1 < bottom;
            if is_inside && !taken.iter().any(|other| overlap(&area, other)) {
                scene.text(&series.note, centre, SIZE, Anchor::Middle, series.colour);
                taken.push(area);
                break;
            }
        }
    }
}
