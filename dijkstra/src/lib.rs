//! Single-source shortest paths on an adjacency matrix, over every memory backend.
//!
//! `textbook` and `tuned` are the GPU algorithms, each written once; `cpu` has their plain Rust
//! counterparts; `certificate` checks any of them against the graph itself.

mod args;
mod cell;
mod certificate;
mod cpu;
mod kernels;
mod matrix;
mod report;
mod textbook;
mod tree;
mod tuned;
mod workload;

pub use args::Args;
pub use tree::Tree;
pub use workload::Dijkstra;
