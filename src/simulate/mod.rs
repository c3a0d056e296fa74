//! The simulator: it runs learners on an MDP, or any recursion, and keeps their averages. Knows no theory.
//!
//! The reference engine is the definition. It runs any `Agent`, one step at a time. The fast engine runs many learners of a
//! `Backup` side by side, and gives the same bits. docs/simulator.md follows one update through both.

mod alias;
mod control;
mod counter;
mod driver;
mod engine;
mod episode_budget;
mod episodes;
mod exploration;
mod fast;
mod features;
mod formulas;
mod history;
mod initial;
mod normal;
mod random;
mod recorded;
mod reference;
mod sampler;
mod simulator;
#[cfg(test)]
mod tests;
mod trajectory;
mod vector;
mod walk;

pub(crate) use driver::Report;
pub use engine::Engine;
pub(crate) use engine::Schedule;
pub(crate) use episodes::{Episode, EpisodeLog};
pub(crate) use history::{History, Snapshot, Window};
pub(crate) use initial::initial_values;
pub(crate) use recorded::RecordedEngine;
pub(crate) use simulator::{Simulator, engine_for};
pub(crate) use walk::Walk;
