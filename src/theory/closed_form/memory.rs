//! The memory term: the TD error is correlated with where the chain goes next.

use super::ClosedForm;

impl ClosedForm<'_> {
    /// S/μ, where S_y = π_y Σₓ B_{y,x} μₓ (CZ)_{x,s(y)}, and C_{x,t} sums p · δ* over the outcomes
    /// of x after which the chain is in t.
    pub(super) fn memory_drift(&self) -> Vec<f64> {
        let linearised = self.linearised;
        let dynamics = linearised.dynamics();
        let mut drift = Vec::with_capacity(dynamics.entries());
        // Dv μ (CZ) at column s, for the states that the entries of s lead to; each is computed once.
        let mut by_state: Vec<Option<(usize, f64)>> = vec![None; dynamics.states()];
        for (s, row) in dynamics.rows().enumerate() {
            let weighted = |x: usize| {
                self.frequencies[x] * self.through_deviation(x, s, |o| linearised.td_error(x, o))
            };
            for y in row {
                let mut onward = 0.0;
                for (t, p) in dynamics.successors(y) {
                    let term = match by_state[t] {
                        Some((column, term)) if column == s => term,
                        _ => dynamics
                            .row(t)
                            .filter(|&x| linearised.slopes[x] != 0.0)
                            .map(|x| linearised.slopes[x] * weighted(x))
                            .sum(),
                    };
                    by_state[t] = Some((s, term));
                    onward += p * term;
                }
                drift.push((dynamics.discount * onward - weighted(y)) / self.stationary[s]);
            }
        }
        drift
    }
}
