//! Softened gravity between all pairs of bodies, by leapfrog, over every memory backend.
//!
//! `textbook` and `tuned` are the GPU algorithms, each written once; `cpu` has their plain Rust
//! counterparts; `certificate` checks any of them from a log of some bodies' pulls.
//!
//! A body's *pull* is its acceleration with G = 1. It is the *target*, and all bodies are its *sources*.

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
mod shard;
mod system;
mod textbook;
mod tuned;
mod witnesses;
mod workload;

pub use args::Args;
pub use system::Outcome;
pub use workload::NBody;
