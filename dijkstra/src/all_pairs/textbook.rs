//! Floyd and Warshall's method (1962): a launch for each pivot, over distances that the backend places.

use std::ops::Range;

use copycost_common::{Array, Gpu, Input, Memory, Result, WorkCounters};

use super::kernels;
use crate::min_plus::{
    cell::Cell,
    kernels::arrange,
    square::{Shape, Square},
};

pub struct Textbook<C> {
    shape: Shape,
    matrix: Input<C>,
    /// Each device that has rows, and the cells of those rows.
    bands: Vec<(Gpu, Range<usize>)>,
    pivot_row: Array<C>,
    pub distances: Array<C>,
}

impl<C: Cell> Textbook<C> {
    pub fn new(square: &Square<C>, memory: &Memory) -> Result<Self> {
        arrange::load::<C>(memory)?;
        kernels::load::<C>(memory)?;
        let (shape, shares) = (square.shape, memory.shares(square.shape.vertices));
        let cells: Vec<_> = shares.iter().map(|rows| shape.cells_of(rows)).collect();
        let matrix = memory.input(&square.cells, &cells)?;
        let band = |(gpu, rows): (&Gpu, _)| (gpu.clone(), shape.cells_of(&rows));
        Ok(Self {
            shape,
            matrix,
            bands: memory.busy_shares(shape.vertices).map(band).collect(),
            pivot_row: memory.array("pivot row", shape.side)?,
            distances: memory.array("distance matrix", shape.vertices * shape.side)?,
        })
    }

    pub fn run(&mut self) -> Result<WorkCounters> {
        let Self {
            shape,
            matrix,
            bands,
            pivot_row,
            distances,
        } = self;
        for (gpu, cells) in &*bands {
            let start = matrix.read(gpu, cells.clone())?;
            arrange::copy(gpu, start, distances.overwrite(gpu, cells.clone())?)?;
        }
        for (owner, own_cells) in &*bands {
            for first in own_cells.clone().step_by(shape.side) {
                let row = distances.read(owner, first..first + shape.side)?;
                arrange::copy(owner, row, pivot_row.overwrite(owner, ..)?)?;
                // Every device has the row before any starts, or the others would wait for the owner's band.
                for (gpu, _) in &*bands {
                    pivot_row.read(gpu, ..)?;
                }
                for (gpu, cells) in &*bands {
                    let band = distances.write(gpu, cells.clone())?;
                    kernels::relax(gpu, band, pivot_row.read(gpu, ..)?, first / shape.side)?;
                }
            }
        }
        distances.send_to_host(..)?;
        let bytes = size_of_val(distances.host(..)?) as u64;
        // A pivot reads each cell, and one of the pivot row's with it. How many it then writes is not counted.
        let pivots = shape.vertices as u64;
        Ok(WorkCounters::new(pivots, 2 * bytes * (pivots + 1)))
    }
}
