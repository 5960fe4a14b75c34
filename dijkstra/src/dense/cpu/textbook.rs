//! Dijkstra's algorithm (1959) on one core: the baseline of the paper that ../textbook.rs follows.

use copycost_common::WorkCounters;
use multiversion::multiversion;

use super::tile::{Tile, relax};
use crate::{
    cell::{Cell, UNREACHED},
    dense::matrix::Matrix,
    tree::{Query, Tree},
};

#[multiversion(targets = "simd")]
pub fn search<C: Cell>(matrix: &Matrix<C>, query: Query) -> (Tree, WorkCounters) {
    let (mut all, mut counters) = (
        Tile::new(0..matrix.shape.stride, query.source),
        WorkCounters::default(),
    );
    loop {
        // The pending vertices are the unmarked ones, as a settled vertex is never improved.
        let nearest = all
            .pending
            .iter()
            .fold(UNREACHED, |least, &distance| least.min(distance));
        if nearest == UNREACHED || nearest > query.radius(&all.distances) {
            return (Tile::join(&[all], query, matrix.shape.vertices), counters);
        }
        let settled = position(&all.pending, nearest);
        all.pending[settled] = UNREACHED;
        relax(&mut all, matrix, [(nearest, settled as u32)]);
        counters += WorkCounters::new(1, matrix.shape.row_bytes as u64);
    }
}

/// Where `wanted` first is. `contains` compares many at once, which `position` does not.
#[inline(always)]
fn position(distances: &[u64], wanted: u64) -> usize {
    const RUN: usize = 128;
    let start = RUN
        * distances
            .chunks(RUN)
            .take_while(|run| !run.contains(&wanted))
            .count();
    start
        + distances[start..]
            .iter()
            .take_while(|&&distance| distance != wanted)
            .count()
}
