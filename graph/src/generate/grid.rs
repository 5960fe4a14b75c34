//! A square four-neighbour mesh, numbered row by row.

use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::draw::{self, HEAVIEST_EDGE};
use crate::arc_list::{ArcList, ListedWeights};
use crate::{Error, Graph};

pub(super) fn generate(side: u32, rng: &mut ChaCha8Rng) -> Result<Graph, Error> {
    let vertices = side * side;
    let mut ends = vec![[0; 2]; 2 * (vertices - side) as usize];
    // Every line of the mesh but the last has an edge down from each vertex, and one fewer across.
    let lines = ends.par_chunks_mut(2 * side as usize - 1).zip(0..side);
    lines.for_each(|(places, line)| {
        let (first, end) = (line * side, (line + 1) * side);
        let edges = (first..end).flat_map(|vertex| {
            let right = (vertex + 1 < end).then_some([vertex, vertex + 1]);
            let below = (end < vertices).then_some([vertex, vertex + side]);
            right.into_iter().chain(below)
        });
        (places.iter_mut().zip(edges)).for_each(|(place, edge)| *place = edge);
    });
    let weights = ListedWeights::Narrow(draw::weights(ends.len(), HEAVIEST_EDGE, rng));
    Graph::from_list(vertices, ArcList { ends, weights }, true)
}
