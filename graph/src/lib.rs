//! Graph files and generators for copycost.
//!
//! [`GraphArgs`] names a graph, as a file or as a generator, and loads it as a [`Graph`].
//!
//! ```
//! use copycost_graph::GraphArgs;
//!
//! let graph = GraphArgs::generated("grid:3", 1)?.load()?;
//! let centre = graph.index_of(5).unwrap();
//! let mut neighbours = Vec::new();
//! graph.for_each_arc(centre, |to, _weight| neighbours.push(graph.id_of(to)));
//! assert_eq!(neighbours, [2, 4, 6, 8]);
//! # Ok::<(), copycost_graph::Error>(())
//! ```

mod arc_list;
mod args;
mod census;
mod commands;
mod complete;
mod components;
mod error;
pub mod flow;
mod format;
mod generate;
mod graph;
mod ids;
mod label;
mod mis;
mod old_names;
mod on_graph;
mod parts;
mod progress;
mod read;
mod statistics;
mod storage;
mod summary;
mod traversal;
mod weight;
mod write;

pub use args::GraphArgs;
pub use commands::{Commands, Compared};
pub use components::Components;
pub use error::Error;
pub use graph::Graph;
pub use label::Label;
pub use mis::IndependentSet;
#[doc(hidden)]
pub use old_names::*;
pub use on_graph::{GraphFlags, OnGraph};
pub use statistics::GraphStatistics;
pub use storage::{Csr, Neighbours, Weights};
pub use traversal::SampledTraversal;
pub use weight::Weight;
