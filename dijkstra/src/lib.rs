//! Single-source shortest paths on an adjacency matrix, over every memory backend.
//!
//! `textbook` and `tuned` are the GPU algorithms, each written once; `cpu` has their plain Rust
//! counterparts; `certificate` checks any of them against the graph itself. [`min_plus`] and
//! [`all_pairs`] are workloads of their own, which find paths between every pair.

pub mod all_pairs;
mod args;
mod cell;
mod certificate;
mod cpu;
mod family;
mod kernels;
mod matrix;
pub mod min_plus;
mod report;
mod textbook;
mod tree;
mod tuned;
mod workload;

pub use args::Args;
pub use family::{Commands, Family, Relative};
pub use tree::Tree;
pub use workload::Dijkstra;
