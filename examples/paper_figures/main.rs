//! Figures 1, 2, 4, 5 and 6 of Allmeier and Gast (2024), with the bias that their theory gives.
//!
//!     cargo run --release --example paper_figures [FOLDER]

mod draw;

use std::path::PathBuf;

use draw::{COLOURS, GREY, Mark, Panel, Series, draw};
use qbias::catalogue::{Memoryless, Periodic, Sticky};
use qbias::ndarray::Array2;
use qbias::{
    Model, Simulation, StepSizes, Trajectory, analyse, hybrid, recurrence, simulate, trajectories,
};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The paper's step sizes, 0.02 · 2⁻ᵏ, in ascending order.
const ALPHAS: [f64; 6] = [0.000625, 0.00125, 0.0025, 0.005, 0.01, 0.02];
/// Of every model here.
const ROOT: f64 = 1.0;
/// Where the paper starts example A.2.
const START: f64 = 3.0;

fn main() -> Outcome<()> {
    let folder = std::env::args_os().nth(1).map_or_else(|| "paper-figures".into(), PathBuf::from);
    std::fs::create_dir_all(&folder)?;
    println!(
        "Example A.2 as printed, with the sign mended: V = {:.8}",
        coefficient(Sticky::Printed)?
    );
    println!(
        "Example A.2 as in the figures:                V = {:.8}",
        coefficient(Sticky::Figures)?
    );

    draw(&folder.join("figure-1.png"), 3, &averages(&ALPHAS[..3])?)?;
    let [errors, extrapolated] = errors()?;
    draw(&folder.join("figure-2.png"), 3, &[errors, extrapolated, approach()?])?;
    draw(&folder.join("figure-4.png"), 2, &hybrids()?)?;
    draw(&folder.join("figure-5.png"), 3, &averages(&ALPHAS)?)?;
    draw(&folder.join("figure-6.png"), 2, &oscillation()?)
}

fn coefficient(model: Sticky) -> Outcome<f64> {
    Ok(analyse(&model, &[ROOT])?.coefficient[0])
}

/// The step sizes of one replica, which share their random numbers.
fn one_replica(alphas: &[f64], steps: u64) -> Outcome<Simulation> {
    let mut simulation = Simulation::new(StepSizes::new(alphas)?, steps);
    simulation.replicas = 1;
    Ok(simulation)
}

fn one_run(model: &impl Model, theta: f64, alphas: &[f64], at: &[u64]) -> Outcome<Vec<Trajectory>> {
    Ok(trajectories(model, &[theta], &one_replica(alphas, 1)?, at)?.remove(0))
}

fn against(at: &[u64], values: &Array2<f64>) -> Vec<(f64, f64)> {
    at.iter().zip(values).map(|(&n, &value)| (n as f64, value)).collect()
}

fn root(steps: f64) -> Series {
    Series::new("θ*", plotters::style::BLACK, Mark::Dashed, [(0.0, ROOT), (steps, ROOT)])
}

/// Figures 1 and 5.
fn averages(alphas: &[f64]) -> Outcome<Vec<Panel>> {
    let at: Vec<u64> = (0..=100_000).step_by(50).collect();
    let panel = |(run, alpha): (&Trajectory, &f64)| Panel {
        title: format!("α = {alpha}"),
        x: ("step n", 0.0..1e5),
        y: ("θ", 0.5..2.0),
        series: vec![
            Series::new("last iterate", GREY, Mark::Line, against(&at, &run.last)),
            Series::new("average", COLOURS[0], Mark::Line, against(&at, &run.average)),
            Series::new("tail average", COLOURS[1], Mark::Line, against(&at, &run.tail_average)),
            root(1e5),
        ],
    };
    Ok(one_run(&Sticky::Figures, START, alphas, &at)?.iter().zip(alphas).map(panel).rev().collect())
}

