//! Blocked Floyd-Warshall (Venkataraman, Sahni and Mukhopadhyaya, 2003), a tile of pivots to a round.
//!
//! A round finds all paths within the pivots' own tile, extends them along the pivots' rows, and then
//! offers every cell the product of the pivots' columns and those rows. The columns need no phase of
//! their own: a path splits at its first pivot, and the rows already hold all that follows it.
//!
//! Each device keeps a band of whole tiles to itself. Only the pivots' rows travel.

use std::ops::Range;

use copycost_common::{Array, Gpu, Input, Memory, Result, Scratch, WorkCounters};

use super::kernels;
use crate::min_plus::{
    cell::Cell,
    kernels::{
        arrange,
        tiled::{self, Factor, Product},
    },
    square::{Shape, Square, TILE},
};

pub struct Tuned<C> {
    shape: Shape,
    matrix: Input<C>,
    bands: Vec<Band<C>>,
    /// Carries the pivots' rows between devices, if there are several.
    exchange: Option<Array<C>>,
    pub distances: Array<C>,
}

struct Band<C> {
    gpu: Gpu,
    rows: Range<usize>,
    cells: Scratch<C>,
    /// The band's part of the pivots' columns, transposed.
    to_pivots: Scratch<C>,
    from_pivots: Scratch<C>,
}

impl<C: Cell> Tuned<C> {
    pub fn new(square: &Square<C>, memory: &Memory) -> Result<Self> {
        arrange::load::<C>(memory)?;
        kernels::load::<C>(memory)?;
        tiled::load::<C>(memory, Product::InSharedMemory)?;
        tiled::load::<C>(memory, Product::Merging)?;

        let shape = square.shape;
        let tiles = memory.shares(shape.side / TILE).into_iter();
        let shares: Vec<_> = tiles.map(|run| run.start * TILE..run.end * TILE).collect();
        let cells: Vec<_> = shares.iter().map(|rows| shape.cells_of(rows)).collect();
        let band = |(gpu, rows): (&Gpu, Range<usize>)| {
            Ok(Band {
                gpu: gpu.clone(),
                cells: memory.scratch("band of distances", gpu, rows.len() * shape.side)?,
                to_pivots: memory.scratch("pivot columns", gpu, TILE * rows.len())?,
                from_pivots: memory.scratch("pivot rows", gpu, TILE * shape.side)?,
                rows,
            })
        };
        let shares = memory.gpus().iter().zip(shares);
        let bands: Vec<_> = shares
            .filter(|(_, rows)| !rows.is_empty())
            .map(band)
            .collect::<Result<_>>()?;
        let exchange = || memory.array("exchanged rows", TILE * shape.side);
        Ok(Self {
            shape,
            matrix: memory.input(&square.cells, &cells)?,
            exchange: (bands.len() > 1).then(exchange).transpose()?,
            bands,
            distances: memory.array("distance matrix", shape.side * shape.side)?,
        })
    }

    pub fn run(&mut self) -> Result<WorkCounters> {
        let (shape, side) = (self.shape, self.shape.side);
        for band in &mut self.bands {
            let start = self.matrix.read(&band.gpu, shape.cells_of(&band.rows))?;
            arrange::copy(&band.gpu, start, band.cells.write())?;
        }
        for owner in 0..self.bands.len() {
            for first_pivot in self.bands[owner].rows.clone().step_by(TILE) {
                self.round(owner, first_pivot)?;
            }
        }
        for band in &self.bands {
            let cells = shape.cells_of(&band.rows);
            let end = self.distances.overwrite(&band.gpu, cells)?;
            arrange::copy(&band.gpu, band.cells.read(), end)?;
        }
        self.distances.send_to_host(..)?;
        let bytes = size_of_val(self.distances.host(..)?);

        // Each row is read, written and, if it is exchanged, touched once more by every device.
        let passes = 2 + self.exchange.as_ref().map_or(0, |_| self.bands.len());
        Ok(WorkCounters::new(
            (side / TILE) as u64,
            (passes * bytes) as u64,
        ))
    }

    fn round(&mut self, owner: usize, first_pivot: usize) -> Result<()> {
        let side = self.shape.side;
        for band in &mut self.bands {
            band.gather_columns(first_pivot, side)?;
        }
        self.bands[owner].finish_rows(first_pivot, side)?;
        if let Some(exchange) = &mut self.exchange {
            let Band {
                gpu, from_pivots, ..
            } = &self.bands[owner];
            arrange::copy(gpu, from_pivots.read(), exchange.overwrite(gpu, ..)?)?;
            let others = self.bands.iter_mut();
            for band in others.filter(|band| !band.rows.contains(&first_pivot)) {
                let rows = exchange.read(&band.gpu, ..)?;
                arrange::copy(&band.gpu, rows, band.from_pivots.write())?;
            }
        }
        self.bands.iter_mut().try_for_each(|band| band.relax(side))
    }
}

impl<C: Cell> Band<C> {
    fn gather_columns(&mut self, first_pivot: usize, side: usize) -> Result<()> {
        let columns = Factor::new(self.cells.read(), first_pivot, side);
        arrange::transpose(
            &self.gpu,
            columns,
            self.rows.len(),
            TILE,
            self.to_pivots.write(),
        )
    }

    /// For the band that holds the pivots: their rows, with every path through any of them.
    fn finish_rows(&mut self, first_pivot: usize, side: usize) -> Result<()> {
        let own_row = first_pivot - self.rows.start;
        // Shortest paths within a transposed tile are the transpose of those within the tile.
        kernels::close(&self.gpu, self.to_pivots.write(), own_row)?;
        let within = Factor::new(self.to_pivots.read(), own_row, self.rows.len());
        let onward = Factor::new(self.cells.read(), own_row * side, side);
        let rows = self.from_pivots.write();
        tiled::multiply(
            &self.gpu,
            Product::InSharedMemory,
            within,
            onward,
            TILE,
            rows,
        )
    }

    fn relax(&mut self, side: usize) -> Result<()> {
        let to_pivots = Factor::new(self.to_pivots.read(), 0, self.rows.len());
        let from_pivots = Factor::new(self.from_pivots.read(), 0, side);
        let cells = self.cells.write();
        tiled::multiply(
            &self.gpu,
            Product::Merging,
            to_pivots,
            from_pivots,
            TILE,
            cells,
        )
    }
}
