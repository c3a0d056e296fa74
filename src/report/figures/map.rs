//! A grid world, coloured by the bias of each square's greedy actions.

use std::collections::BTreeMap;

use super::Figure;
use crate::mdp::GridMap;
use crate::report::number::significant;
use crate::report::plot::{Anchor, Colour, Marker, Scene, Stroke, Xy, diverging, linear_ticks};
use crate::study::Status;

/// In pixels: the most that the map and a square may take, and the least in which a number and a mark can be read.
const MAX_HEIGHT: f64 = 560.0;
const MAX_SQUARE: f64 = 96.0;
const FOR_NUMBER: f64 = 64.0;
const FOR_MARKS: f64 = 9.0;
/// Cells that would be smaller than this are thinned out.
const MIN_SQUARE: f64 = 3.0;
const WALL: Colour = Colour(70, 70, 70);
const NO_STATE: Colour = Colour(190, 190, 190);

pub(super) struct Map<'a> {
    pub grid: &'a GridMap,
    pub entries: &'a [(String, String)],
    pub fixed_point: &'a [f64],
    pub status: &'a [Status],
    pub bias: &'a [Option<f64>],
}

/// A state's greedy actions at the fixed point.
struct MapSquare {
    moves: Vec<(f64, f64)>,
    /// Their mean; `None` unless all are ok.
    bias: Option<f64>,
}

impl Map<'_> {
    fn squares(&self) -> BTreeMap<usize, MapSquare> {
        let all: Vec<usize> = (0..self.entries.len()).collect();
        let square = |row: &[usize]| {
            let top = row.iter().map(|&entry| self.fixed_point[entry]).fold(f64::MIN, f64::max);
            let greedy: Vec<usize> =
                row.iter().copied().filter(|&entry| self.fixed_point[entry] == top).collect();
            let step =
                |&entry: &usize| {
                    self.grid.moves.iter().find(|(name, ..)| *name == self.entries[entry].1).map(
                        |&(_, right, down)| (f64::from(right.signum()), f64::from(down.signum())),
                    )
                };
            let sum: Option<f64> = greedy
                .iter()
                .map(|&entry| self.bias[entry].filter(|_| self.status[entry] == Status::Ok))
                .sum();
            Some((
                self.entries[row[0]].0.parse().ok()?,
                MapSquare {
                    moves: greedy.iter().filter_map(step).collect(),
                    bias: sum.map(|sum| sum / greedy.len() as f64),
                },
            ))
        };
        all.chunk_by(|&a, &b| self.entries[a].0 == self.entries[b].0).filter_map(square).collect()
    }

    pub fn figure(&self, name: &str, title: &str, quantity: &str) -> Option<Figure> {
        let width = self.grid.rows.first()?.chars().count().max(1);
        let height = self.grid.rows.len();
        let squares = self.squares();
        let mut scene = Scene::titled(title);
        let largest = squares
            .values()
            .filter_map(|square| square.bias)
            .fold(0.0, |largest, bias| bias.abs().max(largest));
        // What is as small as the rounding of Q gets no colour.
        let rounding = 1e-10 * self.fixed_point.iter().fold(0.0, |size, q| q.abs().max(size));
        let largest = if largest > rounding { largest } else { 0.0 };
        let fitting = ((Scene::WIDTH - 2.0 * Scene::MARGIN) / width as f64)
            .min(MAX_HEIGHT / height as f64)
            .min(MAX_SQUARE);
        let stride = (MIN_SQUARE / fitting).ceil() as usize;
        let size = fitting * stride as f64;
        let top = scene.height + 8.0;
        let left = (Scene::WIDTH - width.div_ceil(stride) as f64 * size) / 2.0;
        let bottom = top + height.div_ceil(stride) as f64 * size;
        let mut states = Vec::new();
        for (row, tiles) in self.grid.rows.iter().enumerate().step_by(stride) {
            for (column, tile) in tiles.chars().take(width).enumerate().step_by(stride) {
                let x = left + (column / stride) as f64 * size;
                let y = top + (row / stride) as f64 * size;
                let square = squares.get(&(row * width + column));
                let is_wall = self.grid.walls.contains(&tile);
                let gap = if size >= FOR_MARKS { 0.5 } else { 0.0 };
                let shade = |square: &MapSquare| {
                    square.bias.map_or(Colour::PALE, |bias| {
                        diverging(if largest > 0.0 { bias / largest } else { 0.0 })
                    })
                };
                scene.rectangle([(x, y), (x + size, y + size)], NO_STATE);
                scene.rectangle(
                    [(x + gap, y + gap), (x + size - gap, y + size - gap)],
                    square.map_or(if is_wall { WALL } else { NO_STATE }, shade),
                );
                let symbol = tile.escape_debug().to_string();
                match square {
                    Some(square) => states.push((square, (x, y), symbol)),
                    None if !is_wall && size >= 2.0 * FOR_MARKS => scene.text(
                        symbol,
                        (x + size / 2.0, y + size / 2.0),
                        (0.5 * size).min(26.0),
                        Anchor::Middle,
                        Colour::BLACK,
                    ),
                    None => {}
                }
            }
        }
        for (square, corner, symbol) in states.into_iter().filter(|_| size >= FOR_MARKS) {
            square.draw(&mut scene, corner, size, &symbol, largest > 0.0);
        }
        scene.frame([(left, top), (Scene::WIDTH - left, bottom)], 1.0, Colour::BLACK);
        scene.height = bottom + Scene::MARGIN;
        draw_key(
            &mut scene,
            largest,
            quantity,
            squares.values().any(|square| square.bias.is_some()),
            size >= FOR_MARKS,
        );
        let thinned = if stride > 1 {
            format!(" Only one row and column in {stride} is drawn.")
        } else {
            String::new()
        };
        Some(Figure::new(
            name,
            scene,
            format!(
                "The {quantity} of each square's greedy action at the fixed point, or the mean over tied ones. Dark grey is a wall, and mid grey any other tile that is no state.{thinned}"
            ),
        ))
    }
}

