//! Synthetic graphs. A spec and a seed give the same graph on any machine and any number of threads.

mod draw;
mod footprint;
mod grid;

mod rmat;
mod spec;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) use self::spec::Spec;
use crate::arc_list::{ArcList, ListedWeights};
use crate::complete::{Complete, HEAVIEST_ARC};
use crate::graph::Arcs;
use crate::{Error, Graph};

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
            // Both ends are drawn evenly and independently, so loops and parallel arcs can occur.
            let ends = draw::values(arcs as usize, rng, |rng, run| {
                run.fill_with(|| [rng.random_range(0..vertices), rng.random_range(0..vertices)]);
            });
            let weights = ListedWeights::Narrow(draw::weights(ends.len(), HEAVIEST_ARC, rng));
            Graph::from_list(vertices, ArcList { ends, weights }, undirected)
        }
        Spec::Rmat { scale } => rmat::generate(scale as u32, rng),
        Spec::Grid { side } => grid::generate(side as u32, rng),
    }
}