/// The two panels of figure 2.
fn errors() -> Outcome<[Panel; 2]> {
    let at: Vec<u64> = (0..=1_000_000).step_by(4000).collect();
    let runs = one_run(&Sticky::Figures, START, &ALPHAS, &at)?;
    let v = coefficient(Sticky::Figures)?;
    let error = |level: usize, values: &Array2<f64>| {
        Series::new(
            format!("α = {}", ALPHAS[level]),
            COLOURS[level],
            Mark::Line,
            against(&at, &(values - ROOT).abs()),
        )
    };
    let plain = (0..6).rev().flat_map(|level| {
        [
            error(level, &runs[level].tail_average),
            Series::new("", COLOURS[level], Mark::Cross, [(1.04e6, ALPHAS[level] * v)]),
        ]
    });
    let extrapolated = (0..5).rev().map(|level| {
        error(level, &(2.0 * &runs[level].tail_average - &runs[level + 1].tail_average))
    });
    let panel = |title: &str, series| Panel {
        title: title.into(),
        x: ("step n", 0.0..1.08e6),
        y: ("distance from θ*", 0.0..0.35),
        series,
    };
    Ok([
        panel("Tail averages; × marks αV", plain.collect()),
        panel("Extrapolated from α and 2α", extrapolated.collect()),
    ])
}

/// A further panel for figure 2: the paper's step sizes are mostly too large for αV.
fn approach() -> Outcome<Panel> {
    let mut simulation = Simulation::new(StepSizes::new(ALPHAS)?, 4_000_000);
    simulation.burn_in = 50_000;
    let mut series = Vec::new();
    for (model, name, colour) in [
        (Sticky::Figures, "as in the figures", COLOURS[0]),
        (Sticky::Printed, "as printed", COLOURS[1]),
    ] {
        let levels = simulate(&model, &[ROOT], &simulation)?.levels();
        let v = coefficient(model)?;
        let points =
            levels.iter().zip(ALPHAS).map(|(level, alpha)| (alpha, (level.mean[0] - ROOT) / alpha));
        let widths = levels.iter().zip(ALPHAS).map(|(level, alpha)| {
            level.stderr.as_ref().map_or(0.0, |stderr| 2.0 * stderr[0] / alpha)
        });
        series.push(Series::new(name, colour, Mark::Bars(widths.collect()), points));
        series.push(Series::new("", colour, Mark::Dashed, [(0.0, v), (0.021, v)]));
    }
    Ok(Panel {
        title: "Bias/α reaches V (dashed) as α falls".into(),
        x: ("step size α", 0.0..0.021),
        y: ("bias/α ± two standard errors", 0.0..20.0),
        series,
    })
}

/// Figure 4.
fn hybrids() -> Outcome<[Panel; 2]> {
    const ALPHA: f64 = 0.05;
    const STEPS: u64 = 200;
    let at: Vec<u64> = (0..=STEPS).collect();
    let switching_at = |k: u64| -> Outcome<_> {
        Ok(against(&at, &hybrid(&Memoryless, &[0.0], &one_replica(&[ALPHA], STEPS)?, k)?[0][0]))
    };
    let random =
        || -> Outcome<_> { Ok(Series::new("stochastic", GREY, Mark::Line, switching_at(STEPS)?)) };
    let deterministic = Series::new(
        "deterministic",
        COLOURS[0],
        Mark::Line,
        against(&at, &recurrence(&Memoryless, &[0.0], ALPHA, STEPS as usize)?),
    );
    let mut hybrids = vec![random()?];
    for (k, colour) in [(30, COLOURS[1]), (100, COLOURS[2])] {
        hybrids.push(Series::new(
            format!("k = {k}"),
            colour,
            Mark::Line,
            switching_at(k)?.split_off(k as usize),
        ));
    }
    let panel = |title: &str, series| Panel {
        title: title.into(),
        x: ("step n", 0.0..STEPS as f64),
        y: ("θ", -0.2..1.8),
        series,
    };
    Ok([
        panel("The two recurrences", vec![random()?, deterministic]),
        panel("Stochastic for k steps, then deterministic", hybrids),
    ])
}

/// Figure 6.
fn oscillation() -> Outcome<Vec<Panel>> {
    let (at, alphas): (Vec<u64>, _) = ((0..=150).collect(), [0.05, 0.1]);
    let panel = |(run, alpha): (&Trajectory, f64)| Panel {
        title: format!("A periodic chain, α = {alpha}"),
        x: ("step n", 0.0..150.0),
        y: ("θ", 0.75..1.1),
        series: vec![
            Series::new("last iterate", GREY, Mark::Line, against(&at, &run.last)),
            Series::new("average", COLOURS[0], Mark::Line, against(&at, &run.average)),
            root(150.0),
        ],
    };
    Ok(one_run(&Periodic, 0.85, &alphas, &at)?.iter().zip(alphas).map(panel).collect())
}
