//! `copycost dijkstra`, as a program of its own.

use std::process::ExitCode;

use clap::Parser;
use copycost_common::exit_status;

/// Shortest paths from one or more sources
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    command: copycost_dijkstra::Commands,
}

fn main() -> ExitCode {
    exit_status(Cli::parse().command.run())
}
