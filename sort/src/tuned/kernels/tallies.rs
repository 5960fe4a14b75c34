//! The launcher for tallies.cu.

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, Scratch};

pub static ADD_UP: Kernel = Kernel::new("add_up", include_str!("tallies.ptx"));

const THREADS: u32 = 64;

/// A histogram of the buckets for each block, which spares the blocks any atomics among themselves.
pub struct Tallies {
    pub of_blocks: Scratch<u32>,
    pub counts: Scratch<u32>,
    most_blocks: u32,
    buckets: u32,
}

impl Tallies {
    pub fn new(most_blocks: u32, buckets: usize, gpu: &Gpu, memory: &Memory) -> Result<Self> {
        Ok(Self {
            of_blocks: memory.scratch("tallies", gpu, most_blocks as usize * buckets)?,
            counts: memory.scratch("counts", gpu, buckets)?,
            most_blocks,
            buckets: buckets as u32,
        })
    }

    /// The blocks that share so many tiles. Even none get one, which tallies zeros.
    pub fn blocks_for(&self, tiles: u32) -> u32 {
        tiles.clamp(1, self.most_blocks)
    }

    /// Sums the counts, and leaves each block the count of those before it.
    pub fn add_up(&mut self, gpu: &Gpu, tiles: u32) -> Result<()> {
        let blocks = self.blocks_for(tiles);
        let arguments = (
            self.of_blocks.write(),
            blocks,
            self.buckets,
            self.counts.write(),
        );
        // SAFETY: the arguments match tallies.cu, and each block has a row of tallies.
        unsafe { gpu.launch(&ADD_UP, Grid::covering(self.buckets, THREADS), arguments) }
    }
}
