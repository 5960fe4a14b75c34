//! A graph as a square matrix of path lengths, padded to whole tiles.

use std::ops::Range;

use anyhow::{Result, ensure};
use copycost_common::{Estimate, HostBuffer, Problem};
use copycost_graph::{Graph, GraphArgs, Weight};
use multiversion::multiversion;
use rayon::prelude::*;

use super::cell::{Cell, Cells};
use crate::workload::refuse_negative_weights;

/// The side of the squares that kernels work on.
pub const TILE: usize = 128;

/// Kernels count a padded matrix's cells in 32 bits.
const MOST_VERTICES: u64 = 65_000;

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub vertices: usize,
    /// Rows and columns, padding included.
    pub side: usize,
}

impl Shape {
    pub fn cells_of(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.side..rows.end * self.side
    }
}

/// Zero on the diagonal, the lightest arc where there is one, and no path elsewhere or in the padding.
pub struct Square<C> {
    pub cells: HostBuffer<C>,
    pub shape: Shape,
}

impl<C: Cell> Square<C> {
    fn new(graph: &Graph) -> Result<Self> {
        let vertices = graph.vertices() as usize;
        let side = vertices.next_multiple_of(TILE);
        let fill = |cells: &mut [C]| {
            let rows = cells.par_chunks_mut(side).enumerate();
            rows.for_each(|(from, row)| fill_row(graph, from as u32, row));
        };
        Ok(Self {
            cells: HostBuffer::new("adjacency matrix", side * side, fill)?,
            shape: Shape { vertices, side },
        })
    }
}

#[multiversion(targets = "simd")]
fn fill_row<C: Cell>(graph: &Graph, from: u32, row: &mut [C]) {
    row.fill(C::NO_PATH);
    if from < graph.vertices() {
        row[from as usize] = C::zeroed();
        graph.for_each_arc(from, |to, weight| {
            row[to as usize] = row[to as usize].lesser(C::of(weight));
        });
    }
}

/// A graph and its matrix.
pub struct Loaded {
    pub graph: Graph,
    pub square: Cells<Square<u32>, Square<f64>>,
}

impl Loaded {
    /// The matrix's shape and a cell's bytes. It also tags the estimate's terms with the type of cell.
    pub fn for_estimate(&self, estimate: &mut Estimate) -> (Shape, f64) {
        let (shape, bytes, form) = match &self.square {
            Cells::Narrow(square) => (square.shape, 4.0, "narrow"),
            Cells::Wide(square) => (square.shape, 8.0, "wide"),
        };
        estimate.form(form);
        (shape, bytes)
    }

    /// Takes narrow cells for integers if they hold any path of `narrow_arcs` arcs.
    pub fn new(input: &GraphArgs, narrow_arcs: Option<u64>) -> Result<Self> {
        input.known_vertices().map_or(Ok(()), check_size)?;
        let graph = input.load()?;
        check_size(graph.vertices().into())?;
        refuse_negative_weights(&graph)?;

        let arcs = narrow_arcs.map(|arcs| arcs.min(u64::from(graph.vertices()) - 1).max(1));
        let square = match (graph.heaviest(), arcs) {
            (Weight::Integer(weight), Some(arcs))
                if weight.saturating_mul(arcs) < u32::EXACT_BELOW =>
            {
                Cells::Narrow(Square::new(&graph)?)
            }
            _ => Cells::Wide(Square::new(&graph)?),
        };
        Ok(Self { graph, square })
    }

    /// `settings` are the flags that change the work, and follow the input's name.
    pub fn problem(&self, input: &GraphArgs, settings: &str) -> Problem {
        let bytes = match &self.square {
            Cells::Narrow(square) => size_of_val(&*square.cells),
            Cells::Wide(square) => size_of_val(&*square.cells),
        };
        let (name, family) = (format!("{input}{settings}"), input.family() + settings);
        Problem::new(name, family, self.graph.vertices().into(), bytes as u64)
    }
}

fn check_size(vertices: u64) -> Result<()> {
    ensure!(
        vertices <= MOST_VERTICES,
        "{vertices} vertices are too many for a matrix of every pair: the limit is {MOST_VERTICES}"
    );
    Ok(())
}
