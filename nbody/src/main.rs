//! `copycost nbody`, as a program of its own.

use std::process::ExitCode;

use clap::Parser;
use copycost_common::{Command, exit_status};

/// Gravity between all pairs of bodies
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    command: Command<copycost_nbody::Args>,
}

fn main() -> ExitCode {
    exit_status(Cli::parse().command.run())
}
