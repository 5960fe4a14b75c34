//! The launcher for textbook.cu.

use copycost_common::{Gpu, Grid, Memory, Result, View, ViewMut};

use super::{Entries, entries};
use crate::real::{Quad, Real, TILE};

static PTX: &str = include_str!("textbook.ptx");
static ACCELERATE: Entries = entries!("pull", PTX);

pub fn load<R: Real>(memory: &Memory) -> Result<()> {
    memory.load(ACCELERATE.of::<R>())
}

/// Fills `accelerations` for the bodies from `first` on.
pub fn accelerate<R: Real>(
    gpu: &Gpu,
    positions: View<Quad<R>>,
    first: usize,
    accelerations: ViewMut<Quad<R>>,
    softening_squared: R,
) -> Result<()> {
    assert!(first + accelerations.len() <= positions.len());
    let [bodies, first, targets] = [positions.len(), first, accelerations.len()].map(|n| n as u32);
    let grid = Grid::covering(targets, TILE as u32);
    let arguments = (
        positions,
        accelerations,
        bodies,
        first,
        targets,
        softening_squared,
    );
    // SAFETY: the arguments match textbook.cu, and the targets are among the bodies.
    unsafe { gpu.launch(ACCELERATE.of::<R>(), grid, arguments) }
}
