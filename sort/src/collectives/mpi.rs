//! A job over MPI. Only the main thread calls it, and the library itself ends the job if a call fails.

use std::{env, ffi::c_int, ops::Range, panic, sync::Arc};

use anyhow::{Context, Result};
use copycost_common::Communicator;
use mpi::{
    Threading,
    collective::SystemOperation,
    datatype::PartitionMut,
    ffi,
    topology::SimpleCommunicator,
    traits::{AsRaw, Communicator as _, CommunicatorCollectives, Equivalence},
};

use super::{Collectives, Parts, job::Job};
use crate::buckets::end_to_end;

/// Lowers the limit on MPI's counts, so that a small test can pass it.
const LIMIT_VARIABLE: &str = "COPYCOST_TEST_MPI_LIMIT";

pub struct World {
    local_rank: usize,
    accepts_device_memory: bool,
    /// The greatest count or displacement in a call.
    limit: usize,
}

/// Runs `work` as one rank. If it fails, this rank says why and ends them all.
pub fn within(work: impl FnOnce(World) -> Result<()>) -> Result<()> {
    let (_universe, _) = mpi::initialize_with_threading(Threading::Funneled)
        .context("MPI has been started before")?;
    let explain = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        explain(panic);
        everyone().abort(1)
    }));
    let mut accepts_device_memory = false;
    everyone().all_reduce_into(
        &is_cuda_aware(),
        &mut accepts_device_memory,
        SystemOperation::logical_and(),
    );
    let limit = env::var(LIMIT_VARIABLE)
        .ok()
        .and_then(|limit| limit.parse().ok());
    let world = World {
        local_rank: everyone().split_shared(0).rank() as usize,
        accepts_device_memory,
        limit: limit.unwrap_or(c_int::MAX).max(1) as usize,
    };
    if let Err(error) = work(world) {
        // One write, so that the lines of ranks that fail together stay whole.
        let line = format!("error: rank {}: {error:#}\n", everyone().rank());
        eprint!("{line}");
        everyone().abort(1);
    }
    Ok(())
}

fn everyone() -> SimpleCommunicator {
    SimpleCommunicator::world()
}

/// Asks by an extension of Open MPI and MPICH, which other libraries lack. Open MPI 4 says only how it was built.
fn is_cuda_aware() -> bool {
    let program = libloading::os::unix::Library::this();
    // SAFETY: both give it this signature, and it only answers the question.
    unsafe {
        let query = program.get::<unsafe extern "C" fn() -> c_int>("MPIX_Query_cuda_support");
        query.is_ok_and(|query| query() != 0)
    }
}

impl World {
    /// Alltoallv, or messages in pieces if any rank's bytes pass what it can count.
    ///
    /// # Safety
    /// Both are buffers that MPI can use, and nothing else uses `to` or writes `from` meanwhile.
    unsafe fn exchange_raw(
        &self,
        from: Range<u64>,
        sends: &Parts,
        to: Range<u64>,
        receives: &Parts,
    ) {
        let extent = |parts: &Parts, buffer: &Range<u64>| {
            let end = parts.iter().map(|part| part.end as u64).max().unwrap_or(0);
            assert!(parts.len() == self.ranks() && end <= buffer.end - buffer.start);
            end
        };
        let (own, mut greatest) = (extent(sends, &from).max(extent(receives, &to)), 0);
        everyone().all_reduce_into(&own, &mut greatest, SystemOperation::max());
        let (byte, world) = (u8::equivalent_datatype().as_raw(), everyone().as_raw());

        if greatest <= self.limit as u64 {
            let describe = |parts: &Parts| -> (Vec<_>, Vec<_>) {
                parts
                    .iter()
                    .map(|part| (part.len() as c_int, part.start as c_int))
                    .unzip()
            };
            let ((sent, sent_from), (received, received_at)) =
                (describe(sends), describe(receives));
            // SAFETY: there is a part for each rank, and each lies within its buffer.
            unsafe {
                ffi::MPI_Alltoallv(
                    from.start as _,
                    sent.as_ptr(),
                    sent_from.as_ptr(),
                    byte,
                    to.start as _,
                    received.as_ptr(),
                    received_at.as_ptr(),
                    byte,
                    world,
                )
            };
            return;
        }
        let mut requests = Vec::new();
        // SAFETY: each piece lies within its buffer, and all are done before this returns. Messages
        // between two ranks keep their order.
        unsafe {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            for (rank, address, count) in self.pieces(to.start, receives) {
                ffi::MPI_Irecv(address as _, count, byte, rank, 0, world, &raw mut request);
                requests.push(request);
            }
            for (rank, address, count) in self.pieces(from.start, sends) {
                ffi::MPI_Isend(address as _, count, byte, rank, 0, world, &raw mut request);
                requests.push(request);
            }
            ffi::MPI_Waitall(
                requests.len() as c_int,
                requests.as_mut_ptr(),
                ffi::RSMPI_STATUSES_IGNORE,
            );
        }
    }

