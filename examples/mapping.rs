//! The mapping spelled out: ε-greedy Q-learning as stochastic approximation with θ-dependent
//! Markov noise, its bias coefficient V, and the extrapolation.
//!
//!     cargo run --release --example mapping
//!
//! `TdModel` does this for any `Mdp`. Here it is written by hand, and then compared with that.

use qbias::{
    Extrapolation, Mdp, Model, Outcomes, Scalar, Simulation, StepSizes, TdModel, Transition,
    analyse, extrapolate, simulate,
};

const DISCOUNT: f64 = 0.8;
const EPSILON: f64 = 0.3;
/// Two states with two actions each, as (state, action, next, probability, reward).
const TRANSITIONS: [(usize, usize, usize, f64, f64); 6] = [
    (0, 0, 0, 0.7, 4.0),
    (0, 0, 1, 0.3, 4.0),
    (0, 1, 0, 1.0, 0.0),
    (1, 0, 1, 1.0, -4.0),
    (1, 1, 0, 0.5, -1.0),
    (1, 1, 1, 0.5, -1.0),
];

/// θ is the Q table, with Q(s, a) at 2s + a. The Markov chain is the MDP's state.
struct QLearning;

impl Model for QLearning {
    fn dimension(&self) -> usize {
        4
    }

    fn states(&self) -> usize {
        2
    }

    /// An outcome is an action together with one of its transitions.
    fn outcomes<T: Scalar>(&self, q: &[T], state: usize, out: &mut Outcomes<T>) {
        for &(_, action, next, probability, reward) in TRANSITIONS.iter().filter(|t| t.0 == state) {
            // The policy reads the table, which makes the chain's kernel depend on θ.
            let entry = 2 * state + action;
            let other = 2 * state + 1 - action;
            let greedy_share =
                if q[entry] == q[other] { 0.5 } else { f64::from(q[entry] > q[other]) };
            let played = EPSILON / 2.0 + (1.0 - EPSILON) * greedy_share;

            // The increment is the TD error, placed at the entry played.
            let best = if q[2 * next] > q[2 * next + 1] { q[2 * next] } else { q[2 * next + 1] };
            out.add(T::from(played * probability), next)
                .mean(entry, best * DISCOUNT + reward - q[entry]);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let zeros = [0.0; 4];
    let theory = analyse(&QLearning, &zeros)?;
    println!("Q*                    {:.4}", theory.fixed_point);
    println!("V, by hand            {:.4}", theory.coefficient);

    let mut builder = Mdp::builder("example", DISCOUNT).start("0", 1.0);
    for (state, action, next, probability, reward) in TRANSITIONS {
        let [state, action, next] = [state, action, next].map(|index| index.to_string());
        builder =
            builder.transition(Transition::new(state, action, next, probability).reward(reward));
    }
    let policy = format!("epsilon-greedy:{EPSILON}").parse()?;
    let mapped = TdModel::new(&builder.build()?, &"q-learning".parse()?, &policy)?;
    println!("V, by TdModel         {:.4}", analyse(&mapped, &zeros)?.coefficient);

    let alphas = [0.05, 0.1, 0.2];
    let samples =
        simulate(&QLearning, &zeros, &Simulation::new(StepSizes::new(alphas)?, 1_000_000))?;
    let error = |table: &[f64]| &qbias::ndarray::aview1(table) - &theory.fixed_point;
    for (alpha, level) in alphas.into_iter().zip(samples.levels()) {
        println!("bias/α at α = {alpha:<7} {:.4}", error(&level.mean) / alpha);
    }
    println!("error at α = 0.05     {:.4}", error(&samples.levels()[0].mean));
    println!(
        "error, extrapolated   {:.4}",
        error(&extrapolate(&samples, &Extrapolation::Auto)?.mean)
    );
    Ok(())
}
