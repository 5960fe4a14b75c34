//! The min-plus square of a graph's matrix: the cheapest path of at most two arcs between every pair.
//!
//! It climbs the ladders of Aalto University's course Programming Parallel Computers (Suomela,
//! Lehtinen and Laine). `all_pairs` builds on their top rungs, and on the matrices defined here.

pub(crate) mod arcs;
pub(crate) mod cell;
mod check;
pub(crate) mod cpu;
mod estimate;
mod gpu;
pub(crate) mod kernels;
mod level;

pub(crate) mod square;
pub(crate) mod table;
mod workload;

pub use level::Rung;
pub use workload::{Args, MinPlus, TwoHops};
