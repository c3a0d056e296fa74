//! Do the intervals hold on each single model, and how do the two estimates compare?

use qbias::{Extrapolation, RunOptions, RunResult, Samples, Status, StepSizes, WarningKind};

use crate::varied::{self, KINDS, Kind};
use crate::{Outcome, l2, median, percent};

pub const POLICIES: [&str; 3] = ["uniform", "epsilon-greedy:0.1", "epsilon-greedy:0.3"];
/// With the default 16 replicas, 3·10⁷ averaged samples at each step size.
pub const STEPS: u64 = 1_875_000;
pub const MODELS: u64 = 120;

/// One run, over its entries that are ok.
struct Score {
    kind: Kind,
    policy: &'static str,
    entries: usize,
    ok: usize,
    /// Whether every interval holds: of the extrapolation, of the plug-in, and from the bare tables, which may give none.
    holds: [Option<bool>; 3],
    /// The half-widths of the same three, over the run's largest error of the plain average.
    half_widths: [Vec<f64>; 3],
    /// The error of the plain average over that of the extrapolation and of the plug-in.
    cuts: [f64; 2],
    warns_of_a_miss: bool,
}

/// On the models with the seeds from `first_seed` on.
pub fn print(first_seed: u64) -> Outcome<()> {
    let mut scores = Vec::new();
    for (seed, kind) in (first_seed..first_seed + MODELS).zip(KINDS.into_iter().cycle()) {
        let mdp = varied::small(kind, seed)?;
        for policy in POLICIES {
            let mut options = RunOptions::default();
            options.policy = policy.parse()?;
            options.steps = Some(STEPS);
            options.seed = seed;
            options.predict = false;
            options.details = true;
            scores.push(score(kind, policy, &qbias::run(&mdp, &options)?)?);
        }
    }

    println!(
        "\n| runs | entries `ok` | bare tables with intervals | all hold: extrapolation | plug-in | bare tables | half-width: extrapolation \
         | plug-in | bare tables | cut: extrapolation | plug-in |\n{}|",
        "|---".repeat(11)
    );
    for kind in KINDS {
        print_row(&format!("{kind:?}"), scores.iter().filter(|score| score.kind == kind).collect());
    }
    for policy in POLICIES {
        print_row(policy, scores.iter().filter(|score| score.policy == policy).collect());
    }
    print_row("all", scores.iter().collect());
    println!(
        "\nOf {} runs, {} have no entry that is ok, and {} warn `interval-misses`.",
        scores.len(),
        scores.iter().filter(|score| score.ok == 0).count(),
        scores.iter().filter(|score| score.warns_of_a_miss).count()
    );
    Ok(())
}

fn score(kind: Kind, policy: &'static str, result: &RunResult) -> Outcome<Score> {
    let plug_in = result.plug_in.as_ref().ok_or("a run has no plug-in estimate")?;
    let replicas = result.details.as_ref().ok_or("a run has no details")?.replicas.clone();
    let samples = Samples::new(StepSizes::new(result.options.alpha.clone())?, replicas)?;
    let heuristic = qbias::extrapolate(&samples, &Extrapolation::Auto)?;

    let exact = &result.fixed_point;
    let ok: Vec<usize> =
        (0..exact.len()).filter(|&entry| result.status[entry] == Status::Ok).collect();
    let plain_errors: Vec<f64> =
        ok.iter().map(|&entry| (result.levels[0].mean[entry] - exact[entry]).abs()).collect();
    let largest_plain_error = plain_errors.iter().copied().fold(0.0, f64::max);
    let intervals = [
        (&result.extrapolated.lower, &result.extrapolated.upper),
        (&plug_in.lower, &plug_in.upper),
        (&heuristic.lower, &heuristic.upper),
    ];
    let mut holds = [None; 3];
    let mut half_widths = [Vec::new(), Vec::new(), Vec::new()];
    let mut errors = [Vec::new(), Vec::new(), Vec::new()];
    for (which, (lower, upper)) in intervals.into_iter().enumerate() {
        if lower.iter().all(Option::is_none) {
            continue;
        }
        for &entry in &ok {
            let (lower, upper) =
                lower[entry].zip(upper[entry]).ok_or("an entry that is ok has no interval")?;
            *holds[which].get_or_insert(true) &= (lower..=upper).contains(&exact[entry]);
            half_widths[which].push((upper - lower) / 2.0 / largest_plain_error);
            errors[which].push((upper + lower) / 2.0 - exact[entry]);
        }
    }
    let cut = |which: usize| l2(plain_errors.clone()) / l2(errors[which].clone());
    Ok(Score {
        kind,
        policy,
        entries: exact.len(),
        ok: ok.len(),
        holds,
        half_widths,
        cuts: [cut(0), cut(1)],
        warns_of_a_miss: result
            .warnings
            .iter()
            .any(|warning| warning.kind == WarningKind::IntervalMisses),
    })
}

fn print_row(name: &str, mut scores: Vec<&Score>) {
    let ok: usize = scores.iter().map(|score| score.ok).sum();
    let entries: usize = scores.iter().map(|score| score.entries).sum();
    print!("| {name} | {} |", percent(ok as f64 / entries as f64));
    // A run without intervals says nothing about them.
    scores.retain(|score| score.ok > 0);
    let given = |which: usize| scores.iter().filter(|score| score.holds[which].is_some()).count();
    print!(" {} of {} |", given(2), scores.len());
    for which in 0..3 {
        let holding = scores.iter().filter(|score| score.holds[which] == Some(true)).count();
        print!(" {} |", percent(holding as f64 / given(which) as f64));
    }
    for which in 0..3 {
        print!(
            " {:.3} |",
            median(scores.iter().flat_map(|score| score.half_widths[which].clone()).collect())
        );
    }
    for which in 0..2 {
        print!(" {:.1}× |", median(scores.iter().map(|score| score.cuts[which]).collect()));
    }
    println!();
}
