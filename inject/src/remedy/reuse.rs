//! Keeps freed device allocations, and gives them out again for requests of the same size.
//!
//! The program must not be able to tell. So a free still waits for the device, a block comes back zeroed as new memory
//! does in practice, `cuMemGetInfo` counts kept blocks as free, and they are released when memory gets short.

use std::{
    collections::VecDeque,
    sync::Mutex,
    time::{Duration, Instant},
};

use copycost_libcuda::{Context, Driver, Status, Stream};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::record::lock;

/// Zeroing a block and waiting for that takes about a third of this.
const SLOW_FREE: Duration = Duration::from_micros(40);
const MOST_BLOCKS: usize = 64;
/// Of the device's memory, at most one part in this many is kept.
const SHARE_KEPT: usize = 16;
/// The driver gives whole pages of this size to all but small allocations.
const PAGE_BYTES: usize = 2 << 20;

#[derive(Default)]
pub struct Reuse(Mutex<State>);

#[derive(Default)]
struct State {
    /// The one context whose blocks are kept.
    context: Option<Context>,
    is_off: bool,
    live: FxHashMap<usize, Block>,
    /// Oldest first.
    kept: VecDeque<Block>,
    /// The sizes that the driver has been slow to free. The first block of a size is never kept.
    slow_sizes: FxHashSet<usize>,
    /// How much may be kept, unless the driver has allocated since that was worked out.
    most_bytes: Option<usize>,
}

#[derive(Clone, Copy)]
struct Block {
    address: usize,
    bytes: usize,
    buffer_id: u64,
}

impl Reuse {
    /// Waiting for one context does not wait for another that uses its memory, so a second turns reuse off.
    pub fn note_context(&self, context: Context) {
        let mut state = lock(&self.0);
        state.is_off |= *state.context.get_or_insert(context) != context;
    }

    /// Keeps nothing more, since another context may use this one's memory.
    pub fn turn_off(&self) {
        lock(&self.0).is_off = true;
    }

    /// The context has been destroyed, and its blocks with it.
    pub fn forget(&self, context: Context) {
        let mut state = lock(&self.0);
        if state.context == Some(context) {
            *state = State {
                is_off: state.is_off,
                ..State::default()
            };
        }
    }

    /// A kept block of this size.
    pub fn take(&self, driver: &Driver, bytes: usize) -> Option<usize> {
        let mut state = lock(&self.0);
        let index = state
            .kept
            .iter()
            .rposition(|block| block.bytes == bytes && !state.is_off)?;
        let block = state
            .kept
            .remove(index)
            .filter(|block| block.exists(driver))?;
        state.live.insert(block.address, block);
        Some(block.address)
    }

    /// Notes a block that the driver has just allocated, and that may later be kept.
    pub fn track(&self, driver: &Driver, address: usize, bytes: usize) {
        if let Ok(pointer) = driver.pointer(address) {
            lock(&self.0).live.insert(
                address,
                Block {
                    address,
                    bytes,
                    buffer_id: pointer.buffer_id,
                },
            );
        }
        self.note_allocation();
    }

    /// The driver has allocated memory of some kind, so the device may now be too full to keep any.
    pub fn note_allocation(&self) {
        lock(&self.0).most_bytes = None;
    }

    /// Never keeps this block, which another process may hold.
    pub fn exclude(&self, address: usize) {
        lock(&self.0)
            .live
            .retain(|&start, block| address.wrapping_sub(start) >= block.bytes);
    }

    /// Frees a block, or keeps it. `wait` tells whether it has waited for the device.
    pub fn free(
        &self,
        driver: &Driver,
        address: usize,
        wait: impl Fn() -> bool,
        real: impl Fn() -> Status,
    ) -> Status {
        let mut state = lock(&self.0);
        if state
            .kept
            .iter()
            .any(|block| block.address == address && block.exists(driver))
        {
            return Status::INVALID_VALUE;
        }
        let block = state
            .live
            .remove(&address)
            .filter(|block| !state.is_off && block.exists(driver));
        let is_slow = block.is_some_and(|block| state.slow_sizes.contains(&block.bytes));
        drop(state);
        let Some(block) = block.filter(|_| wait()) else {
            return real();
        };
        // SAFETY: the program has given the block up, and the device has finished with it.
        let zero =
            || unsafe { driver.cuMemsetD8Async(address, 0, block.bytes, Stream::PER_THREAD) };
        let is_zeroed = || {
            zero()
                .and_then(|()| driver.cuStreamSynchronize(Stream::PER_THREAD))
                .is_ok()
        };
        let mut status = Status::SUCCESS;
        if is_slow && block.bytes <= self.most_bytes(driver) && driver.outside_captures(is_zeroed) {
            lock(&self.0).kept.push_back(block);
        } else {
            let start = Instant::now();
            status = real();
            lock(&self.0)
                .slow_sizes
                .extend((start.elapsed() >= SLOW_FREE).then_some(block.bytes));
        }
        self.trim(driver);
        status
    }

    /// Frees the blocks that are over the limits. That waits for the device, so call it only when it is idle.
    pub fn trim(&self, driver: &Driver) {
        if lock(&self.0).kept.is_empty() {
            return;
        }
        let (most_bytes, mut evicted) = (self.most_bytes(driver), Vec::new());
        let mut state = lock(&self.0);
        while state.kept.len() > MOST_BLOCKS || state.kept_bytes() > most_bytes {
            evicted.extend(state.kept.pop_front());
        }
        drop(state);
        evicted.iter().for_each(|block| block.free(driver));
    }

    /// Frees all kept blocks. Tells whether there were any.
    pub fn release(&self, driver: &Driver) -> bool {
        let kept = std::mem::take(&mut lock(&self.0).kept);
        kept.iter().for_each(|block| block.free(driver));
        !kept.is_empty()
    }

    /// The bytes to add to what the driver reports as free. Freeing them instead could wait for a busy device.
    pub fn hidden_bytes(&self, context: Context) -> usize {
        let state = lock(&self.0);
        if state.context == Some(context) {
            state.kept_bytes()
        } else {
            0
        }
    }

    /// Nothing once half of the device is in use, since other processes cannot reclaim what is kept.
    fn most_bytes(&self, driver: &Driver) -> usize {
        let mut state = lock(&self.0);
        let most_bytes = *state.most_bytes.get_or_insert_with(|| {
            let (mut free, mut total) = (0, 0);
            _ = driver.cuMemGetInfo_v2(&mut free, &mut total);
            if free >= total / 2 {
                total / SHARE_KEPT
            } else {
                0
            }
        });
        if state.is_off { 0 } else { most_bytes }
    }
}

impl State {
    fn kept_bytes(&self) -> usize {
        let footprint = |bytes: usize| {
            if bytes > PAGE_BYTES / 2 {
                bytes.next_multiple_of(PAGE_BYTES)
            } else {
                bytes
            }
        };
        self.kept.iter().map(|block| footprint(block.bytes)).sum()
    }
}

impl Block {
    /// A call that is not intercepted may have freed it or destroyed its context, and its address may be in use again.
    fn exists(self, driver: &Driver) -> bool {
        driver
            .pointer(self.address)
            .is_ok_and(|pointer| pointer.buffer_id == self.buffer_id)
    }

    fn free(self, driver: &Driver) {
        if self.exists(driver) {
            // SAFETY: the program has freed the block, and it is in no list of ours.
            _ = driver.outside_captures(|| unsafe { driver.cuMemFree_v2(self.address) });
        }
    }
}