impl MapSquare {
    fn draw(&self, scene: &mut Scene, (left, top): Xy, size: f64, symbol: &str, has_bias: bool) {
        let has_number = size >= FOR_NUMBER;
        let centre = (left + size / 2.0, top + size * if has_number { 0.4 } else { 0.5 });
        let reach = size * if has_number { 0.27 } else { 0.36 };
        let colour = if self.bias.is_some() { Colour::BLACK } else { Colour::GREY };
        for &(dx, dy) in &self.moves {
            let back = if self.moves.len() > 1 { 0.0 } else { reach };
            draw_arrow(
                scene,
                (centre.0 - dx * back, centre.1 - dy * back),
                (dx, dy),
                back + reach,
                size,
                colour,
            );
        }
        if self.moves.len() > 1 {
            scene.marker(Marker::Circle, centre, (0.13 * size).min(7.0), true, colour);
        }
        if has_number {
            let number = self.bias.map_or_else(
                || "not ok".to_owned(),
                |bias| significant(if has_bias { bias } else { 0.0 }, 2).replace('-', "−"),
            );
            scene.text(
                number,
                (centre.0, top + 0.85 * size),
                (0.2 * size).min(16.0),
                Anchor::Middle,
                colour,
            );
        }
        if symbol == "S" && size >= 4.0 * FOR_MARKS {
            scene.text(symbol, (left + 3.0, top + 9.0), 14.0, Anchor::Left, Colour::BLACK);
        }
    }
}

fn draw_arrow(scene: &mut Scene, from: Xy, (dx, dy): Xy, length: f64, size: f64, colour: Colour) {
    let head = (0.22 * size).min(11.0);
    let at = |along: f64, aside: f64| {
        (from.0 + dx * along - dy * aside, from.1 + dy * along + dx * aside)
    };
    scene.line(
        &[from, at(length - head, 0.0)],
        Stroke::Solid,
        (size / 24.0).clamp(0.75, 2.0),
        colour,
    );
    scene.polygon(
        vec![at(length, 0.0), at(length - head, head / 2.0), at(length - head, -head / 2.0)],
        1.0,
        colour,
    );
}

/// The colour scale, and what the marks mean.
fn draw_key(scene: &mut Scene, largest: f64, quantity: &str, has_ok: bool, has_marks: bool) {
    const STEPS: u32 = 80;
    let left = 110.0;
    let width = Scene::WIDTH - 220.0;
    let top = scene.height;
    if largest > 0.0 {
        for step in 0..STEPS {
            let x = |step: u32| left + width * f64::from(step) / f64::from(STEPS);
            scene.rectangle(
                [(x(step), top), (x((step + 2).min(STEPS)), top + 14.0)],
                diverging(f64::from(2 * step + 1) / f64::from(STEPS) - 1.0),
            );
        }
        scene.frame([(left, top), (left + width, top + 14.0)], 1.0, Colour::BLACK);
        for (value, label) in linear_ticks(-largest, largest) {
            let x = left + width * (1.0 + value / largest) / 2.0;
            scene.line(&[(x, top + 14.0), (x, top + 19.0)], Stroke::Solid, 1.0, Colour::BLACK);
            scene.text(label, (x, top + 30.0), 15.5, Anchor::Middle, Colour::BLACK);
        }
        scene.height += 42.0;
    }
    let remark = match (has_ok, largest > 0.0) {
        (false, _) => ": no square is ok",
        (true, false) => ": 0 wherever it is ok",
        (true, true) => "",
    };
    scene.paragraph(&format!("{quantity}{remark}"), Colour::BLACK);
    let y = scene.height + Scene::LINE;
    if has_marks {
        draw_arrow(scene, (100.0, y), (1.0, 0.0), 26.0, 48.0, Colour::BLACK);
        scene.text("greedy action", (134.0, y), 15.5, Anchor::Left, Colour::BLACK);
        scene.marker(Marker::Circle, (290.0, y), 6.0, true, Colour::BLACK);
        scene.text("tied actions", (304.0, y), 15.5, Anchor::Left, Colour::BLACK);
    }
    let x = if has_marks { 440.0 } else { 285.0 };
    scene.rectangle([(x, y - 8.0), (x + 16.0, y + 8.0)], Colour::PALE);
    scene.frame([(x, y - 8.0), (x + 16.0, y + 8.0)], 1.0, NO_STATE);
    scene.text("not ok", (x + 24.0, y), 15.5, Anchor::Left, Colour::BLACK);
    scene.height = y + Scene::LINE;
}
