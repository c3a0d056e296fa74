//! The reference engine against each method as its paper has it, on the same draws.

use super::{are_close, histories};
use crate::mdp::Mdp;
use crate::sa::replica_streams;
use crate::simulate::random::{RandomBuffer, StepDraws};
use crate::simulate::sampler::{Observation, Sampler};
use crate::simulate::vector::Portable;
use crate::simulate::{Engine, EpisodeLog, Schedule, Simulator, Window};
use crate::td::greedy::below;
use crate::td::policy::Behaviour;
use crate::td::{Problem, Rate};

const BURN_IN: u64 = 300;
const STEPS: u64 = 2001;
const INITIAL: f64 = 0.5;

/// Each method as its paper has it: separate tables, nothing cached, and the whole table added to
/// the average at every step.
struct Textbook<'a> {
    problem: &'a Problem<'a>,
    name: String,
    tables: Vec<Vec<f64>>,
    /// With `averaged-greedy`, the copy of G that the learner reads.
    averaged_copy: Option<Vec<f64>>,
}

fn max(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
}

impl Textbook<'_> {
    fn mean(&self, entry: usize) -> f64 {
        self.tables.iter().map(|table| table[entry]).sum::<f64>() / self.tables.len() as f64
    }

    fn seen(&self, state: usize) -> Vec<f64> {
        if let Some(copy) = &self.averaged_copy {
            return copy[self.problem.dynamics.row(state)].to_vec();
        }
        let least =
            |entry: usize| self.tables.iter().map(|table| table[entry]).fold(f64::MAX, f64::min);
        self.problem
            .dynamics
            .row(state)
            .map(|entry| if self.name == "maxmin:3" { least(entry) } else { self.mean(entry) })
            .collect()
    }

    fn play(&self, state: usize, bits: u64) -> usize {
        let first_entry = self.problem.dynamics.row(state).start;
        first_entry + self.problem.policy.sample(first_entry, &self.seen(state), bits)
    }

    fn value(&self, state: usize, table: usize, next_entry: usize, draw: &StepDraws<'_>) -> f64 {
        let row = self.problem.dynamics.row(state);
        let q = self.seen(state);
        let sum_exp: f64 = q.iter().map(|q| (q / 2.0).exp()).sum();
        match self.name.as_str() {
            "sarsa" => self.tables[0][next_entry],
            "expected-sarsa" => {
                let own = &self.tables[0][row];
                self.problem.probabilities(state, &q).iter().zip(own).map(|(p, q)| p * q).sum()
            }
            "q-learning" => {
                let best: Vec<usize> =
                    (0..q.len()).filter(|&action| q[action] == max(&q)).collect();
                self.tables[0][row.start + best[below(best.len(), draw.extra_bits().draw() as u32)]]
            }
            "soft-q:2" => 2.0 * sum_exp.ln(),
            "mellowmax:2" => 2.0 * (sum_exp / q.len() as f64).ln(),
            "double-q" => {
                let own = &self.tables[table];
                let best: Vec<usize> =
                    row.clone().filter(|&entry| own[entry] == max(&own[row.clone()])).collect();
                self.tables[1 - table][best[below(best.len(), draw.extra_bits().draw() as u32)]]
            }
            _ => max(&q),
        }
    }

    /// The window, and the last iterate.
    fn run(mut self, rate: Rate) -> (Expected, Vec<f64>) {
        let problem = self.problem;
        let dynamics = &self.problem.dynamics;
        let sampler = Sampler::new(dynamics);
        let mut buffer = RandomBuffer::for_each(&sampler.needs, &replica_streams(1, 1)).remove(0);
        let mut state = buffer.first_state;
        let mut planned = None;
        let mut age = 0;
        let entries = dynamics.entries();
        let fixed_values = problem.values(&problem.fixed_point);
        let zeros = || vec![0.0; entries];
        let mut window = Expected {
            mean: zeros(),
            drift: zeros(),
            visits: zeros(),
            burn_in_visits: zeros(),
            innovation: zeros(),
        };
        let mut counts = vec![vec![0; entries]; self.tables.len()];
        let mut frozen = Vec::new();
        let mut averaged = self.tables[0].clone();
        let mut visits_at_last_copy = vec![0; dynamics.states()];
        for step in 0..BURN_IN + STEPS {
            let index = buffer.take(Portable, 1).start;
            let draw = buffer.draws(index);
            let entry = match self.name.as_str() {
                "synchronous-q" => step as usize % entries,
                "sarsa" => planned.unwrap_or_else(|| self.play(state, draw.extra_bits().draw())),
                _ => self.play(state, draw.action_bits),
            };
            if self.name == "synchronous-q" && entry == 0 {
                frozen = self.tables[0].clone();
            }
            let table = below(self.tables.len(), (draw.extra_bits().draw() >> 32) as u32);
            let Observation { reward, next, .. } = sampler.view().draw(draw).observe(entry);
            let has_ended = next == sampler.terminal;
            state = if has_ended { draw.restart } else { next };
            let next_entry = self.play(state, draw.action_bits);
            let (value, fixed_value) = match self.name.as_str() {
                _ if has_ended => (0.0, 0.0),
                "synchronous-q" => (max(&frozen[dynamics.row(next)]), fixed_values[next]),
                "sarsa" => {
                    let law = dynamics.row(next).zip(problem.probabilities(next, &self.seen(next)));
                    let centre: f64 = law.map(|(entry, p)| p * problem.fixed_point[entry]).sum();
                    (
                        self.value(next, table, next_entry, &draw),
                        problem.fixed_point[next_entry] - centre + fixed_values[next],
                    )
                }
                _ => (self.value(next, table, next_entry, &draw), fixed_values[next]),
            };
            let delta = reward + dynamics.discount * value - self.tables[table][entry];
            counts[table][entry] += 1;
            self.tables[table][entry] += delta
                * match rate {
                    Rate::Constant(alpha) => alpha,
                    Rate::Decaying(decay) => {
                        let counts_visits =
                            matches!(decay, crate::td::Decay::Power { counts_visits: true, .. });
                        (if counts_visits { counts[table][entry] } else { step + 1 } as f64)
                            .powf(-0.6)
                    }
                };
            if let Some(copy) = &mut self.averaged_copy {
                averaged[entry] +=
                    4.0 / (counts[0][entry] + 3) as f64 * (self.tables[0][entry] - averaged[entry]);
                let row = dynamics.row(dynamics.state_of(entry));
                let visits: u64 = counts[0][row.clone()].iter().sum();
                let earlier = &mut visits_at_last_copy[dynamics.state_of(entry)];
                if visits - *earlier >= *earlier / 16 {
                    *earlier = visits;
                    copy[row.clone()].copy_from_slice(&averaged[row]);
                }
            }
            planned = Some(next_entry);
            age = if has_ended { 0 } else { age + 1 };
            if problem.time_limit == Some(age) {
                state = draw.restart;
                planned = None;
                age = 0;
            }

            let Some(k) = step.checked_sub(BURN_IN) else {
                window.burn_in_visits[entry] += 1.0;
                continue;
            };
            window.visits[entry] += 1.0;
            window.innovation[entry] +=
                reward + dynamics.discount * fixed_value - problem.fixed_point[entry] - delta;
            let half_weight = if k < STEPS / 2 {
                -1.0 / (STEPS / 2) as f64
            } else {
                1.0 / STEPS.div_ceil(2) as f64
            };
            for i in 0..entries {
                window.mean[i] += self.mean(i) / STEPS as f64;
                window.drift[i] += self.mean(i) * half_weight;
            }
        }
        (window, (0..entries).map(|entry| self.mean(entry)).collect())
    }
}

