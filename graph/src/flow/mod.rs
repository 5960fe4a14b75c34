//! Maximum flow and the minimum cut.
//!
//! `textbook` is Edmonds and Karp's method (1972): fill a shortest path, until none is left.
//!
//! `tuned` is Goldberg and Tarjan's push-relabel (1988), in synchronous rounds. A *label* is a lower
//! bound on a vertex's distance to the goal. In a round, each vertex with an *excess* pushes it to
//! neighbours of lower label, and raises its own label if some is left. It rises by two at most,
//! since a neighbour that pushes to it concurrently is at least one higher. So the labels stay valid
//! with no barrier between pushing and relabelling. A breadth-first search makes them exact again
//! whenever the rounds have cost about as much as the last such search (Cherkassky and Goldberg, 1997).
//!
//! A vertex tries last the residual arc by which flow last came, which keeps an excess from swinging to and
//! fro along a path. The source starts with a boundless excess. Once no excess can reach the sink,
//! the same rounds send what is stranded back to the source, which leaves a true flow.
//!
//! Both methods search backwards from the sink. What the last search reaches is the smallest sink
//! side of any minimum cut, whichever maximum flow was found.

mod capacity;
mod certificate;
mod cpu;
mod estimate;
mod gpu;
mod kernels;
mod network;
mod report;
mod terminals;
mod workload;

pub use network::Solution;
pub use terminals::Terminals;
pub use workload::{Args, Flow};
