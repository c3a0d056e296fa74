//! The fast engine against the reference one, bit for bit.

use std::io::Write;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::histories;
use crate::mdp::{Mdp, Transition};
use crate::sa::Noise;
use crate::simulate::sampler::Sampler;
use crate::simulate::vector::Instructions;
use crate::simulate::{Engine, EpisodeLog, Schedule, Simulator};
use crate::td::{Problem, Rate};

const METHODS: &[&str] = &[
    "q-learning",
    "sarsa",
    "expected-sarsa",
    "q-learning with averaged-greedy",
    "sarsa with averaged-greedy",
    "expected-sarsa with averaged-greedy",
    "double-q",
    "maxmin:1",
    "maxmin:2",
    "maxmin:5",
    "soft-q:2",
    "mellowmax:2",
    "synchronous-q",
    "ensemble:3",
    "ebql:3",
    "clipped-double",
    "weighted-double:1",
    "formula:0.7*max(q)+0.3*sum(pi*min(q,1))",
    "formula:0.4*mean(q)+0.1*min(q)+0.2*max(q[argmin(q)],sum(q)/20)+0.1*q[argmax(-abs(q))]",
    "formula:0.5*logsumexp(q)+0.1*mean(2*q)-abs(max(q))^0.5",
    "formula:max(0,log(min(q)+1))+1e-300*mean(0*q-1e300)",
    "formula:3:(others[argmax(q)]+q_max[argmin(q_min)])/2",
    "q-learning with state m = 0.5*m + 0.5*delta with state s = m*reward/n with step m - 0.1*alpha*min(abs(s), 1)",
    "formula:b = sqrt(v); max(q - 0.3*b) with state v = v + 0.1*(delta^2 - v) with acting -(-q) + 1/sqrt(n)",
];
const POLICIES: [&str; 6] = [
    "uniform",
    "epsilon-greedy:0.3",
    "softmax:0.5",
    "table",
    "epsilon-greedy:visits:0.5",
    "epsilon-greedy:linear:1:0.1:300",
];

/// States with up to 18 actions, all the same number or each its own; whole rewards, so that values tie; and
/// every kind of noise, terminal outcomes and two starts.
fn random_mdp() -> impl Strategy<Value = Mdp> {
    let noises = vec![
        Noise::None,
        Noise::None,
        Noise::Normal { sd: 1.0 },
        Noise::Uniform { half_width: 1.0 },
        Noise::Coin { size: 1.0 },
    ];
    let common_noise = prop::option::of(select(noises.clone()));
    let outcomes = prop::collection::vec((0..5usize, 0..2i32, select(noises)), 1..=3);
    let actions = (select(&[1, 2, 3, 4, 5, 8, 9, 16, 18]), any::<bool>());
    let states = actions.prop_flat_map(move |(most, is_even)| {
        let fewest = if is_even { most } else { 1 };
        prop::collection::vec(prop::collection::vec(outcomes.clone(), fewest..=most), 4)
    });
    (states, any::<bool>(), common_noise).prop_map(|(states, has_one_start, common_noise)| {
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
                            .noise(common_noise.unwrap_or(noise)),
                    );
                }
            }
        }
        builder.build().unwrap()
    })
}

/// Everything but the model, the method and the policy.
#[derive(Clone, Debug, Default)]
struct Protocol {
    rates: Vec<Rate>,
    replicas: usize,
    steps: u64,
    time_limit: Option<u64>,
    recorded_episodes: usize,
    has_control_variate: bool,
    table_sd: f64,
    /// Whether `steps` counts episodes, for the methods and time limits that allow it.
    in_episodes: bool,
}

impl Protocol {
    /// With the step sizes 0.1, 0.2 and so on, and no options.
    fn plain(levels: u32, replicas: usize, steps: u64) -> Self {
        Self {
            rates: (1..=levels).map(|k| Rate::Constant(0.1 * f64::from(k))).collect(),
            replicas,
            steps,
            ..Self::default()
        }
    }
}

