//! Mapped host memory in place of device memory, for a zero-copy trial.

use std::{collections::BTreeMap, sync::Mutex};

use copycost_libcuda::{Driver, Result, Status};
use memmap2::MmapMut;

use crate::record::lock;

/// The buffers, by their device addresses.
#[derive(Default)]
pub struct Mapped(Mutex<BTreeMap<usize, MmapMut>>);

impl Mapped {
    /// Registers ordinary pages, as a program that maps its own array would.
    pub fn allocate(&self, driver: &Driver, bytes: usize) -> Result<usize> {
        const PORTABLE_AND_MAPPED: u32 = 3;
        let mut pages = MmapMut::map_anon(bytes).map_err(|_| Status::OUT_OF_MEMORY)?;
        let host = pages.as_mut_ptr().expose_provenance();
        // SAFETY: the pages are kept until they are unregistered.
        unsafe { driver.cuMemHostRegister_v2(host, bytes, PORTABLE_AND_MAPPED) }?;
        let address =
            driver.get(|driver, address| driver.cuMemHostGetDevicePointer_v2(address, host, 0));
        lock(&self.0).insert(address.unwrap_or(host), pages);
        address
    }

    /// `None` if the address is not one of these buffers.
    pub fn free(&self, driver: &Driver, address: usize) -> Option<Status> {
        let pages = lock(&self.0).remove(&address)?;
        // SAFETY: the device has finished with the pages.
        let unregister = |()| unsafe { driver.cuMemHostUnregister(pages.as_ptr().addr()) };
        Some(driver.cuCtxSynchronize().and_then(unregister).into())
    }

    /// Where the host finds a range of device addresses, if it lies in one of these buffers.
    pub fn host_address(&self, address: usize, bytes: usize) -> Option<usize> {
        let buffers = lock(&self.0);
        let (start, pages) = buffers.range(..=address).next_back()?;
        let offset = address - start;
        (offset.checked_add(bytes)? <= pages.len()).then(|| pages.as_ptr().addr() + offset)
    }
}
