//! The distances and predecessors of a range of the matrix's columns, and the loop that relaxes them.

use std::{array, ops::Range};

use multiversion::multiversion;

use crate::{
    cell::{Cell, Key, NO_VERTEX, UNREACHED},
    dense::matrix::Matrix,
    tree::{Query, Tree},
};

/// Columns compared at once. A row's stride is a multiple of it.
const LANES: usize = u16::BITS as usize;

pub struct Tile {
    pub first: usize,
    pub distances: Vec<Key>,
    predecessors: Vec<u32>,
    /// The distance of each vertex whose row is yet to be read at that distance, or `UNREACHED`.
    pub pending: Vec<Key>,
}

impl Tile {
    /// `columns` start and end on multiples of [`LANES`].
    pub fn new(columns: Range<usize>, source: u32) -> Self {
        let start = |vertex| {
            if vertex == source as usize {
                0
            } else {
                UNREACHED
            }
        };
        let distances: Vec<_> = columns.clone().map(start).collect();
        let predecessors = vec![NO_VERTEX; columns.len()];
        Self {
            first: columns.start,
            pending: distances.clone(),
            distances,
            predecessors,
        }
    }

    pub fn column_of(&self, vertex: u32) -> Option<usize> {
        (vertex as usize)
            .checked_sub(self.first)
            .filter(|&column| column < self.distances.len())
    }

    /// The tree that neighbouring tiles hold, without the rows' padding.
    pub fn join(tiles: &[Self], query: Query, vertices: usize) -> Tree {
        let labels = tiles
            .iter()
            .flat_map(|tile| tile.distances.iter().zip(&tile.predecessors));
        let (distances, predecessors) = labels.take(vertices).unzip();
        Tree::new(query, distances, predecessors)
    }
}

/// Offers each of a tile's columns the paths through some vertices, given with their distances.
#[multiversion(targets = "simd")]
pub fn relax<C: Cell, const ROWS: usize>(
    tile: &mut Tile,
    matrix: &Matrix<C>,
    through: [(Key, u32); ROWS],
) {
    let Tile {
        first,
        distances,
        predecessors,
        pending,
    } = tile;
    let runs = distances.as_chunks_mut::<LANES>().0;
    let rows: [_; ROWS] = array::from_fn(|row| {
        &matrix.row(through[row].1)[*first..].as_chunks::<LANES>().0[..runs.len()]
    });

    for (run, distances) in runs.iter_mut().enumerate() {
        let offer = |row: usize, lane: usize| rows[row][run][lane].extend(through[row].0);
        // Few arcs improve anything, so vector code finds those lanes and only they are stored.
        let mut improved = 0u16;
        for (lane, &present) in distances.iter().enumerate() {
            let best = (0..ROWS).fold(UNREACHED, |best, row| best.min(offer(row, lane)));
            improved |= u16::from(best < present) << lane;
        }
        while improved != 0 {
            let lane = improved.trailing_zeros() as usize;
            improved &= improved - 1;
            let better = |best: (Key, u32), row| best.min((offer(row, lane), through[row].1));
            let (distance, vertex) = (0..ROWS).fold((UNREACHED, NO_VERTEX), better);
            let column = run * LANES + lane;
            (distances[lane], predecessors[column], pending[column]) = (distance, vertex, distance);
        }
    }
}
