//! The command line.

use std::path::PathBuf;

use super::examples;
use crate::{
    CompareOptions, EstimateOptions, LoadOptions, Mdp, MdpError, PredictOptions, RunOptions,
};
use clap::{Args, Parser, Subcommand, ValueHint};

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
    Run(StudyArgs<RunOptions>),
    /// Compute the bias from theory, without running the learner
    #[command(after_help = examples::PREDICT)]
    Predict(StudyArgs<PredictOptions>),
    /// Estimate Q* and a learner's bias from a log of your own transitions, without a model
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
    #[command(flatten)]
    options: LoadOptions,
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
    /// Show every row, table and warning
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
    #[command(flatten)]
    pub options: EstimateOptions,
    #[command(flatten)]
    pub result: ResultArgs,
}

#[derive(Debug, Args)]
pub struct CompareArgs {
    /// An experiment's RON file
    pub experiment: PathBuf,
    #[command(flatten)]
    pub options: CompareOptions,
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
pub struct StudyArgs<Options: Args> {
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub env: EnvArgs,
    #[command(flatten)]
    pub result: ResultArgs,
}

#[derive(Debug, Args)]
pub struct ResultArgs {
    /// Write the JSON, CSV, pictures and report.html into this folder
    #[arg(long, value_name = "DIR", help_heading = "Output", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
}

impl EnvArgs {
    pub fn load(&self) -> Result<Mdp, MdpError> {
        Mdp::load_with(&self.env, &self.options)
    }
}
