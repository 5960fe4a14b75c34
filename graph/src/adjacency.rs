//! Stored arcs, grouped by the vertex that they leave (compressed sparse rows).

use std::ops::Range;

use crate::arc_list::{ArcList, ListedArc};
use crate::weight::{Weight, Weights};

/// Beyond this many vertices per entry, only vertices with arcs get a row. Memory then follows
/// what a file holds rather than what its header claims.
pub(crate) const MOST_ROWS_PER_ENTRY: usize = 4;

#[derive(Debug)]
pub(crate) struct Adjacency {
    rows: Rows,
    targets: Vec<u32>,
    weights: Weights,
}

impl Adjacency {
    /// Groups the arcs with a counting sort, which keeps their order within a row.
    pub fn new(list: &ArcList) -> Self {
        let rows = Rows::new(list);
        let targets = rows.arrange(list, |arc| arc.to);
        let weights = match &list.weights {
            Weights::Integer(all) => Weights::Integer(rows.arrange(list, |arc| all[arc.entry])),
            Weights::Real(all) => Weights::Real(rows.arrange(list, |arc| all[arc.entry])),
        };
        Self {
            rows,
            targets,
            weights,
        }
    }

    pub fn arcs(&self) -> u64 {
        self.targets.len() as u64
    }

    pub fn first_vertex_with_arcs(&self) -> Option<u32> {
        let row = self
            .rows
            .offsets
            .windows(2)
            .position(|pair| pair[0] < pair[1])?;
        Some(self.rows.owners.vertex_of(row))
    }

    #[inline]
    pub fn for_each_arc(&self, from: u32, mut visit: impl FnMut(u32, Weight)) {
        let span = self.rows.span(from);
        let targets = &self.targets[span.clone()];
        match &self.weights {
            Weights::Integer(all) => {
                for (&to, &weight) in targets.iter().zip(&all[span]) {
                    visit(to, Weight::Integer(weight));
                }
            }
            Weights::Real(all) => {
                for (&to, &weight) in targets.iter().zip(&all[span]) {
                    visit(to, Weight::Real(weight));
                }
            }
        }
    }
}

/// Where each vertex's arcs lie.
#[derive(Debug)]
struct Rows {
    owners: Owners,
    /// The start of each row, then the end of the last.
    offsets: Vec<usize>,
}

impl Rows {
    fn new(list: &ArcList) -> Self {
        let owners = Owners::new(list);
        let mut offsets = vec![0; owners.count() + 1];
        list.for_each_arc(|arc| offsets[owners.row_holding(arc) + 1] += 1);
        for row in 1..offsets.len() {
            offsets[row] += offsets[row - 1];
        }
        Self { owners, offsets }
    }

    /// One value per arc, in row order.
    fn arrange<T: Copy + Default>(&self, list: &ArcList, value: impl Fn(ListedArc) -> T) -> Vec<T> {
        let mut arranged = vec![T::default(); self.offsets[self.owners.count()]];
        let mut next_free = self.offsets.clone();
        list.for_each_arc(|arc| {
            let place = &mut next_free[self.owners.row_holding(arc)];
            arranged[*place] = value(arc);
            *place += 1;
        });
        arranged
    }

    #[inline]
    fn span(&self, vertex: u32) -> Range<usize> {
        match self.owners.row_of(vertex) {
            Some(row) => self.offsets[row]..self.offsets[row + 1],
            None => 0..0,
        }
    }
}

/// The vertices that have a row, in ascending order.
#[derive(Debug)]
enum Owners {
    All(u32),
    Only(Vec<u32>),
}

impl Owners {
    fn new(list: &ArcList) -> Self {
        if list.vertices as usize <= MOST_ROWS_PER_ENTRY * list.ends.len() {
            return Self::All(list.vertices);
        }
        let mut owners = Vec::new();
        list.for_each_arc(|arc| owners.push(arc.from));
        owners.sort_unstable();
        owners.dedup();
        Self::Only(owners)
    }

    fn count(&self) -> usize {
        match self {
            Self::All(vertices) => *vertices as usize,
            Self::Only(owners) => owners.len(),
        }
    }

    #[inline]
    fn row_of(&self, vertex: u32) -> Option<usize> {
        match self {
            Self::All(_) => Some(vertex as usize),
            Self::Only(owners) => owners.binary_search(&vertex).ok(),
        }
    }

    fn row_holding(&self, arc: ListedArc) -> usize {
        self.row_of(arc.from)
            .expect("every vertex with an arc has a row")
    }

    fn vertex_of(&self, row: usize) -> u32 {
        match self {
            Self::All(_) => row as u32,
            Self::Only(owners) => owners[row],
        }
    }
}
