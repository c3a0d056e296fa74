//! The environments that an experiment names, each loaded once.

use std::path::Path;

use super::sweep::Substitution;
use crate::mdp::{LoadOptions, Mdp, MdpError, MdpErrorKind, read_text};

/// All that a loaded environment depends on.
#[derive(PartialEq)]
struct Request {
    name: String,
    discount: Option<f64>,
    /// The text of its file, if a sweep has put values into it.
    text: Option<String>,
}

pub(super) struct Environments<'a> {
    folder: &'a Path,
    models: &'a [(&'a str, &'a Mdp)],
    /// Each with its position in `loaded`.
    requests: Vec<(Request, usize)>,
    /// No two are equal.
    pub loaded: Vec<Mdp>,
}

impl<'a> Environments<'a> {
    pub fn new(folder: &'a Path, models: &'a [(&'a str, &'a Mdp)]) -> Self {
        Self { folder, models, requests: Vec::new(), loaded: Vec::new() }
    }

    /// Returns the environment's position in `loaded`.
    pub fn load(
        &mut self,
        name: &str,
        discount: Option<f64>,
        substitution: &Substitution<'_>,
    ) -> Result<usize, String> {
        let request =
            Request { name: name.to_owned(), discount, text: self.filled_in(name, substitution) };
        if let Some(&(_, position)) = self.requests.iter().find(|(earlier, _)| *earlier == request)
        {
            return Ok(position);
        }
        let mdp = self.build(&request).map_err(|error| match error.kind() {
            MdpErrorKind::Unsettled { .. } => format!("{error}\nAn experiment has `discount` for the one flag. For the others, run `qbias convert` first."),
            _ => error.to_string(),
        })?;
        let position = self.position_of(mdp);
        self.requests.push((request, position));
        Ok(position)
    }

    /// The position of the environment at `position`, with these features.
    pub fn with_features(&mut self, position: usize, spelling: &str) -> Result<usize, MdpError> {
        let mdp = self.loaded[position].clone().with_features_within(self.folder, spelling)?;
        Ok(self.position_of(mdp))
    }

    fn position_of(&mut self, mdp: Mdp) -> usize {
        self.loaded.iter().position(|earlier| *earlier == mdp).unwrap_or_else(|| {
            self.loaded.push(mdp);
            self.loaded.len() - 1
        })
    }

    /// The text of the file with the swept values in it; `None` if it is no text file, or names none of them.
    fn filled_in(&self, name: &str, substitution: &Substitution<'_>) -> Option<String> {
        let path = self.folder.join(name);
        if !path.is_file() {
            return None;
        }
        let written = read_text(&path).ok()?;
        let text = substitution.in_text(&written);
        (text != written).then_some(text)
    }

    /// One of the models, or a file beside the experiment, or else a built-in. The working folder plays no part.
    fn build(&self, Request { name, discount, text }: &Request) -> Result<Mdp, MdpError> {
        if let Some(&(_, mdp)) = self.models.iter().find(|(own, _)| own == name) {
            return discount
                .map_or_else(|| Ok(mdp.clone()), |discount| mdp.with_discount(discount));
        }
        let options = LoadOptions { discount: *discount, ..LoadOptions::default() };
        match text {
            Some(text) => Mdp::from_bytes(text.as_bytes(), self.folder.join(name), &options),
            None => Mdp::load_within(self.folder, Path::new(name), &options),
        }
    }
}
