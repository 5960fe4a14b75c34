//! The workloads. An entry here gives one its subcommand and its place in `compare` and `trace`.

use anyhow::Result;
use copycost_common::{Command, Handler, WorkloadArgs};
use copycost_dijkstra::{Family, Relative, all_pairs, min_plus};

/// One crate's command line. Any workload's flags are one.
pub trait Entry {
    /// As a command of its own.
    type Run: clap::Args;
    /// Under `compare` and `trace`.
    type Compared: clap::Args;

    fn run(command: &Self::Run) -> Result<()>;
    fn hand_to<H: Handler>(args: &Self::Compared, handler: &H) -> Result<H::Output>;
}

impl<A: WorkloadArgs> Entry for A {
    type Run = Command<A>;
    type Compared = A;

    fn run(command: &Command<A>) -> Result<()> {
        command.run()
    }

    fn hand_to<H: Handler>(args: &A, handler: &H) -> Result<H::Output> {
        handler.handle(args)
    }
}

/// `dijkstra`, which has two more workloads as its subcommands.
pub struct ShortestPaths;

impl Entry for ShortestPaths {
    type Run = copycost_dijkstra::Commands;
    type Compared = Family<copycost_dijkstra::Args, min_plus::Args, all_pairs::Args>;

    fn run(commands: &Self::Run) -> Result<()> {
        commands.run()
    }

    fn hand_to<H: Handler>(family: &Self::Compared, handler: &H) -> Result<H::Output> {
        match &family.relative {
            None => handler.handle(&family.own),
            Some(Relative::MinPlus(args)) => handler.handle(args),
            Some(Relative::AllPairs(args)) => handler.handle(args),
        }
    }
}

/// `graph`, whose subcommands include several workloads.
pub struct Graphs;

impl Entry for Graphs {
    type Run = copycost_graph::Commands;
    type Compared = copycost_graph::Compared;

    fn run(commands: &Self::Run) -> Result<()> {
        commands.run()
    }

    fn hand_to<H: Handler>(workload: &Self::Compared, handler: &H) -> Result<H::Output> {
        workload.hand_to(handler)
    }
}

/// `sort`, which can also join an MPI job.
pub struct Sorting;

impl Entry for Sorting {
    type Run = copycost_sort::Command;
    type Compared = copycost_sort::Args;

    fn run(command: &Self::Run) -> Result<()> {
        command.run()
    }

    fn hand_to<H: Handler>(args: &Self::Compared, handler: &H) -> Result<H::Output> {
        handler.handle(args)
    }
}

macro_rules! workloads {
    ($($(#[$summary:meta])* $name:ident($args:ty),)*) => {
        #[derive(clap::Subcommand)]
        pub enum Run {
            $($(#[$summary])* $name(Box<<$args as Entry>::Run>),)*
        }

        impl Run {
            pub fn run(&self) -> Result<()> {
                match self {
                    $(Self::$name(command) => <$args as Entry>::run(command),)*
                }
            }
        }

        #[derive(clap::Parser)]
        pub enum Compared {
            $($(#[$summary])* $name(<$args as Entry>::Compared),)*
        }

        impl Compared {
            pub fn hand_to<H: Handler>(&self, handler: &H) -> Result<H::Output> {
                match self {
                    $(Self::$name(args) => <$args as Entry>::hand_to(args, handler),)*
                }
            }
        }
    };
}

workloads! {
    /// Shortest paths from one or more sources
    Dijkstra(ShortestPaths),
    /// Sparse graphs: their files, and algorithms on them
    Graph(Graphs),
    /// The most even split of some numbers, by trying every case
    Subsets(copycost_subsets::Args),
    /// The Mandelbrot set, in shades of grey
    Fractal(copycost_fractal::Args),
    /// Gravity between all pairs of bodies
    Nbody(copycost_nbody::Args),
    /// NAS Integer Sort, or sorting a file of keys
    Sort(Sorting),
}
