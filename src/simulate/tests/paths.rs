//! The fast paths against the plain one, bit for bit.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;

use super::super::*;
use crate::mdp::{Mdp, Transition};
use crate::sa::{Noise, replica_streams};

/// States with up to 18 actions, all the same number or each its own; whole rewards, so that values tie; and
/// every kind of noise, terminal outcomes and two starts.
fn random_mdp() -> impl Strategy<Value = Mdp> {
    let noises = [
        Noise::None,
        Noise::None,
        Noise::Normal { sd: 1.0 },
        Noise::Uniform { half_width: 1.0 },
        Noise::Coin { size: 1.0 },
    ];
    let outcomes =
        prop::collection::vec((0..5usize, 0..2i32, prop::sample::select(noises.to_vec())), 1..=3);
    let actions = (prop::sample::select(&[1, 2, 3, 4, 5, 8, 9, 16, 18]), any::<bool>());
    let states = actions.prop_flat_map(move |(most, is_even)| {
        prop::collection::vec(
            prop::collection::vec(outcomes.clone(), if is_even { most } else { 1 }..=most),
            4,
        )
    });
    (states, any::<[bool; 2]>()).prop_map(|(states, [has_one_start, has_one_noise])| {
        let builder = Mdp::builder("random", 0.9).terminal("4");
        let mut builder = if has_one_start {
            builder.start("1", 1.0)
        } else {
            builder.start("0", 0.7).start("1", 0.3)
        };
        for (state, actions) in states.iter().enumerate() {
            for (action, outcomes) in actions.iter().enumerate() {
                for (&(next, reward, noise), weight) in outcomes.iter().zip(1..) {
                    let p = f64::from(2 * weight) / (outcomes.len() * (outcomes.len() + 1)) as f64;
                    builder = builder.transition(
                        Transition::new(state.to_string(), action.to_string(), next.to_string(), p)
                            .reward(f64::from(reward))
                            .noise(if has_one_noise { Noise::Normal { sd: 1.0 } } else { noise }),
                    );
                }
            }
        }
        builder.build().unwrap()
    })
}

/// Models for the pocket: with episodes or else two starts, and with whole rewards of the entry or of the outcome.
fn pocket_mdp() -> impl Strategy<Value = Mdp> {
    let noises = vec![Noise::None, Noise::Normal { sd: 2.0 }, Noise::Coin { size: 1.0 }];
    let sizes =
        (prop::sample::select(&[2, 3, 9, 30]), 1..=8usize, prop::sample::select(&[1, 2, 3, 15]));
    (sizes, prop::sample::select(noises), any::<[bool; 2]>(), any::<u64>()).prop_map(
        |((states, actions, width), noise, [has_episodes, has_entry_rewards], seed)| {
            let (builder, mut stream) =
                (Mdp::builder("random", 0.9), replica_streams(seed, 1).remove(0));
            let mut builder = if has_episodes {
                builder.terminal(states.to_string()).start("1", 1.0)
            } else {
                builder.start("0", 0.7).start("1", 0.3)
            };
            for entry in 0..states * actions {
                for outcome in 0..width {
                    // The first outcomes lead from each state to the next, so that all are reached.
                    let ends = states + usize::from(has_episodes);
                    let next = if outcome == 0 {
                        (entry / actions + 1) % ends
                    } else {
                        stream.random_range(0..ends)
                    };
                    let p = (2 * outcome + 2) as f64 / (width * (width + 1)) as f64;
                    let reward =
                        if has_entry_rewards { entry % 3 } else { stream.random_range(0..3) };
                    let [state, action] = [entry / actions, entry % actions].map(|k| k.to_string());
                    builder = builder.transition(
                        Transition::new(state, action, next.to_string(), p)
                            .reward(reward as f64)
                            .noise(noise),
                    );
                }
            }
            builder.build().unwrap()
        },
    )
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_fast_path_equals_the_plain_one(
        mdp in random_mdp(),
        algorithm in prop::sample::select(&["q-learning", "q-learning", "q-learning", "sarsa", "expected-sarsa", "double-q", "maxmin:1", "maxmin:2", "soft-q:2", "mellowmax:2"]),
        policy in prop::sample::select(&["uniform", "epsilon-greedy:0.3", "table"]),
        levels in 1..=9u32,
        replicas in 1..=2usize,
        has_control: bool,
    ) {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let rows = mdp.dynamics().rows().enumerate().map(|(state, row)| format!("\"{state}\": {{\"{}\": 1}}", row.len() - 1));
        std::io::Write::write_all(&mut file, format!("{{{}}}", rows.collect::<Vec<_>>().join(",")).as_bytes()).unwrap();
        let policy = policy.replace("table", &format!("table:{}", file.path().display()));
        let problem = Problem::new(&mdp, &algorithm.parse().unwrap(), &policy.parse().unwrap(), None).unwrap();
        let rates: Vec<Rate> = (1..=levels).map(|k| Rate::Constant(1.0 / f64::from(k))).collect();
        let schedule = Schedule { rates: &rates, table: &vec![0.0; mdp.q_star().len()], stops: &Window::stops(100, 900), snapshots: &[33, 100, 700], episode_log: EpisodeLog::default() };
        assert_paths_agree(&problem, &schedule, replicas, has_control);
    }

    #[test]
    fn the_pocket_equals_the_plain_path(
        mdp in pocket_mdp(),
        algorithm in prop::sample::select(&["q-learning", "q-learning", "synchronous-q"]),
        policy in prop::sample::select(&["uniform", "epsilon-greedy:0.3"]),
        levels in 1..=4usize,
        replicas in 1..=2usize,
        has_control: bool,
    ) {
        let problem = Problem::new(&mdp, &algorithm.parse().unwrap(), &policy.parse().unwrap(), None).unwrap();
        prop_assert!(Simulator::new(&problem).pocket_quads().is_some());
        let table: Vec<f64> = (0..mdp.q_star().len()).map(|entry| -((entry % 3) as f64)).collect();
        let schedule = Schedule { rates: &[1.0, 0.5, 0.3, 0.1].map(Rate::Constant)[..levels], table: &table, stops: &Window::stops(100, 2900), snapshots: &[1, 33, 100, 700], episode_log: EpisodeLog::default() };
        assert_paths_agree(&problem, &schedule, replicas, has_control);
    }
}

