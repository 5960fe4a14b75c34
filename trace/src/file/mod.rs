//! The trace file: a line with its version, then checksummed frames. docs/formats.md has the layout.

mod packing;
mod read;
mod write;

use copycost_common::Variant;
use serde::{Deserialize, Serialize};

pub use read::{Frame, Reader};
pub use write::Writer;

const SIGNATURE: &str = "copycost trace ";
const VERSION: u32 = 1;

const HEADING: u8 = b'H';
const EVENT: u8 = b'E';
const ACCESSES: u8 = b'A';
const TALLY: u8 = b'T';
const ENDING: u8 = b'Z';

/// What a reader has to hold at once.
const MOST_FRAME_BYTES: usize = 1 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Heading {
    pub workload: String,
    pub input: String,
    pub variant: Option<Variant>,
    pub hardware: String,
    pub simulated: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub tracing_seconds: Option<f64>,
}

/// A grid's blocks, if there are some and a record can number them.
pub fn count_of(blocks: [u32; 3]) -> Option<u32> {
    blocks
        .into_iter()
        .try_fold(1, u32::checked_mul)
        .filter(|&count| count > 0)
}
