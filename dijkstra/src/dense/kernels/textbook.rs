//! Launchers for textbook.cu.

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, SplitView, View, ViewMut};

use super::Candidate;
use crate::cell::{Cell, Key, entry_points};

static PTX: &str = include_str!("textbook.ptx");
static REDUCE: Kernel = Kernel::new("reduce", PTX);
static RELAX: [Kernel; 3] = entry_points!("relax", PTX, u32, u64, f64);

const THREADS: u32 = 256;

pub fn load<C: Cell>(memory: &Memory) -> Result<()> {
    memory.load_all(&[REDUCE, RELAX[C::ENTRY]])
}

/// How many candidates [`reduce`] leaves for the host.
pub fn blocks(vertices: usize) -> usize {
    vertices.div_ceil(THREADS as usize)
}

/// Finds each block's nearest unmarked vertex.
pub fn reduce(
    gpu: &Gpu,
    distances: View<Key>,
    marks: View<u32>,
    nearest: ViewMut<Candidate>,
) -> Result<()> {
    assert_eq!(
        (marks.len(), nearest.len()),
        (distances.len(), blocks(distances.len()))
    );
    let vertices = distances.len() as u32;
    // SAFETY: the arguments match textbook.cu, with an item for each vertex or block.
    unsafe {
        gpu.launch(
            &REDUCE,
            Grid::covering(vertices, THREADS),
            (distances, marks, nearest, vertices),
        )
    }
}

/// Offers every unmarked vertex the path through `settled`, whose row this is.
pub fn relax<C: Cell>(
    gpu: &Gpu,
    row: SplitView<C>,
    marks: View<u32>,
    distances: ViewMut<Key>,
    predecessors: ViewMut<u32>,
    source: u32,
    settled: Candidate,
) -> Result<()> {
    assert_eq!(
        [marks.len(), distances.len(), predecessors.len()],
        [row.len(); 3]
    );
    let vertices = row.len() as u32;
    let arguments = (
        row,
        marks,
        distances,
        predecessors,
        vertices,
        source,
        settled.vertex,
        settled.distance,
    );
    // SAFETY: the arguments match textbook.cu, with an item for each vertex.
    unsafe {
        gpu.launch(
            &RELAX[C::ENTRY],
            Grid::covering(vertices, THREADS),
            arguments,
        )
    }
}
