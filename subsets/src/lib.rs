//! The most even split of some numbers into two parts, by trying every case.
//!
//! This is the smallest workload, and the one to copy: `args` has its flags, `workload` ties it to
//! the trial loop, `gpu` is the algorithm on devices, `cpu` is the same in plain Rust, and `verify`
//! checks either by another method.

mod args;
mod case;
mod cpu;
mod estimate;
mod gpu;
mod kernels;
mod verify;
mod workload;

pub use args::Args;
pub use workload::Subsets;
