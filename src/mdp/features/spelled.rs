//! Features by their spelling: `tabular`, `groups:N`, `random:D:SEED`, or a file.

use std::path::Path;
use std::sync::Arc;

use ndarray::ArrayView2;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{FeatureRows, Features, Row, Term, terms_of};
use crate::linalg::l2_norm;
use crate::mdp::{Mdp, MdpError, MdpErrorKind};
use crate::sa::Stream;

impl Mdp {
    /// The same MDP, to be learnt with linear features: Q(s, a) = φ(s, a)ᵀθ.
    ///
    /// | `spelling` | gives |
    /// |---|---|
    /// | a CSV or `.npy` file | its rows, by entry or by state |
    /// | `groups:N` | the states, in their order, in N groups that share their values |
    /// | `random:D:SEED` | D normal features for each entry, scaled to length 1 |
    /// | `tabular` | no features |
    pub fn with_features(&self, spelling: &str) -> Result<Self, MdpError> {
        self.clone().with_features_within(Path::new(""), spelling)
    }

    /// The same from a matrix with a row for each of [`Mdp::entries`].
    pub fn with_feature_matrix(&self, matrix: ArrayView2<'_, f64>) -> Result<Self, MdpError> {
        if matrix.nrows() != self.entries().len() {
            let message = format!(
                "the features have {} rows, and there are {} entries",
                matrix.nrows(),
                self.entries().len()
            );
            return Err(MdpErrorKind::Syntax(message.into()).into());
        }
        let mut rows = FeatureRows::new(self, matrix.ncols(), false)?;
        for (entry, row) in matrix.rows().into_iter().enumerate() {
            rows.add(Row::Entry(entry), terms_of(row.iter().copied()).collect())?;
        }
        Ok(self.with_unnamed_features(rows.finish()?))
    }

    /// The number of weights; `None` for a table.
    pub fn feature_count(&self) -> Option<usize> {
        self.features.as_ref().map(|features| features.dimension)
    }

    /// With a file's path taken from `folder`.
    pub(crate) fn with_features_within(
        mut self,
        folder: &Path,
        spelling: &str,
    ) -> Result<Self, MdpError> {
        self.set_features(self.spelled_features(folder, spelling)?);
        let arguments = &mut self.origin.arguments;
        if !arguments.is_empty() {
            let path = folder.join(spelling);
            let named = if path.is_file() { path.to_string_lossy() } else { spelling.into() };
            arguments.retain(|argument| !argument.starts_with("--features="));
            arguments.push(format!("--features={named}"));
        }
        Ok(self)
    }

    pub(in crate::mdp) fn set_features(&mut self, features: Option<Features>) {
        let outdated = self.features.as_ref().and_then(|own| own.assumption.as_ref());
        self.origin.assumptions.retain(|assumption| Some(assumption) != outdated);
        self.origin.assumptions.extend(features.as_ref().and_then(|own| own.assumption.clone()));
        self.features = features.map(Arc::new);
    }

    /// No command loads these features.
    pub(in crate::mdp) fn with_unnamed_features(&self, features: Features) -> Self {
        let mut mdp = self.clone();
        mdp.set_features(Some(features));
        mdp.origin.arguments.clear();
        mdp
    }

    pub(in crate::mdp) fn spelled_features(
        &self,
        folder: &Path,
        spelling: &str,
    ) -> Result<Option<Features>, MdpError> {
        let parts: Vec<&str> = spelling.split(':').map(str::trim).collect();
        let numbers: Vec<u64> = parts[1..].iter().map_while(|part| part.parse().ok()).collect();
        let path = folder.join(spelling);
        let features = match (parts[0], parts.len() - 1, &numbers[..]) {
            ("tabular", 0, _) => return Ok(None),
            ("groups", 1, &[count]) => self.groups(count)?,
            ("random", 2, &[dimension, seed]) => self.random(dimension, seed)?,
            _ if path.exists() && !spelling.is_empty() => {
                return self.read_features(&path).map(Some);
            }
            _ => {
                let message = format!(
                    "the features {spelling:?} are no file, and not `groups:N`, `random:D:SEED` or `tabular`, with whole numbers"
                );
                return Err(MdpErrorKind::Syntax(message.into()).into());
            }
        };
        Ok(Some(Features { spelling: Some(parts.join(":")), ..features }))
    }

    #[cfg(not(feature = "import"))]
    fn read_features(&self, _: &Path) -> Result<Features, MdpError> {
        Err(crate::mdp::file::needs_import("reading a file of features"))
    }

    /// State aggregation. The sizes of the groups differ by one at most.
    fn groups(&self, count: u64) -> Result<Features, MdpErrorKind> {
        let names = self.state_names();
        if !(1..=names.len() as u64).contains(&count) {
            let message = format!(
                "`groups:{count}` needs a number from 1 to that of the states, which is {}",
                names.len()
            );
            return Err(MdpErrorKind::Syntax(message.into()));
        }
        let mut rows = FeatureRows::new(self, count as usize, true)?;
        for (position, name) in names.iter().enumerate() {
            let column = position * count as usize / names.len();
            if let Some(row) = rows.find(name, None)? {
                rows.add(row, vec![Term { column, value: 1.0 }])?;
            }
        }
        rows.finish()
    }

    /// Saved environments and experiments name these by their seed, so the draws must stay the same in every release.
    fn random(&self, dimension: u64, seed: u64) -> Result<Features, MdpErrorKind> {
        let mut rows = FeatureRows::new(self, dimension as usize, false)?;
        let mut stream = Stream::seed_from_u64(seed);
        for entry in 0..self.entries().len() {
            let values: Vec<f64> = (0..dimension).map(|_| stream.sample(StandardNormal)).collect();
            let length = l2_norm(values.iter().copied());
            rows.add(
                Row::Entry(entry),
                terms_of(values.iter().map(|value| value / length)).collect(),
            )?;
        }
        rows.finish()
    }
}
