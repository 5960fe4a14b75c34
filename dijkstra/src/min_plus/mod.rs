//! The min-plus square of a graph's matrix: the cheapest path of at most two arcs between every pair.
//!
//! Its optimisation levels are those of Aalto University's course Programming Parallel Computers
//! (Suomela, Lehtinen and Laine). `all_pairs` builds on the highest, and on the matrices defined here.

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

#[doc(hidden)]
pub use crate::old_names::Rung;
pub use level::Level;
pub use workload::{Args, MinPlus, TwoHops};
