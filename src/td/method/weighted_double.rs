//! Weighted Double Q-learning (Zhang, Pan and Kochenderfer, 2017): an update of table i has
//! v = β Qᵢ(s′, a*) + (1 − β) Qⱼ(s′, a*), with β = d/(c + d) and d = |Qⱼ(s′, a*) − Qⱼ(s′, a_L)|. Here a* is the best action of
//! table i, a_L is its worst, and j is the other table. A small c gives Q-learning's v, and a large one Double Q-learning's.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::policy::Policy;
use crate::td::registry::{Spec, temperature};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WeightedDouble {
    c: f64,
}

impl Backup for WeightedDouble {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        let own = next.q();
        let other = next.rows.table(1 - next.table);
        let best = next.best_action();
        let spread = (other[best] - other[next.argmin(own)]).abs();
        let beta = spread / (spread + self.c);
        other[best] + beta * (own[best] - other[best])
    }

    fn tables(&self) -> usize {
        2
    }
}

impl Properties for WeightedDouble {
    fn target(&self, _: &Policy) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        Kinks::AtTiedActions
    }
}

impl Spec for WeightedDouble {
    const EXAMPLE: &'static str = "weighted-double:1";
    const RULE: &'static str = "two tables: v is Q-learning's with weight d/(c + d), and else Double Q's; d is the spread of the actions' values (Zhang et al. 2017)";
    const ARGUMENT: &'static str = "a positive number c";

    fn parse(argument: Option<&str>) -> Option<Self> {
        temperature(argument).map(|c| Self { c })
    }

    fn argument(&self) -> Option<String> {
        Some(self.c.to_string())
    }
}
