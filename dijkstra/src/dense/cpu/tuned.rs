//! ρ-stepping, as in ../tuned.rs, on every core. Each core keeps one tile of columns throughout,
//! and the last to finish a step picks the next batch from each tile's nearest pending vertices.

use std::sync::{Mutex, RwLock};

use copycost_common::WorkCounters;

use super::tile::{Tile, relax};
use crate::{
    barrier::{SpinBarrier, on_cores},
    cell::{Cell, Key, UNREACHED},
    dense::matrix::{Matrix, Shape},
    tree::{Query, Tree},
};

/// A narrower tile's rows are too short for the hardware to prefetch.
const LEAST_TILE_COLUMNS: usize = 256;

/// One core searches a smaller matrix in less time than the others take to wake.
const LEAST_SHARED_BYTES: usize = 8 << 20;

/// Vertices with their distances, which come first so that they sort by them.
type Vertices = Vec<(Key, u32)>;

pub fn cores_for(shape: Shape, threads: usize) -> usize {
    match shape.vertices * shape.row_bytes < LEAST_SHARED_BYTES {
        true => 1,
        false => threads.min(shape.vertices.div_ceil(LEAST_TILE_COLUMNS)),
    }
}

pub fn search<C: Cell>(matrix: &Matrix<C>, query: Query) -> (Tree, WorkCounters) {
    let (vertices, stride) = (matrix.shape.vertices, matrix.shape.stride);
    let cores = cores_for(matrix.shape, rayon::current_num_threads());
    let width = vertices
        .div_ceil(cores)
        .next_multiple_of(LEAST_TILE_COLUMNS);
    let count = vertices.div_ceil(width);
    let shared = Shared {
        matrix,
        query,
        barrier: SpinBarrier::new(count),
        candidates: (0..count).map(|_| Mutex::default()).collect(),
        batch: RwLock::new(vec![(0, query.source)]),
        radius: Mutex::new(UNREACHED),
        counters: Mutex::default(),
    };
    let tiles = on_cores(count, |index| {
        let columns = index * width..stride.min((index + 1) * width);
        shared.work(index, Tile::new(columns, query.source))
    });
    let tree = Tile::join(&tiles, query, vertices);
    (tree, shared.counters.into_inner().unwrap())
}

/// What the cores share. The barrier keeps the locks uncontended.
struct Shared<'a, C> {
    matrix: &'a Matrix<C>,
    query: Query,
    barrier: SpinBarrier,
    candidates: Vec<Mutex<Vertices>>,
    batch: RwLock<Vertices>,
    radius: Mutex<Key>,
    counters: Mutex<WorkCounters>,
}

impl<C: Cell> Shared<'_, C> {
    fn work(&self, index: usize, mut tile: Tile) -> Tile {
        let goal = self.matrix.shape.batch_goal;
        loop {
            match &self.batch.read().unwrap()[..] {
                [] => return tile,
                batch => step(&mut tile, self.matrix, batch),
            }
            list_nearest(&tile, goal, &mut self.candidates[index].lock().unwrap());
            if let Some(column) = self.query.target.and_then(|target| tile.column_of(target)) {
                *self.radius.lock().unwrap() = tile.distances[column];
            }
            self.barrier.wait(|| self.pick());
        }
    }

    fn pick(&self) {
        let (mut batch, radius) = (self.batch.write().unwrap(), *self.radius.lock().unwrap());
        *self.counters.lock().unwrap() +=
            WorkCounters::new(1, (batch.len() * self.matrix.shape.row_bytes) as u64);
        batch.clear();
        for candidates in &self.candidates {
            let candidates = candidates.lock().unwrap();
            batch.extend(
                candidates
                    .iter()
                    .filter(|(distance, _)| *distance <= radius),
            );
        }
        keep_nearest(&mut batch, self.matrix.shape.batch_goal);
        // In order, the result does not depend on the number of cores, and the best offers come first.
        batch.sort_unstable();
    }
}

fn list_nearest(tile: &Tile, goal: usize, candidates: &mut Vertices) {
    let labelled = tile.pending.iter().copied().zip(tile.first as u32..);
    candidates.clear();
    candidates.extend(labelled.filter(|&(distance, _)| distance != UNREACHED));
    keep_nearest(candidates, goal);
}

fn keep_nearest(vertices: &mut Vertices, goal: usize) {
    if vertices.len() > goal {
        vertices.select_nth_unstable(goal);
        vertices.truncate(goal);
    }
}

fn step<C: Cell>(tile: &mut Tile, matrix: &Matrix<C>, batch: &[(Key, u32)]) {
    for &(_, vertex) in batch {
        if let Some(column) = tile.column_of(vertex) {
            tile.pending[column] = UNREACHED;
        }
    }
    // One stream of loads leaves most of a core's bandwidth idle.
    let (groups, rest) = batch.as_chunks::<4>();
    for &group in groups {
        relax(tile, matrix, group);
    }
    for &single in rest {
        relax(tile, matrix, [single]);
    }
}
