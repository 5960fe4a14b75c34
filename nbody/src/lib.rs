//! Softened gravity between all pairs of bodies, by leapfrog, over every memory backend.
//!
//! `textbook` and `tuned` are the GPU algorithms, each written once; `cpu` has their plain Rust
//! counterparts; `certificate` checks any of them from a log of sampled bodies' accelerations.
//!
//! Accelerations are computed with G = 1, and the kick scales them. The body that is accelerated is the
//! *target*, and all bodies are its *sources*.

mod args;
mod body;
mod certificate;
mod conserved;
mod cpu;
mod estimate;
mod file;
mod kernels;
mod leapfrog;
mod plummer;
mod real;
mod report;
mod sampled;
mod shard;
mod system;
mod textbook;
mod tuned;
mod workload;

pub use args::Args;
pub use system::Outcome;
pub use workload::NBody;
