//! The simulator, the solvers and the predictions: `cargo bench --bench speed`.

use divan::Bencher;
use divan::counter::ItemsCount;
use qbias::{Garnet, Mdp, Noise, PredictOptions, RunOptions};

const ALGORITHMS: [&str; 14] = [
    "q-learning",
    "q-learning with averaged-greedy",
    "sarsa with averaged-greedy",
    "expected-sarsa with averaged-greedy",
    "sarsa",
    "expected-sarsa",
    "double-q",
    "maxmin:2",
    "soft-q:1",
    "mellowmax:1",
    "synchronous-q",
    "ensemble:3",
    "weighted-double:1",
    "formula:0.7*max(q)+0.3*mean(q)",
];
/// Ten times the pilot, which every run has besides.
const STEPS: u64 = 5_000_000;

fn main() {
    divan::Divan::default().sample_count(3).sample_size(1).config_with_args().main();
}

fn garnet(states: usize, actions: usize, branching: usize) -> Garnet {
    let mut garnet = Garnet::new(states, actions, branching);
    garnet.noise = Noise::Normal { sd: 1.0 };
    garnet
}

/// One replica with four step sizes on one thread. An item is one step of one learner.
fn time_run(bencher: Bencher<'_, '_>, mdp: &Mdp, mut options: RunOptions) {
    options.steps = Some(STEPS);
    options.burn_in = Some(0);
    options.replicas = 1;
    options.threads = Some(1);
    options.predict = false;
    bencher.counter(ItemsCount::new(4 * STEPS)).bench_local(|| qbias::run(mdp, &options).unwrap());
}

mod simulator {
    use super::*;

    fn time(bencher: Bencher<'_, '_>, algorithm: &str, policy: &str) {
        let mut options = RunOptions::default();
        options.algorithm = algorithm.parse().unwrap();
        options.policy = policy.parse().unwrap();
        time_run(bencher, &garnet(50, 4, 5).build().unwrap(), options);
    }

    #[divan::bench(args = ALGORITHMS)]
    fn epsilon_greedy(bencher: Bencher<'_, '_>, algorithm: &str) {
        time(bencher, algorithm, "epsilon-greedy:0.3");
    }

    #[divan::bench(args = ALGORITHMS)]
    fn softmax(bencher: Bencher<'_, '_>, algorithm: &str) {
        time(bencher, algorithm, "softmax:1");
    }

    #[divan::bench(args = ALGORITHMS)]
    fn uniform(bencher: Bencher<'_, '_>, algorithm: &str) {
        time(bencher, algorithm, "uniform");
    }
}

/// Learners with a state of their own, on models of so many states. `target:1e15` never copies, and shows what the reference
/// engine itself costs at that size.
#[divan::bench(consts = [100, 1000, 10_000], args = ["target:1e15", "target:10", "trace:0.8", "replay:1000:4"])]
fn modifiers<const STATES: usize>(bencher: Bencher<'_, '_>, modifier: &str) {
    let mut options = RunOptions::default();
    options.algorithm = format!("sarsa with {modifier}")
        .parse()
        .or(format!("q-learning with {modifier}").parse())
        .unwrap();
    time_run(bencher, &garnet(STATES, 4, 5).build().unwrap(), options);
}

/// Building an MDP, which is mostly solving for Q*.
mod solver {
    use super::*;

    #[divan::bench(args = [200, 2000, 20_000])]
    fn garnet_states(states: usize) -> Mdp {
        garnet(states, 8, 10).build().unwrap()
    }

    #[divan::bench(args = [10, 30, 100])]
    fn grid_side(side: usize) -> Mdp {
        let rows = (0..side).map(|row| {
            format!(
                "\"{}{}{}\"",
                if row == 0 { 'S' } else { '.' },
                ".".repeat(side - 2),
                if row == side - 1 { 'G' } else { '.' }
            )
        });
        let map = rows.collect::<Vec<_>>().join(",");
        Mdp::from_ron(&format!("Grid(discount: 0.99, slip: 0.2, map: [{map}], tiles: {{'G': (kind: Terminal, reward: 1.0)}})")).unwrap()
    }
}

mod prediction {
    use super::*;

    fn time(bencher: Bencher<'_, '_>, mdp: &Mdp, first_order: bool) {
        let mut options = PredictOptions::default();
        options.alpha = Some(vec![0.05]);
        options.first_order = first_order;
        bencher.bench_local(|| qbias::predict(mdp, &options).unwrap());
    }

    #[divan::bench(args = [50, 500, 2000])]
    fn first_order(bencher: Bencher<'_, '_>, states: usize) {
        time(bencher, &garnet(states, 8, 10).build().unwrap(), true);
    }

    #[divan::bench(args = ["machine", "frozen-lake-4x4", "frozen-lake-8x8"])]
    fn closure(bencher: Bencher<'_, '_>, env: &str) {
        time(bencher, &Mdp::load(env).unwrap(), false);
    }

    #[divan::bench(args = [1000, 10_000], sample_count = 3)]
    fn local_closure(bencher: Bencher<'_, '_>, states: usize) {
        time(bencher, &garnet(states, 4, 5).build().unwrap(), false);
    }
}
