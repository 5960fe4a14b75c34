//! The launcher for tuned.cu.

use std::ops::Range;

use copycost_common::{Gpu, Grid, Memory, Result, View, ViewMut};

use super::{Entries, entries};
use crate::real::{Quad, Real, TILE};

static PTX: &str = include_str!("tuned.ptx");
static PULL: Entries = entries!("pull", PTX);

const THREADS: u32 = 256;
const HELD: u32 = 3;

/// Partial pulls over all devices: some ten thousand blocks' worth, so the last blocks end together.
const PARTIAL_PULLS: usize = 1 << 23;

/// How the sources are cut. Each range but the last is the same whole number of tiles.
#[derive(Clone, Copy)]
pub struct Ranges {
    pub count: usize,
    length: usize,
}

impl Ranges {
    pub fn new(bodies: usize) -> Self {
        let most = PARTIAL_PULLS.div_ceil(bodies);
        let length = bodies.div_ceil(most).next_multiple_of(TILE);
        Self {
            count: bodies.div_ceil(length),
            length,
        }
    }
}

pub fn load<R: Real>(memory: &Memory) -> Result<()> {
    memory.load(PULL.of::<R>())
}

/// Fills a row of `pulls` for each range, with that range's pull on each target.
pub fn pull<R: Real>(
    gpu: &Gpu,
    positions: View<Quad<R>>,
    targets: Range<usize>,
    ranges: Ranges,
    pulls: ViewMut<Quad<R>>,
    softening_squared: R,
) -> Result<()> {
    assert!(targets.end <= positions.len() && pulls.len() == ranges.count * targets.len());
    let [bodies, first, targets, length] =
        [positions.len(), targets.start, targets.len(), ranges.length].map(|n| n as u32);
    let blocks = targets.div_ceil(THREADS * HELD) * ranges.count as u32;
    let grid = Grid::covering(blocks * THREADS, THREADS);
    let arguments = (
        positions,
        pulls,
        bodies,
        first,
        targets,
        length,
        softening_squared,
    );
    // SAFETY: the arguments match tuned.cu, the targets are among the bodies, and each range has a row.
    unsafe { gpu.launch(PULL.of::<R>(), grid, arguments) }
}
