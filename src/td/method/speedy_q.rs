//! Speedy Q-learning (Azar, Munos, Ghavamzadeh and Kappen, 2011). In sweep k every entry draws one outcome, and
//!
//! ```text
//! Qₖ₊₁ = Qₖ + α (y⁻ − Qₖ) + (1 − α)(y − y⁻),   with y = r + γ maxₐ Qₖ(s′, a), and y⁻ the same from Qₖ₋₁.
//! ```
//!
//! Q₋₁ is Q₀. The paper's α = 1/(k + 1) is the decay `visits:1`. A step is still one sample.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::agent::{Agent, AgentRng, Experience, StepSize, Tables};
use crate::td::backup::{Backup, Kinks, Properties, Sampling, Target};
use crate::td::greedy::maximum;
use crate::td::policy::Policy;
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SpeedyQ;

/// maxₐ Q(s, a) by state, at the beginning of two sweeps.
pub(crate) struct SweptValues {
    present: Vec<f64>,
    previous: Vec<f64>,
}

fn state_values(tables: &Tables<'_>) -> Vec<f64> {
    (0..tables.states()).map(|state| maximum(tables.row(0, state))).collect()
}

impl Agent for SpeedyQ {
    type State = SweptValues;

    fn start(&self, tables: &Tables<'_>) -> SweptValues {
        SweptValues { present: state_values(tables), previous: Vec::new() }
    }

    fn update(
        &self,
        values: &mut SweptValues,
        tables: &mut Tables<'_>,
        experience: Experience,
        step_size: &mut StepSize,
        _: &mut AgentRng,
    ) {
        let coordinate = tables.coordinate(0, experience.state, experience.action);
        if coordinate == 0 {
            values.previous = std::mem::replace(&mut values.present, state_values(tables));
        }
        let mut target = experience.reward;
        let mut earlier_target = experience.reward;
        if let Some(next) = experience.next {
            target += tables.discount() * values.present[next];
            earlier_target += tables.discount() * values.previous[next];
        }
        let value = tables.get(coordinate);
        let alpha = step_size.for_update_of(coordinate);
        tables.add(
            coordinate,
            alpha * (earlier_target - value) + (1.0 - alpha) * (target - earlier_target),
        );
    }
}

/// Where the table stands still, y⁻ = y, so its fixed point is Q-learning's.
impl Backup for SpeedyQ {
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        maximum(next.q())
    }
}

impl Properties for SpeedyQ {
    fn sampling(&self) -> Sampling {
        Sampling::Sweep
    }

    fn target(&self, _: &Policy) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        Kinks::AtTiedActions
    }

    fn is_maximum(&self) -> bool {
        true
    }
}

impl Spec for SpeedyQ {
    const EXAMPLE: &'static str = "speedy-q";
    const RULE: &'static str = "Q += α (y⁻ − Q) + (1 − α)(y − y⁻), with y = r + γ max Q(s′, ·), and y⁻ the same one sweep earlier; each sweep updates every entry once (Azar et al. 2011)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
