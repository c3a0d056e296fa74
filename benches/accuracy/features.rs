//! Runs with linear features on varied models: how often there is one fixed point, whether the intervals hold, and what
//! extrapolation gains.

use qbias::{Mdp, RunOptions, RunResult, Status};

use crate::varied::{KINDS, small};
use crate::{Outcome, median, percent};

const MODELS: u64 = 60;
const POLICIES: [&str; 3] = ["uniform", "epsilon-greedy:0.3", "softmax:1"];
/// A tenth of a default run's, for the sake of 720 runs.
const STEPS: u64 = 500_000;

fn run(mdp: &Mdp, algorithm: &str, policy: &str, seed: u64) -> Outcome<Option<RunResult>> {
    let mut options = RunOptions::default();
    options.algorithm = algorithm.parse()?;
    options.policy = policy.parse()?;
    options.steps = Some(STEPS);
    options.seed = seed;
    options.predict = false;
    Ok(qbias::run(mdp, &options).inspect_err(|error| eprintln!("{}: {error}", mdp.name())).ok())
}

#[derive(Default)]
struct Tally {
    with_intervals: usize,
    holding: usize,
    /// Against the error of plain Q-learning's average.
    cuts: Vec<f64>,
}

impl Tally {
    fn add(&mut self, result: Option<&RunResult>, plain: Option<&RunResult>) {
        let Some(verdict) = result.and_then(|result| result.verdict) else { return };
        if let Some(covered) = verdict.covered {
            self.with_intervals += 1;
            self.holding += usize::from(
                covered == verdict.entries
                    && verdict.plug_in_covered.is_none_or(|own| own == covered),
            );
        }
        let errors = plain
            .and_then(|plain| plain.verdict?.plain_error_of_all_entries)
            .zip(verdict.extrapolated_error_of_all_entries);
        self.cuts.extend(errors.map(|(before, after)| before / after));
    }
}

pub fn print(first_seed: u64) -> Outcome<()> {
    println!(
        "\n| features | policy | one fixed point | runs with intervals | all hold | median cut | with averaged-greedy: runs with intervals | all hold | median cut |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for (kind, policy) in
        ["random", "groups"].into_iter().flat_map(|kind| POLICIES.map(|policy| (kind, policy)))
    {
        let mut with_one_root = 0;
        let mut tallies = [Tally::default(), Tally::default()];
        for seed in first_seed..first_seed + MODELS {
            let mdp = small(KINDS[seed as usize % KINDS.len()], seed)?;
            let spelling = match kind {
                "random" => format!("random:{}:{seed}", (mdp.entries().len() / 2).max(1)),
                _ => format!("groups:{}", mdp.states().len() / 2),
            };
            let mdp = mdp.with_features(&spelling)?;
            let plain = run(&mdp, "q-learning", policy, seed)?;
            let averaged = run(&mdp, "q-learning with averaged-greedy", policy, seed)?;
            let is_ambiguous =
                |status: &Status| matches!(status, Status::NoFixedPoint | Status::NotUnique);
            with_one_root +=
                u32::from(plain.as_ref().is_some_and(|own| !own.status.iter().any(is_ambiguous)));
            tallies[0].add(plain.as_ref(), plain.as_ref());
            tallies[1].add(averaged.as_ref(), plain.as_ref());
        }
        print!("| {kind} | {policy} | {} |", percent(f64::from(with_one_root) / MODELS as f64));
        for Tally { with_intervals, holding, cuts } in tallies {
            print!(" {with_intervals} | {holding} | {:.1} |", median(cuts));
        }
        println!();
    }
    Ok(())
}
