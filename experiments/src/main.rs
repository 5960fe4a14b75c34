//! `copycost`: every workload, and the experiments that compare their backends.

mod compare;
mod devices;
mod fit;
mod kernels;
mod machine;
mod trace;
mod trials;
mod workloads;

use std::process::ExitCode;

use clap::Parser;
use copycost_common::exit_status;

/// Tells a GPU programmer where data should live: zero-copy, copied to the device, or on a peer
#[derive(Parser)]
#[command(version)]
enum Cli {
    /// Run a workload on every backend, side by side
    Compare(Box<compare::Args>),
    /// Fit the cost model to the trials that `compare` saved
    Fit(fit::Args),
    /// Trace a program on one GPU, and predict what would cross between several
    Trace(Box<trace::Args>),
    /// List this machine's GPUs, or say why there is none
    Devices(devices::Args),
    #[command(flatten)]
    Workload(workloads::Run),
}

fn main() -> ExitCode {
    exit_status(match Cli::parse() {
        Cli::Compare(args) => args.run(),
        Cli::Fit(args) => args.run(),
        Cli::Trace(args) => args.run(),
        Cli::Devices(args) => args.run(),
        Cli::Workload(workload) => workload.run(),
    })
}
