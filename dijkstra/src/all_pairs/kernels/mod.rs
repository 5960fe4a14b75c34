//! Launchers for pivots.cu.

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, View, ViewMut};

use crate::cell::entry_points;
use crate::min_plus::{cell::Cell, square::TILE};

static PTX: &str = include_str!("pivots.ptx");
static RELAX: [Kernel; 2] = entry_points!("relax", PTX, u32, f64);
static CLOSE: [Kernel; 2] = entry_points!("close", PTX, u32, f64);

const THREADS: u32 = 256;

pub fn load<C: Cell>(memory: &Memory) -> Result<()> {
    memory.load_all(&[RELAX[C::ENTRY], CLOSE[C::ENTRY]])
}

/// Offers every cell of a band of rows the path through `pivot`, whose row this is.
pub fn relax<C: Cell>(gpu: &Gpu, band: ViewMut<C>, pivot_row: View<C>, pivot: usize) -> Result<()> {
    assert!(pivot < pivot_row.len() && band.len().is_multiple_of(pivot_row.len()));
    let [side, cells, pivot] = [pivot_row.len(), band.len(), pivot].map(|n| n as u32);
    let arguments = (band, pivot_row, side, cells, pivot);
    // SAFETY: the arguments match pivots.cu, and the band is whole rows as long as the pivot's.
    unsafe { gpu.launch(&RELAX[C::ENTRY], Grid::covering(cells, THREADS), arguments) }
}

/// Finds all shortest paths within one tile, which starts at `column` of a strip one tile high.
pub fn close<C: Cell>(gpu: &Gpu, strip: ViewMut<C>, column: usize) -> Result<()> {
    let stride = strip.len() / TILE;
    assert!(column.is_multiple_of(TILE) && stride.is_multiple_of(TILE) && column < stride);
    let arguments = (strip, column as u32, stride as u32);
    // SAFETY: the arguments match pivots.cu, and the tile lies within the strip.
    unsafe { gpu.launch(&CLOSE[C::ENTRY], Grid::of_blocks(1, THREADS), arguments) }
}
