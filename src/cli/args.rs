//! The command line.

use std::path::PathBuf;

use super::examples;
use crate::{
    Algorithm, CompareOptions, EstimateOptions, Extrapolation, Init, LoadOptions, Mdp, MdpError,
    Policy, PredictOptions, RunOptions, Shard, parse_count,
};
use clap::{Args, Parser, Subcommand, ValueHint};

const ENVIRONMENT: &str = "Environment";

/// Predict, measure and remove the bias of constant-step Q-learning.
#[derive(Debug, Parser)]
#[command(version, name = "qbias", after_help = examples::ALL, max_term_width = 120)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run the learner, measure its bias, and extrapolate the bias away
    #[command(after_help = examples::RUN)]
    Run(RunArgs),
    /// Compute the bias from theory, without running the learner
    #[command(after_help = examples::PREDICT)]
    Predict(PredictArgs),
    /// Estimate Q* and Q-learning's bias from a log of your own transitions, without a model
    #[command(after_help = examples::ESTIMATE)]
    Estimate(EstimateArgs),
    /// Compare methods, step sizes and estimators at an equal number of samples
    #[command(after_help = examples::COMPARE)]
    Compare(CompareArgs),
    /// Put together the folders that the shards of a comparison wrote
    #[command(after_help = examples::MERGE)]
    Merge(MergeArgs),
    /// Validate an environment, and show its Q*, action gaps and ties
    #[command(after_help = examples::CHECK)]
    Check(CheckArgs),
    /// Write an environment as a RON file, with what was assumed
    #[command(after_help = examples::CONVERT)]
    Convert {
        /// Write this file, which must not exist yet, instead of printing
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        env: EnvArgs,
    },
    /// Draw the pictures and the report of a folder again, from its JSON
    #[command(after_help = examples::REPORT)]
    Report {
        /// A folder that --out wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print the script that lets a shell complete commands and flags
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// List the methods, modifiers and policies with their rules, and the parts of a formula
    #[command(after_help = examples::ALGORITHMS)]
    Algorithms {
        /// Print JSON instead of text
        #[arg(long)]
        json: bool,
    },
    /// List the built-in environments, or print one's file
    #[command(after_help = examples::ENVS)]
    Envs {
        /// The built-in to print, as a start for a file of your own
        name: Option<String>,
        /// Print JSON instead of text
        #[arg(long)]
        json: bool,
    },
}

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct EnvArgs {
    /// A RON, CSV, TSV, .npz or .npy file, or the name of a built-in environment (see `qbias envs`)
    #[arg(value_hint = ValueHint::FilePath)]
    env: PathBuf,
    /// The discount, instead of any in the file
    #[arg(long, value_name = "G", help_heading = ENVIRONMENT)]
    discount: Option<f64>,
    /// Where episodes start, such as 0 or a,b or a=0.7,b=0.3 [default: as in the file, or else anywhere]
    #[arg(long, value_name = "STATES", help_heading = ENVIRONMENT)]
    start: Vec<String>,
    /// The states that end an episode, such as 5,7, or none [default: of an imported file, the absorbing ones without reward]
    #[arg(long, value_name = "STATES", help_heading = ENVIRONMENT)]
    terminal: Vec<String>,
    /// Leave out the states that no path leads to from the start
    #[arg(long, help_heading = ENVIRONMENT)]
    reachable_only: bool,
    /// Which of several models in one file
    #[arg(long, value_name = "ID", help_heading = ENVIRONMENT)]
    model: Option<String>,
    /// A transition list's decimal mark, where its numbers leave a doubt: point or comma
    #[arg(long, value_name = "MARK", help_heading = ENVIRONMENT)]
    decimal: Option<String>,
    /// The axes of the transition array, where its shape leaves a doubt: sas, ass or ssa; or nas, ans or nsa if the next state comes before the state
    #[arg(long, value_name = "ORDER", help_heading = ENVIRONMENT)]
    axes: Option<String>,
    /// The name of the transition array in an .npz
    #[arg(long, value_name = "NAME", help_heading = ENVIRONMENT)]
    transitions: Option<String>,
    /// The .npy file of the rewards, or their array's name in an .npz
    #[arg(long, value_name = "FILE", help_heading = ENVIRONMENT)]
    rewards: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub env: EnvArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Debug, Args)]
