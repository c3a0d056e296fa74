//! Where an MDP came from. None of it bears on the numbers.

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::{LoadOptions, Mdp, MdpError};

#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    /// The command line's arguments that load it, apart from the discount; empty if it was not loaded.
    pub arguments: Vec<String>,
    pub assumptions: Vec<String>,
    pub grid: Option<Box<Grid>>,
    /// The terminal states, and which of them each outcome that ends an episode enters.
    pub terminal: Vec<String>,
    pub ends: Vec<u32>,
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

impl Mdp {
    /// What was assumed in importing it, in sentences. Results repeat them as warnings.
    pub fn assumptions(&self) -> &[String] {
        &self.origin.assumptions
    }

    /// The names of the terminal states, where its file gave them any.
    pub fn terminal_states(&self) -> &[String] {
        &self.origin.terminal
    }

    /// The same model with another discount, which is checked as on loading.
    pub fn with_discount(&self, discount: f64) -> Result<Self, MdpError> {
        let options = LoadOptions { discount: Some(discount), ..LoadOptions::default() };
        let mdp = Self::from_bytes(self.to_ron().as_bytes(), ".ron", &options)?;
        Ok(mdp.loaded_as(self.origin.arguments.clone(), self.origin.assumptions.clone()))
    }

    /// Gives back what a model's text does not hold.
    fn loaded_as(mut self, arguments: Vec<String>, assumptions: Vec<String>) -> Self {
        (self.origin.arguments, self.origin.assumptions) = (arguments, assumptions);
        self
    }

    pub(crate) fn arguments(&self) -> &[String] {
        &self.origin.arguments
    }

    pub(crate) fn grid_map(&self) -> Option<GridMap> {
        self.origin.grid.as_ref().map(|grid| grid.picture())
    }

    /// Names for the terminal states, and the one that each ending outcome enters, in order. Where those run out, the first.
    pub(super) fn ends(&self) -> (Vec<String>, impl Iterator<Item = usize>) {
        let Origin { terminal, ends, .. } = &self.origin;
        let needs_one =
            terminal.is_empty() && self.dynamics().all_outcomes().iter().any(|o| o.next.is_none());
        let names = if needs_one {
            vec![unused_end(|name| self.states().iter().any(|state| state == name))]
        } else {
            terminal.clone()
        };
        (names, ends.iter().map(|&end| end as usize))
    }
}

/// A name for a terminal state that has none.
pub(super) fn unused_end(is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = "end".to_owned();
    while is_taken(&name) {
        name.push('_');
    }
    name
}

/// What pickling and other machines need of an MDP.
#[derive(Serialize, Deserialize)]
struct Packed {
    ron: String,
    arguments: Vec<String>,
    assumptions: Vec<String>,
}

impl Serialize for Mdp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Origin { arguments, assumptions, .. } = self.origin.clone();
        Packed { ron: self.to_ron(), arguments, assumptions }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Mdp {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Packed { ron, arguments, assumptions } = Packed::deserialize(deserializer)?;
        let mdp = Self::from_ron(&ron).map_err(serde::de::Error::custom)?;
        Ok(mdp.loaded_as(arguments, assumptions))
    }
}
