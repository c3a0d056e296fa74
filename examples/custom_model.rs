//! Your own stochastic approximation: written down once, then analysed, simulated and extrapolated.
//!
//! A server tunes its speed θ so that it is busy half of the time. Jobs arrive with probability 0.3, and
//! finish with probability σ(θ), so the chain depends on θ.

use qbias::{
    Extrapolation, Model, Outcomes, Scalar, Simulation, StepSizes, check_assumptions, run_model,
};

struct Server;

impl Model for Server {
    fn dimension(&self) -> usize {
        1
    }

    fn states(&self) -> usize {
        2
    }

    fn outcomes<T: Scalar>(&self, theta: &[T], busy: usize, out: &mut Outcomes<T>) {
        let switch = if busy == 1 { ((-theta[0]).exp() + 1.0).recip() } else { T::from(0.3) };
        let increment = T::from(busy as f64 - 0.5);
        out.add(switch, 1 - busy).mean(0, increment);
        out.add(-switch + 1.0, busy).mean(0, increment);
    }
}

fn main() -> Result<(), qbias::ModelError> {
    let simulation = Simulation::new(StepSizes::new([0.05, 0.1, 0.2])?, 2_000_000);
    let theory = check_assumptions(&Server, &[0.0], &simulation)?;
    println!("θ* = {:.5}", theory.fixed_point[0]);
    println!(
        "V  = {:.5}: {:.5} from memory, {:.5} from curvature",
        theory.coefficient[0], theory.memory_term[0], theory.curvature_term[0]
    );
    println!("V for θ² = {:.5}", theory.coefficient_of(|theta| theta[0] * theta[0])?);

    let run = run_model(&Server, &[0.0], &simulation, &Extrapolation::Auto)?;
    println!(
        "average at α = 0.05: {:.5}, where θ* + αV = {:.5}",
        run.levels[0].mean[0],
        theory.fixed_point[0] + 0.05 * theory.coefficient[0]
    );
    let half_width =
        run.extrapolated.upper[0].map_or(f64::INFINITY, |upper| upper - run.extrapolated.mean[0]);
    println!("extrapolated: {:.5} ± {half_width:.5}", run.extrapolated.mean[0]);
    for warning in run.warnings.iter() {
        eprintln!("{warning}");
    }
    Ok(())
}
