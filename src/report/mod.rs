//! Results as text for people, as JSON and CSV, as pictures and as a web page. Computes nothing.

mod document;
mod figures;
mod folder;
mod number;
mod origin;
mod plot;
mod ranking;
mod render;
mod sections;
mod tables;
mod validity;

pub use document::{Document, redraw};
