//! `copycost dijkstra`, as a program of its own.

use std::process::ExitCode;

use clap::Parser;
use copycost_common::{Command, exit_status};

/// Shortest paths from one or more sources
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    command: Command<copycost_dijkstra::Args>,
}

fn main() -> ExitCode {
    exit_status(Cli::parse().command.run())
}
