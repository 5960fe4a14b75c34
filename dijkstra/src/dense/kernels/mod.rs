//! The kernels' launchers, each beside its CUDA source and its PTX.

pub mod textbook;
pub mod tuned;

use bytemuck::{Pod, Zeroable};
use cust_core::DeviceCopy;

use crate::cell::Key;

/// A vertex and a distance. Ties go to the smaller vertex, so no result depends on timing.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, align(16))]
pub struct Candidate {
    pub distance: Key,
    pub vertex: u32,
    padding: u32,
}
