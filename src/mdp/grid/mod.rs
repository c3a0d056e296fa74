//! Grid worlds drawn as a text map.

mod show;

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::error::PathStep::{Field, Index};
use super::fields::{as_written, pairs};
use super::limits::{
    MAX_STATES, check_count, check_fraction, check_noise, check_reward, check_sizes,
};
use super::origin::GridOrigin;
use super::{Dynamics, Mdp, MdpError, MdpErrorKind, Outcome};
use crate::message::Message;
use crate::sa::Noise;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Grid {
    #[serde(default)]
    pub name: String,
    pub discount: f64,
    #[serde(default)]
    pub features: Option<super::features::WrittenFeatures>,
    map: Vec<String>,
    #[serde(default, deserialize_with = "pairs")]
    tiles: Vec<(char, Tile)>,
    /// What a move pays, unless the tile that it ends on says otherwise.
    #[serde(default)]
    reward: f64,
    #[serde(default)]
    noise: Noise,
    /// The probability of moving at a right angle to the chosen direction, half to each side.
    #[serde(default)]
    slip: f64,
    #[serde(default = "compass", deserialize_with = "pairs")]
    actions: Vec<(String, Direction)>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tile {
    kind: TileKind,
    /// Left out, these two are the grid's. Written as `None`, they are no reward and no noise.
    #[serde(deserialize_with = "as_written")]
    reward: Option<Option<f64>>,
    #[serde(deserialize_with = "as_written")]
    noise: Option<Option<Noise>>,
}

impl Tile {
    /// The reward that replaces the grid's, if the tile has one.
    fn own_reward(self) -> Option<f64> {
        self.reward.map(|written| written.unwrap_or(0.0))
    }

    /// The noise that replaces the grid's, if the tile has one.
    fn own_noise(self) -> Option<Noise> {
        self.noise.map(|written| written.unwrap_or(Noise::None))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
enum TileKind {
    #[default]
    Floor,
    Start,
    /// A move into it, or off the map, stays in place.
    Wall,
    /// Entering it ends the episode.
    Terminal,
    /// Entering it puts the agent back on a start tile, within the same episode.
    SendBack,
    /// A state whose every action pays the tile's reward and ends the episode.
    Exit,
}

#[derive(Clone, Copy, Debug, Deserialize)]
enum Direction {
    Left,
    Down,
    Right,
    Up,
}

impl Direction {
    /// Down, and to the right.
    fn step(self) -> (isize, isize) {
        match self {
            Self::Left => (0, -1),
            Self::Down => (1, 0),
            Self::Right => (0, 1),
            Self::Up => (-1, 0),
        }
    }
}

fn compass() -> Vec<(String, Direction)> {
    use Direction::{Down, Left, Right, Up};
    [("left", Left), ("down", Down), ("right", Right), ("up", Up)]
        .map(|(name, way)| (name.to_owned(), way))
        .into()
}

/// The map with its tiles looked up. Cells are numbered row by row from the top left.
struct Layout {
    width: usize,
    squares: Vec<Tile>,
    /// The state of each square that an agent can stand on.
    state_of: Vec<Option<usize>>,
    start: Vec<(usize, f64)>,
}

impl Layout {
    /// The squares that a move can end on, with their probabilities.
    fn moves(
        &self,
        square: usize,
        direction: Direction,
        slip: f64,
    ) -> impl Iterator<Item = (usize, f64)> {
        let (down, right) = direction.step();
        let neighbour = move |down: isize, right: isize| {
            let row = (square / self.width).checked_add_signed(down)?;
            let column = (square % self.width)
                .checked_add_signed(right)
                .filter(|&column| column < self.width)?;
            let to = row * self.width + column;
            (self.squares.get(to)?.kind != TileKind::Wall).then_some(to)
        };
        [(down, right, 1.0 - slip), (right, down, slip / 2.0), (-right, -down, slip / 2.0)]
            .into_iter()
            .filter(|&(_, _, p)| p > 0.0)
            .map(move |(down, right, p)| (neighbour(down, right).unwrap_or(square), p))
    }
}

impl Grid {
    pub fn build(self) -> Result<Mdp, MdpError> {
        self.check_moves()?;
        let layout = self.layout()?;
        let squares: Vec<usize> =
            (0..layout.squares.len()).filter(|&square| layout.state_of[square].is_some()).collect();
        self.check_size(&layout, &squares).map_err(|kind| kind.in_field("map"))?;

        let mut dynamics = Dynamics::new(self.discount, layout.start.clone());
        for &square in &squares {
            for &(_, direction) in self.actions.iter() {
                dynamics.push_entry(self.outcomes(&layout, square, direction));
            }
            dynamics.end_state();
        }
        let actions = squares
            .iter()
            .flat_map(|_| self.actions.iter().map(|(name, _)| name.clone()))
            .collect();
        let mut mdp = Mdp::new(
            self.name.clone(),
            squares.iter().map(usize::to_string).collect(),
            actions,
            dynamics,
        )?;
        mdp.origin.assumptions = self.assumptions();
        let is_terminal = |&square: &usize| layout.squares[square].kind == TileKind::Terminal;
        let terminal_squares = (0..layout.squares.len()).filter(is_terminal).collect();
        let mut ron = String::new();
        self.write(&mut ron).expect("a string takes any text");
        mdp.origin.grid = Some(Box::new(GridOrigin { ron, map: self.picture(), terminal_squares }));
        Ok(mdp)
    }

    /// `reward: None` could also be meant as "the grid's reward", so the reading is said where the two differ.
    fn assumptions(&self) -> Vec<Message> {
        let mut assumptions: Vec<Message> = Vec::new();
        for (symbol, tile) in &self.tiles {
            if tile.reward == Some(None) && tile.kind != TileKind::Wall && self.reward != 0.0 {
                assumptions.push(format!(
                    "`reward: None` on the tile {symbol:?} was taken as a reward of 0. Leave the field out for the grid's reward of {}.",
                    self.reward
                ).into());
            }
        }
        assumptions
    }

    fn outcomes(&self, layout: &Layout, square: usize, direction: Direction) -> Vec<Outcome> {
        let paying = |tile: Tile, probability: f64, next: Option<usize>| Outcome {
            probability,
            reward: tile.own_reward().unwrap_or(self.reward),
            noise: tile.own_noise().unwrap_or(self.noise),
            next,
        };
        if layout.squares[square].kind == TileKind::Exit {
            return vec![paying(layout.squares[square], 1.0, None)];
        }
        let mut outcomes = Vec::new();
        for (to, p) in layout.moves(square, direction, self.slip) {
            let tile = layout.squares[to];
            match tile.kind {
                TileKind::SendBack => outcomes.extend(
                    layout.start.iter().map(|&(state, share)| paying(tile, p * share, Some(state))),
                ),
                TileKind::Exit => outcomes.push(paying(Tile::default(), p, layout.state_of[to])),
                _ => outcomes.push(paying(tile, p, layout.state_of[to])),
            }
        }
        outcomes
    }

    /// Counts the outcomes before any is stored: each send-back tile multiplies by the starts.
    fn check_size(&self, layout: &Layout, squares: &[usize]) -> Result<(), MdpErrorKind> {
        let states = squares.len() as u64;
        let actions = self.actions.len() as u64;
        check_sizes(states, states * actions, 0)?;
        let moves = squares.iter().flat_map(|&square| {
            self.actions.iter().flat_map(move |&(_, way)| layout.moves(square, way, self.slip))
        });
        let outcomes = moves.map(|(to, _)| {
            if layout.squares[to].kind == TileKind::SendBack {
                layout.start.len() as u64
            } else {
                1
            }
        });
        check_sizes(states, states * actions, outcomes.sum())
    }

    fn check_moves(&self) -> Result<(), MdpError> {
        check_fraction(self.slip, || "`slip`".into()).map_err(|kind| kind.in_field("slip"))?;
        check_reward(self.reward, || "the reward".into())
            .map_err(|kind| kind.in_field("reward"))?;
        check_noise(self.noise, || "the noise".into()).map_err(|kind| kind.in_field("noise"))?;
        if self.actions.is_empty() {
            return Err(MdpErrorKind::Empty("`actions`").in_field("actions"));
        }
        let mut seen = HashSet::new();
        match self.actions.iter().position(|(name, _)| !seen.insert(name)) {
            Some(i) => {
                Err(MdpErrorKind::Repeated { what: "the action", key: self.actions[i].0.clone() }
                    .at(&[Field("actions"), Index(i)]))
            }
            None => Ok(()),
        }
    }

    fn legend(&self) -> Result<HashMap<char, Tile>, MdpError> {
        let mut legend = HashMap::new();
        for (i, &(symbol, tile)) in self.tiles.iter().enumerate() {
            let at = |kind: MdpErrorKind| kind.at(&[Field("tiles"), Index(i)]);
            check_reward(tile.own_reward().unwrap_or_default(), || {
                format!("the reward of tile {symbol:?}")
            })
            .map_err(at)?;
            check_noise(tile.own_noise().unwrap_or_default(), || {
                format!("the noise of tile {symbol:?}")
            })
            .map_err(at)?;
            let pays = tile.reward.flatten().is_some() || tile.noise.flatten().is_some();
            if tile.kind == TileKind::Wall && pays {
                return Err(at(MdpErrorKind::PayingWall(symbol)));
            }
            if legend.insert(symbol, tile).is_some() {
                return Err(at(MdpErrorKind::Repeated { what: "the tile", key: symbol.into() }));
            }
        }
        for (symbol, kind) in
            [('.', TileKind::Floor), ('S', TileKind::Start), ('#', TileKind::Wall)]
        {
            legend.entry(symbol).or_insert(Tile { kind, ..Tile::default() });
        }
        Ok(legend)
    }

    fn layout(&self) -> Result<Layout, MdpError> {
        let legend = self.legend()?;
        let width = self.map.first().map_or(0, |row| row.chars().count());
        let area = width as u64 * self.map.len() as u64;
        check_count("tiles", area, MAX_STATES).map_err(|kind| kind.in_field("map"))?;
        let mut squares = Vec::new();
        for (i, row) in self.map.iter().enumerate() {
            let at = |kind: MdpErrorKind| kind.at(&[Field("map"), Index(i)]);
            if row.chars().count() != width {
                return Err(at(MdpErrorKind::RaggedMap {
                    width: row.chars().count(),
                    expected: width,
                }));
            }
            for symbol in row.chars() {
                squares.push(
                    *legend.get(&symbol).ok_or_else(|| at(MdpErrorKind::UnknownTile(symbol)))?,
                );
            }
        }

        let mut numbers = 0..;
        let is_state =
            |tile: &Tile| matches!(tile.kind, TileKind::Floor | TileKind::Start | TileKind::Exit);
        let state_of: Vec<Option<usize>> =
            squares.iter().map(|tile| if is_state(tile) { numbers.next() } else { None }).collect();
        let starts: Vec<usize> = squares
            .iter()
            .zip(&state_of)
            .filter(|(tile, _)| tile.kind == TileKind::Start)
            .filter_map(|(_, &state)| state)
            .collect();
        if starts.is_empty() {
            return Err(MdpErrorKind::NoStartTile.in_field("map"));
        }
        let start = starts.iter().map(|&state| (state, 1.0 / starts.len() as f64)).collect();
        Ok(Layout { width, squares, state_of, start })
    }
}
