//! Temporal-difference methods. Each is one file, and one line in the list below.

use num_dual::Dual64;

use super::greedy::below;
use super::policy::Behaviour;
use super::registry::{Spec, register};
use super::rows::Rows;
use crate::sa::Scalar;

register! { $ Algorithm, MethodKind, with_method;
    q_learning::QLearning,
    sarsa::Sarsa,
    expected_sarsa::ExpectedSarsa,
    double_q::DoubleQ,
    maxmin::Maxmin,
    soft_q::SoftQ,
    mellowmax::Mellowmax,
    synchronous_q::SynchronousQ,
}

/// The learning rule: Q(s, a) += α (r + γ v − Q(s, a)), for its own value v of the next state.
///
/// It parses from, and prints as, one of these:
///
/// | text | v |
/// |---|---|
/// | `q-learning` | max Q |
/// | `sarsa` | Q of the action played next |
/// | `expected-sarsa` | the mean of Q under the behaviour policy |
/// | `double-q` | of two tables, the other's Q at this one's greedy action |
/// | `maxmin:N` | the maximum over actions of the minimum over N tables |
/// | `soft-q:τ` | τ log Σ exp(Q/τ) |
/// | `mellowmax:τ` | τ log mean exp(Q/τ) |
/// | `synchronous-q` | max Q, with every entry updated in each sweep |
#[derive(Clone, Debug, PartialEq)]
pub struct Algorithm(pub(crate) MethodKind);

impl Default for Algorithm {
    /// `q-learning`.
    fn default() -> Self {
        Self(MethodKind::QLearning(q_learning::QLearning))
    }
}

impl Algorithm {
    /// How many tables the method keeps. The reported table is their mean.
    pub(crate) fn tables(&self) -> usize {
        with_method!(self, method => method.tables())
    }

    pub(crate) fn sampling(&self) -> Sampling {
        with_method!(self, method => method.sampling())
    }

    pub(crate) fn kinks(&self) -> Kinks {
        with_method!(self, method => method.kinks())
    }
}

/// Where a method's samples come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sampling {
    /// The action is drawn from the current table, so the chain's state is s.
    State,
    /// The next action is drawn before the update, is bootstrapped from, and is then played, so
    /// the chain's state is (s, a). For one table only.
    StateAction,
    /// No trajectory: every entry in turn, bootstrapping from the last sweep. For one table only.
    Sweep,
}

/// Where a backup is not differentiable, which is where αV fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kinks {
    /// Nowhere, or only where the policy jumps.
    None,
    /// Where the best actions tie.
    AtTiedActions,
    /// Where its tables are equal, as they all are at the fixed point.
    AtEqualTables,
}

/// What a method's mean update vanishes at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    QStar,
    /// Its own fixed point, which is unique because the backup never amplifies a difference.
    Own,
    /// Its own, of which there may be several.
    Several,
}

/// A form of v that the kernel can keep at hand, and need not ask the method for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shortcut {
    /// The maximum of the values that the policy sees, which with several tables are their minima.
    Maximum,
    /// Their mean under the policy. For one table only.
    Expectation,
    /// That of the action which is played next.
    Played,
    /// Of two tables, whose mean the policy sees, the other's value at this one's greedy action.
    Crossed,
    /// The maximum at the end of the last sweep.
    Swept,
}

/// A method's definition. The mapping, the fixed point, the closed form and the kernel all follow
/// from it. The defaults are those of a smooth method with one table.
pub(crate) trait Backup: Spec + Sync {
    /// A constant, so that the kernel's loops are only compiled for the methods that gain by them.
    const SHORTCUT: Option<Shortcut> = None;

    /// The mean of the value v that an update of `table` bootstraps from.
    fn backup<T: Scalar>(&self, next: Rows<'_, T>, table: usize, policy: &impl Behaviour) -> T;

    /// The derivative of v by each value of `row`, when every table has that row. The default takes one pass over the row
    /// for each action; a formula takes one in all.
    fn slopes(&self, first_entry: usize, row: &[f64], policy: &impl Behaviour) -> Vec<f64> {
        differentiate(self, first_entry, row, policy)
    }

    fn target(&self, _policy: &impl Behaviour) -> Target {
        Target::Own
    }

    fn kinks(&self) -> Kinks {
        Kinks::None
    }

    /// The difference of values over which a smooth backup bends, if it does.
    fn temperature(&self) -> Option<f64> {
        None
    }

    fn sampling(&self) -> Sampling {
        Sampling::State
    }

    /// Each step updates one of the tables, drawn uniformly.
    fn tables(&self) -> usize {
        1
    }

    /// With several tables: what the policy sees of an action's values in each.
    #[inline(always)]
    fn combine<T: Scalar>(&self, values: impl Iterator<Item = T> + Clone) -> T {
        values.sum::<T>() / self.tables() as f64
    }

    /// With several tables: the equally likely values of v, if it is random.
    fn lottery<T: Scalar>(
        &self,
        next: Rows<'_, T>,
        table: usize,
        policy: &impl Behaviour,
    ) -> impl Iterator<Item = T> + Clone {
        std::iter::once(self.backup(next, table, policy))
    }

    /// One of those, drawn by 32 random bits.
    #[inline(always)]
    fn draw(&self, next: Rows<'_, f64>, table: usize, policy: &impl Behaviour, bits: u32) -> f64 {
        let mut values = self.lottery(next, table, policy);
        values.nth(below(values.clone().count(), bits)).unwrap_or_default()
    }
}

/// The row with a unit derivative at one action.
pub(crate) fn seeded(row: &[f64], action: usize) -> Vec<Dual64> {
    row.iter().enumerate().map(|(a, &q)| Dual64::new(q, f64::from(a == action))).collect()
}

/// [`Backup::slopes`] by automatic differentiation.
fn differentiate(
    method: &impl Backup,
    first_entry: usize,
    row: &[f64],
    policy: &impl Behaviour,
) -> Vec<f64> {
    let slope = |action: usize| {
        let cells = seeded(row, action).repeat(method.tables());
        let rows = Rows::new(&cells, first_entry..first_entry + row.len(), method.tables());
        method.backup(rows, 0, policy).eps
    };
    (0..row.len()).map(slope).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::td::Policy;
    use crate::td::policy::with_policy;

    #[test]
    fn the_formulas_for_the_slopes_are_the_derivatives() {
        let methods = "q-learning sarsa expected-sarsa double-q maxmin:3 soft-q:0.7 mellowmax:2 synchronous-q";
        for method in methods.split(' ').map(|text| text.parse::<Algorithm>().unwrap()) {
            for policy in ["uniform", "epsilon-greedy:0.3", "softmax:0.6"] {
                let policy: Policy = policy.parse().unwrap();
                for row in [&[4.0][..], &[1.0, 2.5, -3.0], &[2.0, 0.5, 2.0, 2.0]] {
                    let (formula, derivative) = with_method!(method, method => with_policy!(policy, policy => {
                        (method.slopes(0, row, policy), differentiate(method, 0, row, policy))
                    }));
                    let agree = formula.iter().zip(&derivative).all(|(a, b)| (a - b).abs() < 1e-13);
                    assert!(agree, "{method} under {policy}: {formula:?} against {derivative:?}");
                }
            }
        }
    }
}
