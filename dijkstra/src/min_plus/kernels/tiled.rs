//! Launchers for tiled.cu.

use bytemuck::{Pod, Zeroable};
use copycost_common::{Gpu, Grid, Kernel, Memory, Result, View, ViewMut};
use cust_core::DeviceCopy;

use crate::cell::entry_points;
use crate::min_plus::{cell::Cell, square::TILE};

static PTX: &str = include_str!("tiled.ptx");
static MULTIPLY: [[Kernel; 2]; 3] = [
    entry_points!("registers", PTX, u32, f64),
    entry_points!("shared_memory", PTX, u32, f64),
    entry_points!("merging", PTX, u32, f64),
];

/// The rows of a factor come in multiples of this.
pub const SLAB: usize = 8;

const CELLS_PER_THREAD: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    InRegisters,
    InSharedMemory,
    /// In shared memory, keeping whatever the result has cheaper. For whole tiles only.
    Merging,
}

/// A rectangle within an array of cells.
pub struct Factor<'a, C> {
    pub cells: View<'a, C>,
    pub start: usize,
    pub stride: usize,
}

impl<'a, C> Factor<'a, C> {
    pub fn new(cells: View<'a, C>, start: usize, stride: usize) -> Self {
        assert!(start.is_multiple_of(TILE) && stride.is_multiple_of(TILE));
        Self {
            cells,
            start,
            stride,
        }
    }

    pub fn holds(&self, rows: usize, columns: usize) -> bool {
        self.start + (rows - 1) * self.stride + columns <= self.cells.len()
    }
}

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
struct Layout {
    to_start: u64,
    from_start: u64,
    to_stride: u32,
    side: u32,
    rows: u32,
    vias: u32,
    /// Always 1. The assembler cannot know that, so `a * one + b` runs on the otherwise idle multiply-add unit.
    one: u32,
    unused: u32,
}

pub fn load<C: Cell>(memory: &Memory, product: Product) -> Result<()> {
    memory.load(&MULTIPLY[product as usize][C::ENTRY])
}

/// Each cell (i, j) of `result` becomes the least `to_via[via][i] + from_via[via][j]`.
/// Its rows are as long as those of `from_via`.
pub fn multiply<C: Cell>(
    gpu: &Gpu,
    product: Product,
    to_via: Factor<C>,
    from_via: Factor<C>,
    vias: usize,
    result: ViewMut<C>,
) -> Result<()> {
    let tile = match product {
        Product::InRegisters => TILE / 2,
        Product::InSharedMemory | Product::Merging => TILE,
    };
    let (side, rows) = (from_via.stride, result.len() / from_via.stride);
    let padded_rows = rows.next_multiple_of(tile);
    assert!(to_via.holds(vias, padded_rows) && from_via.holds(vias, side));
    assert!(vias.is_multiple_of(SLAB) && (product != Product::Merging || rows == padded_rows));

    let threads_for = |cells| (cells / CELLS_PER_THREAD) as u32;
    let grid = Grid::covering(threads_for(padded_rows * side), threads_for(tile * tile));
    let layout = Layout {
        to_start: to_via.start as u64,
        from_start: from_via.start as u64,
        to_stride: to_via.stride as u32,
        side: side as u32,
        rows: rows as u32,
        vias: vias as u32,
        one: 1,
        unused: 0,
    };
    let arguments = (to_via.cells, from_via.cells, result, layout);
    // SAFETY: the arguments match tiled.cu. Both factors hold whole tiles, and it writes `rows` rows.
    unsafe { gpu.launch(&MULTIPLY[product as usize][C::ENTRY], grid, arguments) }
}
