//! An agent's own random numbers.

/// The randomness that a method needs for itself in one step, as for choosing a table.
///
/// It is SplitMix64, seeded by the step's other bits and not drawn from the replica's stream. So every method sees the
/// same stream, and differences between methods are paired.
pub struct AgentRng(pub(crate) u64);

impl AgentRng {
    /// Uniform on 0, …, `count` − 1.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.draw()) * count as u128) >> 64) as usize
    }

    /// Uniform on [0, 1).
    pub fn uniform(&mut self) -> f64 {
        crate::td::greedy::uniform(self.draw())
    }

    #[inline(always)]
    pub(crate) fn draw(&mut self) -> u64 {
        let z = self.0;
        self.0 = z.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }
}
