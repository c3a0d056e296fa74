//! A learner with a state of its own, compared with built-in methods.

use qbias::{Agent, AgentRng, Algorithm, Experience, Experiment, StepSize, Tables};

/// Q-learning with momentum: each cell moves by α times a running mean of its TD errors.
struct Momentum(f64);

impl Agent for Momentum {
    /// That mean, by cell.
    type State = Vec<f64>;

    fn start(&self, tables: &Tables<'_>) -> Vec<f64> {
        vec![0.0; tables.cells()]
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
        let cell = tables.cell(0, step.state, step.action);
        let td_error =
            step.reward + tables.discount() * step.next.map_or(0.0, best) - tables.get(cell);
        means[cell] = self.0 * means[cell] + (1.0 - self.0) * td_error;
        tables.add(cell, alpha.for_update_of(cell) * means[cell]);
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
