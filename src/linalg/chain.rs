//! Stationary law and deviation matrix of a finite Markov chain.

use faer::{Mat, MatRef};

use super::{Graph, IllConditioned, Lu};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChainError {
    /// The chain has this many recurrent classes, so no unique stationary law.
    SeveralClasses(usize),
    IllConditioned,
}

/// A chain with one recurrent class. It may be periodic and have transient states.
pub(crate) struct Ergodic {
    /// π, with πK = π.
    pub stationary: Vec<f64>,
    /// Z = (I − K + 1π)⁻¹ − 1π. G = Zf solves the Poisson equation G − KG = f − πf.
    pub deviation: Mat<f64>,
}

impl Ergodic {
    /// Z = (I − 1π) N (I − 1π), where N counts the expected visits before the chain hits its
    /// likeliest state. Column s of N shrinks with π_s, so Z keeps the relative accuracy of
    /// rare states, which inverting I − K + 1π would lose.
    pub fn new(kernel: MatRef<'_, f64>) -> Result<Self, ChainError> {
        let stationary = stationary_law(kernel)?;
        let n = stationary.len();
        let ground = (0..n).max_by(|&a, &b| stationary[a].total_cmp(&stationary[b])).unwrap_or(0);
        let mut system =
            Mat::from_fn(
                n,
                n,
                |i, j| if i == ground || j == ground { 0.0 } else { -kernel[(i, j)] },
            );
        for i in 0..n {
            // 1 − K_ii as a sum, which stays accurate for a state that is hardly ever left.
            let leaving = (0..n).filter(|&j| j != i).map(|j| kernel[(i, j)]).sum();
            system[(i, i)] = if i == ground { 1.0 } else { leaving };
        }
        let mut z = Lu::new(system.as_ref())
            .inverse()
            .map_err(|IllConditioned| ChainError::IllConditioned)?;
        z[(ground, ground)] = 0.0;

        let row_sums: Vec<f64> = z.row_iter().map(|row| row.sum()).collect();
        for (s, &mass) in stationary.iter().enumerate() {
            let column = z.col_as_slice_mut(s);
            for (z, sum) in column.iter_mut().zip(&row_sums) {
                *z -= sum * mass;
            }
            let mean: f64 = column.iter().zip(&stationary).map(|(z, p)| z * p).sum();
            for z in column.iter_mut() {
                *z -= mean;
            }
        }
        Ok(Self { stationary, deviation: z })
    }
}

/// π by the elimination of Grassmann, Taksar and Heyman. It never subtracts, so even tiny
/// probabilities come out with full relative accuracy. Transient states get exactly zero.
fn stationary_law(kernel: MatRef<'_, f64>) -> Result<Vec<f64>, ChainError> {
    let n = kernel.nrows();
    let edges = (0..n).flat_map(|j| (0..n).map(move |i| (i, j))).filter(|&edge| kernel[edge] > 0.0);
    let classes = Graph::new(n, edges).closed_classes();
    let [class] = classes.as_slice() else {
        return Err(ChainError::SeveralClasses(classes.len()));
    };

    // Censor the states one by one: a visit to k is replaced by wherever k leads next.
    let mut rows: Vec<Vec<f64>> =
        class.iter().map(|&i| class.iter().map(|&j| kernel[(i, j)]).collect()).collect();
    for k in (1..class.len()).rev() {
        let (earlier, rest) = rows.split_at_mut(k);
        let onward = &rest[0][..k];
        let leaving: f64 = onward.iter().sum();
        for row in earlier.iter_mut().filter(|row| row[k] > 0.0) {
            row[k] /= leaving;
            let via = row[k];
            for (p, q) in row.iter_mut().zip(onward) {
                *p += via * q;
            }
        }
    }
    let mut law = vec![1.0];
    for k in 1..class.len() {
        let mass: f64 = law.iter().zip(&rows).map(|(p, row)| p * row[k]).sum();
        law.push(mass);
        // Normalising at every step keeps a long drifting chain from overflowing.
        for p in law.iter_mut() {
            *p /= 1.0 + mass;
        }
    }
    if !law.iter().all(|p| p.is_finite()) {
        return Err(ChainError::IllConditioned);
    }
    let mut stationary = vec![0.0; n];
    for (&state, p) in class.iter().zip(law) {
        stationary[state] = p;
    }
    Ok(stationary)
}

#[cfg(test)]
mod tests {
    use faer::mat;

    use super::*;

    #[test]
    fn a_periodic_chain_with_a_transient_state_matches_the_definition() {
        let k = mat![[0.5, 0.5, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]];
        let chain = Ergodic::new(k.as_ref()).unwrap();
        assert_eq!(chain.stationary, [0.0, 0.5, 0.5]);
        let limit = Mat::from_fn(3, 3, |_, j| chain.stationary[j]);
        let fundamental =
            Lu::new((Mat::<f64>::identity(3, 3) - &k + &limit).as_ref()).inverse().unwrap();
        assert!((fundamental - limit - chain.deviation).norm_max() < 1e-14);
    }

    #[test]
    fn tiny_probabilities_keep_their_relative_accuracy() {
        // Birth and death: π_{i+1} / π_i = up / down, down to 10⁻⁸⁷.
        let n = 30;
        let up = 0.0005;
        let down = 0.5;
        let mut k = Mat::<f64>::zeros(n, n);
        for i in 0..n {
            k[(i, (i + 1).min(n - 1))] += up;
            k[(i, i.saturating_sub(1))] += down;
            k[(i, i)] += 1.0 - up - down;
        }
        let law = stationary_law(k.as_ref()).unwrap();
        assert!(law.windows(2).all(|p| (p[1] / p[0] * down / up - 1.0).abs() < 1e-13));
    }

    #[test]
    fn two_classes_have_no_unique_law() {
        let k = Mat::<f64>::identity(2, 2);
        assert_eq!(stationary_law(k.as_ref()), Err(ChainError::SeveralClasses(2)));
    }
}
