//! A learner with a state of its own, compared with built-in methods.

use qbias::{Agent, AgentRng, Algorithm, Experience, Experiment, StepSize, Tables};

/// Q-learning with momentum: each coordinate moves by α times a running mean of its TD errors.
struct Momentum(f64);

impl Agent for Momentum {
    /// That mean, by coordinate.
    type State = Vec<f64>;

    fn start(&self, tables: &Tables<'_>) -> Vec<f64> {
        vec![0.0; tables.coordinates()]
    }

    fn update(
        &self,
        means: &mut Vec<f64>,
        tables: &mut Tables<'_>,
        step: Experience,
        alpha: &mut StepSize,
        _: &mut AgentRng,
    ) {
        let best = |next| tables.row(0, next).iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let coordinate = tables.coordinate(0, step.state, step.action);
        let td_error =
            step.reward + tables.discount() * step.next.map_or(0.0, best) - tables.get(coordinate);
        means[coordinate] = self.0 * means[coordinate] + (1.0 - self.0) * td_error;
        tables.add(coordinate, alpha.for_update_of(coordinate) * means[coordinate]);
    }
}

fn main() -> Result<(), qbias::Error> {
    let momentum = Algorithm::from_agent("momentum", Momentum(0.9), &"q-learning".parse()?)?;
    let text =
        r#"Experiment(envs: ["machine"], algorithms: ["q-learning", "double-q"], steps: 3e5)"#;
    let experiment = Experiment::from_ron(text, &[])?.with_algorithm("momentum", momentum)?;
    print!("{}", qbias::compare(&experiment, &Default::default())?);
    Ok(())
}
