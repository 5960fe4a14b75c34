//! The kernels that a process launches, and which of their launches are timed.
//!
//! Timing a launch takes two events, which cost more than the launch. So short kernels are sampled.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::lock;

const ALWAYS_TIMED_LAUNCHES: u32 = 16;
/// A prime, so that the samples do not fall in step with a loop.
const SAMPLING_PERIOD: u32 = 31;
const LONG_NANOSECONDS: u64 = 200_000;

#[derive(Default)]
pub struct Kernels(Mutex<Table>);

#[derive(Default)]
struct Table {
    ids: FxHashMap<usize, u32>,
    kernels: Vec<Kernel>,
}

#[derive(Default)]
struct Kernel {
    launches: u32,
    was_long: bool,
}

pub struct Launch {
    pub kernel: u32,
    pub is_first: bool,
    pub is_timed: bool,
}

impl Kernels {
    pub fn launch(&self, handle: usize) -> Launch {
        let Table { ids, kernels } = &mut *lock(&self.0);
        let id = *ids.entry(handle).or_insert_with(|| {
            kernels.push(Kernel::default());
            kernels.len() as u32 - 1
        });
        let Kernel { launches, was_long } = &mut kernels[id as usize];
        *launches += 1;
        Launch {
            kernel: id,
            is_first: *launches == 1,
            is_timed: *was_long
                || *launches <= ALWAYS_TIMED_LAUNCHES
                || launches.is_multiple_of(SAMPLING_PERIOD),
        }
    }

    pub fn took(&self, kernel: u32, nanoseconds: u64) {
        lock(&self.0).kernels[kernel as usize].was_long = nanoseconds >= LONG_NANOSECONDS;
    }

    /// Once code is unloaded, its handles can come to mean other kernels.
    pub fn forget_handles(&self) {
        lock(&self.0).ids.clear();
    }
}
