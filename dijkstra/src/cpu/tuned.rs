//! ρ-stepping, as in ../tuned.rs, on every core. Each core keeps one tile of columns throughout,
//! and the last to finish a step picks the next batch from the tiles' nominees.

use std::sync::{Mutex, RwLock};

use copycost_common::Effort;
use multiversion::multiversion;

use super::{Row, barrier::SpinBarrier, relax};
use crate::{
    cell::{Cell, Key, NO_VERTEX, UNREACHED},
    matrix::Matrix,
    tree::{Query, Tree},
};

/// A narrower tile's rows are too short for the hardware to prefetch.
const LEAST_TILE_COLUMNS: usize = 256;

/// One core searches a smaller matrix in less time than the others take to wake.
const LEAST_SHARED_BYTES: usize = 8 << 20;

/// Vertices with their distances, which come first so that they sort by them.
type Vertices = Vec<(Key, u32)>;

pub fn search<C: Cell>(matrix: &Matrix<C>, query: Query, batch_goal: usize) -> (Tree, Effort) {
    let vertices = matrix.shape.vertices;
    let is_small = vertices * matrix.shape.row_bytes < LEAST_SHARED_BYTES;
    let cores = if is_small {
        1
    } else {
        rayon::current_num_threads()
    };
    let width = vertices
        .div_ceil(cores)
        .next_multiple_of(LEAST_TILE_COLUMNS);
    let count = vertices.div_ceil(width);
    let team = Team {
        matrix,
        query,
        batch_goal,
        barrier: SpinBarrier::new(count),
        nominees: (0..count).map(|_| Mutex::default()).collect(),
        batch: RwLock::new(vec![(0, query.source)]),
        radius: Mutex::new(UNREACHED),
        effort: Mutex::default(),
    };
    let work = |index: usize| {
        team.work(
            index,
            Tile::new(index * width, width.min(vertices - index * width)),
        )
    };
    let tiles: Vec<Tile> = if count == 1 {
        vec![work(0)]
    } else {
        let tiles =
            rayon::broadcast(|thread| (thread.index() < count).then(|| work(thread.index())));
        tiles.into_iter().flatten().collect()
    };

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
    (
        Tree::new(query, distances, predecessors),
        team.effort.into_inner().unwrap(),
    )
}

/// What the cores share. The barrier keeps the locks uncontended.
struct Team<'a, C> {
    matrix: &'a Matrix<C>,
    query: Query,
    batch_goal: usize,
    barrier: SpinBarrier,
    nominees: Vec<Mutex<Vertices>>,
    batch: RwLock<Vertices>,
    radius: Mutex<Key>,
    effort: Mutex<Effort>,
}

impl<C: Cell> Team<'_, C> {
    fn work(&self, index: usize, mut tile: Tile) -> Tile {
        if let Some(column) = tile.column_of(self.query.source) {
            tile.distances[column] = 0;
        }
        loop {
            match &self.batch.read().unwrap()[..] {
                [] => return tile,
                batch => step(&mut tile, self.matrix, batch),
            }
            tile.nominate(self.batch_goal, &mut self.nominees[index].lock().unwrap());
            if let Some(column) = self.query.target.and_then(|target| tile.column_of(target)) {
                *self.radius.lock().unwrap() = tile.distances[column];
            }
            self.barrier.wait(|| self.pick());
        }
    }

    fn pick(&self) {
        let (mut batch, radius) = (self.batch.write().unwrap(), *self.radius.lock().unwrap());
        *self.effort.lock().unwrap() +=
            Effort::new(1, (batch.len() * self.matrix.shape.row_bytes) as u64);
        batch.clear();
        for nominees in &self.nominees {
            batch.extend(
                nominees
                    .lock()
                    .unwrap()
                    .iter()
                    .filter(|&&(distance, _)| distance <= radius),
            );
        }
        keep_nearest(&mut batch, self.batch_goal);
        // In order, the result does not depend on the number of cores, and the best offers come first.
        batch.sort_unstable();
    }
}

/// The labels of some columns.
struct Tile {
    first: usize,
    distances: Vec<Key>,
    predecessors: Vec<u32>,
    /// The distance of each vertex whose row is yet to be read at that distance, or `UNREACHED`.
    pending: Vec<Key>,
}

impl Tile {
    fn new(first: usize, columns: usize) -> Self {
        let unreached = || vec![UNREACHED; columns];
        Self {
            first,
            distances: unreached(),
            predecessors: vec![NO_VERTEX; columns],
            pending: unreached(),
        }
    }

    fn column_of(&self, vertex: u32) -> Option<usize> {
        (vertex as usize)
            .checked_sub(self.first)
            .filter(|&column| column < self.distances.len())
    }

    fn nominate(&self, goal: usize, nominees: &mut Vertices) {
        let labelled = self.pending.iter().copied().zip(self.first as u32..);
        nominees.clear();
        nominees.extend(labelled.filter(|&(distance, _)| distance != UNREACHED));
        keep_nearest(nominees, goal);
    }
}

fn keep_nearest(vertices: &mut Vertices, goal: usize) {
    if vertices.len() > goal {
        vertices.select_nth_unstable(goal);
        vertices.truncate(goal);
    }
}

#[multiversion(targets = "simd")]
fn step<C: Cell>(tile: &mut Tile, matrix: &Matrix<C>, batch: &[(Key, u32)]) {
    for &(_, vertex) in batch {
        if let Some(column) = tile.column_of(vertex) {
            tile.pending[column] = UNREACHED;
        }
    }
    let Tile {
        first,
        distances,
        predecessors,
        pending,
    } = tile;
    let columns = *first..*first + distances.len();
    let row = |(distance, vertex)| Row {
        vertex,
        distance,
        cells: &matrix.row(vertex)[columns.clone()],
    };
    let mut bettered = |column: usize, distance, vertex| {
        (pending[column], predecessors[column]) = (distance, vertex)
    };

    // One stream of loads leaves most of a core's bandwidth idle.
    let (groups, rest) = batch.as_chunks::<4>();
    for group in groups {
        relax(group.map(row), distances, &mut bettered);
    }
    for &single in rest {
        relax([row(single)], distances, &mut bettered);
    }
}
