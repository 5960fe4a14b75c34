//! `copycost fractal`, as a program of its own.

use std::process::ExitCode;

use clap::Parser;
use copycost_common::{Command, exit_status};

/// The Mandelbrot set, in shades of grey
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(flatten)]
    command: Command<copycost_fractal::Args>,
}

fn main() -> ExitCode {
    exit_status(Cli::parse().command.run())
}
