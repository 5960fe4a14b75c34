//! `dijkstra` and the two workloads that are its subcommands, as one command line.

use anyhow::Result;
use copycost_common::{Command, Handler};

use crate::{Args, all_pairs, min_plus};

/// The flags of one of the three workloads, each in whatever form a program takes them.
#[derive(clap::Args, Debug)]
#[command(
    about = None,
    long_about = None,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
pub struct Family<Own: clap::Args, MinPlus: clap::Args, AllPairs: clap::Args> {
    /// The subcommand, if one was named.
    #[command(subcommand)]
    subcommand: Option<Subcommand<MinPlus, AllPairs>>,

    /// The flags of `dijkstra` itself, for when no subcommand is named.
    #[command(flatten)]
    own: Own,
}

/// The subcommands of `dijkstra`.
#[derive(clap::Subcommand, Debug)]
#[command(about = None, long_about = None)]
enum Subcommand<MinPlus: clap::Args, AllPairs: clap::Args> {
    /// The cheapest path of at most two arcs between every pair of vertices
    MinPlus(MinPlus),
    /// Shortest paths between all pairs of vertices
    AllPairs(AllPairs),
}

/// The command line of `dijkstra`.
pub type Commands = Family<Command<Args>, Command<min_plus::Args>, Command<all_pairs::Args>>;

/// The command line of `dijkstra` under `compare` or `trace`: one workload's own flags.
pub type Compared = Family<Args, min_plus::Args, all_pairs::Args>;

impl Commands {
    /// Runs the workload that was named, and prints what it found.
    pub fn run(&self) -> Result<()> {
        match &self.subcommand {
            None => self.own.run(),
            Some(Subcommand::MinPlus(command)) => command.run(),
            Some(Subcommand::AllPairs(command)) => command.run(),
        }
    }
}

impl Compared {
    /// Hands the flags of the workload that was named to `handler`.
    pub fn hand_to<H: Handler>(&self, handler: &H) -> Result<H::Output> {
        match &self.subcommand {
            None => handler.handle(&self.own),
            Some(Subcommand::MinPlus(args)) => handler.handle(args),
            Some(Subcommand::AllPairs(args)) => handler.handle(args),
        }
    }
}