fn random_protocol() -> impl Strategy<Value = Protocol> {
    let decays = select(vec![
        vec![],
        vec![],
        vec!["visits:0.6"],
        vec!["steps:0.5", "visits:1", "linear:0.8"],
    ]);
    let episodes = (select(&[None, None, Some(1), Some(4)]), select(&[0, 0, 25]));
    (1..=9u32, decays, 1..=3usize, episodes, any::<[bool; 3]>()).prop_map(
        |(
            constants,
            decays,
            replicas,
            (time_limit, recorded_episodes),
            [has_control_variate, is_random, in_episodes],
        )| {
            let constant = (1..=constants).map(|k| Rate::Constant(1.0 / f64::from(k)));
            let decaying = decays.iter().map(|text| Rate::Decaying(text.parse().unwrap()));
            Protocol {
                rates: constant.chain(decaying).collect(),
                replicas,
                steps: 600,
                time_limit,
                recorded_episodes,
                has_control_variate,
                table_sd: f64::from(is_random),
                in_episodes,
            }
        },
    )
}

/// The policy `table` plays the first and the last action of each state.
fn problem<'a>(mdp: &'a Mdp, method: &str, policy: &str, time_limit: Option<u64>) -> Problem<'a> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut policy = policy.to_owned();
    if policy == "table" {
        let mut text = String::new();
        for (state, row) in mdp.dynamics().rows().enumerate() {
            text += &match row.len() - 1 {
                0 => format!(r#""{state}": {{"0": 1}},"#),
                last => format!(r#""{state}": {{"0": 0.25, "{last}": 0.75}},"#),
            };
        }
        write!(file, "{{{text}}}").unwrap();
        policy = format!("table:{}", file.path().display());
    }
    // The engines must agree whatever the fixed point is, so a formula's is not searched for.
    let known = if method.starts_with("formula") { "q-learning" } else { method };
    let problem =
        Problem::new(mdp, &known.parse().unwrap(), &policy.parse().unwrap(), time_limit).unwrap();
    Problem { algorithm: method.parse().unwrap(), ..problem }
}

/// The engine that is chosen must be a fast one. It is tried with and without this machine's vector instructions.
fn assert_engines_agree(mdp: &Mdp, method: &str, policy: &str, protocol: &Protocol) {
    let problem = problem(mdp, method, policy, protocol.time_limit);
    let table: Vec<f64> = (0..mdp.q_star().len()).map(|entry| -((entry % 3) as f64)).collect();
    let schedule = Schedule {
        rates: &protocol.rates,
        leaders: &[],
        table: &table,
        table_sd: protocol.table_sd,
        in_episodes: protocol.in_episodes && problem.time_limit.is_some(),
        stops: &[100, protocol.steps - 1, protocol.steps],
        snapshots: &[1, 33, 100, 500],
        counted_stops: &[100, protocol.steps],
        episode_log: EpisodeLog { episodes: protocol.recorded_episodes, entry: Some(0) },
    };
    let mut simulator = Simulator::new(&problem);
    let has_formulas = problem.algorithm.formulas.is_some();
    if protocol.has_control_variate && !has_formulas {
        simulator = simulator.with_control_variate();
    }

    let is_fixed = ["uniform", "table"].contains(&policy);
    let is_shared = match method {
        "synchronous-q" => true,
        "q-learning" | "maxmin:1" => is_fixed,
        _ if problem.algorithm.method.one_table_formula().is_some() => is_fixed,
        _ => method.ends_with("averaged-greedy"),
    };
    let fast_engine = match (has_formulas, is_shared) {
        (true, _) => Engine::Formulas,
        (false, true) => Engine::FastShared,
        (false, false) => Engine::FastIndependent,
    };
    assert_eq!(simulator.engine, fast_engine, "{method} under {policy}");
    let fastest = histories(&simulator, &schedule, protocol.replicas);
    simulator.instructions = Instructions::Portable;
    let portable = histories(&simulator, &schedule, protocol.replicas);
    simulator.engine = Engine::Reference;
    let reference = histories(&simulator, &schedule, protocol.replicas);

    assert_eq!(reference.len(), protocol.replicas * protocol.rates.len());
    let visits = reference[0].window(100, protocol.steps - 100).burn_in_visits;
    for entry in 0..table.len() {
        let counts = &reference[0].transitions[0];
        assert_eq!(counts.visits(entry), visits.get(entry));
        for (next, _) in counts.after(entry) {
            assert!(mdp.dynamics().outcomes(entry).iter().any(|outcome| outcome.next == *next));
        }
    }
    assert!(fastest == reference, "{method} under {policy}");
    assert!(portable == reference, "{method} under {policy}, without vector instructions");
}

fn assert_engines_agree_in_every_setting(mdp: &Mdp, protocol: &Protocol) {
    for method in METHODS {
        for policy in POLICIES {
            assert_engines_agree(mdp, method, policy, protocol);
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_fast_engine_equals_the_reference_one(mdp in random_mdp(), protocol in random_protocol()) {
        assert_engines_agree_in_every_setting(&mdp, &protocol);
    }
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    #[ignore = "a long simulation"]
    fn the_engines_agree_on_many_random_models(mdp in random_mdp(), protocol in random_protocol()) {
        assert_engines_agree_in_every_setting(&mdp, &protocol);
    }
}

fn assert_engines_agree_for_every_method(mdp: &Mdp) {
    let protocol = Protocol { has_control_variate: true, ..Protocol::plain(4, 2, 50_000) };
    for method in METHODS {
        for policy in ["uniform", "epsilon-greedy:0.3"] {
            assert_engines_agree(mdp, method, policy, &protocol);
        }
    }
}

/// The loop for the usual case is compiled for each of these settings. A softmax draws near a border some hundred times.
#[test]
fn the_engines_agree_for_each_number_of_step_sizes_and_each_option() {
    let softmaxes = ["softmax:1", "softmax:1e-100", "softmax:1e100"];
    let wide = "Garnet(discount: 0.9, states: 5, actions: 6, branching: 2, seed: 1)";
    for mdp in [Mdp::load("frozen-lake-4x4"), Mdp::load("machine"), Mdp::from_ron(wide)] {
        let mdp = mdp.unwrap();
        for levels in 1..=4 {
            for options in 0..4 {
                let protocol = Protocol {
                    time_limit: (options & 1 == 1).then_some(7),
                    has_control_variate: options & 2 == 2,
                    ..Protocol::plain(levels, 4, 3000)
                };
                for policy in ["uniform", "epsilon-greedy:0.3"].into_iter().chain(softmaxes) {
                    assert_engines_agree(&mdp, "q-learning", policy, &protocol);
                }
            }
        }
    }
}

/// The counter keeps 16 bits at hand.
#[test]
fn counts_go_beyond_sixteen_bits() {
    let only = Transition::new("0", "stay", "0", 1.0).reward(1.0);
    let mdp = Mdp::builder("loop", 0.9).start("0", 1.0).transition(only).build().unwrap();
    let problem = problem(&mdp, "q-learning", "uniform", None);
    let schedule = Schedule {
        rates: &[Rate::Constant(0.1)],
        leaders: &[],
        table: &[0.0],
        table_sd: 0.0,
        in_episodes: false,
        stops: &[65_536, 200_000],
        snapshots: &[],
        counted_stops: &[65_536, 200_000],
        episode_log: EpisodeLog::default(),
    };
    let counts = &histories(&Simulator::new(&problem), &schedule, 1)[0].transitions;
    assert_eq!([counts[0].visits(0), counts[1].visits(0)], [65_536.0, 200_000.0]);
}

#[test]
#[ignore = "a long simulation"]
fn the_engines_agree_on_models_that_outgrow_the_cache() {
    for (states, actions) in [(2500, 3), (1000, 7), (700, 11)] {
        let mdp = Mdp::from_ron(&format!(
            "Garnet(discount: 0.5, states: {states}, actions: {actions}, branching: 3, seed: 1)"
        ))
        .unwrap();
        let problem = problem(&mdp, "q-learning", "uniform", None);
        assert!(Sampler::new(&problem.dynamics).is_large());
        assert_engines_agree_for_every_method(&mdp);
    }
}

#[test]
fn the_engines_agree_where_one_entry_has_most_of_the_outcomes() {
    let states = 300;
    let mut builder = Mdp::builder("hub", 0.9).start("0", 1.0);
    for state in 0..states {
        let name = state.to_string();
        let onwards = ((state + 1) % states).to_string();
        builder = builder
            .transition(Transition::new("0", "jump", &name, 1.0 / f64::from(states)).reward(1.0))
            .transition(Transition::new(&name, "on", onwards, 1.0).reward(f64::from(state % 3)))
            .transition(Transition::new(&name, "home", "0", 1.0));
    }
    let mdp = builder.build().unwrap();
    assert!(!Sampler::new(mdp.dynamics()).is_regular());
    assert_engines_agree_for_every_method(&mdp);
}
