//! Keeps freed device allocations, and gives them out again for requests of the same size.
//!
//! The program must not be able to tell. So a free still waits for the device, a block comes back zeroed as new memory
//! does in practice, `cuMemGetInfo` counts kept blocks as free, and they are released when memory gets short.

use std::{
    collections::VecDeque,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use copycost_libcuda::{Driver, Status, Stream};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::record::lock;

/// Zeroing a block and waiting for that takes about a third of this.
const SLOW_FREE: Duration = Duration::from_micros(40);
const MOST_BLOCKS: usize = 64;
/// Of the device's memory, at most one part in this many is kept.
const SHARE_KEPT: usize = 16;

#[derive(Default)]
pub struct Reuse {
    state: Mutex<State>,
    /// Whether work may have been queued since a free last waited for the device.
    may_be_busy: AtomicBool,
}

#[derive(Default)]
struct State {
    /// The id of the one context whose blocks are kept.
    context: Option<u64>,
    is_off: bool,
    live: FxHashMap<usize, Block>,
    /// Oldest first.
    kept: VecDeque<Block>,
    /// The sizes that the driver has been slow to free. The first block of a size is never kept.
    slow_sizes: FxHashSet<usize>,
    most_bytes: usize,
}

#[derive(Clone, Copy)]
struct Block {
    address: usize,
    bytes: usize,
    buffer_id: u64,
}

impl Reuse {
    /// A kept block of this size.
    pub fn take(&self, context: u64, bytes: usize) -> Option<usize> {
        let mut state = lock(&self.state);
        // Waiting for one context does not wait for another that uses its memory.
        state.is_off |= *state.context.get_or_insert(context) != context;
        let index = state
            .kept
            .iter()
            .rposition(|block| block.bytes == bytes && !state.is_off)?;
        let block = state.kept.remove(index)?;
        state.live.insert(block.address, block);
        Some(block.address)
    }

    /// Notes a block that the driver has just allocated.
    pub fn allocated(&self, driver: &Driver, address: usize, bytes: usize) {
        let Ok(pointer) = driver.pointer(address) else {
            return;
        };
        let mut state = lock(&self.state);
        state.live.insert(
            address,
            Block {
                address,
                bytes,
                buffer_id: pointer.buffer_id,
            },
        );
        let keeps_some = !state.kept.is_empty();
        drop(state);
        if keeps_some && !self.may_be_busy.load(Relaxed) && spare_bytes(driver) == 0 {
            self.release(driver);
        }
    }

    /// Frees a block, or keeps it.
    pub fn free(
        &self,
        driver: &Driver,
        context: u64,
        address: usize,
        real: impl Fn() -> Status,
    ) -> Status {
        let mut state = lock(&self.state);
        if state.kept.iter().any(|block| block.address == address) {
            return Status::INVALID_VALUE;
        }
        let block = state
            .live
            .remove(&address)
            .filter(|_| !state.is_off && state.context == Some(context));
        let is_kept = block.is_some_and(|block| {
            state.slow_sizes.contains(&block.bytes) && block.bytes <= state.most_bytes
        });
        drop(state);
        // The block may have been freed by another call, and its address given out again.
        let is_ours = |block: &Block| {
            driver
                .pointer(address)
                .is_ok_and(|pointer| pointer.buffer_id == block.buffer_id)
        };
        let Some(block) = block.filter(is_ours) else {
            return real();
        };
        self.may_be_busy.store(false, Relaxed);
        if driver.cuCtxSynchronize().is_err() {
            return real();
        }
        // SAFETY: the program has given the block up, and the device has finished with it.
        let zero =
            || unsafe { driver.cuMemsetD8Async(address, 0, block.bytes, Stream::PER_THREAD) };
        if is_kept
            && zero()
                .and_then(|()| driver.cuStreamSynchronize(Stream::PER_THREAD))
                .is_ok()
        {
            self.keep(driver, block);
            return Status::SUCCESS;
        }
        let start = Instant::now();
        let status = real();
        if start.elapsed() >= SLOW_FREE {
            let most_bytes = spare_bytes(driver);
            let mut state = lock(&self.state);
            state.slow_sizes.insert(block.bytes);
            state.most_bytes = most_bytes;
        }
        status
    }

    fn keep(&self, driver: &Driver, block: Block) {
        let mut state = lock(&self.state);
        state.kept.push_back(block);
        let mut evicted = Vec::new();
        while state.kept.len() > MOST_BLOCKS || state.kept_bytes() > state.most_bytes {
            evicted.extend(state.kept.pop_front());
        }
        drop(state);
        free_all(driver, evicted);
    }

    /// Frees all kept blocks, which waits for the device. Tells whether there were any.
    pub fn release(&self, driver: &Driver) -> bool {
        let mut state = lock(&self.state);
        state.slow_sizes.clear();
        let kept = Vec::from(std::mem::take(&mut state.kept));
        drop(state);
        let were_any = !kept.is_empty();
        free_all(driver, kept);
        were_any
    }

    /// The bytes to add to what the driver reports as free. Releasing them is exact, but could wait for a busy device.
    pub fn hidden_bytes(&self, driver: &Driver, context: u64) -> usize {
        if !self.may_be_busy.load(Relaxed) {
            self.release(driver);
        }
        let state = lock(&self.state);
        if state.context == Some(context) {
            state.kept_bytes()
        } else {
            0
        }
    }

    pub fn note_work(&self) {
        self.may_be_busy.store(true, Relaxed);
    }

    /// Never keeps this block, which another process may hold.
    pub fn exclude(&self, address: usize) {
        lock(&self.state)
            .live
            .retain(|&start, block| address.wrapping_sub(start) >= block.bytes);
    }

    /// Keeps nothing more, since another context may use this one's memory.
    pub fn turn_off(&self) {
        lock(&self.state).is_off = true;
    }

    /// The context has been destroyed, and its blocks with it.
    pub fn forget(&self, context: u64) {
        let mut state = lock(&self.state);
        if state.context == Some(context) {
            *state = State {
                is_off: state.is_off,
                ..State::default()
            };
        }
    }
}

impl State {
    fn kept_bytes(&self) -> usize {
        self.kept.iter().map(|block| block.bytes).sum()
    }
}

/// How much may be kept: nothing once half of the device is in use, since other processes cannot reclaim it.
fn spare_bytes(driver: &Driver) -> usize {
    let (mut free, mut total) = (0, 0);
    _ = driver.cuMemGetInfo_v2(&mut free, &mut total);
    if free >= total / 2 {
        total / SHARE_KEPT
    } else {
        0
    }
}

fn free_all(driver: &Driver, blocks: Vec<Block>) {
    for block in blocks {
        // SAFETY: the program has freed the block, and it is in no list of ours.
        _ = driver.outside_captures(|| unsafe { driver.cuMemFree_v2(block.address) });
    }
}
