//! `copycost graph`, as a program of its own.

use std::process::ExitCode;

use clap::Parser;

/// Sparse graphs: their files, and algorithms on them
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    commands: copycost_graph::Commands,
}

fn main() -> ExitCode {
    copycost_common::exit_status(Cli::parse().commands.run())
}
