//! Copies between pageable memory and the device at close to the pinned rate.
//!
//! The driver stages such a copy through pinned memory on one thread, and that thread's `memcpy` is the bottleneck.
//! Here several threads fill or drain a ring of pinned slots, while the calling thread queues one DMA for each slot.
//! Only that thread calls the driver, and only on the caller's stream, so the copy keeps its place in that stream.

use std::{
    env,
    ptr::copy_nonoverlapping,
    sync::atomic::{
        AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
    },
    thread,
};

use memmap2::{Advice, MmapMut};

use crate::{
    Driver, Event, Result, Status, Stream,
    threads::{Pool, spin_until},
};

const SLOTS: usize = 8;
/// Large enough to hide the few microseconds between one DMA and the next.
const SLOT_BYTES: usize = 2 << 20;
/// What a thread takes at a time.
const CHUNK_BYTES: usize = 256 << 10;

/// Below this, waking the threads costs what they would save.
pub const LEAST_STAGED_BYTES: usize = 8 << 20;
const LEAST_CORES: usize = 4;
const MOST_THREADS: usize = 12;

/// The threads to stage with, or `None` where the driver's own copy is as good.
pub fn staging_threads(driver: &Driver, device: i32) -> Option<usize> {
    // INTEGRATED, and PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES as on Grace Hopper.
    let reads_pageable_memory = [18, 100].into_iter().any(|attribute| {
        driver.get(|driver, value| driver.cuDeviceGetAttribute(value, attribute, device)) != Ok(0)
    });
    let local_ranks = [
        "OMPI_COMM_WORLD_LOCAL_SIZE",
        "MPI_LOCALNRANKS",
        "LOCAL_WORLD_SIZE",
    ]
    .into_iter()
    .find_map(|name| env::var(name).ok()?.parse::<usize>().ok());
    // SAFETY: takes and gives a number.
    let machine_cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize;
    let share = machine_cores / local_ranks.unwrap_or(1).max(1);
    let cores = share.min(thread::available_parallelism().ok()?.get());
    (!reads_pageable_memory && cores >= LEAST_CORES).then(|| (cores - 1).min(MOST_THREADS))
}

/// One contiguous copy between host and device.
#[derive(Clone, Copy)]
pub struct Transfer {
    /// Whether the bytes go to the device.
    pub is_upload: bool,
    /// The host address.
    pub host: usize,
    /// The device address.
    pub device: usize,
    /// The length.
    pub bytes: usize,
}

impl Transfer {
    /// Queues the driver's own copy.
    ///
    /// # Safety
    ///
    /// As for `cuMemcpyHtoDAsync` or `cuMemcpyDtoHAsync`.
    pub unsafe fn queue(self, driver: &Driver, stream: Stream) -> Result {
        // SAFETY: the caller's.
        unsafe {
            match self.is_upload {
                true => driver.cuMemcpyHtoDAsync_v2(self.device, self.host, self.bytes, stream),
                false => driver.cuMemcpyDtoHAsync_v2(self.host, self.device, self.bytes, stream),
            }
        }
    }
}

/// The pinned slots of one context. The context's destruction unpins them, so drop this only after that.
pub struct Stager {
    ring: MmapMut,
    /// Recorded after each slot's latest DMA.
    events: [Event; SLOTS],
    pool: Pool,
}

/// How far one copy has come. A piece is the part of it that passes through a slot in one DMA.
#[derive(Default)]
struct Progress {
    next_chunk: AtomicUsize,
    /// The pieces that threads may work on, or `ABANDONED`.
    released: AtomicUsize,
    /// The bytes that threads have moved through each slot.
    moved: [AtomicUsize; SLOTS],
}

const ABANDONED: usize = usize::MAX;

