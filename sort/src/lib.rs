//! The Integer Sort of the NAS Parallel Benchmarks (Bailey and others, 1991), and sorting a file of keys.
//!
//! Each rank holds a share of the keys. In a pass it groups them into buckets by their leading bits
//! (stage 1), agrees with the others on who owns which buckets (stage 2), sends each owner its keys,
//! and ranks or sorts those that it is sent (stage 3).
//!
//! `textbook` and `tuned` each give a rank its `Engine`. `rank` drives one, with `Collectives` over
//! either threads or MPI.

mod answer;
mod args;
mod buckets;
mod class;
mod clock;
mod collectives;
mod command;
mod estimate;
mod file;
mod generator;
mod keys;
mod rank;
mod report;
mod textbook;
mod tuned;
mod verify;
mod workload;

pub use args::Args;
pub use class::Class;
pub use command::Command;
pub use workload::Sort;
