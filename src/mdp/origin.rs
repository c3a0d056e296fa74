//! Where an MDP came from. None of it bears on the numbers.

use crate::message::Message;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    /// The command line's arguments that load it, apart from the discount; empty if it was not loaded.
    pub arguments: Vec<String>,
    pub assumptions: Vec<Message>,
    pub grid: Option<Box<GridOrigin>>,
    /// The terminal states, and which of them each outcome that ends an episode enters.
    pub terminal: Vec<String>,
    pub ends: Vec<u32>,
}

/// What is kept of a `Grid`, so that it can be written and drawn as one.
#[derive(Clone, Debug)]
pub(super) struct GridOrigin {
    pub ron: String,
    pub map: GridMap,
    /// The numbers of the squares that end an episode when they are entered.
    pub terminal_squares: Vec<usize>,
}

/// How a grid world looks. A state's name is the number of its square, row × width + column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GridMap {
    /// The tiles, top row first.
    pub rows: Vec<String>,
    /// Those that are walls.
    pub walls: Vec<char>,
    /// Each action's name, and its step to the right and down.
    pub moves: Vec<(String, i8, i8)>,
}

/// A name for a terminal state that has none.
pub(super) fn unused_end(is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = "end".to_owned();
    while is_taken(&name) {
        name.push('_');
    }
    name
}
