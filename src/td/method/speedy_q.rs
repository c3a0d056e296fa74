//! Speedy Q-learning (Azar, Munos, Ghavamzadeh and Kappen, 2011), one transition at a time:
//! Q(s, a) += α (y⁻ − Q(s, a)) + (1 − α)(y − y⁻). Here y = r + γ maxₐ Q(s′, a), and y⁻ is the same from the table as it was before
//! the last step's update.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::agent::{Agent, AgentRng, Experience, StepSize, Tables};
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::greedy::{greedy_shares, maximum};
use crate::td::policy::Policy;
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SpeedyQ;

impl Agent for SpeedyQ {
    /// The coordinate that the last step updated, and its value before that. No other coordinate has changed since.
    type State = Option<(usize, f64)>;

    fn start(&self, _: &Tables<'_>) -> Self::State {
        None
    }

    fn update(
        &self,
        last_update: &mut Self::State,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        _: &mut AgentRng,
    ) {
        let mut target = experience.reward;
        let mut earlier_target = experience.reward;
        if let Some(next) = experience.next {
            let earlier_value =
                |action: usize| match (*last_update, tables.coordinate(0, next, action)) {
                    (Some((updated, before)), coordinate) if coordinate == updated => before,
                    (_, coordinate) => tables.get(coordinate),
                };
            let row = tables.row(0, next);
            target += tables.discount() * maximum(row);
            earlier_target += tables.discount()
                * (0..row.len()).map(earlier_value).fold(f64::NEG_INFINITY, f64::max);
        }
        let coordinate = tables.coordinate(0, experience.state, experience.action);
        let value = tables.get(coordinate);
        let alpha = step_size.for_update_of(coordinate);
        tables.add(
            coordinate,
            alpha * (earlier_target - value) + (1.0 - alpha) * (target - earlier_target),
        );
        *last_update = Some((coordinate, value));
    }
}

/// It is meant to estimate Q*, so its errors are measured from Q-learning's fixed point.
impl Backup for SpeedyQ {
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        maximum(next.q())
    }
}

impl Properties for SpeedyQ {
    fn target(&self, _: &Policy) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        Kinks::AtTiedActions
    }

    fn is_maximum(&self) -> bool {
        true
    }

    fn slopes(&self, _: usize, row: &[f64], _: &Policy) -> Vec<f64> {
        greedy_shares(row)
    }
}

impl Spec for SpeedyQ {
    const EXAMPLE: &'static str = "speedy-q";
    const RULE: &'static str = "Q += α (y⁻ − Q) + (1 − α)(y − y⁻), with y = r + γ max Q(s′, ·), and y⁻ the same one update earlier (Azar et al. 2011)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
