//! The launchers for tuned.cu.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use copycost_common::{Gpu, Grid, Memory, Result, Scratch, View};
use cust_core::DeviceCopy;

use super::{Entries, entries};
use crate::real::{Quad, Real};

static PTX: &str = include_str!("tuned.ptx");
static SMALL_TILES: Entries = entries!("meet_small", PTX);
static LARGE_TILES: Entries = entries!("meet_large", PTX);
static GATHER: Entries = entries!("gather", PTX);

const THREADS: usize = 128;

/// With fewer tile pairs, multiprocessors would idle for much of a step, so smaller tiles are taken.
const PAIRS_PER_MULTIPROCESSOR: u64 = 16;

/// A device spends at most this on partial sums, and at most a sixteenth of its memory.
/// Further tile pairs wait for another batch.
const PARTIAL_BYTES: u64 = 512 << 20;

/// The bodies in equal tiles. A block takes one pair of tiles, or one tile and itself.
#[derive(Clone, Copy)]
pub struct Tiling {
    bodies: usize,
    pub size: usize,
    kernel: &'static Entries,
}

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
struct Batch {
    first_pair: u64,
    pairs: u32,
    tiles: u32,
    tile_size: u32,
    bodies: u32,
}

impl Tiling {
    pub fn new<R: Real>(bodies: usize, multiprocessors: u64) -> Self {
        let with = |bodies_per_thread, kernel| Self {
            bodies,
            size: THREADS * bodies_per_thread,
            kernel,
        };
        let large = with(32 / size_of::<R>(), &LARGE_TILES);
        match large.pairs() >= PAIRS_PER_MULTIPROCESSOR * multiprocessors {
            true => large,
            false => with(2, &SMALL_TILES),
        }
    }

    pub fn load<R: Real>(bodies: usize, memory: &Memory) -> Result<Self> {
        let cards = memory.gpus().iter().map(Gpu::card);
        let multiprocessors = cards.map(|card| u64::from(card.multiprocessors)).sum();
        let tiling = Self::new::<R>(bodies, multiprocessors);
        memory.load_all(&[*tiling.kernel.of::<R>(), *GATHER.of::<R>()])?;
        Ok(tiling)
    }

    fn count(&self) -> u64 {
        self.bodies.div_ceil(self.size) as u64
    }

    pub fn pairs(&self) -> u64 {
        self.count() * (self.count() + 1) / 2
    }
}

/// One device's range of the tile pairs, and its scratch for their partial sums.
pub struct TilePairs<R> {
    gpu: Gpu,
    tiling: Tiling,
    /// One at least, so that the totals are always written.
    batches: Vec<Batch>,
    partials: Scratch<Quad<R>>,
}

impl<R: Real> TilePairs<R> {
    /// The same share of the tile pairs as `own` is of the bodies.
    pub fn new(gpu: &Gpu, tiling: Tiling, own: &Range<usize>, memory: &Memory) -> Result<Self> {
        let [first, end] =
            [own.start, own.end].map(|body| tiling.pairs() * body as u64 / tiling.bodies as u64);
        let per_pair = 2 * tiling.size;
        let room = PARTIAL_BYTES.min(gpu.memory_bytes() / 16);
        let most = (room / (per_pair * size_of::<Quad<R>>()) as u64).max(1);
        let count = (end - first).div_ceil(most).max(1);
        let start_of = |batch| first + (end - first) * batch / count;
        let batch = |batch| Batch {
            first_pair: start_of(batch),
            pairs: (start_of(batch + 1) - start_of(batch)) as u32,
            tiles: tiling.count() as u32,
            tile_size: tiling.size as u32,
            bodies: tiling.bodies as u32,
        };
        let largest = (end - first).div_ceil(count) as usize;
        Ok(Self {
            gpu: gpu.clone(),
            tiling,
            batches: (0..count).map(batch).collect(),
            partials: memory.scratch("partial pulls", gpu, largest * per_pair)?,
        })
    }

    /// Fills `totals` with every body's acceleration from these tile pairs alone.
    pub fn accumulate(
        &mut self,
        positions: &Scratch<Quad<R>>,
        totals: &mut Scratch<Quad<R>>,
        softening_squared: R,
    ) -> Result<()> {
        let (gpu, bodies, threads) = (&self.gpu, self.tiling.bodies, THREADS as u32);
        let lengths = [positions, totals].map(|array| View::len(&array.read()));
        assert_eq!(lengths, [bodies; 2]);
        for (index, &batch) in self.batches.iter().enumerate() {
            if batch.pairs > 0 {
                let grid = Grid::of_blocks(batch.pairs, threads);
                let partials = self.partials.write();
                let arguments = (positions.read(), partials, batch, softening_squared);
                // SAFETY: the arguments match tuned.cu, and `partials` has room for the largest batch.
                unsafe { gpu.launch(self.tiling.kernel.of::<R>(), grid, arguments) }?;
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
