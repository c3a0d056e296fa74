//! The `qbias` command: arguments, output and exit codes. Unlike the library, it prints.

mod algorithms;
mod args;
mod examples;
mod progress;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use crate::report::Document;
use crate::study::one_for_each_cause;
use crate::{Builtin, CellState, Comparison, Experiment, Mdp, Warning, builtins};
use clap::{CommandFactory, Parser};

use args::{Cli, Command, OutputArgs, ResultArgs};
use progress::Bar;

/// The exit code for a wrong file or flag, as clap uses it too. Any other failure gives 1.
const BAD_INPUT: u8 = 2;
/// Warnings are wrapped to this on a terminal; in a log each stays one line.
const WARNING_WIDTH: usize = 100;

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Study(#[from] crate::Error),
    #[error(transparent)]
    Mdp(#[from] crate::MdpError),
    #[error("there is no built-in environment {0:?}; `qbias envs` lists them")]
    NoSuchBuiltin(String),
    #[error("{count} of {cells} cells failed")]
    FailedCells { count: usize, cells: usize },
    #[error(
        "{count} of {cells} cells are missing or damaged, the first being {first}; run their shards, and merge again"
    )]
    MissingCells { count: usize, cells: usize, first: String },
    #[error("{0:?} exists already; move it away, or choose another name")]
    Exists(std::path::PathBuf),
    #[error("cannot write the result: {0}")]
    Output(#[from] io::Error),
}

/// Returns the exit code. The first argument is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command,
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { BAD_INPUT } else { 0 };
        }
    };
    let failure = match execute(command) {
        Ok(()) => return 0,
        // A reader such as `head` has seen all that it wants.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            return 0;
        }
        Err(failure) => failure,
    };
    tell(&format!("error: {failure}"));
    match failure {
        Failure::Study(error) if !error.is_bad_input() => 1,
        Failure::Output(_) | Failure::FailedCells { .. } | Failure::MissingCells { .. } => 1,
        _ => BAD_INPUT,
    }
}

fn execute(command: Command) -> Result<(), Failure> {
    match command {
        Command::Run(mut args) => {
            let mdp = args.env.load()?;
            args.options.details = args.result.out.is_some();
            study(&args.result, || crate::run_observed(&mdp, &args.options, &Bar::new("updates")))
        }
        Command::Predict(args) => {
            let mdp = args.env.load()?;
            study(&args.result, || {
                crate::predict_observed(&mdp, &args.options, &Bar::new("rounds"))
            })
        }
        Command::Estimate(args) => study(&args.result, || {
            crate::estimate_observed(&args.log, args.discount, &args.options, &Bar::new("bytes"))
        }),
        Command::Compare(args) => {
            let experiment = Experiment::load(&args.experiment).map_err(crate::Error::from)?;
            args.options.out.iter().try_for_each(Comparison::check_folder)?;
            let result = crate::compare_observed(&experiment, &args.options, &Bar::new("updates"))?;
            deliver(&result, args.options.out.as_deref(), &args.output)
        }
        Command::Merge(args) => {
            let result = crate::merge(&args.folders, args.out.as_deref())?;
            let missing = result.cells.iter().filter(|cell| cell.state == CellState::Missing);
            if let Some(first) = missing.clone().next() {
                return Err(Failure::MissingCells {
                    count: missing.count(),
                    cells: result.cells.len(),
                    first: first.learner.to_string(),
                });
            }
            deliver(&result, args.out.as_deref(), &args.output)
        }
        Command::Check(args) => {
            let result = crate::check(&args.env.load()?);
            show(&args.output, &result, &result.warnings)
        }
        Command::Convert { env, out } => convert(&env.load()?, out.as_deref()),
        Command::Report { folder } => {
            Ok(print(&format!("{}\n", crate::redraw(folder)?.display()))?)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "qbias", &mut script);
            Ok(print(&String::from_utf8_lossy(&script))?)
        }
        Command::Algorithms { json } => Ok(print(&algorithms::list(json))?),
        Command::Envs { name, json } => Ok(print(&list_builtins(name, json)?)?),
    }
}

