//! A rule for v of your own, with its fixed point, its predicted and measured bias, and its extrapolation.

use qbias::{Algorithm, Backup, Mdp, NextState, RunOptions, Scalar};

/// The Boltzmann backup: v = Σ Q(a) exp(Q(a)/τ) / Σ exp(Q(a)/τ).
struct Boltzmann {
    temperature: f64,
}

impl Backup for Boltzmann {
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        let row = next.q();
        let top = next.max(row);
        let weight = |q: T| ((q - top) / self.temperature).exp();
        let total: T = row.iter().map(|&q| weight(q)).sum();
        row.iter().map(|&q| q * weight(q)).sum::<T>() / total
    }
}

fn main() -> Result<(), qbias::Error> {
    let mut options = RunOptions::default();
    options.algorithm = Algorithm::from_backup("boltzmann", Boltzmann { temperature: 4.0 })?;
    options.steps = Some(500_000);
    let result = qbias::run(&Mdp::load("machine")?, &options)?;
    print!("{result}");
    for warning in &result.warnings {
        eprintln!("{warning}");
    }
    Ok(())
}