pub struct OutputArgs {
    /// Print JSON instead of text
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Show every row of a large table
    #[arg(long, help_heading = "Output")]
    pub all: bool,
}

#[derive(Debug, Args)]
#[command(allow_negative_numbers = true)]
pub struct EstimateArgs {
    /// A CSV, TSV or .npz file with one step in each row: state, action, reward, next, terminated, and perhaps truncated
    #[arg(value_hint = ValueHint::FilePath)]
    pub log: PathBuf,
    /// The discount
    #[arg(long, value_name = "G")]
    pub discount: f64,
    /// Step sizes in (0, 1] [default: 0.025,0.05,0.1,0.2]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = |text: &str| text.trim().parse::<f64>())]
    alpha: Option<Vec<f64>>,
    /// The value that every entry starts from
    #[arg(long, value_name = "X", default_value_t)]
    init: f64,
    /// The powers of α to remove from the bias: auto, none, or exponents such as 1,2 or 0.5,1
    #[arg(long, value_name = "HOW", default_value_t)]
    extrapolation: Extrapolation,
    /// States that end an episode, such as 5,7, or never-left for all that the log never leaves
    #[arg(long, value_name = "STATES")]
    terminal: Vec<String>,
    /// How a vector environment's resets were logged: next-step, same-step or disabled [default: as the log shows]
    #[arg(long, value_name = "MODE")]
    autoreset: Option<String>,
    /// The step of an episode at which `done` is true even without a termination [default: as the log shows]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    time_limit: Option<u64>,
    /// The decimal mark, where the rewards leave a doubt: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<String>,
    /// Write the JSON, CSV, pictures and report.html into this folder
    #[arg(long, value_name = "DIR", help_heading = "Output", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Debug, Args)]
pub struct CompareArgs {
    /// An experiment's RON file
    pub experiment: PathBuf,
    /// Save the work in this folder as it goes, resume from it, and write the JSON, CSV, pictures and report.html there
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Run only the i-th of n shares of the work, counted from 0 or from 1, for `qbias merge` to put together
    #[arg(long, value_name = "i/n", requires = "out")]
    pub shard: Option<Shard>,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "T")]
    threads: Option<usize>,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Debug, Args)]
pub struct MergeArgs {
    /// The shards' folders, or the one that they shared
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// Keep all cells in this folder, and write the JSON, CSV, pictures and report.html there
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Debug, Args)]
pub struct LearnerArgs {
    /// The method, such as sarsa, maxmin:2, 'double-q with target:20' or 'formula:0.7*max(q)+0.3*mean(q)'; see `qbias algorithms`
    #[arg(long, value_name = "A", default_value_t)]
    algorithm: Algorithm,
    /// How actions are chosen: epsilon-greedy:EPSILON, softmax:TEMPERATURE, uniform or table:FILE
    #[arg(long, value_name = "P", default_value_t)]
    policy: Policy,
    /// Step sizes in (0, 1], such as 0.05,0.1,0.2 [default: four that suit the model]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = |text: &str| text.trim().parse::<f64>())]
    alpha: Option<Vec<f64>>,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "T")]
    threads: Option<usize>,
    #[command(flatten)]
    pub env: EnvArgs,
    /// Write the JSON, CSV, pictures and report.html into this folder
    #[arg(long, value_name = "DIR", help_heading = "Output", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Debug, Args)]
