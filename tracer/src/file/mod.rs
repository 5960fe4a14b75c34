//! The trace file: a line with its version, then checksummed frames. docs/reference/formats.md has the layout.

mod packing;
mod read;
mod write;

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

pub use read::{Frame, Reader};
pub use write::Writer;

const SIGNATURE: &str = "copycost trace ";
/// Version 2 only added to version 1.
const VERSION: u32 = 2;

const HEADING: u8 = b'H';
const EVENT: u8 = b'E';
const ACCESSES: u8 = b'A';
const TALLY: u8 = b'T';
const ENDING: u8 = b'Z';

/// What a reader has to hold at once.
const MOST_FRAME_BYTES: usize = 1 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Heading {
    pub workload: String,
    pub input: String,
    pub variant: Option<String>,
    pub hardware: String,
    pub simulated: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ending {
    pub tracing_seconds: Option<f64>,
    /// What of the program the trace lacks, in sentences.
    #[serde(default)]
    pub omissions: Vec<String>,
}

/// What the device was asked to do. Addresses are the device's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Allocate {
        array: String,
        address: u64,
        bytes: u64,
    },
    Free {
        address: u64,
    },
    Upload {
        to: u64,
        bytes: u64,
    },
    Download {
        from: u64,
        bytes: u64,
    },
    Copy {
        from: u64,
        to: u64,
        bytes: u64,
    },
    Memset {
        to: u64,
        bytes: u64,
    },
    /// Its records follow, and then its tally.
    Launch(Launch),
    /// A launch that has no records.
    Untraced {
        kernel: String,
        reason: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub blocks: [u32; 3],
    /// Only the blocks whose numbers are multiples of this were traced.
    #[serde(default = "every_block")]
    pub period: NonZeroU32,
    /// Of the original kernel, where the driver told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub occupancy: Option<Occupancy>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Occupancy {
    pub blocks_per_multiprocessor: u32,
    /// A block's, static and dynamic together.
    pub shared_bytes: u32,
    /// Whether it has run out of registers and has read-only loads, which ptxas then repeats in place of spilling.
    #[serde(default)]
    pub may_repeat_loads: bool,
}

fn every_block() -> NonZeroU32 {
    NonZeroU32::MIN
}

impl Launch {
    /// Traces at most `most_blocks`, spread evenly. `None` unless a record can number the blocks.
    pub fn new(kernel: String, blocks: [u32; 3], most_blocks: Option<NonZeroU32>) -> Option<Self> {
        let least = count_of(blocks)?.div_ceil(most_blocks.unwrap_or(NonZeroU32::MAX).get());
        Some(Self {
            kernel,
            blocks,
            period: NonZeroU32::new(period_from(least, blocks))?,
            occupancy: None,
        })
    }
}

/// The first period, from `least` on, that visits every column and row of a grid.
pub fn period_from(least: u32, [width, height, _]: [u32; 3]) -> u32 {
    let is_coprime = |mut a: u32, mut b: u32| {
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    // Kernels often work in powers of two within one dimension too.
    let suits = |&period: &u32| {
        [2, width, height]
            .into_iter()
            .all(|size| is_coprime(period, size))
    };
    (least..=u32::MAX).find(suits).unwrap_or(least)
}

/// A grid's blocks, if there are some and a record can number them.
pub fn count_of(blocks: [u32; 3]) -> Option<u32> {
    blocks
        .into_iter()
        .try_fold(1, u32::checked_mul)
        .filter(|&count| count > 0)
}