/// Does the `work` if its result can be saved, and then saves and shows that.
fn study<D: Document + serde::Serialize>(
    args: &ResultArgs,
    work: impl FnOnce() -> Result<D, crate::Error>,
) -> Result<(), Failure> {
    let out = args.out.as_deref();
    let _reserved = out.map(D::reserve).transpose()?;
    let result = work()?;
    let saved = out.map(|out| result.save(out).map(|()| out));
    conclude(show(&args.output, &result, result.warnings()), saved)
}

/// A result is shown even if it could not be saved, and that failure then comes first.
fn conclude(
    shown: Result<(), Failure>,
    saved: Option<Result<&Path, crate::Error>>,
) -> Result<(), Failure> {
    if let Some(folder) = saved.transpose()? {
        tell(&format!("The report is in {:?}.", folder.join("report.html")));
    }
    shown
}

fn convert(mdp: &Mdp, out: Option<&Path>) -> Result<(), Failure> {
    for assumption in mdp.assumptions().iter() {
        tell(&format!("warning[assumed]: {assumption}"));
    }
    let Some(path) = out else { return Ok(print(&mdp.to_ron())?) };
    let mut file = match std::fs::File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            return Err(Failure::Exists(path.to_owned()));
        }
        created => created?,
    };
    if let Err(error) = file.write_all(mdp.to_ron().as_bytes()) {
        // Half a file would be in the way of the next try.
        let _ = std::fs::remove_file(path);
        return Err(error.into());
    }
    Ok(())
}

/// Saves a complete comparison, shows it even if that failed, and then reports the failed cells.
fn deliver(result: &Comparison, out: Option<&Path>, args: &OutputArgs) -> Result<(), Failure> {
    let saved = out
        .filter(|_| result.count(CellState::Missing) == 0)
        .map(|out| result.save(out).map(|()| out));
    let shown = show(args, result, &result.warnings);
    for cell in &result.cells {
        for error in cell.error.iter() {
            tell(&format!("error: {}: {error}", cell.learner));
        }
    }
    match (conclude(shown, saved), result.count(CellState::Failed)) {
        (done, 0) | (done @ Err(Failure::Study(_)), _) => done,
        (_, count) => Err(Failure::FailedCells { count, cells: result.cells.len() }),
    }
}

fn list_builtins(name: Option<String>, json: bool) -> Result<String, Failure> {
    let chosen: Vec<&Builtin> = builtins()
        .iter()
        .filter(|builtin| name.as_ref().is_none_or(|name| name == builtin.name))
        .collect();
    let width = chosen.iter().map(|builtin| builtin.name.len()).max().unwrap_or_default();
    let describe = |b: &&Builtin| serde_json::json!({ "name": b.name, "summary": b.summary(), "source": b.source });
    match (name, chosen.first()) {
        (Some(name), None) => Err(Failure::NoSuchBuiltin(name)),
        _ if json => Ok(format!(
            "{}\n",
            serde_json::json!({ "format": 1, "envs": chosen.iter().map(describe).collect::<Vec<_>>() })
        )),
        (Some(_), Some(builtin)) => Ok(builtin.source.to_owned()),
        (None, _) => Ok(chosen
            .iter()
            .map(|builtin| format!("{:width$}  {}\n", builtin.name, builtin.summary()))
            .collect()),
    }
}

/// Prints the result, and then the warnings, so that they are the last thing on the screen.
fn show(
    args: &OutputArgs,
    result: &(impl Display + serde::Serialize),
    warnings: &[Warning],
) -> Result<(), Failure> {
    let printed = match (args.json, args.all) {
        (true, _) => print_json(result),
        (false, true) => print(&format!("{result:#}")),
        (false, false) => print(&format!("{result}")),
    };
    let shown = if args.all { warnings.iter().collect() } else { one_for_each_cause(warnings) };
    for Warning { kind, message, .. } in shown {
        let warning = format!("warning[{kind}]: {message}");
        if io::stderr().is_terminal() {
            let layout = textwrap::Options::new(WARNING_WIDTH)
                .subsequent_indent("  ")
                .word_splitter(textwrap::WordSplitter::NoHyphenation);
            tell(&format!("\n{}", textwrap::fill(&warning, layout)));
        } else {
            tell(&warning);
        }
    }
    Ok(printed?)
}

/// Piece by piece, since a large model's JSON has hundreds of megabytes.
fn print_json(result: &impl serde::Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, result)?;
    writeln!(out)?;
    out.flush()
}

fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
