//! Dijkstra's algorithm (1959) on one core: the paper's baseline.

use copycost_common::Effort;
use multiversion::multiversion;

use super::{Row, relax};
use crate::{
    cell::{Cell, NO_VERTEX, UNREACHED},
    matrix::Matrix,
    tree::{Query, Tree},
};

#[multiversion(targets = "simd")]
pub fn search<C: Cell>(matrix: &Matrix<C>, query: Query) -> (Tree, Effort) {
    let vertices = matrix.shape.vertices;
    let (mut distances, mut predecessors) = (vec![UNREACHED; vertices], vec![NO_VERTEX; vertices]);
    distances[query.source as usize] = 0;
    // The distances with the marked vertices hidden, so that finding the nearest is a plain minimum.
    let mut unmarked = distances.clone();

    let mut effort = Effort::default();
    loop {
        let nearest = unmarked
            .iter()
            .fold(UNREACHED, |least, &distance| least.min(distance));
        if nearest == UNREACHED || nearest > query.radius(&distances) {
            return (Tree::new(query, distances, predecessors), effort);
        }
        let settled = position(&unmarked, nearest);
        unmarked[settled] = UNREACHED;
        let vertex = settled as u32;
        let row = Row {
            vertex,
            distance: nearest,
            cells: matrix.row(vertex),
        };
        relax([row], &mut distances, |column, distance, vertex| {
            (unmarked[column], predecessors[column]) = (distance, vertex);
        });
        effort += Effort::new(1, matrix.shape.row_bytes as u64);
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