impl Stager {
    /// Pins the slots in the current context.
    pub fn new(driver: &Driver, threads: usize) -> Result<Self> {
        let pool = Pool::new(threads).ok_or(Status::OUT_OF_MEMORY)?;
        let mut events = [Event::default(); SLOTS];
        for event in &mut events {
            *event = driver.untimed_event()?;
        }
        let ring = MmapMut::map_anon(SLOTS * SLOT_BYTES).map_err(|_| Status::OUT_OF_MEMORY)?;
        // Huge pages are much quicker to pin. Neither hint is needed for correctness.
        _ = ring.advise(Advice::HugePage);
        _ = ring.advise(Advice::DontFork);
        // SAFETY: the ring outlives the context.
        unsafe { driver.cuMemHostRegister_v2(ring.as_ptr().expose_provenance(), ring.len(), 0) }?;
        Ok(Self { ring, events, pool })
    }

    /// Copies in the stream's order, and returns when the copy is complete. After a failure, any part may be done.
    ///
    /// Wait for the stream first: its work may still write the host's bytes, and the threads spin while they wait.
    ///
    /// # Safety
    ///
    /// As for the driver's own copy. The stager's context must be current.
    pub unsafe fn copy(&mut self, driver: &Driver, transfer: Transfer, stream: Stream) -> Result {
        let (ring, progress) = (
            self.ring.as_mut_ptr().expose_provenance(),
            Progress::default(),
        );
        progress
            .released
            .store(if transfer.is_upload { SLOTS } else { 0 }, Relaxed);
        // SAFETY: the caller vouches for the host's bytes, and `progress` gives each slot one user at a time.
        let work = || unsafe { move_chunks(transfer, ring, &progress) };
        self.pool.run(&work, || {
            // SAFETY: as above.
            let outcome = unsafe { self.queue_pieces(driver, transfer, stream, &progress) };
            if outcome.is_err() {
                progress.released.store(ABANDONED, Release);
                _ = driver.cuStreamSynchronize(stream);
            }
            // Chunks may be left that no thread has woken in time for.
            work();
            outcome
        })
    }

    /// Queues each piece before it waits for the one before, so that the link never idles.
    unsafe fn queue_pieces(
        &self,
        driver: &Driver,
        transfer: Transfer,
        stream: Stream,
        progress: &Progress,
    ) -> Result {
        let pieces = transfer.bytes.div_ceil(SLOT_BYTES);
        for piece in 0..=pieces {
            if piece < pieces {
                let (slot, offset) = (piece % SLOTS, piece * SLOT_BYTES);
                let bytes = SLOT_BYTES.min(transfer.bytes - offset);
                // An upload needs this piece in the slot, and a download needs the last one out of it.
                let needed =
                    piece / SLOTS * SLOT_BYTES + if transfer.is_upload { bytes } else { 0 };
                spin_until(|| progress.moved[slot].load(Acquire) >= needed);
                let host = self.ring.as_ptr().addr() + slot * SLOT_BYTES;
                let dma = Transfer {
                    host,
                    device: transfer.device + offset,
                    bytes,
                    ..transfer
                };
                // SAFETY: the slot is pinned, and no thread uses it until it is released below.
                unsafe { dma.queue(driver, stream) }?;
                driver.cuEventRecord(self.events[slot], stream)?;
            }
            if let Some(previous) = piece.checked_sub(1) {
                driver.cuEventSynchronize(self.events[previous % SLOTS])?;
                let released = piece + if transfer.is_upload { SLOTS } else { 0 };
                progress.released.store(released, Release);
            }
        }
        Ok(())
    }
}

unsafe fn move_chunks(transfer: Transfer, ring: usize, progress: &Progress) {
    loop {
        let offset = progress.next_chunk.fetch_add(1, Relaxed) * CHUNK_BYTES;
        if offset >= transfer.bytes {
            return;
        }
        let (piece, bytes) = (
            offset / SLOT_BYTES,
            CHUNK_BYTES.min(transfer.bytes - offset),
        );
        spin_until(|| progress.released.load(Acquire) > piece);
        if progress.released.load(Relaxed) == ABANDONED {
            return;
        }
        let (host, slot) = (transfer.host + offset, ring + offset % (SLOTS * SLOT_BYTES));
        let (from, to) = if transfer.is_upload {
            (host, slot)
        } else {
            (slot, host)
        };
        // SAFETY: this thread alone has the chunk, and its slot has been released.
        unsafe { copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) };
        progress.moved[piece % SLOTS].fetch_add(bytes, Release);
    }
}
