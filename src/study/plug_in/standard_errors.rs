//! How the sampling errors of the entries' own targets spread through the table.

use rand::RngExt;

use crate::linalg::IllConditioned;
use crate::mdp::best_two;
use crate::sa::replica_streams;
use crate::theory::Linearised;

/// The number of solves times the number of outcomes that is affordable: about a second.
const WORK: usize = 2_000_000;
/// With this many solves a standard error is off by an eighth at most, and with `MAX_SOLVES` by a thirtieth.
const MIN_SOLVES: usize = 32;
const MAX_SOLVES: usize = 512;
/// If the largest of the entries' own errors, over the least and over 1 − γ, is below this, a rough solve is off by a hundredth of
/// the least at most.
const MAX_ROUGH_RANGE: f64 = 1e6;

pub(super) struct StandardErrors {
    pub of_entries: Vec<f64>,
    /// Of the difference between each entry and the best one of its state.
    pub of_gaps: Vec<f64>,
    /// The degrees of freedom that they have at least, if they are estimated; `None` if they are exact.
    pub freedom: Option<usize>,
}

/// The square roots of the diagonal of B⁻¹ diag(u²) B⁻ᵀ, where u are the entries' `own` standard errors and
/// B = γ P Dv − I.
///
/// The diagonal is Σₖ (B⁻¹ uₖ eₖ)², which takes a solve for each noisy entry that v depends on. Where that is too many,
/// each solve takes all entries with random signs, so that their cross terms have mean zero, and the squares are averaged
/// (Hutchinson, "A stochastic estimator of the trace of the influence matrix", 1989).
pub(super) fn standard_errors(
    linearised: &Linearised<'_>,
    own: &[f64],
) -> Result<StandardErrors, IllConditioned> {
    let dynamics = &linearised.problem.dynamics;
    let mut best_of = Vec::new();
    for row in dynamics.rows() {
        best_of.resize(row.end, best_two(&linearised.problem.fixed_point, row).0);
    }

    // An entry that v does not depend on keeps its error to itself.
    let mut of_entries = vec![0.0; own.len()];
    let mut spreading = Vec::new();
    for entry in 0..own.len() {
        if linearised.slopes[entry] == 0.0 {
            of_entries[entry] = own[entry] * own[entry];
        } else if own[entry] > 0.0 {
            spreading.push(entry);
        }
    }
    let mut of_gaps = vec![0.0; own.len()];
    for (entry, &best) in best_of.iter().enumerate() {
        if entry != best {
            of_gaps[entry] = of_entries[entry] + of_entries[best];
        }
    }

    let solves = (WORK / dynamics.all_outcomes().len()).clamp(MIN_SOLVES, MAX_SOLVES);
    let is_exact = spreading.len() <= solves;
    let sizes = || spreading.iter().map(|&entry| own[entry]);
    let range = sizes().fold(0.0, f64::max) / sizes().fold(f64::INFINITY, f64::min);
    let is_rough = !is_exact && range <= MAX_ROUGH_RANGE * (1.0 - dynamics.discount);
    let mut signs = replica_streams(0, 1).remove(0);
    for solve in 0..solves.min(spreading.len()) {
        let mut errors = vec![0.0; own.len()];
        if is_exact {
            errors[spreading[solve]] = own[spreading[solve]];
        } else {
            for &entry in &spreading {
                let sign = if signs.random() { 1.0 } else { -1.0 };
                errors[entry] = sign * own[entry] / (solves as f64).sqrt();
            }
        }
        let moved = if is_rough {
            linearised.rough_response(&errors)?
        } else {
            linearised.response(&errors)?
        };
        for (entry, &best) in best_of.iter().enumerate() {
            of_entries[entry] += moved[entry].powi(2);
            of_gaps[entry] += (moved[entry] - moved[best]).powi(2);
        }
    }
    Ok(StandardErrors {
        of_entries: of_entries.into_iter().map(f64::sqrt).collect(),
        of_gaps: of_gaps.into_iter().map(f64::sqrt).collect(),
        freedom: (!is_exact).then_some(solves),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mdp::Mdp;
    use crate::td::Problem;

    /// The variances of the entries of a random MDP with so many states: as computed, and from one solve for each entry.
    fn variances(states: usize) -> (StandardErrors, Vec<f64>) {
        let mdp = Mdp::from_ron(&format!(
            "Garnet(states: {states}, actions: 2, branching: 3, discount: 0.9, seed: 1)"
        ))
        .unwrap();
        let problem = Problem::q_learning(&mdp);
        let linearised = Linearised::new(&problem).unwrap();
        let own: Vec<f64> = (0..2 * states).map(|entry| 1.0 + (entry % 3) as f64).collect();
        let mut exact = vec![0.0; own.len()];
        for entry in 0..own.len() {
            let mut errors = vec![0.0; own.len()];
            errors[entry] = own[entry];
            for (sum, moved) in exact.iter_mut().zip(linearised.response(&errors).unwrap()) {
                *sum += moved * moved;
            }
        }
        (standard_errors(&linearised, &own).unwrap(), exact)
    }

    #[test]
    fn a_small_model_gets_the_exact_diagonal() {
        let (found, exact) = variances(20);
        assert_eq!(found.freedom, None);
        for (found, exact) in found.of_entries.iter().zip(exact) {
            assert!((found * found / exact - 1.0).abs() < 1e-12);
        }
    }

    #[test]
    fn a_large_model_gets_it_within_the_error_of_its_degrees_of_freedom() {
        let (found, exact) = variances(900);
        // A χ² variable over its degrees of freedom has this standard deviation.
        let deviation = (2.0 / found.freedom.unwrap() as f64).sqrt();
        for (found, exact) in found.of_entries.iter().zip(exact) {
            assert!((found * found / exact - 1.0).abs() < 4.5 * deviation);
        }
    }
}