/// What a [`Window`] should hold.
struct Expected {
    mean: Vec<f64>,
    drift: Vec<f64>,
    visits: Vec<f64>,
    burn_in_visits: Vec<f64>,
    innovation: Vec<f64>,
}

fn assert_equals_textbook(env: &str, algorithm: &str, policy: &str, time_limit: Option<u64>) {
    let mdp = Mdp::load(env).unwrap();
    let problem =
        Problem::new(&mdp, &algorithm.parse().unwrap(), &policy.parse().unwrap(), time_limit)
            .unwrap();
    let table = vec![INITIAL; mdp.q_star().len()];
    let [by_steps, by_visits] =
        ["steps:0.6", "visits:0.6"].map(|text| Rate::Decaying(text.parse().unwrap()));
    let rates = [Rate::Constant(0.05), Rate::Constant(0.3), by_steps, by_visits];
    let stops = [&Window::stops(BURN_IN, STEPS)[..], &[7, 1000, 1000]].concat();
    let schedule = Schedule {
        rates: &rates,
        leaders: &[0, 1, 2, 3],
        table: &table,
        table_sd: 0.0,
        in_episodes: false,
        stops: &stops,
        snapshots: &[BURN_IN, 777, BURN_IN + STEPS],
        counted_stops: &[],
        episode_log: EpisodeLog::default(),
    };
    let mut simulator = Simulator::new(&problem).with_control_variate();
    simulator.engine = Engine::Reference;
    for (history, rate) in histories(&simulator, &schedule, 1).iter().zip(rates) {
        let tables = vec![table.clone(); problem.algorithm.tables()];
        let name = problem.algorithm.method.to_string();
        let averaged_copy = problem.algorithm.is_averaged_greedy().then(|| table.clone());
        let (expected, last) =
            Textbook { problem: &problem, name, tables, averaged_copy }.run(rate);
        let window = history.window(BURN_IN, STEPS);
        let case = format!("{env}, {algorithm}, {policy}, {rate}, {time_limit:?}");
        assert_eq!(window.visits.to_vec(), expected.visits, "{case}");
        assert_eq!(window.burn_in_visits.to_vec(), expected.burn_in_visits, "{case}");
        assert!(are_close(&window.mean, &expected.mean), "{case}");
        for (rounded, exact) in window.drift.to_vec().into_iter().zip(expected.drift) {
            assert!((rounded - exact).abs() < 1e-9 + 5e-7 * exact.abs(), "{case}");
        }
        assert!(are_close(&history.last(BURN_IN + STEPS), &last), "{case}");
        if rate.constant().is_some() {
            assert!(are_close(&window.innovation, &expected.innovation), "{case}");
        }

        let [start, _, end] = &history.snapshots[..] else { panic!("{case}") };
        let sums = end.sum.iter().zip(&start.sum);
        let mean: Vec<f64> = sums.map(|(end, start)| (end - start) / STEPS as f64).collect();
        assert!(are_close(&mean, &expected.mean), "{case}");
        assert!(are_close(&end.last, &last), "{case}");
    }
}

