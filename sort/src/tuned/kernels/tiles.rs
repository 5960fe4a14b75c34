//! The launchers for group.cu and rank.cu.

use std::ops::Range;

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, Scratch, View, ViewMut};

use super::tallies::{ADD_UP, Tallies};
use crate::{buckets::Buckets, class::PROBES, generator::Edits, tuned::plan::Run};

static GROUP_PTX: &str = include_str!("group.ptx");
static GROUP_512: Kernel = Kernel::new("group_512", GROUP_PTX);
static GROUP_4096: Kernel = Kernel::new("group_4096", GROUP_PTX);
static RANK_PTX: &str = include_str!("rank.ptx");
static PACK: Kernel = Kernel::new("pack", RANK_PTX);
static RANK: Kernel = Kernel::new("rank", RANK_PTX);
static LOOK_UP: Kernel = Kernel::new("look_up", RANK_PTX);

const KEYS_PER_THREAD: u32 = 32;
const RANK_THREADS: u32 = 1024;
/// A block has room to count two to this power of values.
pub const MOST_VALUE_BITS: u32 = 15;
pub const KEYS_PER_PACK: u32 = 8;

/// The last 16 bits of some keys.
pub type Pack = [u16; KEYS_PER_PACK as usize];

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, cust_core::DeviceCopy)]
#[repr(C)]
struct Shape {
    buckets: Buckets,
    keys: u32,
    tile_keys: u32,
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
        let (&group, _) = group_kernel(buckets);
        memory.load_all(&[group, ADD_UP, PACK, RANK, LOOK_UP])
    }

    pub fn new(keys: usize, buckets: Buckets, gpu: &Gpu, memory: &Memory) -> Result<Self> {
        assert!(buckets.least == 0 && (8..=4096).contains(&buckets.count()));
        assert!((2..=MOST_VALUE_BITS).contains(&buckets.shift));
        let (group, threads) = group_kernel(buckets);
        let tile_keys = threads * KEYS_PER_THREAD;
        let tiles = keys.div_ceil(tile_keys as usize);
        let blocks = gpu.resident_blocks(group, threads)?;
        Ok(Self {
            gpu: gpu.clone(),
            shape: Shape {
                buckets,
                keys: keys as u32,
                tile_keys,
                tiles: tiles as u32,
            },
            grouped: memory.scratch(
                "grouped keys",
                gpu,
                tiles * (tile_keys / KEYS_PER_PACK) as usize,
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
        let (group, threads) = group_kernel(shape.buckets);
        let grid = Grid::of_blocks(tallies.blocks_for(shape.tiles), threads);
        let arguments = (
            keys,
            shape,
            edits,
            self.grouped.write(),
            self.spans.write(),
            tallies.of_blocks.write(),
        );
        // SAFETY: the arguments match group.cu, and the arrays were made for this shape.
        unsafe { gpu.launch(group, grid, arguments) }?;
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
        unsafe { gpu.launch(&RANK, blocks(owned.len()), arguments) }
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

/// With its threads. Many buckets need a larger tile, or each would have only a few keys in it.
fn group_kernel(buckets: Buckets) -> (&'static Kernel, u32) {
    if buckets.count() <= 512 {
        (&GROUP_512, 512)
    } else {
        (&GROUP_4096, 1024)
    }
}

fn blocks(count: usize) -> Grid {
    Grid::of_blocks(count as u32, RANK_THREADS)
}

fn ends(range: &Range<usize>) -> [u32; 2] {
    [range.start as u32, range.end as u32]
}

#[cfg(test)]
mod tests {
    use copycost_common::{Backend, Devices, HostBuffer, Pod};

    use super::*;
    use crate::{Class, class::PASSES, generator::generate};

    fn download<T: Pod>(view: View<T>, memory: &Memory) -> Vec<T> {
        let gpu = &memory.gpus()[0];
        let mut array = memory.array("download", view.len()).unwrap();
        let room = array.overwrite(gpu, ..).unwrap();
        gpu.transfer(view, room).unwrap();
        array.host(..).unwrap().to_vec()
    }

    /// No class that the simulator has time for has so many buckets, or such wide ones.
    #[test]
    fn the_first_keys_of_class_d_are_grouped_and_ranked_in_its_buckets() -> Result<()> {
        const KEYS: usize = 300_001;
        let buckets = crate::tuned::buckets_of(Class::D);
        let keys = HostBuffer::new("keys", KEYS, |keys| generate(Class::D, 0, keys))?;
        let (edits, mut sorted) = (Edits::new(Class::D, PASSES, 0), Vec::new());
        edits.for_each(&keys, |key| sorted.push(key));
        sorted.sort();

        let memory = Memory::new(Backend::Copy, &Devices::simulated(1, "")?)?;
        let gpu = &memory.gpus()[0];
        let mut resident = memory.resident(&keys, gpu, 0..KEYS)?;
        resident.fetch()?;
        let mut tiles = Tiles::new(KEYS, buckets, gpu, &memory)?;
        tiles.group(resident.read()?, edits)?;

        let runs = memory.scratch("runs", gpu, 0)?;
        let inbox = memory.scratch("inbox", gpu, 0)?;
        // The edits' buckets, and those that straddle the middle of a tile.
        for owned in [0..1, 2030..2066, 4095..4096] {
            tiles.rank(&owned, runs.read(), inbox.read())?;
            let values = owned.start << buckets.shift..owned.end << buckets.shift;
            let ranks = download(tiles.ranks(values.clone()), &memory);
            let below = |value| sorted.partition_point(|&key| (key as usize) < value) as u32;
            assert!(values.map(below).eq(ranks), "{owned:?}");
        }
        Ok(())
    }
}
