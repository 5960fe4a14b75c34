//! The launchers for tuned.cu.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use copycost_common::{Gpu, Grid, Memory, Result, Scratch, View};
use cust_core::DeviceCopy;

use super::{Entries, entries};
use crate::real::{Quad, Real};

static PTX: &str = include_str!("tuned.ptx");
static MEET_SMALL: Entries = entries!("meet_small", PTX);
static MEET_LARGE: Entries = entries!("meet_large", PTX);
static GATHER: Entries = entries!("gather", PTX);

const THREADS: usize = 128;

/// With fewer, multiprocessors would idle for much of a step, so smaller groups are taken.
const MEETINGS_PER_MULTIPROCESSOR: u64 = 16;

/// A device spends at most this on partial pulls, and at most a sixteenth of its memory.
/// Further meetings wait for another batch.
const PARTIAL_BYTES: u64 = 512 << 20;

/// The bodies in equal groups, every two of which meet once. So does each with itself.
#[derive(Clone, Copy)]
pub struct Groups {
    bodies: usize,
    pub size: usize,
    meet: &'static Entries,
}

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
struct Batch {
    first_meeting: u64,
    meetings: u32,
    groups: u32,
    group_size: u32,
    bodies: u32,
}

impl Groups {
    pub fn new<R: Real>(bodies: usize, multiprocessors: u64) -> Self {
        let holding = |held, meet| Self {
            bodies,
            size: THREADS * held,
            meet,
        };
        let large = holding(32 / size_of::<R>(), &MEET_LARGE);
        match large.meetings() >= MEETINGS_PER_MULTIPROCESSOR * multiprocessors {
            true => large,
            false => holding(2, &MEET_SMALL),
        }
    }

    pub fn load<R: Real>(bodies: usize, memory: &Memory) -> Result<Self> {
        let cards = memory.gpus().iter().map(Gpu::card);
        let groups = Self::new::<R>(
            bodies,
            cards.map(|card| u64::from(card.multiprocessors)).sum(),
        );
        memory.load(groups.meet.of::<R>())?;
        memory.load(GATHER.of::<R>())?;
        Ok(groups)
    }

    fn count(&self) -> u64 {
        self.bodies.div_ceil(self.size) as u64
    }

    pub fn meetings(&self) -> u64 {
        self.count() * (self.count() + 1) / 2
    }
}

/// One device's run of the meetings, and its room for their partial pulls.
pub struct Meetings<R> {
    gpu: Gpu,
    groups: Groups,
    /// One at least, so that the totals are always written.
    batches: Vec<Batch>,
    partials: Scratch<Quad<R>>,
}

impl<R: Real> Meetings<R> {
    /// The same share of the meetings as `own` is of the bodies.
    pub fn new(gpu: &Gpu, groups: Groups, own: &Range<usize>, memory: &Memory) -> Result<Self> {
        let [first, end] =
            [own.start, own.end].map(|body| groups.meetings() * body as u64 / groups.bodies as u64);
        let per_meeting = 2 * groups.size;
        let room = PARTIAL_BYTES.min(gpu.memory_bytes() / 16);
        let most = (room / (per_meeting * size_of::<Quad<R>>()) as u64).max(1);
        let count = (end - first).div_ceil(most).max(1);
        let start_of = |batch| first + (end - first) * batch / count;
        let batch = |batch| Batch {
            first_meeting: start_of(batch),
            meetings: (start_of(batch + 1) - start_of(batch)) as u32,
            groups: groups.count() as u32,
            group_size: groups.size as u32,
            bodies: groups.bodies as u32,
        };
        let largest = (end - first).div_ceil(count) as usize;
        Ok(Self {
            gpu: gpu.clone(),
            groups,
            batches: (0..count).map(batch).collect(),
            partials: memory.scratch("partial pulls", gpu, largest * per_meeting)?,
        })
    }

    /// Fills `totals` with the pull on every body from the pairs in these meetings.
    pub fn hold(
        &mut self,
        positions: &Scratch<Quad<R>>,
        totals: &mut Scratch<Quad<R>>,
        softening_squared: R,
    ) -> Result<()> {
        let (gpu, bodies, threads) = (&self.gpu, self.groups.bodies, THREADS as u32);
        let lengths = [positions, totals].map(|array| View::len(&array.read()));
        assert_eq!(lengths, [bodies; 2]);
        for (index, &batch) in self.batches.iter().enumerate() {
            if batch.meetings > 0 {
                let grid = Grid::of_blocks(batch.meetings, threads);
                let partials = self.partials.write();
                let arguments = (positions.read(), partials, batch, softening_squared);
                // SAFETY: the arguments match tuned.cu, and `partials` has room for the largest batch.
                unsafe { gpu.launch(self.groups.meet.of::<R>(), grid, arguments) }?;
            }
            let (grid, is_first) = (Grid::covering(batch.bodies, threads), index == 0);
            let partials = self.partials.read();
            let arguments = (partials, totals.write(), batch, u32::from(is_first));
            // SAFETY: as above, and `totals` has an item for each body.
            unsafe { gpu.launch(GATHER.of::<R>(), grid, arguments) }?;
        }
        Ok(())
    }
}
