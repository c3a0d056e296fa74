//! What a closure finds at one step size.

/// The bias of each entry, with its causes and its likely error. The three causes add up to the bias.
pub(crate) struct BiasByCause {
    pub bias: Vec<f64>,
    /// The table is not at its mean when the chain arrives, because the way there has just updated it.
    pub memory: Vec<f64>,
    /// v is curved or kinked, so noise in the table changes its mean.
    pub maximisation: Vec<f64>,
    /// The policy plays an entry, and reaches its state, more often for some tables than for others.
    pub policy: Vec<f64>,
    /// How far the true bias is likely to be from `bias`.
    pub uncertainty: Vec<f64>,
    /// The standard deviation of each entry's iterates.
    pub deviations: Vec<f64>,
    /// Whether much of the bias comes from rare outcomes that move an entry far in one update.
    pub is_due_to_rare_jumps: bool,
    /// If the iteration stopped short of its tolerance: the share of the bias by which it was still moving.
    pub shortfall: Option<f64>,
    /// Whether the v of some state was limited to the largest value that it can have.
    pub is_at_bound: bool,
}

impl BiasByCause {
    /// Without noise there is no bias.
    pub(super) fn zero(entries: usize) -> Self {
        Self {
            bias: vec![0.0; entries],
            memory: vec![0.0; entries],
            maximisation: vec![0.0; entries],
            policy: vec![0.0; entries],
            uncertainty: vec![0.0; entries],
            deviations: vec![0.0; entries],
            is_due_to_rare_jumps: false,
            shortfall: None,
            is_at_bound: false,
        }
    }
}
