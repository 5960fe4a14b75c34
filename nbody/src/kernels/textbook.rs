//! The launcher for textbook.cu.

use copycost_common::{Gpu, Grid, Memory, Result, View, ViewMut};

use super::{Entries, entries};
use crate::real::{Quad, Real, TILE};

static PTX: &str = include_str!("textbook.ptx");
static PULL: Entries = entries!("pull", PTX);

pub fn load<R: Real>(memory: &Memory) -> Result<()> {
    memory.load(PULL.of::<R>())
}

/// Fills `pulls` for the bodies from `first` on.
pub fn pull<R: Real>(
    gpu: &Gpu,
    positions: View<Quad<R>>,
    first: usize,
    pulls: ViewMut<Quad<R>>,
    softening_squared: R,
) -> Result<()> {
    assert!(first + pulls.len() <= positions.len());
    let [bodies, first, targets] = [positions.len(), first, pulls.len()].map(|n| n as u32);
    let grid = Grid::covering(targets, TILE as u32);
    let arguments = (positions, pulls, bodies, first, targets, softening_squared);
    // SAFETY: the arguments match textbook.cu, and the targets are among the bodies.
    unsafe { gpu.launch(PULL.of::<R>(), grid, arguments) }
}