    /// The rank, address and length of each message.
    fn pieces(&self, buffer: u64, parts: &Parts) -> impl Iterator<Item = (c_int, u64, c_int)> {
        (0..).zip(parts).flat_map(move |(rank, part)| {
            let piece = move |start| {
                (
                    rank,
                    buffer + start as u64,
                    self.limit.min(part.end - start) as c_int,
                )
            };
            part.clone().step_by(self.limit).map(piece)
        })
    }
}

impl Collectives for World {
    fn ranks(&self) -> usize {
        everyone().size() as usize
    }

    fn exchange(&self, from: &[u8], sends: &Parts, to: &mut [u8], receives: &Parts) -> Result<()> {
        let (from, to) = (from.as_ptr_range(), to.as_mut_ptr_range());
        // SAFETY: both are borrowed until this returns.
        unsafe {
            self.exchange_raw(
                from.start as u64..from.end as u64,
                sends,
                to.start as u64..to.end as u64,
                receives,
            )
        };
        Ok(())
    }

    fn barrier(&self) -> Result<()> {
        everyone().barrier();
        Ok(())
    }

    fn all_gather(&self, own: &[u32]) -> Result<Arc<[u32]>> {
        let mut all = vec![0; self.ranks() * own.len()];
        everyone().all_gather_into(own, &mut all[..]);
        Ok(all.into())
    }

    fn all_reduce(&self, own: &[u32]) -> Result<Vec<u32>> {
        let mut sums = vec![0; own.len()];
        everyone().all_reduce_into(own, &mut sums[..], SystemOperation::sum());
        Ok(sums)
    }

    fn all_to_all(&self, own: &[u32]) -> Result<Vec<u32>> {
        let mut theirs = vec![0; own.len()];
        everyone().all_to_all_into(own, &mut theirs[..]);
        Ok(theirs)
    }
}

impl Job for World {
    unsafe fn exchange_on_device(
        &self,
        from: Range<u64>,
        sends: &Parts,
        to: Range<u64>,
        receives: &Parts,
    ) {
        // SAFETY: by the caller's contract.
        unsafe { self.exchange_raw(from, sends, to, receives) }
    }
}

impl Communicator for World {
    fn index(&self) -> usize {
        everyone().rank() as usize
    }

    fn local_index(&self) -> usize {
        self.local_rank
    }

    fn passes_device_memory(&self) -> bool {
        self.accepts_device_memory
    }

    fn gather(&self, own: &[u8]) -> Vec<Vec<u8>> {
        // An empty slice of bytes has the address that Open MPI takes for MPI_IN_PLACE.
        let own = &[&[0], own].concat()[..];
        let mut lengths: Vec<c_int> = vec![0; self.ranks()];
        everyone().all_gather_into(&(own.len() as c_int), &mut lengths[..]);
        let parts = end_to_end(lengths.iter().map(|&length| length as usize));
        let starts: Vec<_> = parts.iter().map(|part| part.start as c_int).collect();
        let mut all = vec![0; parts[parts.len() - 1].end];
        everyone()
            .all_gather_varcount_into(own, &mut PartitionMut::new(&mut all[..], lengths, starts));
        parts
            .into_iter()
            .map(|part| all[part][1..].to_vec())
            .collect()
    }
}