#[test]
fn the_reference_engine_equals_the_textbook_loop() {
    let algorithms = [
        "q-learning",
        "sarsa",
        "expected-sarsa",
        "q-learning with averaged-greedy",
        "sarsa with averaged-greedy",
        "expected-sarsa with averaged-greedy",
        "double-q",
        "maxmin:3",
        "soft-q:2",
        "mellowmax:2",
        "synchronous-q",
    ];
    // Ragged rows, two actions with restarts, four with ties and coins, and three.
    for env in ["machine", "ladder", "van-hasselt-3x3", "garnet"] {
        for policy in ["uniform", "epsilon-greedy:0.3", "softmax:2"] {
            for time_limit in [None, Some(3)] {
                for algorithm in algorithms {
                    assert_equals_textbook(env, algorithm, policy, time_limit);
                }
            }
        }
    }
}

#[test]
fn a_snapshot_between_stops_sees_what_a_stop_would() {
    let mdp = Mdp::load("ladder").unwrap();
    let problem =
        Problem::new(&mdp, &"double-q".parse().unwrap(), &Default::default(), None).unwrap();
    let history = |stops: &[u64], snapshots: &[u64]| {
        let schedule = Schedule {
            rates: &[Rate::Constant(0.1)],
            leaders: &[],
            table: &vec![INITIAL; mdp.q_star().len()],
            table_sd: 0.0,
            in_episodes: false,
            stops,
            snapshots,
            counted_stops: &[],
            episode_log: EpisodeLog::default(),
        };
        histories(&Simulator::new(&problem), &schedule, 1).remove(0)
    };
    let with_snapshot = history(&[100, 5000], &[700]);
    let stopped = history(&[700], &[]);
    let snapshot = &with_snapshot.snapshots[0];
    let mean: Vec<f64> = snapshot.sum.iter().map(|sum| sum / 700.0).collect();
    assert_eq!(snapshot.last, stopped.last(700));
    assert!(are_close(&mean, &stopped.mean(0..700)));
    assert_eq!(with_snapshot.mean(100..5000), history(&[100, 5000], &[]).mean(100..5000));
}
