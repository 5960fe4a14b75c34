//! Synthetic graphs. A spec and a seed give the same graph on any machine and any number of threads.

mod draw;
mod footprint;
mod grid;
mod random;
mod rmat;
mod spec;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub(crate) use self::spec::Spec;
use crate::complete::Complete;
use crate::graph::Arcs;
use crate::{Error, Graph};

/// The arcs of `complete` and `random` weigh from 1 to this.
pub(crate) const HEAVIEST_ARC: u64 = 1_000_000;

/// The edges of `rmat` and `grid` weigh from 1 to this.
const HEAVIEST_EDGE: u64 = 255;

pub(crate) fn generate(spec: Spec, seed: u64, undirected: bool) -> Result<Graph, Error> {
    footprint::check(spec, undirected)?;
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let vertices = spec.vertices() as u32;
    match spec {
        Spec::Complete { .. } => {
            let arcs = Arcs::Implicit(Complete::new(vertices, seed, undirected));
            Ok(Graph::new(vertices, arcs, undirected))
        }
        Spec::Random { arcs, .. } => {
            let list = random::generate(vertices, arcs as usize, rng);
            Graph::from_list(vertices, list, undirected)
        }
        Spec::Rmat { scale } => rmat::generate(scale as u32, rng),
        Spec::Grid { side } => grid::generate(side as u32, rng),
    }
}
