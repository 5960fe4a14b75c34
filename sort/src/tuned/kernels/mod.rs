//! The kernels, each beside its launcher.

pub mod radix;
mod tallies;
pub mod tiles;
