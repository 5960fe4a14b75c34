//! `copycost trace`: what `copycost-trace` takes, or any workload.

use anyhow::Result;
use copycost_trace::Analysis;

use crate::workloads::Compared;

#[derive(clap::Parser)]
#[command(
    subcommand_value_name = "WORKLOAD",
    subcommand_help_heading = "Workloads"
)]
pub struct Args {
    #[command(subcommand)]
    workload: Option<Compared>,

    #[command(flatten)]
    command: copycost_trace::Command,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        self.command.print(&self.analyse()?)
    }

    pub fn analyse(&self) -> Result<Analysis> {
        match &self.workload {
            Some(workload) => workload.hand_to(self.command.for_workload()?),
            None => self.command.analyse(),
        }
    }
}
