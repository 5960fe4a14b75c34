//! Device memory, freed once the device is done with it.

use std::{
    ops::Range,
    sync::atomic::{AtomicBool, Ordering},
};

use crate::{
    device::Gpu,
    driver::DriverError,
    error::{Error, Result},
    units::Bytes,
};

/// The addresses at which one device finds a range of an array's bytes.
#[derive(Clone)]
pub(super) struct Window {
    pub start_address: u64,
    pub extent: Range<usize>,
}

impl Window {
    /// # Panics
    /// If the range is not all within the window.
    pub fn address_of(&self, range: &Range<usize>) -> u64 {
        let extent = &self.extent;
        assert!(
            extent.start <= range.start && range.end <= extent.end,
            "bytes {range:?} lie outside this device's {extent:?}"
        );
        self.start_address + (range.start - extent.start) as u64
    }
}

pub(super) struct Allocation {
    pub gpu: Gpu,
    pub window: Window,
    is_written: AtomicBool,
}

impl Allocation {
    /// Room on `gpu` for a range of an array's bytes. An empty range takes none.
    pub fn new(array: &'static str, gpu: &Gpu, extent: Range<usize>) -> Result<Self> {
        let bytes = extent.len();
        let too_large = |shortfall| Error::OutOfMemory {
            array,
            needed: bytes.into(),
            memory: format!("device memory on {}", gpu.label()),
            shortfall,
        };
        let refusal = |fault: DriverError| match fault.code {
            DriverError::OUT_OF_MEMORY => too_large(format!(
                "and less than that is free of its {}",
                Bytes::from(gpu.card().memory_bytes)
            )),
            _ => gpu.failure(&format!("allocating the {array}"), fault),
        };
        gpu.reserve(bytes).map_err(|(left, budget)| {
            too_large(format!("and {left} is left of the budget of {budget}"))
        })?;
        let start_address = if extent.is_empty() {
            0
        } else {
            let allocated = gpu.device().allocate(array, bytes);
            allocated
                .inspect_err(|_| gpu.release(bytes))
                .map_err(refusal)?
        };
        Ok(Self {
            gpu: gpu.clone(),
            window: Window {
                start_address,
                extent,
            },
            is_written: AtomicBool::new(false),
        })
    }

    pub fn note_write(&self) {
        self.is_written.store(true, Ordering::Relaxed);
    }

    /// Whether a kernel has been able to write it since the last call.
    pub fn take_written(&self) -> bool {
        self.is_written.swap(false, Ordering::Relaxed) && !self.window.extent.is_empty()
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.window.extent.is_empty() {
            return;
        }
        // Either fails only once the queue is dead, which the next wait reports again.
        let _ = self.gpu.wait();
        // SAFETY: this device is idle, and an array waits for other devices before dropping its allocations.
        let _ = unsafe { self.gpu.device().free(self.window.start_address) };
        self.gpu.release(self.window.extent.len());
    }
}
