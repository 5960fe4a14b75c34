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

/// Which of a device's own bodies are sampled.
#[derive(Clone, Copy)]
pub struct Logging {
    /// Less than the stride.
    pub first_sample: usize,
    pub stride: usize,
}

pub fn load<R: Real>(memory: &Memory) -> Result<()> {
    memory.load_all(&[*START.of::<R>(), *ADVANCE.of::<R>()])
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

/// Adds up the rows of `accelerations`, logs the sampled bodies' sums, kicks and drifts.
pub fn advance<R: Real>(
    gpu: &Gpu,
    accelerations: View<Quad<R>>,
    motion: Motion<R>,
    (log, logging): (ViewMut<Quad<R>>, Logging),
    leapfrog: &Leapfrog<R>,
    step: usize,
) -> Result<()> {
    let (first, count) = motion.first_and_count();
    let sampled = (logging.first_sample..count as usize).step_by(logging.stride);
    assert!(step < leapfrog.steps && sampled.len() * leapfrog.steps <= log.len());
    let rows = accelerations.len() as u32 / count;
    let logging = [logging.first_sample, logging.stride, step, leapfrog.steps].map(|n| n as u32);
    let arguments = (
        accelerations,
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
    // SAFETY: the arguments match leapfrog.cu, with an item for each body and a row for each sampled body.
    unsafe { gpu.launch(ADVANCE.of::<R>(), Grid::covering(count, THREADS), arguments) }
}
