//! The least error that any regular estimator of the fixed point can have.

use super::standard_errors::standard_errors;
use crate::linalg::l2_norm;
use crate::theory::Linearised;

/// √n times the root mean squared error over `entries` that no estimator beats with n samples, as n grows.
///
/// The least covariance is B⁻¹ diag(Var δ/N) B⁻ᵀ, where N are the visits of each entry (Khamaru, Xia, Wainwright and
/// Jordan, "Instance-optimality in optimal value estimation", 2021). Here they are n times the entries' shares of the
/// `visits`. It needs the true model. `None` if there is no noise, or if one of the `entries` has no visits.
pub(in crate::study) fn error_floor(
    linearised: &Linearised<'_>,
    visits: &[u64],
    entries: &[usize],
) -> Option<f64> {
    if entries.iter().any(|&entry| visits[entry] == 0) {
        return None;
    }
    let total: f64 = visits.iter().map(|&count| count as f64).sum();
    let mut own = vec![0.0; visits.len()];
    for (entry, &count) in visits.iter().enumerate() {
        if count > 0 {
            own[entry] = (linearised.variance(entry) * total / count as f64).sqrt();
        }
    }
    let errors = standard_errors(linearised, &own).ok()?.of_entries;
    let floor = l2_norm(entries.iter().map(|&entry| errors[entry])) / (entries.len() as f64).sqrt();
    (floor > 0.0).then_some(floor)
}
