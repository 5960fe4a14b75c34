//! The workloads. An entry here gives one its subcommand and its place in `compare`.

use anyhow::Result;
use copycost_common::Command;

use crate::compare;

macro_rules! workloads {
    ($($(#[$summary:meta])* $name:ident($args:ty),)*) => {
        #[derive(clap::Subcommand)]
        pub enum Run {
            $($(#[$summary])* $name(Command<$args>),)*
        }

        impl Run {
            pub fn run(&self) -> Result<()> {
                match self {
                    $(Self::$name(command) => command.run(),)*
                }
            }
        }

        #[derive(clap::Parser)]
        pub enum Compared {
            $($(#[$summary])* $name($args),)*
        }

        impl Compared {
            pub fn compare(&self, options: &compare::Options) -> Result<()> {
                match self {
                    $(Self::$name(args) => options.sweep(args),)*
                }
            }
        }
    };
}

workloads! {
    /// Shortest paths from one or more sources
    Dijkstra(copycost_dijkstra::Args),
    /// The most even split of some numbers, by trying every case
    Subsets(copycost_subsets::Args),
    /// The Mandelbrot set, in shades of grey
    Fractal(copycost_fractal::Args),
}
