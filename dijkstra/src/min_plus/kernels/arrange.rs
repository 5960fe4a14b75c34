//! Launchers for arrange.cu.

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, View, ViewMut};

use super::tiled::Factor;
use crate::cell::entry_points;
use crate::min_plus::{cell::Cell, square::TILE};

static PTX: &str = include_str!("arrange.ptx");
static COPY: [Kernel; 2] = entry_points!("copy", PTX, u32, f64);
static TRANSPOSE: [Kernel; 2] = entry_points!("transpose", PTX, u32, f64);

const THREADS: u32 = 256;
const CELLS_PER_THREAD: usize = 4;

pub fn load<C: Cell>(memory: &Memory) -> Result<()> {
    memory.load_all(&[COPY[C::ENTRY], TRANSPOSE[C::ENTRY]])
}

/// Copies whole rows, wherever either end lives.
pub fn copy<C: Cell>(gpu: &Gpu, from: View<C>, to: ViewMut<C>) -> Result<()> {
    assert!(from.len() == to.len() && to.len().is_multiple_of(TILE));
    let quads = (to.len() / CELLS_PER_THREAD) as u32;
    let grid = Grid::covering(quads, THREADS);
    // SAFETY: the arguments match arrange.cu, and both ends hold that many quads.
    unsafe { gpu.launch(&COPY[C::ENTRY], grid, (from, to, quads)) }
}

/// Fills `to` with a row for each of the columns, padded to whole tiles with no path.
pub fn transpose<C: Cell>(
    gpu: &Gpu,
    from: Factor<C>,
    rows: usize,
    columns: usize,
    to: ViewMut<C>,
) -> Result<()> {
    let to_stride = rows.next_multiple_of(TILE);
    assert!(from.holds(rows, columns) && columns.is_multiple_of(TILE));
    assert_eq!(to.len(), columns * to_stride);
    let grid = Grid::covering((to.len() / CELLS_PER_THREAD) as u32, THREADS);
    let [from_stride, rows, to_stride] = [from.stride, rows, to_stride].map(|n| n as u32);
    let arguments = (
        from.cells,
        to,
        from.start as u64,
        from_stride,
        rows,
        to_stride,
    );
    // SAFETY: the arguments match arrange.cu, which reads the rectangle and writes all of `to`.
    unsafe { gpu.launch(&TRANSPOSE[C::ENTRY], grid, arguments) }
}
