//! What each launch asks of each buffer once the caches have served what they can, and what the host copies.
//!
//! This is the input of the placement model. It describes the program, and holds no times.
#![allow(
    missing_docs,
    reason = "docs/reference/placement.md explains each count"
)]

mod coalescing;
mod contention;
mod l1;
mod link;
mod pass;
mod replay;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, fs::File, io::Read, ops::AddAssign, path::Path};

use anyhow::{Context, Result};
use serde::Serialize;

/// What stands between a kernel and mapped memory. L2 does not hold it.
#[derive(Clone, Copy, Debug)]
pub struct Caches {
    pub multiprocessors: u32,
    /// Each multiprocessor's, before shared memory takes its part.
    pub l1_bytes: u64,
    /// The mapped memory whose translations are all kept.
    pub tlb_bytes: u64,
}

#[derive(Debug, Default)]
pub struct Traffic {
    pub buffers: Vec<Buffer>,
    pub launches: Vec<LaunchTraffic>,
    /// The most that all buffers took at once.
    pub peak_bytes: u64,
    pub is_sampled: bool,
    /// What of the program the trace lacks, in sentences.
    pub omissions: Vec<String>,
}

/// All allocations of one name.
#[derive(Debug, Default)]
pub struct Buffer {
    pub name: String,
    /// The most that was allocated at once.
    pub bytes: u64,
    /// How many copies there are of each size.
    pub uploads: BTreeMap<u64, u64>,
    pub downloads: BTreeMap<u64, u64>,
    /// By copies within the device, and by memsets.
    pub bytes_copied_from: u64,
    pub bytes_copied_to: u64,
    /// One that ran untraced while the buffer was allocated, and so may have used it.
    pub untraced_kernel: Option<String>,
    /// One that reads it, perhaps more often than its PTX does, since ptxas ran out of registers.
    pub reloading_kernel: Option<String>,
}

#[derive(Debug, Default)]
pub struct LaunchTraffic {
    pub kernel: String,
    /// PTX instructions, counted once for a warp.
    pub instructions: f64,
    /// The warps that the card holds at once.
    pub resident_warps: f64,
    /// Its blocks, over those that the card holds at once.
    pub waves: f64,
    /// As in [`Accesses`], but to any buffer.
    pub dependent_loads: f64,
    /// How many times a multiprocessor goes from waiting for loads to storing. Waves of blocks add up.
    pub store_steps: f64,
    /// Whether it loads a buffer that its atomics change, or writes one that it reads past L1, as polling does.
    pub may_race: bool,
    /// By the buffer's index.
    pub buffers: BTreeMap<usize, Accesses>,
}

/// A launch's accesses to a buffer that get past L1. They are estimates where the launch was sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Accesses {
    pub sectors_read: f64,
    pub sectors_written: f64,
    /// Reads that need both halves of a 128-byte line, and those that need only one.
    pub line_reads: f64,
    pub half_line_reads: f64,
    /// Writes of a whole line, of a half line that takes one packet, and each packet of one that takes several.
    pub line_writes: f64,
    pub half_line_writes: f64,
    pub partial_writes: f64,
    /// The extra write packets if writes queue for the link, since fewer stores then merge.
    pub congested_writes: f64,
    /// The lines, of all those, that are in no ascending sweep.
    pub scattered_lines: f64,
    pub tlb_misses: f64,
    /// One for each packet that a store would take, and again for the threads that repeat an address.
    pub atomics: f64,
    /// The reads of the busiest line of each step, weighted by how far their turns overlap.
    pub serial_reads: f64,
    /// The atomics and volatile loads on the busiest line of each wave, weighted by how many lines are as busy.
    pub serial_atomics: f64,
    /// The longest chain of loads that miss, each of which waits for the one before. Waves of blocks add up.
    pub dependent_loads: f64,
}

impl Buffer {
    /// By the host, in either direction.
    pub fn is_copied(&self) -> bool {
        !self.uploads.is_empty() || !self.downloads.is_empty()
    }

    /// Whether mapping it would spare a copy, and the trace has all its accesses.
    pub fn may_be_mapped(&self) -> bool {
        self.is_copied() && self.untraced_kernel.is_none() && self.reloading_kernel.is_none()
    }
}

impl Accesses {
    /// Those that grow with the number of blocks.
    fn counts(&mut self) -> [&mut f64; 11] {
        [
            &mut self.sectors_read,
            &mut self.sectors_written,
            &mut self.line_reads,
            &mut self.half_line_reads,
            &mut self.line_writes,
            &mut self.half_line_writes,
            &mut self.partial_writes,
            &mut self.congested_writes,
            &mut self.scattered_lines,
            &mut self.tlb_misses,
            &mut self.atomics,
        ]
    }
}

/// For launches that follow each other.
impl AddAssign for Accesses {
    fn add_assign(&mut self, mut other: Self) {
        self.serial_reads += other.serial_reads;
        self.serial_atomics += other.serial_atomics;
        self.dependent_loads += other.dependent_loads;
        for (sum, count) in self.counts().into_iter().zip(other.counts()) {
            *sum += *count;
        }
    }
}

impl Traffic {
    /// Reads a trace once through.
    pub fn of(trace: impl Read, caches: Caches) -> Result<Self> {
        pass::read(trace, caches, pass::MOST_RECORDS)
    }

    pub fn of_file(path: &Path, caches: Caches) -> Result<Self> {
        let read = || Self::of(File::open(path)?, caches);
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}
