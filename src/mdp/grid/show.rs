//! A grid as a file again, and as a picture.

use std::fmt::{self, Write};

use super::{Grid, Tile, TileKind};
use crate::mdp::GridMap;
use crate::mdp::file::write::{noise, quoted, write_list};

impl Grid {
    pub fn write(&self, out: &mut String) -> fmt::Result {
        writeln!(
            out,
            "Grid(\n    name: {},\n    discount: {:?},",
            quoted(&self.name),
            self.discount
        )?;
        write_list(out, "map", ['[', ']'], self.map.iter().map(|row| quoted(row)).collect())?;
        let tile = |(symbol, tile): &(char, Tile)| {
            let mut fields = format!("kind: {:?}", tile.kind);
            if tile.kind != TileKind::Wall {
                if let Some(reward) = tile.own_reward() {
                    fields += &format!(", reward: {reward:?}");
                }
                if let Some(own) = tile.own_noise() {
                    fields += &format!(", noise: {}", noise(own));
                }
            }
            format!("{symbol:?}: ({fields})")
        };
        write_list(out, "tiles", ['{', '}'], self.tiles.iter().map(tile).collect())?;
        write_list(
            out,
            "actions",
            ['{', '}'],
            self.actions.iter().map(|(name, way)| format!("{}: {way:?}", quoted(name))).collect(),
        )?;
        writeln!(
            out,
            "    reward: {:?},\n    noise: {},\n    slip: {:?},\n)",
            self.reward,
            noise(self.noise),
            self.slip
        )
    }

    pub fn picture(&self) -> GridMap {
        let legend = self.legend().unwrap_or_default();
        let mut walls: Vec<char> = legend
            .iter()
            .filter(|(_, tile)| tile.kind == TileKind::Wall)
            .map(|(&symbol, _)| symbol)
            .collect();
        walls.sort_unstable();
        let moves = self
            .actions
            .iter()
            .map(|(name, way)| (name.clone(), way.step().1 as i8, way.step().0 as i8));
        GridMap { rows: self.map.clone(), walls, moves: moves.collect() }
    }
}
