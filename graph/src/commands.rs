//! The subcommands of `graph`. One entry in `subcommands!` below adds a workload here and to `compare`.

use anyhow::Result;
use copycost_common::Handler;

/// The command line of `graph`.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
#[command(after_help = "Example:\n  copycost graph components edges.csv")]
pub struct Commands {
    #[command(subcommand)]
    named: Subcommand,
}

/// The command line of `graph` under `compare` or `trace`: one workload's own flags.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
#[command(after_help = "Example:\n  copycost graph components edges.csv")]
pub struct Compared {
    #[command(subcommand)]
    named: Workload,
}

macro_rules! subcommands {
    (
        workloads { $($(#[$about_workload:meta])* $workload:ident($args:ty),)* }
        tools { $($(#[$about_tool:meta])* $tool:ident($flags:ty),)* }
    ) => {
        #[derive(clap::Subcommand)]
        enum Subcommand {
            $($(#[$about_workload])* $workload(Box<copycost_common::Command<$args>>),)*
            $($(#[$about_tool])* $tool(Box<$flags>),)*
        }

        #[derive(clap::Subcommand)]
        enum Workload {
            $($(#[$about_workload])* $workload(Box<$args>),)*
        }

        impl Commands {
            /// Runs the subcommand that was named.
            pub fn run(&self) -> Result<()> {
                match &self.named {
                    $(Subcommand::$workload(command) => command.run(),)*
                    $(Subcommand::$tool(command) => command.run(),)*
                }
            }
        }

        impl Compared {
            /// Hands the flags of the workload that was named to `handler`.
            pub fn hand_to<H: Handler>(&self, handler: &H) -> Result<H::Output> {
                match &self.named {
                    $(Workload::$workload(args) => handler.handle(&**args),)*
                }
            }
        }
    };
}

subcommands! {
    workloads {
        /// Connected components, whichever way the arcs point
        Components(crate::components::Args),
        /// A maximal independent set, which --seed chooses
        Mis(crate::mis::Args),
        /// Maximum flow and the minimum cut
        Flow(crate::flow::Args),
    }
    tools {
        /// The size, degrees and weights of a graph
        Summary(crate::summary::Args),
        /// Save a generated graph as a file
        Generate(crate::write::Generate),
        /// Save a graph file in another format
        Convert(crate::write::Convert),
    }
}
