//! Hashes of the bytes at either end of a copy.

use std::hash::Hasher;

use copycost_libcuda::{Driver, Stream, Transfer};
use twox_hash::XxHash3_64;

const READ_BYTES: usize = 4 << 20;

/// # Safety
///
/// The transfer's host bytes must be readable, and nothing may be writing them.
pub unsafe fn hash_host(transfer: Transfer, seed: u64) -> u64 {
    // SAFETY: the caller's.
    let bytes = unsafe { std::slice::from_raw_parts(transfer.host as *const u8, transfer.bytes) };
    XxHash3_64::oneshot_with_seed(seed, bytes)
}

/// Reads the transfer's device bytes back, on a stream that is idle.
pub fn hash_device(driver: &Driver, transfer: Transfer, stream: Stream, seed: u64) -> Option<u64> {
    let mut buffer = vec![0u8; transfer.bytes.min(READ_BYTES)];
    let mut hasher = XxHash3_64::with_seed(seed);
    for offset in (0..transfer.bytes).step_by(READ_BYTES) {
        let part = &mut buffer[..READ_BYTES.min(transfer.bytes - offset)];
        let (host, device) = (
            part.as_mut_ptr().expose_provenance(),
            transfer.device.checked_add(offset)?,
        );
        // SAFETY: a download to pageable memory is complete when it returns.
        unsafe { driver.cuMemcpyDtoHAsync_v2(host, device, part.len(), stream) }.ok()?;
        hasher.write(part);
    }
    Some(hasher.finish())
}
