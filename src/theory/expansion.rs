//! The first-order theory of any method: by the closed form where there is one, and otherwise
//! through the generic path.

use faer::Mat;

use super::closed_form::ClosedForm;
use super::{Linearised, TheoryError};
use crate::sa::{Model, ModelError, expand};
use crate::td::{Sampling, TdModel};

/// The generic path is cubic in the coordinates of θ: at this size, some seconds.
const MAX_GENERIC_COORDINATES: usize = 640;

/// The vectors are those of the reported table. Each part may fail alone.
pub(crate) struct Expansion {
    /// V.
    pub coefficient: Result<Vec<f64>, TheoryError>,
    /// The diagonal of W.
    pub stationary_variance: Result<Vec<f64>, TheoryError>,
    /// The diagonal of H⁻¹ΣH⁻ᵀ, if it was asked for.
    pub asymptotic_variance: Option<Result<Vec<f64>, TheoryError>>,
    /// W of a single table, whose noise is what changes a greedy action.
    pub covariance: Option<Mat<f64>>,
}

impl Expansion {
    /// For a problem with one recurrent class and no other states, which is smooth at its fixed point.
    pub fn of(
        linearised: &Linearised<'_>,
        with_asymptotic_variance: bool,
    ) -> Result<Self, TheoryError> {
        let algorithm = &linearised.problem.algorithm;
        TheoryError::check_setting(linearised.problem)?;
        if algorithm.tables() > 1 || algorithm.sampling() != Sampling::State {
            return Self::generic(linearised);
        }
        let closed_form = ClosedForm::new(linearised)?;
        let w = closed_form.stationary_covariance();
        Ok(Self {
            coefficient: closed_form.coefficient(&w),
            stationary_variance: w
                .as_ref()
                .map(|w| w.diagonal().column_vector().iter().copied().collect())
                .map_err(|&error| error),
            asymptotic_variance: with_asymptotic_variance
                .then(|| closed_form.asymptotic_variance()),
            covariance: w.ok(),
        })
    }

    fn generic(linearised: &Linearised<'_>) -> Result<Self, TheoryError> {
        let problem = linearised.problem;
        let entries = problem.fixed_point.len();
        let tables = problem.algorithm.tables();
        if entries * tables > MAX_GENERIC_COORDINATES {
            return Err(TheoryError::TooManyEntries { limit: MAX_GENERIC_COORDINATES / tables });
        }

        let model = TdModel::on_all_of(problem);
        let analysis = expand(&model, &model.fixed_point()).map_err(|error| match error {
            ModelError::SeveralClasses(_) => TheoryError::NoExploration,
            _ => TheoryError::IllConditioned,
        })?;
        let mut coordinates = vec![Vec::new(); entries];
        for coordinate in 0..model.dimension() {
            coordinates[model.entries()[coordinate]].push(coordinate);
        }
        let mean = |coordinates: &[usize], of: &dyn Fn(usize) -> f64| {
            coordinates.iter().map(|&coordinate| of(coordinate)).sum::<f64>() / tables as f64
        };
        let variance = |matrix: &ndarray::Array2<f64>| {
            coordinates.iter().map(|own| mean(own, &|i| mean(own, &|j| matrix[[i, j]]))).collect()
        };
        Ok(Self {
            coefficient: Ok(coordinates
                .iter()
                .map(|own| mean(own, &|i| analysis.coefficient[i]))
                .collect()),
            stationary_variance: Ok(variance(&analysis.stationary_covariance)),
            asymptotic_variance: Some(Ok(variance(&analysis.asymptotic_covariance))),
            covariance: Some(Mat::from_fn(entries, entries, |x, y| {
                analysis.stationary_covariance[[coordinates[x][0], coordinates[y][0]]]
            })),
        })
    }
}
