//! The launchers for stages.cu.

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, Scratch, View, ViewMut};

use crate::{buckets::Buckets, generator::Edits};

static PTX: &str = include_str!("stages.ptx");
static CLEAR: Kernel = Kernel::new("clear", PTX);
static COUNT_KEYS: Kernel = Kernel::new("count_keys", PTX);
static FIND_STARTS: Kernel = Kernel::new("find_starts", PTX);
static PLACE_KEYS: Kernel = Kernel::new("place_keys", PTX);
static ASSIGN: Kernel = Kernel::new("deal", PTX);

const THREADS: u32 = 512;
const MOST_BLOCKS: u32 = 2048;
const MOST_BUCKETS: usize = 1024;

/// A counter on the device for each bucket.
pub struct Counters {
    gpu: Gpu,
    buckets: Buckets,
    counters: Scratch<u32>,
}

impl Counters {
    pub fn new(buckets: Buckets, gpu: &Gpu, memory: &Memory) -> Result<Self> {
        assert!(buckets.count() <= MOST_BUCKETS);
        Ok(Self {
            gpu: gpu.clone(),
            buckets,
            counters: memory.scratch("counters", gpu, buckets.count())?,
        })
    }

    pub fn load(memory: &Memory) -> Result<()> {
        memory.load_all(&[CLEAR, COUNT_KEYS, FIND_STARTS, PLACE_KEYS, ASSIGN])
    }

    /// Counts the keys, which all lie in some bucket, and readies the counters to place them.
    pub fn count(&mut self, keys: View<u32>, edits: Edits, counts: ViewMut<u32>) -> Result<()> {
        let (gpu, buckets, counters) = (&self.gpu, self.buckets, &mut self.counters);
        let (count, each_bucket) = (keys.len() as u32, over(counts.len() as u32));
        assert_eq!(counts.len(), buckets.count());
        // SAFETY: the arguments match stages.cu, and each bucket has a counter and a count.
        unsafe {
            gpu.launch(&CLEAR, each_bucket, (counters.write(), buckets))?;
            let arguments = (keys, count, edits, buckets, counters.write());
            gpu.launch(&COUNT_KEYS, over(count), arguments)?;
            gpu.launch(&FIND_STARTS, over(1), (counters.write(), buckets, counts))
        }
    }

    /// Groups the keys that have just been counted.
    pub fn place(&mut self, keys: View<u32>, edits: Edits, grouped: ViewMut<u32>) -> Result<()> {
        assert_eq!(keys.len(), grouped.len());
        let count = keys.len() as u32;
        let arguments = (
            keys,
            count,
            edits,
            self.buckets,
            self.counters.write(),
            grouped,
        );
        // SAFETY: the arguments match stages.cu, and the counters hand out each place once.
        unsafe { self.gpu.launch(&PLACE_KEYS, over(count), arguments) }
    }

    pub fn assign(
        &self,
        totals: View<u32>,
        share_ends: View<u32>,
        owned_ends: ViewMut<u32>,
    ) -> Result<()> {
        assert_eq!(
            (totals.len(), share_ends.len()),
            (self.buckets.count(), owned_ends.len())
        );
        let ranks = owned_ends.len() as u32;
        let arguments = (totals, self.buckets, share_ends, ranks, owned_ends);
        // SAFETY: the arguments match stages.cu, with a total for each bucket and two ends for each rank.
        unsafe { self.gpu.launch(&ASSIGN, Grid::ONE_THREAD, arguments) }
    }
}

fn over(items: u32) -> Grid {
    Grid::covering(items.clamp(1, MOST_BLOCKS * THREADS), THREADS)
}
