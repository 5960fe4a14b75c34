//! An answer: a length for every pair of vertices, whatever cells it was computed in.

use anyhow::{Result, ensure};
use copycost_common::poison;
use copycost_graph::{Graph, Weight};
use rayon::prelude::*;
use serde::Serialize;

use super::{
    cell::{Cell, Cells},
    square::Shape,
};
use crate::report::Length;

/// A path's length for every pair of vertices.
#[derive(PartialEq)]
pub struct Table {
    cells: Cells<Vec<u32>, Vec<f64>>,
    shape: Shape,
}

impl Table {
    /// Copies the rows of real vertices.
    pub(crate) fn new<C: Cell>(cells: &[C], shape: Shape) -> Self {
        let rows = &cells[shape.cells_of(&(0..shape.vertices))];
        Self {
            cells: C::erase(rows.par_iter().copied().collect()),
            shape,
        }
    }

    /// As [`Self::new`], and then poisons the lengths in `cells`. A run need not write the padding, so that stays.
    pub(crate) fn take<C: Cell>(cells: &mut [C], shape: Shape) -> Self {
        let table = Self::new(cells, shape);
        let rows = cells.par_chunks_mut(shape.side);
        rows.for_each(|row| poison(&mut row[..shape.vertices]));
        table
    }

    /// The lengths from one vertex; infinite where there is no path. A double holds either cell exactly.
    pub(crate) fn row(&self, from: usize) -> Vec<f64> {
        let row = from * self.shape.side..from * self.shape.side + self.shape.vertices;
        let widen = |&cell: &u32| match cell {
            u32::NO_PATH => f64::INFINITY,
            length => length.into(),
        };
        match &self.cells {
            Cells::Narrow(cells) => cells[row].iter().map(widen).collect(),
            Cells::Wide(cells) => cells[row].to_vec(),
        }
    }

    pub(crate) fn rows(&self) -> impl IndexedParallelIterator<Item = Vec<f64>> {
        let vertices = (0..self.shape.vertices).into_par_iter();
        vertices.map(|from| self.row(from))
    }

    /// Refuses a path too long for these cells to hold exactly.
    pub(crate) fn check_fits(&self, graph: &Graph, length: f64) -> Result<()> {
        let (limit, advice) = match (&self.cells, graph.heaviest()) {
            (_, Weight::Real(_)) => (f64::INFINITY, "a length overflows a double"),
            (Cells::Narrow(_), _) => (
                u32::EXACT_BELOW as f64,
                "a length passes 2147483646, the most that narrow cells hold: use --wide",
            ),
            (Cells::Wide(_), _) => (
                f64::EXACT_BELOW as f64,
                "a length reaches 2^53, past which integers would not be exact",
            ),
        };
        ensure!(length < limit, advice);
        Ok(())
    }

    pub(crate) fn totals(&self, graph: &Graph) -> Totals {
        let total_of = |row: Vec<f64>| {
            let lengths = || row.iter().copied().filter(|length| length.is_finite());
            let whole: u128 = match graph.heaviest() {
                Weight::Integer(_) => lengths().map(|length| u128::from(length as u64)).sum(),
                Weight::Real(_) => 0,
            };
            let (longest, real) = (lengths().fold(0.0, f64::max), lengths().sum::<f64>());
            (lengths().count(), longest, whole, real)
        };
        // Rows are added up in order, so that real sums do not depend on the threads.
        let rows: Vec<_> = self.rows().map(total_of).collect();
        Totals {
            vertices: graph.vertices(),
            arcs: graph.arcs(),
            cells: match self.cells {
                Cells::Narrow(_) => "u32",
                Cells::Wide(_) => "f64",
            },
            reached: rows.iter().map(|row| row.0).sum(),
            max_distance: length_in(graph, rows.iter().map(|row| row.1).fold(0.0, f64::max)),
            distance_sum: match graph.heaviest() {
                Weight::Integer(_) => Length::Integer(rows.iter().map(|row| row.2).sum()),
                Weight::Real(_) => Length::Real(rows.iter().map(|row| row.3).sum()),
            },
        }
    }
}

/// A finite length, of the kind that the graph's weights are.
pub fn length_in(graph: &Graph, length: f64) -> Length {
    match graph.heaviest() {
        Weight::Integer(_) => Length::Integer(length as u128),
        Weight::Real(_) => Length::Real(length),
    }
}

/// A table in a few numbers. Each vertex reaches itself.
#[derive(Serialize)]
pub struct Totals {
    vertices: u32,
    arcs: u64,
    cells: &'static str,
    reached: usize,
    max_distance: Length,
    distance_sum: Length,
}

impl std::fmt::Display for Totals {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "graph    vertices {}, arcs {}, cells {}\npairs    reached {}, farthest {}, sum {}",
            self.vertices,
            self.arcs,
            self.cells,
            self.reached,
            self.max_distance,
            self.distance_sum
        )
    }
}
