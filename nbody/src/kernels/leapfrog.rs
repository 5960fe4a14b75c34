//! Launchers for leapfrog.cu.

use copycost_common::{Gpu, Grid, Memory, Result, View, ViewMut};

use super::{Entries, entries};
use crate::{
    leapfrog::Leapfrog,
    real::{Quad, Real},
};

static PTX: &str = include_str!("leapfrog.ptx");
static START: Entries = entries!("start", PTX);
static ADVANCE: Entries = entries!("advance", PTX);
static TRANSFER: Entries = entries!("transfer", PTX);

const THREADS: u32 = 256;

/// A device's own bodies: all of `velocities`, and as many `positions` from `first` on.
pub struct Motion<'a, R> {
    pub positions: ViewMut<'a, Quad<R>>,
    pub first: usize,
    pub velocities: ViewMut<'a, Quad<R>>,
}

impl<R> Motion<'_, R> {
    fn first_and_count(&self) -> (u32, u32) {
        assert!(self.first + self.velocities.len() <= self.positions.len());
        (self.first as u32, self.velocities.len() as u32)
    }
}

/// Which of a device's own bodies are witnesses.
#[derive(Clone, Copy)]
pub struct Logging {
    /// Less than the stride.
    pub first_witness: usize,
    pub stride: usize,
}

pub fn load<R: Real>(memory: &Memory) -> Result<()> {
    [&START, &ADVANCE, &TRANSFER]
        .into_iter()
        .try_for_each(|kernel| memory.load(kernel.of::<R>()))
}

/// Fills `motion` with the given bodies, drifted.
pub fn start<R: Real>(
    gpu: &Gpu,
    positions: View<Quad<R>>,
    velocities: View<Quad<R>>,
    motion: Motion<R>,
    drift: R,
) -> Result<()> {
    let (first, count) = motion.first_and_count();
    assert_eq!([positions.len(), velocities.len()], [count as usize; 2]);
    let arguments = (
        positions,
        velocities,
        motion.positions,
        motion.velocities,
        first,
        count,
        drift,
    );
    // SAFETY: the arguments match leapfrog.cu, with an item for each body.
    unsafe { gpu.launch(START.of::<R>(), Grid::covering(count, THREADS), arguments) }
}

/// Adds up the rows of `pulls`, logs the witnesses' sums, kicks and drifts.
pub fn advance<R: Real>(
    gpu: &Gpu,
    pulls: View<Quad<R>>,
    motion: Motion<R>,
    (log, logging): (ViewMut<Quad<R>>, Logging),
    leapfrog: &Leapfrog<R>,
    step: usize,
) -> Result<()> {
    let (first, count) = motion.first_and_count();
    let witnesses = (logging.first_witness..count as usize).step_by(logging.stride);
    assert!(step < leapfrog.steps && witnesses.len() * leapfrog.steps <= log.len());
    let rows = pulls.len() as u32 / count;
    let logging = [logging.first_witness, logging.stride, step, leapfrog.steps].map(|n| n as u32);
    let arguments = (
        pulls,
        motion.positions,
        motion.velocities,
        log,
        rows,
        first,
        count,
        logging,
        leapfrog.kick,
        leapfrog.drift_after(step),
    );
    // SAFETY: the arguments match leapfrog.cu, with an item for each body and a row for each witness.
    unsafe { gpu.launch(ADVANCE.of::<R>(), Grid::covering(count, THREADS), arguments) }
}

/// Fills `part` from `whole`, starting at its item `first`.
pub fn export<R: Real>(
    gpu: &Gpu,
    whole: View<Quad<R>>,
    first: usize,
    part: ViewMut<Quad<R>>,
) -> Result<()> {
    let count = part.len();
    transfer(gpu, (whole, first), (part, 0), count)
}

/// Puts `part` into `whole`, starting at its item `first`.
pub fn import<R: Real>(
    gpu: &Gpu,
    part: View<Quad<R>>,
    whole: ViewMut<Quad<R>>,
    first: usize,
) -> Result<()> {
    let count = part.len();
    transfer(gpu, (part, 0), (whole, first), count)
}

/// Copies `count` items, from one place in an array to a place in another.
pub fn transfer<R: Real>(
    gpu: &Gpu,
    (from, from_first): (View<Quad<R>>, usize),
    (to, to_first): (ViewMut<Quad<R>>, usize),
    count: usize,
) -> Result<()> {
    assert!(from_first + count <= from.len() && to_first + count <= to.len());
    let grid = Grid::covering(count as u32, THREADS);
    let arguments = (from, to, from_first as u32, to_first as u32, count as u32);
    // SAFETY: the arguments match leapfrog.cu, and both ends hold the items.
    unsafe { gpu.launch(TRANSFER.of::<R>(), grid, arguments) }
}