pub struct PredictArgs {
    #[command(flatten)]
    pub learner: LearnerArgs,
    /// Give only the first-order bias, α times the coefficient V, which holds for small step sizes
    #[arg(long)]
    first_order: bool,
}

#[derive(Debug, Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub learner: LearnerArgs,
    /// Updates to average over, for each replica and step size, such as 1e7 [default: to suit the model]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    steps: Option<u64>,
    /// Updates before averaging begins [default: to suit the model]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    burn_in: Option<u64>,
    /// Restart an episode after so many steps; its last update still bootstraps
    #[arg(long, value_name = "N", value_parser = parse_count)]
    time_limit: Option<u64>,
    /// Independent repetitions of the run; standard errors are taken across them
    #[arg(long, value_name = "R", default_value_t = RunOptions::default().replicas)]
    replicas: usize,
    /// The same seed gives the same result on any number of threads
    #[arg(long, value_name = "S", default_value_t = RunOptions::default().seed)]
    seed: u64,
    /// The initial table: zeros, fixed-point, a number for every entry, or normal:SD for random entries
    #[arg(long, value_name = "TABLE", default_value_t)]
    init: Init,
    /// The powers of α to remove from the bias: auto, none, or exponents such as 1,2 or 0.5,1
    #[arg(long, value_name = "HOW", default_value_t)]
    extrapolation: Extrapolation,
    /// Choose step sizes and steps, in rounds, until every interval is narrower than ±X
    #[arg(long, value_name = "X")]
    tolerance: Option<f64>,
    /// The most updates that --tolerance may take in all [default: 1e10, about a minute]
    #[arg(long, value_name = "N", value_parser = parse_count, requires = "tolerance")]
    budget: Option<u64>,
    /// Skip the theory: no predicted bias, and a noisier measured one. The samples stay the same
    #[arg(long)]
    no_predict: bool,
}

impl EnvArgs {
    pub fn load(&self) -> Result<Mdp, MdpError> {
        let options = LoadOptions {
            discount: self.discount,
            start: self.start.clone(),
            terminal: self.terminal.clone(),
            reachable_only: self.reachable_only,
            model: self.model.clone(),
            decimal: self.decimal.clone(),
            axes: self.axes.clone(),
            transitions: self.transitions.clone(),
            rewards: self.rewards.clone(),
        };
        Mdp::load_with(&self.env, &options)
    }
}

impl EstimateArgs {
    pub fn options(&self) -> EstimateOptions {
        EstimateOptions {
            alpha: self.alpha.clone().unwrap_or(EstimateOptions::default().alpha),
            init: self.init,
            extrapolation: self.extrapolation.clone(),
            terminal: self.terminal.clone(),
            decimal: self.decimal.clone(),
            autoreset: self.autoreset.clone(),
            time_limit: self.time_limit,
        }
    }
}

impl CompareArgs {
    pub fn options(&self) -> CompareOptions {
        CompareOptions { out: self.out.clone(), shard: self.shard, threads: self.threads }
    }
}

impl PredictArgs {
    pub fn options(&self) -> PredictOptions {
        PredictOptions {
            algorithm: self.learner.algorithm.clone(),
            policy: self.learner.policy.clone(),
            alpha: self.learner.alpha.clone(),
            threads: self.learner.threads,
            first_order: self.first_order,
        }
    }
}

impl RunArgs {
    pub fn options(&self) -> RunOptions {
        RunOptions {
            algorithm: self.learner.algorithm.clone(),
            policy: self.learner.policy.clone(),
            alpha: self.learner.alpha.clone(),
            threads: self.learner.threads,
            time_limit: self.time_limit,
            steps: self.steps,
            burn_in: self.burn_in,
            replicas: self.replicas,
            seed: self.seed,
            tolerance: self.tolerance,
            budget: self.budget,
            init: self.init,
            extrapolation: self.extrapolation.clone(),
            predict: !self.no_predict,
            details: self.learner.out.is_some(),
        }
    }
}
