//! `copycost subsets`, as a program of its own.

use std::process::ExitCode;

use clap::Parser;
use copycost_common::{Command, exit_status};

/// The most even split of some numbers, by trying every case
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    command: Command<copycost_subsets::Args>,
}

fn main() -> ExitCode {
    exit_status(Cli::parse().command.run())
}
