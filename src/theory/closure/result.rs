//! What a closure finds at one step size.

/// The bias of each entry, and the three causes that add up to it.
pub(crate) struct BiasByCause {
    pub bias: Vec<f64>,
    /// The table is not at its mean when the chain arrives, because the way there has just updated it.
    pub memory: Vec<f64>,
    /// v is curved or kinked, so noise in the table changes its mean.
    pub maximisation: Vec<f64>,
    /// The policy plays an entry, and reaches its state, more often for some tables than for others.
    pub policy: Vec<f64>,
}

impl BiasByCause {
    /// Without noise there is no bias.
    pub(super) fn zero(entries: usize) -> Self {
        Self {
            bias: vec![0.0; entries],
            memory: vec![0.0; entries],
            maximisation: vec![0.0; entries],
            policy: vec![0.0; entries],
        }
    }
}
