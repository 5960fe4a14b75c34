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

use memmap2::MmapMut;

use crate::threads::{Pool, spin_until};

pub(crate) const SLOTS: usize = 8;
/// Large enough to hide the few microseconds between one DMA and the next. Half as much costs 4 to 10% of the rate.
const SLOT_BYTES: usize = 4 << 20;
/// What a thread takes at a time.
const CHUNK_BYTES: usize = 256 << 10;

/// Up to this size a copy's time is mostly latency, and timing it on the device would cost as much as the copy.
pub const SMALL_COPY_BYTES: u64 = 64 << 10;
/// Below this, waking the threads costs what they would save.
pub const LEAST_STAGED_BYTES: usize = 8 << 20;
/// The most threads that fill or drain the slots.
pub const MOST_THREADS: usize = 12;

/// The threads that this process can stage with, beside the one that queues the DMAs. It may be none.
pub fn spare_threads() -> usize {
    let local_ranks = [
        "OMPI_COMM_WORLD_LOCAL_SIZE",
        "MPI_LOCALNRANKS",
        "LOCAL_WORLD_SIZE",
    ]
    .into_iter()
    .find_map(|name| env::var(name).ok()?.parse::<usize>().ok());
    let own_cores = thread::available_parallelism().map_or(1, usize::from);
    #[cfg(unix)]
    // SAFETY: takes and gives a number.
    let machine_cores = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize;
    #[cfg(not(unix))]
    let machine_cores = own_cores;
    let share = machine_cores / local_ranks.unwrap_or(1).max(1);
    share.min(own_cores).saturating_sub(1).min(MOST_THREADS)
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

/// The stream that a staged copy's DMAs run on.
pub trait DmaStream {
    /// How its calls fail.
    type Error;

    /// Queues a copy to or from a slot, and records that slot's event behind it.
    ///
    /// # Safety
    ///
    /// As for `cuMemcpyHtoDAsync` or `cuMemcpyDtoHAsync`.
    unsafe fn queue(&self, dma: Transfer, slot: usize) -> Result<(), Self::Error>;

    /// Waits at least for a slot's latest DMA.
    fn wait_for(&self, slot: usize) -> Result<(), Self::Error>;

    /// Waits for whatever was queued before a failure.
    fn drain(&self);
}

/// The slots, and the threads that fill and drain them.
pub struct Ring {
    slots: MmapMut,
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

impl Ring {
    /// The size of all slots.
    pub const BYTES: usize = SLOTS * SLOT_BYTES;

    /// With up to so many threads. `None` if the system gives no thread or no memory.
    pub fn new(threads: usize) -> Option<Self> {
        let pool = Pool::new(threads)?;
        let slots = MmapMut::map_anon(Self::BYTES).ok()?;
        // Huge pages are much quicker to pin. Neither hint is needed for correctness.
        #[cfg(target_os = "linux")]
        for hint in [memmap2::Advice::HugePage, memmap2::Advice::DontFork] {
            _ = slots.advise(hint);
        }
        Some(Self { slots, pool })
    }

    /// Where the slots start, for their owner to pin.
    pub fn start(&mut self) -> *mut u8 {
        self.slots.as_mut_ptr()
    }

    /// Copies in the stream's order, and returns when the copy is complete. After a failure, any part may be done.
    ///
    /// Wait for the stream first: its work may still write the host's bytes, and the threads spin while they wait.
    ///
    /// # Safety
    ///
    /// As for the driver's own copy. The slots must be pinned for the stream's device.
    pub unsafe fn copy<S: DmaStream>(
        &mut self,
        stream: &S,
        transfer: Transfer,
    ) -> Result<(), S::Error> {
        let (ring, progress) = (self.start().expose_provenance(), Progress::default());
        progress
            .released
            .store(if transfer.is_upload { SLOTS } else { 0 }, Relaxed);
        // SAFETY: the caller vouches for the host's bytes, and `progress` gives each slot one user at a time.
        let work = || unsafe { move_chunks(transfer, ring, &progress) };
        self.pool.run(&work, || {
            // SAFETY: as above.
            let outcome = unsafe { self.queue_pieces(stream, transfer, &progress) };
            if outcome.is_err() {
                progress.released.store(ABANDONED, Release);
                stream.drain();
            }
            // Chunks may be left that no thread has woken in time for.
            work();
            outcome
        })
    }

    /// Queues each piece before it waits for the one before, so that the link never idles.
    unsafe fn queue_pieces<S: DmaStream>(
        &self,
        stream: &S,
        transfer: Transfer,
        progress: &Progress,
    ) -> Result<(), S::Error> {
        let pieces = transfer.bytes.div_ceil(SLOT_BYTES);
        for piece in 0..=pieces {
            if piece < pieces {
                let (slot, offset) = (piece % SLOTS, piece * SLOT_BYTES);
                let bytes = SLOT_BYTES.min(transfer.bytes - offset);
                // An upload needs this piece in the slot, and a download needs the last one out of it.
                let needed =
                    piece / SLOTS * SLOT_BYTES + if transfer.is_upload { bytes } else { 0 };
                spin_until(|| progress.moved[slot].load(Acquire) >= needed);
                let host = self.slots.as_ptr().addr() + slot * SLOT_BYTES;
                let dma = Transfer {
                    host,
                    device: transfer.device + offset,
                    bytes,
                    ..transfer
                };
                // SAFETY: the slot is pinned, and no thread uses it until it is released below.
                unsafe { stream.queue(dma, slot) }?;
            }
            if let Some(previous) = piece.checked_sub(1) {
                stream.wait_for(previous % SLOTS)?;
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
