//! Anderson's acceleration of a fixed-point iteration.

use std::collections::VecDeque;

use faer::{ColRef, Mat};

use super::Lu;

/// Added to the normal equations' diagonal as a share, because the history is often nearly dependent.
const RIDGE: f64 = 1e-6;

/// Turns the corrections f = g(x) − x of successive iterates into changes of x: it takes the combination of
/// the last iterates whose correction is smallest, and a damped step from there.
pub(crate) struct Anderson {
    depth: usize,
    damping: f64,
    /// The last correction, and the change that was made of it.
    last: Option<(Vec<f64>, Vec<f64>)>,
    /// Δf, and Δx + damping · Δf.
    history: VecDeque<(Vec<f64>, Vec<f64>)>,
    /// The products of the Δf with each other.
    gram: Mat<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    ColRef::from_slice(a).transpose() * ColRef::from_slice(b)
}

impl Anderson {
    pub fn new(depth: usize, damping: f64) -> Self {
        Self { depth, damping, last: None, history: VecDeque::new(), gram: Mat::new() }
    }

    /// To be called when g has changed.
    pub fn forget(&mut self) {
        *self = Self::new(self.depth, self.damping);
    }

    /// The change that the caller must now make to x.
    pub fn step(&mut self, correction: Vec<f64>) -> &[f64] {
        if let Some((mut difference, mut moved)) = self.last.take() {
            for ((difference, moved), new) in difference.iter_mut().zip(&mut moved).zip(&correction)
            {
                *difference = new - *difference;
                *moved += self.damping * *difference;
            }
            self.remember(difference, moved);
        }
        let mut change: Vec<f64> = correction.iter().map(|f| self.damping * f).collect();
        let size = self.history.len();
        let system = Mat::from_fn(size, size, |i, j| {
            self.gram[(i, j)] * if i == j { 1.0 + RIDGE } else { 1.0 }
        });
        let target: Vec<f64> =
            self.history.iter().map(|(difference, _)| dot(difference, &correction)).collect();
        let weights = if size > 0 {
            Lu::new(system.as_ref()).solve_vector(&target).unwrap_or_default()
        } else {
            Vec::new()
        };
        for (weight, (_, moved)) in weights.iter().zip(&self.history) {
            for (change, moved) in change.iter_mut().zip(moved) {
                *change -= weight * moved;
            }
        }
        &self.last.insert((correction, change)).1
    }

    fn remember(&mut self, difference: Vec<f64>, moved: Vec<f64>) {
        let dropped = usize::from(self.history.len() == self.depth);
        self.history.drain(..dropped);
        self.history.push_back((difference, moved));
        let last = self.history.len() - 1;
        let products: Vec<f64> =
            self.history.iter().map(|(other, _)| dot(other, &self.history[last].0)).collect();
        self.gram = Mat::from_fn(last + 1, last + 1, |i, j| {
            if i.max(j) == last {
                products[i.min(j)]
            } else {
                self.gram[(i + dropped, j + dropped)]
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_iteration_that_diverges_on_its_own_is_solved() {
        let mut x = [0.0; 3];
        let mut anderson = Anderson::new(4, 0.5);
        for _ in 0..12 {
            let correction = vec![9.0 * (1.0 - x[0]), 0.1 * (2.0 - x[1]), x[0] + 2.0 - x[2]];
            for (x, change) in x.iter_mut().zip(anderson.step(correction)) {
                *x += change;
            }
        }
        assert!(x.iter().zip([1.0, 2.0, 3.0]).all(|(x, root)| (x - root).abs() < 1e-6), "{x:?}");
    }
}