fn assert_paths_agree(
    problem: &Problem<'_>,
    schedule: &Schedule<'_>,
    replicas: usize,
    has_control: bool,
) {
    let (burn_in, end) = (schedule.stops[0], schedule.stops[2]);
    let [plain, portable, fastest] = [Path::Plain, Path::Portable, Path::Fastest].map(|path| {
        let kernel = Simulator { path, ..Simulator::new(problem) };
        let kernel = if has_control { kernel.with_control_variate() } else { kernel };
        let tracks = kernel
            .replicas(schedule, &replica_streams(1, replicas), &|_| ControlFlow::Continue(()))
            .unwrap();
        tracks
            .iter()
            .flatten()
            .map(|track| {
                (track.window(burn_in, end - burn_in), track.last(end), track.snapshots.clone())
            })
            .collect::<Vec<_>>()
    });
    assert_eq!(plain.len(), replicas * schedule.rates.len());
    assert!(
        plain == portable && plain == fastest,
        "{} under {}",
        problem.algorithm,
        problem.policy
    );
}

fn assert_paths_agree_on(
    mdp: &Mdp,
    algorithm: &str,
    policy: &str,
    (replicas, levels, has_control): (usize, usize, bool),
    steps: u64,
) {
    let problem =
        Problem::new(mdp, &algorithm.parse().unwrap(), &policy.parse().unwrap(), None).unwrap();
    let schedule = Schedule {
        rates: &[0.1, 0.2, 0.5].map(Rate::Constant)[..levels],
        table: &vec![0.0; mdp.q_star().len()],
        stops: &[100, steps - 1, steps],
        snapshots: &[],
        episode_log: EpisodeLog::default(),
    };
    assert_paths_agree(&problem, &schedule, replicas, has_control);
}

#[test]
fn the_paths_for_large_models_equal_the_plain_one() {
    // The last two are the largest that the pocket takes, and one state more.
    for (states, actions, branching) in
        [(100, 3, 16), (100, 4, 16), (100, 8, 16), (100, 11, 4), (2047, 5, 15), (2048, 5, 3)]
    {
        let mdp = Mdp::from_ron(&format!(
            "Garnet(discount: 0.9, states: {states}, actions: {actions}, branching: {branching}, seed: 1)"
        ))
        .unwrap();
        assert!(Sampler::new(mdp.dynamics()).regular().unwrap().is_packed());
        let problem = Problem::new(&mdp, &Default::default(), &Default::default(), None).unwrap();
        assert_eq!(Simulator::new(&problem).pocket_quads().is_some(), states == 2047);
        for algorithm in ["q-learning", "sarsa", "expected-sarsa", "double-q", "maxmin:2"] {
            for (policy, replicas) in [("epsilon-greedy:0.3", 1), ("uniform", 1), ("uniform", 2)] {
                // The control variate would keep the others from their packed columns.
                assert_paths_agree_on(
                    &mdp,
                    algorithm,
                    policy,
                    (replicas, 3, states == 2047),
                    50_000,
                );
            }
        }
    }
}

#[test]
fn visits_that_are_carried_over_stay_whole() {
    // The second fits the pocket.
    for (env, levels) in [("machine", 1), ("frozen-lake-4x4", 2)] {
        let (mdp, steps) = (Mdp::load(env).unwrap(), learners::MAX_UNCOUNTED + (1 << 20));
        assert_paths_agree_on(&mdp, "q-learning", "epsilon-greedy:0.3", (1, levels, false), steps);
    }
}
