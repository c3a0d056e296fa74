//! A result's sections as text, as a web page and as LaTeX.

pub(super) mod html;
pub(super) mod latex;
mod text;
