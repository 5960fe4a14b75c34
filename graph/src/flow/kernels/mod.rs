//! The kernels' launchers, each beside its CUDA source and its PTX.

mod network;
mod solve;

pub use network::{Capacity, Residual};
pub use solve::{Outcome, Search};
