//! The command, which joins an MPI job if a launcher started it.

use anyhow::Result;

use crate::{Args, collectives::launcher};

/// `copycost sort`, with the flags that all workloads share.
#[derive(clap::Args, Debug)]
#[command(about = None, long_about = None)]
#[group(skip)]
pub struct Command {
    #[command(flatten)]
    command: copycost_common::Command<Args>,
}

impl Command {
    /// Runs it. Under MPI a failure does not return, but ends every rank.
    pub fn run(&self) -> Result<()> {
        launcher::join(|communicator| self.command.run_in(communicator))
    }
}
