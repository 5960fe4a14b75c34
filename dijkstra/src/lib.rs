//! Single-source shortest paths, over every memory backend.
//!
//! `dense` searches an adjacency matrix and `sparse` lists of arcs; `certificate` checks either
//! against the graph itself. [`min_plus`] and [`all_pairs`] are workloads of their own, which find
//! paths between every pair.

pub mod all_pairs;
mod args;
mod barrier;
mod cell;
mod certificate;
mod dense;
mod family;
mod layout;
pub mod min_plus;

mod old_names;
mod report;
mod sparse;
mod tree;
mod workload;

pub use args::Args;
pub use family::{Commands, Compared};
pub use layout::Layout;
pub use tree::Tree;
pub use workload::Dijkstra;
