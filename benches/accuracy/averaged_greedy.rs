//! How much extrapolating `with averaged-greedy` cuts the error of plain Q-learning's average.

use qbias::{Mdp, RunOptions, RunResult, Status, WarningKind};

use crate::intervals::{MODELS, POLICIES, STEPS};
use crate::varied::{self, KINDS, Kind};
use crate::{Outcome, l2, median, percent};

const AVERAGED: &str = "q-learning with averaged-greedy";

/// One model under one policy. Errors are over all entries.
struct Score {
    kind: Kind,
    policy: &'static str,
    /// The error of plain Q-learning's average over that of the extrapolation.
    cut: f64,
    /// The extrapolation's error over that of the plug-in from the same samples.
    pooled_over_plug_in: f64,
    /// The same for one replica.
    one_over_plug_in: f64,
    is_all_ok: bool,
    disagrees: bool,
}

fn error(result: &RunResult, table: impl IntoIterator<Item = f64>) -> f64 {
    l2(table.into_iter().zip(&result.fixed_point).map(|(q, exact)| q - exact))
}

fn plug_in_error(result: &RunResult) -> Outcome<f64> {
    let plug_in = result.plug_in.as_ref().ok_or("a run has no plug-in estimate")?;
    Ok(error(result, plug_in.mean.iter().map(|mean| mean.unwrap_or(0.0))))
}

fn score(mdp: &Mdp, kind: Kind, policy: &'static str, seed: u64) -> Outcome<Score> {
    let mut options = RunOptions::default();
    options.algorithm = AVERAGED.parse()?;
    options.policy = policy.parse()?;
    options.steps = Some(STEPS);
    options.seed = seed;
    options.details = true;
    let averaged = qbias::run(mdp, &options)?;

    // A run of one replica is the first replica of the others, and has the plug-in of its samples.
    options.alpha = Some(vec![averaged.options.alpha[0]]);
    options.predict = false;
    options.details = false;
    let mut alone = options.clone();
    alone.replicas = 1;
    let alone = qbias::run(mdp, &alone)?;
    let mut first_replica = vec![0.0; averaged.entries.len()];
    let tables = &averaged.details.as_ref().ok_or("a run has no details")?.replicas[0];
    for (weight, table) in averaged.extrapolated.weights.iter().zip(tables) {
        for (sum, q) in first_replica.iter_mut().zip(table) {
            *sum += weight * q;
        }
    }

    options.algorithm = "q-learning".parse()?;
    let plain = qbias::run(mdp, &options)?;
    let extrapolated_error = error(&averaged, averaged.extrapolated.mean.clone());
    Ok(Score {
        kind,
        policy,
        cut: error(&plain, plain.levels[0].mean.clone()) / extrapolated_error,
        pooled_over_plug_in: extrapolated_error / plug_in_error(&averaged)?,
        one_over_plug_in: error(&averaged, first_replica) / plug_in_error(&alone)?,
        is_all_ok: averaged.status.iter().all(|&status| status == Status::Ok),
        disagrees: averaged.warnings.iter().any(|own| own.kind == WarningKind::PredictionDisagrees),
    })
}

/// On the models with the seeds from `first_seed` on.
pub fn print(first_seed: u64) -> Outcome<()> {
    let mut scores = Vec::new();
    for (seed, kind) in (first_seed..first_seed + MODELS).zip(KINDS.into_iter().cycle()) {
        let mdp = varied::small(kind, seed)?;
        for policy in POLICIES {
            scores.push(score(&mdp, kind, policy, seed)?);
        }
    }

    println!("\n| median cut | {} |\n|---|---|---|---|", POLICIES.join(" | "));
    let print_row = |name: &str, figure: &dyn Fn(&[&Score]) -> String| {
        print!("| {name} |");
        for policy in POLICIES {
            let own: Vec<&Score> = scores.iter().filter(|score| score.policy == policy).collect();
            print!(" {} |", figure(&own));
        }
        println!();
    };
    let middle = |scores: &[&Score], of: fn(&Score) -> f64| {
        median(scores.iter().map(|score| of(score)).collect())
    };
    let share = |scores: &[&Score], holds: fn(&Score) -> bool| {
        percent(scores.iter().filter(|score| holds(score)).count() as f64 / scores.len() as f64)
    };
    for kind in KINDS {
        print_row(&format!("{kind:?}"), &|scores| {
            let own = scores.iter().filter(|score| score.kind == kind);
            format!("{:.0}×", median(own.map(|score| score.cut).collect()))
        });
    }
    print_row("all", &|scores| format!("{:.0}×", middle(scores, |score| score.cut)));
    print_row("worse than the plain average", &|scores| share(scores, |score| score.cut < 1.0));
    print_row("error over the plug-in's, pooled", &|scores| {
        format!("{:.2}", middle(scores, |score| score.pooled_over_plug_in))
    });
    print_row("the same for one replica", &|scores| {
        format!("{:.2}", middle(scores, |score| score.one_over_plug_in))
    });
    print_row("every entry is `ok`", &|scores| share(scores, |score| score.is_all_ok));
    print_row("`prediction-disagrees`", &|scores| share(scores, |score| score.disagrees));
    Ok(())
}
