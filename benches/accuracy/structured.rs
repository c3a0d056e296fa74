//! Seeded textbook models without reward noise. Their noise is all in the transitions, so it is discrete, skewed, and shared
//! between neighbouring states, unlike that of the random models.

use qbias::{Mdp, MdpBuilder, MdpError, Transition};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// An inventory, a queue, a gambler's problem, a chain or a replacement problem, by turns.
pub fn model(seed: u64) -> Result<Mdp, MdpError> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (kind, add): (_, fn(MdpBuilder, &mut Xoshiro256PlusPlus) -> MdpBuilder) = match seed % 5 {
        0 => ("Inventory", inventory),
        1 => ("Queue", queue),
        2 => ("Gambler", gambler),
        3 => ("Chain", chain),
        _ => ("Replacement", replacement),
    };
    let discount = if kind == "Gambler" { 1.0 } else { [0.8, 0.9, 0.95][rng.random_range(0..3)] };
    add(Mdp::builder(format!("{kind} {seed}"), discount), &mut rng).build()
}

fn step(state: usize, action: impl ToString, next: usize, probability: f64) -> Transition {
    Transition::new(state.to_string(), action.to_string(), next.to_string(), probability)
}

/// Order up to the capacity, at a fixed cost and one for each unit. Demand is Poisson, and what is not in stock is lost.
fn inventory(mut builder: MdpBuilder, rng: &mut Xoshiro256PlusPlus) -> MdpBuilder {
    let capacity = rng.random_range(3..=8);
    let mean_demand: f64 = rng.random_range(1.0..3.0);
    let price = rng.random_range(3.0..6.0);
    let fixed_cost = rng.random_range(0.0..4.0);
    let holding_cost = rng.random_range(0.1..0.6);
    for stock in 0..=capacity {
        for order in 0..=capacity - stock {
            let supply = stock + order;
            let cost = if order > 0 { fixed_cost + 2.0 * order as f64 } else { 0.0 };
            let mut poisson = (-mean_demand).exp();
            let mut at_least = 1.0;
            for sold in 0..=supply {
                let probability = if sold == supply { at_least } else { poisson };
                let left = supply - sold;
                let reward = price * sold as f64 - cost - holding_cost * left as f64;
                builder = builder.transition(step(stock, order, left, probability).reward(reward));
                at_least -= poisson;
                poisson *= mean_demand / (sold + 1) as f64;
            }
        }
    }
    builder.start("0", 1.0)
}

/// Choose the speed of a server. Speed costs, and so does every waiting job.
fn queue(mut builder: MdpBuilder, rng: &mut Xoshiro256PlusPlus) -> MdpBuilder {
    let places: usize = rng.random_range(4..=12);
    let arrival = rng.random_range(0.3..0.45);
    let speed_cost = rng.random_range(2.0..12.0);
    for jobs in 0..=places {
        for (action, service) in [("slow", 0.2), ("usual", 0.35), ("fast", 0.5)] {
            let reward = -(jobs as f64) - speed_cost * service * service;
            for (next, probability) in [
                ((jobs + 1).min(places), arrival),
                (jobs.saturating_sub(1), service),
                (jobs, 1.0 - arrival - service),
            ] {
                builder = builder.transition(step(jobs, action, next, probability).reward(reward));
            }
        }
    }
    builder.start("0", 1.0)
}

/// Sutton and Barto's example 4.3, from any capital.
fn gambler(mut builder: MdpBuilder, rng: &mut Xoshiro256PlusPlus) -> MdpBuilder {
    let goal: usize = rng.random_range(6..=24);
    let heads = rng.random_range(0.3..0.55);
    for capital in 1..goal {
        builder = builder.start(capital.to_string(), 1.0 / (goal - 1) as f64);
        for stake in 1..=capital.min(goal - capital) {
            let prize = f64::from(capital + stake == goal);
            builder =
                builder.transition(step(capital, stake, capital + stake, heads).reward(prize));
            builder = builder.transition(step(capital, stake, capital - stake, 1.0 - heads));
        }
    }
    builder.terminal("0").terminal(goal.to_string())
}

/// As RiverSwim: a small sure reward at the left end, and a large one at the right end, against a current.
fn chain(mut builder: MdpBuilder, rng: &mut Xoshiro256PlusPlus) -> MdpBuilder {
    let last: usize = rng.random_range(3..=6);
    let forward = rng.random_range(0.3..0.7);
    let back = rng.random_range(0.05..0.15);
    let prize = rng.random_range(5.0..100.0);
    for state in 0..=last {
        let before = state.saturating_sub(1);
        let won = if state == last { prize } else { 0.0 };
        builder = builder
            .transition(step(state, "left", before, 1.0).reward(f64::from(state == 0)))
            .transition(step(state, "right", (state + 1).min(last), forward).reward(won))
            .transition(step(state, "right", before, back))
            .transition(step(state, "right", state, 1.0 - forward - back));
    }
    builder.start("0", 1.0)
}

/// Keep a machine that wears, earns less and may break down, or replace it.
fn replacement(mut builder: MdpBuilder, rng: &mut Xoshiro256PlusPlus) -> MdpBuilder {
    let oldest: usize = rng.random_range(3..=8);
    let wear = rng.random_range(0.4..0.7);
    let price = rng.random_range(3.0..12.0);
    for age in 0..=oldest {
        let share = age as f64 / oldest as f64;
        let income = 5.0 * (1.0 - share);
        let breakdown = 0.02 + 0.2 * share;
        builder = builder
            .transition(step(age, "keep", (age + 1).min(oldest), wear).reward(income))
            .transition(step(age, "keep", age, 1.0 - wear - breakdown).reward(income))
            .transition(step(age, "keep", 0, breakdown).reward(-2.0 * price))
            .transition(step(age, "replace", 0, 1.0).reward(-price));
    }
    builder.start("0", 1.0)
}
