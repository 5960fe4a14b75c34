//! The workloads. An entry here gives one its subcommand and its place in `compare` and `trace`.

use anyhow::Result;
use copycost_common::{Command, Handler, WorkloadArgs};

/// Each entry has two command lines: one that can `run`, and one that can `hand_to` a handler.
macro_rules! workloads {
    ($($(#[$summary:meta])* $name:ident($command:ty, $args:ty),)*) => {
        #[derive(clap::Subcommand)]
        pub enum Run {
            $($(#[$summary])* $name(Box<$command>),)*
        }

        impl Run {
            pub fn run(&self) -> Result<()> {
                match self {
                    $(Self::$name(command) => command.run(),)*
                }
            }
        }

        #[derive(clap::Parser)]
        #[allow(clippy::large_enum_variant, reason = "there is one, of the parsed flags")]
        pub enum Compared {
            $($(#[$summary])* $name($args),)*
        }

        impl Compared {
            pub fn hand_to<H: Handler>(&self, handler: &H) -> Result<H::Output> {
                match self {
                    $(Self::$name(args) => args.hand_to(handler),)*
                }
            }
        }
    };
}

/// Makes the examples in the workloads' help fit the command that they stand under.
pub fn under(parent: &str, workload: clap::Command) -> clap::Command {
    let help = workload.get_after_help().map(ToString::to_string);
    let first = help.as_deref().and_then(|help| help.lines().nth(1));
    // There, `--output` is the parent's.
    let example = first.and_then(|line| line.split(" --output").next());
    let example = example
        .unwrap_or_default()
        .replace("copycost", &format!("copycost {parent}"));
    workload
        .after_help(format!("Example:\n{example}"))
        .mut_subcommands(|relative| under(parent, relative))
}

workloads! {
    /// Shortest paths from one or more sources
    Dijkstra(copycost_dijkstra::Commands, copycost_dijkstra::Compared),
    /// Sparse graphs: their files, and algorithms on them
    Graph(copycost_graph::Commands, copycost_graph::Compared),
    /// The most even split of some numbers, by trying every case
    Subsets(Command<copycost_subsets::Args>, copycost_subsets::Args),
    /// The Mandelbrot set, in shades of grey
    Fractal(Command<copycost_fractal::Args>, copycost_fractal::Args),
    /// Gravity between all pairs of bodies
    Nbody(Command<copycost_nbody::Args>, copycost_nbody::Args),
    /// NAS Integer Sort, or sorting a file of keys
    Sort(copycost_sort::Command, copycost_sort::Args),
}
