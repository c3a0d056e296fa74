//! Results as text for people, as JSON and CSV, as pictures and as a web page. Computes nothing.

mod command;
mod document;
mod estimates;
mod figures;
mod folder;
mod number;
mod pages;
mod plot;
mod ranking;
mod ranking_table;
mod result_files;
mod tables;
mod text;
mod validity;

pub use document::redraw;
