//! What a search asks and what it finds.

use rayon::prelude::*;

use crate::cell::{Key, NO_VERTEX, UNREACHED};

/// One search, by vertex index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Query {
    pub source: u32,
    pub target: Option<u32>,
}

impl Query {
    /// No vertex farther than this matters.
    pub fn radius(&self, distances: &[Key]) -> Key {
        self.target
            .map_or(UNREACHED, |target| distances[target as usize])
    }
}

/// Shortest paths from one source. With a target, to those vertices no farther than it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    pub(crate) query: Query,
    pub(crate) distances: Vec<Key>,
    pub(crate) predecessors: Vec<u32>,
}

impl Tree {
    /// Drops the tentative distances beyond the target, which differ from one method to the next.
    pub(crate) fn new(query: Query, mut distances: Vec<Key>, mut predecessors: Vec<u32>) -> Self {
        let radius = query.radius(&distances);
        if radius != UNREACHED {
            let labels = distances.par_iter_mut().zip(&mut predecessors);
            labels
                .with_min_len(1 << 16)
                .filter(|(distance, _)| **distance > radius)
                .for_each(|(distance, predecessor)| {
                    (*distance, *predecessor) = (UNREACHED, NO_VERTEX);
                });
        }
        Self {
            query,
            distances,
            predecessors,
        }
    }

    /// The indices of the reached vertices, in order of distance.
    pub fn nearest_first(&self) -> Vec<u32> {
        let labels = self.distances.par_iter().enumerate();
        let mut reached: Vec<_> = labels
            .filter(|&(_, &distance)| distance != UNREACHED)
            .map(|(vertex, &distance)| (distance, vertex as u32))
            .collect();
        reached.par_sort_unstable();
        reached.into_iter().map(|(_, vertex)| vertex).collect()
    }

    pub(crate) fn distance(&self, vertex: u32) -> Option<Key> {
        Some(self.distances[vertex as usize]).filter(|&distance| distance != UNREACHED)
    }

    pub(crate) fn predecessor(&self, vertex: u32) -> Option<u32> {
        Some(self.predecessors[vertex as usize]).filter(|&before| before != NO_VERTEX)
    }

    /// From the source to `vertex`, if that was reached.
    pub(crate) fn path_to(&self, vertex: u32) -> Option<Vec<u32>> {
        self.distance(vertex)?;
        let mut path: Vec<_> =
            std::iter::successors(Some(vertex), |&at| self.predecessor(at)).collect();
        path.reverse();
        Some(path)
    }
}
