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
use crate::{Error, Graph};

/// The arcs of `complete` and `random` weigh from 1 to this.
pub(crate) const HEAVIEST_ARC: u64 = 1_000_000;

/// The edges of `rmat` and `grid` weigh from 1 to this.
const HEAVIEST_EDGE: u64 = 255;

pub(crate) fn generate(spec: Spec, seed: u64, undirected: bool) -> Result<Graph, Error> {
    footprint::check(spec, undirected)?;
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let list = match spec {
        Spec::Complete { vertices } => {
            return Ok(Graph::implicit(Complete::new(
                vertices as u32,
                seed,
                undirected,
            )));
        }
        Spec::Random { vertices, arcs } => random::generate(vertices as u32, arcs as usize, rng),
        Spec::Rmat { scale } => rmat::generate(scale as u32, rng),
        Spec::Grid { side } => grid::generate(side as u32, rng),
    };
    Ok(Graph::stored(list, undirected))
}
