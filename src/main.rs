//! The `qbias` command.

fn main() -> std::process::ExitCode {
    qbias::cli::main(std::env::args_os()).into()
}
