//! The bounded queue that records cross the link in. probe.cu has the protocol, and the device's end.

use std::{
    sync::atomic::{
        AtomicBool, AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use copycost_common::{Backend, Bytes, Devices, Gpu, Grid, Kernel, Memory, Scratch, SharedWords};

use crate::access::{Access, Shape, Tally};

pub static PROBE: &str = include_str!("probe.ptx");
static RESET: Kernel = Kernel::new("copycost_reset", PROBE);
static END_LAUNCH: Kernel = Kernel::new("copycost_end_launch", PROBE);

const PAGES: u64 = 4;
/// Places among the shared words: the records drained, each page's records that are ready, and the ring.
const DRAINED: usize = 0;
const READY: usize = 16;
const RECORDS: usize = 32;
/// In a record's lowest two bits, where no kind of access has it.
const END_OF_LAUNCH: u64 = 3;
const COUNTER_WORDS: usize = 32;

const RECORD_BYTES: u64 = 16;
/// A page must hold all that one instruction of a warp can make.
const LEAST_BYTES: u64 = PAGES * 32 * RECORD_BYTES;
const MOST_BYTES: u64 = 1 << 30;

pub struct Queue {
    pub gpu: Gpu,
    shared: SharedWords,
    counters: Scratch<u64>,
    /// The logarithm of a page's records, which is the watermark.
    page_bits: u32,
}

impl Queue {
    /// Of at most `bytes`, on the first device.
    pub fn new(devices: &Devices, bytes: Bytes) -> Result<Self> {
        let (least, most) = (Bytes::from(LEAST_BYTES), Bytes::from(MOST_BYTES));
        let bytes = bytes.count();
        ensure!(
            (LEAST_BYTES..=MOST_BYTES).contains(&bytes),
            "the queue must be from {least} to {most}"
        );
        let (gpu, page_bits) = (
            devices.gpus()[0].clone(),
            (bytes / RECORD_BYTES / PAGES).ilog2(),
        );
        let words = RECORDS + 2 * (PAGES << page_bits) as usize;
        let mut counters =
            Memory::new(Backend::Copy, devices)?.scratch("counters", &gpu, COUNTER_WORDS)?;
        // SAFETY: the argument matches probe.cu, and has room for its counters.
        unsafe { gpu.launch(&RESET, Grid::ONE_THREAD, (counters.write(),)) }?;
        let queue = Self {
            shared: SharedWords::new("queue", &gpu, words)?,
            gpu,
            counters,
            page_bits,
        };
        queue.attach(PROBE)?;
        Ok(queue)
    }

    /// Connects a module that ends in the probe.
    pub fn attach(&self, ptx: &'static str) -> copycost_common::Result<()> {
        let arguments = (
            self.counters.addresses().start,
            self.shared.address(),
            self.page_bits,
        );
        // SAFETY: the arguments match probe.cu, and both memories wait for the device before they go.
        unsafe {
            self.gpu.launch(
                &Kernel::new("copycost_attach", ptx),
                Grid::ONE_THREAD,
                arguments,
            )
        }
    }

    /// Follows the records of the launch that was queued last with its tally.
    pub fn end_launch(&self) -> copycost_common::Result<()> {
        // SAFETY: it takes no arguments, and its module has been attached.
        unsafe { self.gpu.launch(&END_LAUNCH, Grid::ONE_THREAD, ()) }
    }

    pub fn drain(&self) -> Drain<'_> {
        Drain {
            words: self.shared.words(),
            page_bits: self.page_bits,
            position: 0,
            ready: 0,
        }
    }
}

/// The host's end. It has only the shared words, so it cannot call the device that is waiting for it.
pub struct Drain<'a> {
    words: &'a [AtomicU64],
    page_bits: u32,
    /// Records since the first: those taken, and those known to be whole.
    position: u64,
    ready: u64,
}

impl Drain<'_> {
    /// Takes one launch's records. Gives `None` if they are not all there once the device is idle.
    pub fn launch(&mut self, is_idle: &AtomicBool, mut take: impl FnMut(Access)) -> Option<Tally> {
        loop {
            if self.position >= self.ready {
                self.await_records(is_idle)?;
            }
            let slot = RECORDS + 2 * (self.position & ((PAGES << self.page_bits) - 1)) as usize;
            let [low, high] = [slot, slot + 1].map(|word| self.words[word].load(Relaxed));
            self.position += 1;
            if self.position.trailing_zeros() >= self.page_bits {
                self.words[DRAINED].store(self.position, Release);
            }
            if high & 3 == END_OF_LAUNCH {
                return Some(Tally {
                    executed_instructions: low,
                    divergent_branches: high >> 2,
                });
            }
            take(Access {
                address: low,
                block: (high >> 32) as u32,
                shape: Shape(high as u32),
            });
        }
    }

    fn await_records(&mut self, is_idle: &AtomicBool) -> Option<()> {
        let ready = &self.words[READY + ((self.position >> self.page_bits) % PAGES) as usize];
        loop {
            let is_last_chance = is_idle.load(Acquire);
            self.ready = ready.load(Acquire);
            if self.ready > self.position {
                return Some(());
            }
            if is_last_chance {
                return None;
            }
            thread::sleep(Duration::from_micros(10));
        }
    }
}
