//! The stationary law of a large, sparse Markov chain, and products with its deviation matrix Z.

use faer::Mat;

use super::{IllConditioned, Resolvent};

/// Lazy steps from the uniform law. They only have to find a state that is not rare.
const GROUNDING_STEPS: usize = 30;

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub from: usize,
    pub to: usize,
    pub probability: f64,
}

/// A chain on one recurrent class. Its last node is passed through without taking a step: it stands between the ends of
/// episodes and their starts, so that no move is needed from each end to each start.
pub(crate) struct SparseChain {
    /// π. It sums to 1 without the last node, which has the rate of restarts.
    pub stationary: Vec<f64>,
    /// Without those from or to the ground.
    moves: Vec<Move>,
    /// A likely node. Equations with I − K are solved with its unknown fixed.
    ground: usize,
    transposed: Resolvent,
}

impl SparseChain {
    /// Nodes outside the class must have no `moves`.
    pub fn new(nodes: usize, mut moves: Vec<Move>) -> Result<Self, IllConditioned> {
        let mut law = vec![1.0; nodes];
        for _ in 0..GROUNDING_STEPS {
            let mut next: Vec<f64> = law.iter().map(|mass| mass / 2.0).collect();
            for own in &moves {
                next[own.to] += law[own.from] * own.probability / 2.0;
            }
            law = next;
        }
        let ground = (0..nodes).max_by(|&a, &b| law[a].total_cmp(&law[b])).unwrap_or(0);
        let mut from_ground = vec![0.0; nodes];
        for own in moves.iter().filter(|own| own.from == ground && own.to != ground) {
            from_ground[own.to] += own.probability;
        }
        moves.retain(|own| own.from != ground && own.to != ground);
        let transposed =
            Resolvent::new(nodes, moves.iter().map(|own| (own.to, own.from, own.probability)))?;
        let mut visits = transposed.solve(&from_ground)?;
        visits[ground] = 1.0;
        let total: f64 = visits[..nodes - 1].iter().sum();
        let stationary = visits.iter().map(|visits| visits.max(0.0) / total).collect();
        Ok(Self { stationary, moves, ground, transposed })
    }

    /// uᵀZ for a `source` u that sums to 0: the excess visits to each node, over all later steps, from such an excess now.
    pub fn excess_visits(&self, source: &[f64]) -> Result<Vec<f64>, IllConditioned> {
        let mut source = source.to_vec();
        source[self.ground] = 0.0;
        let mut visits = self.transposed.solve(&source)?;
        self.centre(&mut visits);
        Ok(visits)
    }

    /// The matrix that takes such a source to its [excess visits](Self::excess_visits).
    pub fn excess_visits_matrix(&self) -> Result<Mat<f64>, IllConditioned> {
        let mut matrix = self.transposed.to_dense()?;
        matrix[(self.ground, self.ground)] = 0.0;
        for node in 0..matrix.ncols() {
            self.centre(matrix.col_as_slice_mut(node));
        }
        Ok(matrix)
    }

    fn centre(&self, visits: &mut [f64]) {
        let total: f64 = visits[..visits.len() - 1].iter().sum();
        for (visits, share) in visits.iter_mut().zip(&self.stationary) {
            *visits -= total * share;
        }
    }

    /// Solves Poisson's equation G − KG = f, up to a constant, for each row of `sources`. They have a column for each node, and πf = 0.
    pub fn poisson(&self, sources: &Mat<f64>) -> Result<Mat<f64>, IllConditioned> {
        let elements = self.moves.iter().map(|own| (own.from, own.to, own.probability));
        let resolvent = Resolvent::new(self.stationary.len(), elements)?;
        map_rows(sources, |source| {
            source[self.ground] = 0.0;
            resolvent.solve(source)
        })
    }

    /// The [excess visits](Self::excess_visits) of each row of `sources`.
    pub fn excess_visits_of_rows(&self, sources: &Mat<f64>) -> Result<Mat<f64>, IllConditioned> {
        map_rows(sources, |source| self.excess_visits(source))
    }
}

fn map_rows(
    matrix: &Mat<f64>,
    map: impl Fn(&mut [f64]) -> Result<Vec<f64>, IllConditioned>,
) -> Result<Mat<f64>, IllConditioned> {
    let mut rows = Vec::new();
    for row in matrix.row_iter() {
        rows.push(map(&mut row.iter().copied().collect::<Vec<_>>())?);
    }
    Ok(Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| rows[i][j]))
}
