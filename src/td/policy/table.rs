//! Fixed probabilities, given in a file.

use std::path::Path;

use super::{Behaviour, QDependence};
use crate::mdp::{Mdp, MdpError, read_policy};
use crate::sa::Scalar;
use crate::td::greedy::weighted;
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TablePolicy {
    path: String,
    /// By entry; empty until the file has been read for an MDP.
    pub(super) probabilities: Vec<f64>,
}

impl TablePolicy {
    pub(super) fn bound_to(
        &self,
        mdp: &Mdp,
        folder: &Path,
        edit: &dyn Fn(&str) -> String,
    ) -> Result<Self, MdpError> {
        if !self.probabilities.is_empty() {
            return Ok(self.clone());
        }
        Ok(Self {
            path: self.path.clone(),
            probabilities: read_policy(&folder.join(&self.path), mdp, edit)?,
        })
    }

    #[inline(always)]
    fn row(&self, first_entry: usize, actions: usize) -> &[f64] {
        &self.probabilities[first_entry..][..actions]
    }
}

impl Behaviour for TablePolicy {
    fn probabilities<T: Scalar>(&self, first_entry: usize, row: &[T], out: &mut [T]) {
        for (out, &p) in out.iter_mut().zip(self.row(first_entry, row.len())) {
            *out = T::from(p);
        }
    }

    #[inline(always)]
    fn expectation<T: Scalar>(&self, first_entry: usize, row: &[T]) -> T {
        row.iter().zip(self.row(first_entry, row.len())).map(|(&q, &p)| q * p).sum()
    }

    fn q_dependence(&self) -> QDependence {
        QDependence::None
    }

    fn sample(&self, first_entry: usize, row: &[f64], bits: u64) -> usize {
        weighted(self.row(first_entry, row.len()), 1.0, bits)
    }
}

impl Spec for TablePolicy {
    const EXAMPLE: &'static str = "table:policy.ron";
    const RULE: &'static str = "the fixed probabilities in a RON file";
    const ARGUMENT: &'static str = "the path of a RON file";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument
            .filter(|path| !path.is_empty())
            .map(|path| Self { path: path.to_owned(), probabilities: Vec::new() })
    }

    fn argument(&self) -> Option<String> {
        Some(self.path.clone())
    }
}
