//! The launchers for group.cu and rank.cu.

use std::ops::Range;

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, Scratch, View, ViewMut};

use super::tallies::{ADD_UP, Tallies};
use crate::{buckets::Buckets, class::PROBES, generator::Edits, tuned::plan::Run};

static GROUP_PTX: &str = include_str!("group.ptx");
static GROUP_512: Kernel = Kernel::new("group_512", GROUP_PTX);
static GROUP_2048: Kernel = Kernel::new("group_2048", GROUP_PTX);
static RANK_PTX: &str = include_str!("rank.ptx");
static PACK: Kernel = Kernel::new("pack", RANK_PTX);
static RANK_NARROW: Kernel = Kernel::new("rank_narrow", RANK_PTX);
static RANK_WIDE: Kernel = Kernel::new("rank_wide", RANK_PTX);
static LOOK_UP: Kernel = Kernel::new("look_up", RANK_PTX);

const GROUP_THREADS: u32 = 512;
const RANK_THREADS: u32 = 1024;
const TILE_KEYS: usize = 16384;
const WINDOW_BITS: u32 = 14;
pub const KEYS_PER_PACK: u32 = 8;

/// The last 16 bits of some keys.
pub type Pack = [u16; KEYS_PER_PACK as usize];

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, cust_core::DeviceCopy)]
#[repr(C)]
struct Shape {
    buckets: Buckets,
    keys: u32,
    tiles: u32,
}

/// A rank's keys in tiles that are each grouped by bucket, and the ranks that follow from them.
pub struct Tiles {
    gpu: Gpu,
    shape: Shape,
    grouped: Scratch<Pack>,
    /// For each tile, where each bucket's keys start and end in it.
    spans: Scratch<u32>,
    tallies: Tallies,
    ranks: Scratch<u32>,
}

impl Tiles {
    pub fn load(buckets: Buckets, memory: &Memory) -> Result<()> {
        let (group, rank) = (*group_kernel(buckets), *rank_kernel(buckets));
        memory.load_all(&[group, ADD_UP, PACK, rank, LOOK_UP])
    }

    pub fn new(keys: usize, buckets: Buckets, gpu: &Gpu, memory: &Memory) -> Result<Self> {
        assert!(buckets.least == 0 && buckets.count() <= 2048 && (2..=16).contains(&buckets.shift));
        let tiles = keys.div_ceil(TILE_KEYS);
        let blocks = gpu.resident_blocks(group_kernel(buckets), GROUP_THREADS)?;
        Ok(Self {
            gpu: gpu.clone(),
            shape: Shape {
                buckets,
                keys: keys as u32,
                tiles: tiles as u32,
            },
            grouped: memory.scratch(
                "grouped keys",
                gpu,
                tiles * TILE_KEYS / KEYS_PER_PACK as usize,
            )?,
            spans: memory.scratch("spans", gpu, tiles * buckets.count())?,
            tallies: Tallies::new(blocks, buckets.count(), gpu, memory)?,
            ranks: memory.scratch("ranks", gpu, buckets.count() << buckets.shift)?,
        })
    }

    /// Stage 1, for keys that all lie in some bucket.
    pub fn group(&mut self, keys: View<u32>, edits: Edits) -> Result<()> {
        let (gpu, shape, tallies) = (&self.gpu, self.shape, &mut self.tallies);
        assert_eq!(keys.len(), shape.keys as usize);
        let grid = Grid::of_blocks(tallies.blocks_for(shape.tiles), GROUP_THREADS);
        let arguments = (
            keys,
            shape,
            edits,
            self.grouped.write(),
            self.spans.write(),
            tallies.of_blocks.write(),
        );
        // SAFETY: the arguments match group.cu, and the arrays were made for this shape.
        unsafe { gpu.launch(group_kernel(shape.buckets), grid, arguments) }?;
        tallies.add_up(gpu, shape.tiles)
    }

    /// The keys in each bucket.
    pub fn counts(&self) -> View<'_, u32> {
        self.tallies.counts.read()
    }

    /// Lays out the other buckets' keys as if all buckets were there, each from the start of a pack.
    pub fn pack_all_but(&self, owned: &Range<usize>, packed: &mut Scratch<Pack>) -> Result<()> {
        let buckets = self.shape.buckets.count();
        if owned.len() == buckets {
            return Ok(());
        }
        assert!(packed.read().len() >= (self.shape.keys / KEYS_PER_PACK) as usize + buckets);
        let arguments = (
            self.grouped.read(),
            self.spans.read(),
            self.counts(),
            self.shape,
            ends(owned),
            packed.write(),
        );
        // SAFETY: the arguments match rank.cu, and there is room for every bucket's last pack.
        unsafe { self.gpu.launch(&PACK, blocks(buckets), arguments) }
    }

    /// Stage 3, for the rank's own keys and the `runs` of the inbox, which lie within it.
    pub fn rank(&mut self, owned: &Range<usize>, runs: View<Run>, inbox: View<Pack>) -> Result<()> {
        let (gpu, shape) = (&self.gpu, self.shape);
        assert!(owned.end <= shape.buckets.count());
        if owned.is_empty() {
            return Ok(());
        }
        let grid = blocks(owned.len() << shape.buckets.shift.saturating_sub(WINDOW_BITS));
        let run_count = runs.len() as u32;
        let arguments = (
            self.grouped.read(),
            self.spans.read(),
            self.tallies.counts.read(),
            shape,
            ends(owned),
            runs,
            run_count,
            inbox,
            self.ranks.write(),
        );
        // SAFETY: the arguments match rank.cu, and every value of every bucket has a rank.
        unsafe { gpu.launch(rank_kernel(shape.buckets), grid, arguments) }
    }

    pub fn look_up(
        &self,
        keys: [u32; PROBES],
        owned: &Range<usize>,
        found: ViewMut<[u32; PROBES]>,
    ) -> Result<()> {
        assert!(owned.end <= self.shape.buckets.count() && found.len() == 1);
        let values = ends(owned).map(|bucket| bucket << self.shape.buckets.shift);
        let arguments = (self.ranks.read(), values, keys, found);
        // SAFETY: the arguments match rank.cu, which looks up only these values.
        unsafe { self.gpu.launch(&LOOK_UP, Grid::ONE_THREAD, arguments) }
    }

    pub fn ranks(&self, values: Range<usize>) -> View<'_, u32> {
        self.ranks.read_part(values)
    }
}

fn group_kernel(buckets: Buckets) -> &'static Kernel {
    if buckets.count() <= 512 {
        &GROUP_512
    } else {
        &GROUP_2048
    }
}

fn rank_kernel(buckets: Buckets) -> &'static Kernel {
    if buckets.shift <= WINDOW_BITS {
        &RANK_NARROW
    } else {
        &RANK_WIDE
    }
}

fn blocks(count: usize) -> Grid {
    Grid::of_blocks(count as u32, RANK_THREADS)
}

fn ends(range: &Range<usize>) -> [u32; 2] {
    [range.start as u32, range.end as u32]
}
