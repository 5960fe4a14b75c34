//! Launchers for direct.cu.

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, View, ViewMut};

use crate::cell::entry_points;
use crate::min_plus::{cell::Cell, square::Shape};

static PTX: &str = include_str!("direct.ptx");
static SQUARE: [[Kernel; 2]; 2] = [
    entry_points!("naive", PTX, u32, f64),
    entry_points!("coalesced", PTX, u32, f64),
];

const BLOCK_SIDE: usize = 16;

/// Which way neighbouring threads lie in the result.
#[derive(Clone, Copy)]
pub enum Order {
    DownColumns,
    AlongRows,
}

pub fn load<C: Cell>(memory: &Memory, order: Order) -> Result<()> {
    memory.load(&SQUARE[order as usize][C::ENTRY])
}

/// Fills `result` with rows of the matrix's square, from `first_row` on.
pub fn square<C: Cell>(
    gpu: &Gpu,
    order: Order,
    matrix: View<C>,
    result: ViewMut<C>,
    Shape { vertices, side }: Shape,
    first_row: usize,
) -> Result<()> {
    let rows = result.len() / side;
    assert!(first_row + rows <= vertices && vertices * side <= matrix.len());
    let threads = rows.next_multiple_of(BLOCK_SIDE) * side;
    let grid = Grid::covering(threads as u32, BLOCK_SIDE.pow(2) as u32);
    let [side, vertices, first_row, rows] = [side, vertices, first_row, rows].map(|n| n as u32);
    let arguments = (matrix, result, side, vertices, first_row, rows);
    // SAFETY: the arguments match direct.cu, which reads a row for each vertex and writes `rows` rows.
    unsafe { gpu.launch(&SQUARE[order as usize][C::ENTRY], grid, arguments) }
}
