//! The trial file: a CSV row for every sample. docs/formats.md explains each column.

mod read;
mod write;

use copycost_common::{Backend, Variant};
use serde::{Deserialize, Serialize};

pub use read::Trials;
pub use write::TrialFile;

pub const VERSION: u32 = 1;

/// One timed run. Every row stands alone, so files can be joined or filtered freely.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub version: u32,
    pub workload: String,
    pub family: String,
    pub input: String,
    pub size: u64,
    pub variant: Variant,
    pub backend: Backend,
    pub simulated: bool,
    pub same_card: bool,
    pub run: usize,
    pub seconds: Option<f64>,
    pub kernel_seconds: Option<f64>,
    pub setup_seconds: Option<f64>,
    pub iterations: u64,
    pub bytes_touched: u64,
    pub launches: u64,
    pub waits: u64,
    pub copies: u64,
    pub bytes_to_device: u64,
    pub bytes_to_host: u64,
    pub bytes_peer: u64,
    pub bytes_within_device: u64,
    pub launch_seconds: Option<f64>,
    pub gpu: String,
    pub split: Option<String>,
    pub cuda: Option<String>,
    pub cpu: String,
    pub threads: usize,
    pub host_bytes: u64,
}
