//! ρ-stepping, as in ../tuned.rs, on every core. Each core owns a tile of columns, so needs no locks.

use copycost_common::Effort;
use multiversion::multiversion;
use rayon::prelude::*;

use super::relax_row;
use crate::{
    cell::{Cell, Key, NO_VERTEX, UNREACHED},
    matrix::Matrix,
    tree::{Query, Tree},
    tuned::batch_goal,
};

/// A narrower tile's rows are too short for the hardware to prefetch.
const LEAST_TILE_COLUMNS: usize = 512;

/// The labels of some columns.
struct Tile {
    first: usize,
    distances: Vec<Key>,
    predecessors: Vec<u32>,
    /// The distance of each vertex whose row is yet to be read at that distance, or `UNREACHED`.
    pending: Vec<Key>,
}

pub fn search<C: Cell>(matrix: &Matrix<C>, query: Query) -> (Tree, Effort) {
    // From within the pool, a step starts without waking a thread.
    rayon::scope(|_| step_to_the_end(matrix, query))
}

fn step_to_the_end<C: Cell>(matrix: &Matrix<C>, query: Query) -> (Tree, Effort) {
    let (vertices, goal) = (matrix.shape.vertices, batch_goal(matrix.shape));
    let width = vertices
        .div_ceil(rayon::current_num_threads())
        .next_multiple_of(LEAST_TILE_COLUMNS);
    let tile_at = |first| Tile::new(first, width.min(vertices - first));
    let mut tiles: Vec<Tile> = (0..vertices).step_by(width).map(tile_at).collect();
    let locate = |vertex: u32| (vertex as usize / width, vertex as usize % width);

    let (tile, column) = locate(query.source);
    tiles[tile].distances[column] = 0;
    let (mut batch, mut effort) = (vec![(0, query.source)], Effort::default());
    while !batch.is_empty() {
        effort += Effort::new(1, (batch.len() * matrix.shape.row_bytes) as u64);
        let step = |tile: &mut Tile| {
            relax(tile, matrix, &batch);
            tile.nearest_pending(goal)
        };
        batch = tiles.par_iter_mut().map(step).collect::<Vec<_>>().concat();

        let radius = query
            .target
            .map(locate)
            .map_or(UNREACHED, |(tile, column)| tiles[tile].distances[column]);
        batch.retain(|&(distance, _)| distance <= radius);
        keep_nearest(&mut batch, goal);
        // In order, the result does not depend on the number of cores, and the best offers come first.
        batch.sort_unstable();
        for (tile, column) in batch.iter().map(|&(_, vertex)| locate(vertex)) {
            tiles[tile].pending[column] = UNREACHED;
        }
    }

    let distances = tiles
        .iter()
        .flat_map(|tile| &tile.distances)
        .copied()
        .collect();
    let predecessors = tiles
        .iter()
        .flat_map(|tile| &tile.predecessors)
        .copied()
        .collect();
    (Tree::new(query, distances, predecessors), effort)
}

impl Tile {
    fn new(first: usize, columns: usize) -> Self {
        let unreached = vec![UNREACHED; columns];
        Self {
            first,
            distances: unreached.clone(),
            predecessors: vec![NO_VERTEX; columns],
            pending: unreached,
        }
    }

    fn nearest_pending(&self, goal: usize) -> Vec<(Key, u32)> {
        let labelled = self.pending.iter().copied().zip(self.first as u32..);
        let mut pending = labelled
            .filter(|&(distance, _)| distance != UNREACHED)
            .collect();
        keep_nearest(&mut pending, goal);
        pending
    }
}

fn keep_nearest(vertices: &mut Vec<(Key, u32)>, goal: usize) {
    if vertices.len() > goal {
        vertices.select_nth_unstable(goal);
        vertices.truncate(goal);
    }
}

#[multiversion(targets = "simd")]
fn relax<C: Cell>(tile: &mut Tile, matrix: &Matrix<C>, batch: &[(Key, u32)]) {
    let Tile {
        first,
        distances,
        predecessors,
        pending,
    } = tile;
    for &(distance, vertex) in batch {
        let cells = &matrix.row(vertex)[*first..][..distances.len()];
        relax_row(cells, distance, distances, |column, better| {
            (pending[column], predecessors[column]) = (better, vertex);
        });
    }
}
