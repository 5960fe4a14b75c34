//! The launchers for radix.cu.

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, View, ViewMut};

use super::tallies::{ADD_UP, Tallies};

static PTX: &str = include_str!("radix.ptx");
static COUNT: Kernel = Kernel::new("count", PTX);
static SCATTER: Kernel = Kernel::new("scatter", PTX);

pub const DIGIT_BITS: u32 = 8;
const THREADS: u32 = 256;
const TILE_KEYS: u32 = 8192;

/// Eight bits of a key's offset from the least key.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, cust_core::DeviceCopy)]
#[repr(C)]
pub struct Digit {
    least: u32,
    shift: u32,
}

impl Digit {
    pub fn new(least: u32, shift: u32) -> Self {
        assert!(shift + DIGIT_BITS <= u32::BITS);
        Self { least, shift }
    }
}

/// A stable sort by one digit.
pub struct Radix {
    gpu: Gpu,
    tallies: Tallies,
}

impl Radix {
    pub fn load(memory: &Memory) -> Result<()> {
        memory.load_all(&[COUNT, ADD_UP, SCATTER])
    }

    pub fn new(gpu: &Gpu, memory: &Memory) -> Result<Self> {
        let blocks = gpu.resident_blocks(&SCATTER, THREADS)?;
        Ok(Self {
            gpu: gpu.clone(),
            tallies: Tallies::new(blocks, 1 << DIGIT_BITS, gpu, memory)?,
        })
    }

    pub fn count(&mut self, keys: View<u32>, digit: Digit) -> Result<()> {
        let count = keys.len() as u32;
        let grid = self.grid(count);
        let arguments = (keys, count, digit, self.tallies.of_blocks.write());
        // SAFETY: the arguments match radix.cu, and each block has a row of tallies.
        unsafe { self.gpu.launch(&COUNT, grid, arguments) }?;
        self.tallies.add_up(&self.gpu, count.div_ceil(TILE_KEYS))
    }

    /// The keys with each digit.
    pub fn counts(&self) -> View<'_, u32> {
        self.tallies.counts.read()
    }

    /// Moves the keys that have just been counted by this digit.
    pub fn scatter(&self, keys: View<u32>, digit: Digit, sorted: ViewMut<u32>) -> Result<()> {
        assert_eq!(keys.len(), sorted.len());
        let count = keys.len() as u32;
        let arguments = (
            keys,
            count,
            digit,
            self.tallies.of_blocks.read(),
            self.counts(),
            sorted,
        );
        // SAFETY: the arguments match radix.cu, and the tallies hand out each place once.
        unsafe { self.gpu.launch(&SCATTER, self.grid(count), arguments) }
    }

    fn grid(&self, keys: u32) -> Grid {
        Grid::of_blocks(self.tallies.blocks_for(keys.div_ceil(TILE_KEYS)), THREADS)
    }
}
