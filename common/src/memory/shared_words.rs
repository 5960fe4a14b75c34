//! The one kind of mapped memory that the host may use while a kernel does.

use std::sync::{Arc, atomic::AtomicU64};

use super::host::{Pages, PinGuard};
use crate::{device::Gpu, error::Result};

/// Zeroed, mapped words. Kernels and the host order their accesses themselves, with flags and fences.
pub struct SharedWords {
    gpu: Gpu,
    pin: Arc<PinGuard>,
    address: u64,
}

impl SharedWords {
    /// Pins `count` words for `gpu`.
    pub fn new(name: &'static str, gpu: &Gpu, count: usize) -> Result<Self> {
        let pages = Arc::new(Pages::new(name, count.saturating_mul(size_of::<u64>()))?);
        let (pin, _) = pages.keep(Some(gpu))?;
        let failure = |fault| gpu.failure("mapping host memory", fault);
        let address = gpu
            .device()
            .mapped_address(pages.pointer())
            .map_err(failure)?;
        // SAFETY: the host gets at them only through `words`.
        unsafe { gpu.device().share(address) }.map_err(failure)?;
        Ok(Self {
            gpu: gpu.clone(),
            pin,
            address,
        })
    }

    /// The host's view of the words. Using it makes no call to the device.
    pub fn words(&self) -> &[AtomicU64] {
        let pages = &self.pin.pages;
        // SAFETY: pages are aligned, these are its own, and atomics may change behind a reference.
        unsafe {
            std::slice::from_raw_parts(pages.pointer().cast(), pages.bytes() / size_of::<u64>())
        }
    }

    /// Where kernels find them. Those that are launched before this is dropped may use it.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for SharedWords {
    fn drop(&mut self) {
        // It fails only once the queue is dead, and then no kernel is left to use the pages.
        let _ = self.gpu.wait();
    }
}
