//! `copycost sort`, as a program of its own.

use std::process::ExitCode;

use clap::Parser;
use copycost_common::exit_status;

/// NAS Integer Sort, or sorting a file of keys
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    command: copycost_sort::Command,
}

fn main() -> ExitCode {
    exit_status(Cli::parse().command.run())
}
