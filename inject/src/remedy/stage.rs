//! Decides whether a pageable copy is staged, and stages it.

use std::{sync::Mutex, time::Instant};

use copycost_libcuda::{Driver, Location, Stager, Stream, Transfer, staging_threads};
use copycost_recording::Remedies;

use super::drain;

/// The slots are pinned only once this much has been copied, so that a short program never pays for them in vain.
const BYTES_BEFORE_SETUP: usize = 128 << 20;
/// The driver's own copy is about this fast. Staged uploads that are slower are bound by the link or by a busy machine.
const LEAST_BYTES_PER_SECOND: f64 = 4e9;
const MOST_SLOW_UPLOADS: u32 = 3;

/// One context's staging.
#[derive(Default)]
pub struct Staging(Mutex<State>);

enum State {
    Unprepared { bytes_seen: usize },
    Ready { stager: Stager, slow_uploads: u32 },
    Off,
}

impl Default for State {
    fn default() -> Self {
        Self::Unprepared { bytes_seen: 0 }
    }
}

impl Staging {
    /// Whether the copy is now complete. If it is not, the driver's own call must make all of it.
    ///
    /// # Safety
    ///
    /// The program must have asked for this copy, on this stream of the current context.
    pub unsafe fn copy(
        &self,
        driver: &Driver,
        (remedies, device): (Remedies, i32),
        transfer: Transfer,
        stream: Stream,
        is_asynchronous: bool,
    ) -> bool {
        // Another thread that is staging has the slots, and may be waiting for this one.
        let Ok(mut state) = self.0.try_lock() else {
            return false;
        };
        if !is_plain(driver, transfer) {
            return false;
        }
        if let State::Unprepared { bytes_seen } = &mut *state {
            *bytes_seen += transfer.bytes;
            if *bytes_seen < BYTES_BEFORE_SETUP && remedies.staging_threads.is_none() {
                return false;
            }
            let threads = remedies
                .staging_threads
                .or_else(|| staging_threads(driver, device));
            let stager = threads
                .filter(|&threads| threads > 0)
                .map(|threads| Stager::new(driver, threads));
            *state = match stager {
                Some(Ok(stager)) => State::Ready {
                    stager,
                    slow_uploads: 0,
                },
                _ => State::Off,
            };
        }
        let State::Ready {
            stager,
            slow_uploads: slow_uploads @ ..MOST_SLOW_UPLOADS,
        } = &mut *state
        else {
            return false;
        };
        let is_drained = match is_asynchronous && transfer.is_upload {
            true => drain(driver, stream),
            false => driver.cuStreamSynchronize(stream).is_ok(),
        };
        let start = Instant::now();
        // SAFETY: the caller's.
        let is_done = is_drained && unsafe { stager.copy(driver, transfer, stream) }.is_ok();
        if is_done && transfer.is_upload && remedies.staging_threads.is_none() {
            let is_slow =
                (transfer.bytes as f64) < LEAST_BYTES_PER_SECOND * start.elapsed().as_secs_f64();
            *slow_uploads = if is_slow { *slow_uploads + 1 } else { 0 };
        }
        is_done
    }
}

/// Whether it is between pageable memory and one device allocation. The driver has its own answer to all else.
fn is_plain(driver: &Driver, transfer: Transfer) -> bool {
    let is_pageable = |address| {
        driver
            .pointer(address)
            .is_ok_and(|pointer| pointer.location == Location::Pageable)
    };
    let fits = driver.pointer(transfer.device).is_ok_and(|pointer| {
        pointer.location == Location::Device && pointer.bytes_left >= transfer.bytes
    });
    fits && transfer.host != 0
        && is_pageable(transfer.host)
        && transfer
            .host
            .checked_add(transfer.bytes - 1)
            .is_some_and(is_pageable)
}
