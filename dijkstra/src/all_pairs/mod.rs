//! Shortest paths between all pairs of vertices, by Floyd and Warshall's method.
//!
//! `textbook` takes one pivot at a time. `tuned` takes a tile of them, which turns nearly all the work
//! into `min_plus`'s best product. `routes` finds the paths behind the distances, and so certifies them.

mod cpu;
mod estimate;
mod kernels;
mod routes;
mod textbook;
mod tuned;
mod workload;

pub use crate::min_plus::table::Table;
pub use workload::{AllPairs, Args};
