//! The best place for each buffer of a traced program. docs/reference/placement.md derives the model.
#![allow(
    missing_docs,
    reason = "docs/reference/placement.md explains each field"
)]

mod costs;
mod kernel_time;
mod overlap;
mod reason;
mod resident;
mod search;
#[cfg(test)]
mod tests;
mod times;

use std::collections::BTreeSet;

use copycost_common::{Backend, joined};
use copycost_trace::traffic::{Accesses, Buffer, Traffic};
use serde::Serialize;

pub use costs::{AccessCosts, seconds_for};
pub use kernel_time::KernelTime;
use times::Times;

/// The most bytes that can be mapped, and that the device holds.
#[derive(Clone, Copy)]
pub struct Room {
    pub host: f64,
    pub device: f64,
}

impl Room {
    pub const UNLIMITED: Self = Self {
        host: f64::INFINITY,
        device: f64::INFINITY,
    };
}

/// Times are predicted, for one run after its set-up.
#[derive(Clone, Serialize)]
pub struct Placement {
    pub buffers: Vec<BufferPlace>,
    pub kernels: Vec<KernelTimes>,
    /// With each buffer in its place.
    pub placed_seconds: f64,
    /// With all that the host copies in the same place.
    #[serde(skip)]
    pub copy_seconds: f64,
    #[serde(skip)]
    pub zero_copy_seconds: f64,
    #[serde(skip)]
    pub pageable_seconds: f64,
    /// Without the first upload of each byte.
    #[serde(skip)]
    pub resident_seconds: f64,
    /// What the model leaves out for this program or this card, in sentences.
    pub doubts: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct BufferPlace {
    pub name: String,
    pub bytes: u64,
    pub place: Backend,
    /// Against the other place, with every other buffer in its own.
    pub saving_seconds: f64,
    pub reason: String,
    /// Its pinned uploads and downloads.
    pub copy_seconds: f64,
    /// What mapping it, and no other, adds to the kernels.
    pub mapping_seconds: f64,
    /// Over all launches.
    pub accesses: Accesses,
}

/// All launches of one kernel.
#[derive(Clone, Serialize)]
pub struct KernelTimes {
    pub name: String,
    pub launches: u64,
    pub resident_seconds: f64,
    pub zero_copy_seconds: f64,
}

impl Placement {
    /// The time on resident data of kernels that were not `measured` is estimated from the trace.
    pub fn of(traffic: &Traffic, costs: &AccessCosts, measured: &[KernelTime], room: Room) -> Self {
        let times = Times::new(traffic, costs, measured);
        let each = || traffic.buffers.iter();
        let none = vec![false; traffic.buffers.len()];
        let copied: Vec<_> = each().map(Buffer::is_copied).collect();
        let mapped = search::best(&times, room);
        let host_left = room.host - search::bytes_of(traffic, &mapped);

        let buffers = each().enumerate().map(|(index, buffer)| {
            let copy_seconds = times.host_copies(index, &costs.pinned);
            let gain = copy_seconds - times.added_by(index, &mapped);
            let mut accesses = Accesses::default();
            (traffic
                .launches
                .iter()
                .filter_map(|launch| launch.buffers.get(&index)))
            .for_each(|&one| accesses += one);
            let mut place = BufferPlace {
                name: buffer.name.clone(),
                bytes: buffer.bytes,
                place: if mapped[index] {
                    Backend::ZeroCopy
                } else {
                    Backend::Copy
                },
                saving_seconds: if mapped[index] { gain } else { -gain }.max(0.0),
                reason: String::new(),
                copy_seconds,
                mapping_seconds: times.added_by(index, &none),
                accesses,
            };
            place.reason = reason::of(&times, index, &place, gain, host_left);
            place
        });
        let (copy_seconds, all_copies) = (times.total(&none), |prices| {
            (0..none.len())
                .map(|buffer| times.host_copies(buffer, prices))
                .sum::<f64>()
        });
        Self {
            buffers: buffers.collect(),
            kernels: kernels(&times, [&none, &copied]),
            placed_seconds: times.total(&mapped),
            copy_seconds,
            zero_copy_seconds: times.total(&copied),
            pageable_seconds: copy_seconds - all_copies(&costs.pinned)
                + all_copies(&costs.pageable),
            resident_seconds: copy_seconds
                - (0..none.len())
                    .map(|buffer| times.first_uploads(buffer))
                    .sum::<f64>(),
            doubts: doubts(
                traffic,
                costs,
                search::bytes_of(traffic, &copied) > room.host,
            ),
        }
    }

    /// For a host that waits for the device so many times in a run, and not once.
    pub fn with_waits(mut self, waits: f64, costs: &AccessCosts) -> Self {
        for seconds in [
            &mut self.placed_seconds,
            &mut self.copy_seconds,
            &mut self.zero_copy_seconds,
            &mut self.pageable_seconds,
            &mut self.resident_seconds,
        ] {
            *seconds += (waits - 1.0) * costs.wait;
        }
        self
    }

    /// The buffers that the host copies.
    pub fn copied(&self) -> impl Iterator<Item = &BufferPlace> {
        self.buffers.iter().filter(|one| one.copy_seconds > 0.0)
    }

    /// Whether most of what would cross the link under zero-copy is scattered.
    pub fn is_scattered(&self) -> bool {
        let lead = |BufferPlace { accesses, .. }: &BufferPlace| {
            3.0 * accesses.scattered_lines
                - accesses.line_reads
                - accesses.half_line_reads
                - accesses.line_writes
        };
        self.copied().map(lead).sum::<f64>() > 0.0
    }

    /// That of the buffer that gains most by being mapped, or by being copied.
    pub fn reason_for(&self, is_mapped: bool) -> Option<String> {
        let placed = (self.copied()).filter(|one| (one.place == Backend::ZeroCopy) == is_mapped);
        let weightiest = placed.max_by(|a, b| a.saving_seconds.total_cmp(&b.saving_seconds))?;
        Some(format!("for {}, {}", weightiest.name, weightiest.reason))
    }
}

fn doubts(traffic: &Traffic, costs: &AccessCosts, exceeds_host: bool) -> Vec<String> {
    let buffers = || traffic.buffers.iter();
    let untraced = listed(buffers().flat_map(|buffer| &buffer.untraced_kernel))
        .map(|names| format!("These times leave out what ran untraced, such as {names}."));
    let reloading = listed(buffers().flat_map(|buffer| &buffer.reloading_kernel)).map(|names| {
        format!("Zero-copy may be far slower than predicted for {names}: ptxas ran out of registers, and may repeat loads that the trace shows once.")
    });
    let racing = traffic.launches.iter().filter(|launch| launch.may_race);
    let racing = listed(racing.map(|launch| &launch.kernel)).map(|names| {
        format!("Zero-copy may be far slower than predicted for {names}: threads may read what others are writing, so their work depends on timing.")
    });
    let l2 = costs.does_l2_serve.then(|| {
        "This card's L2 holds mapped memory, so zero-copy may be quicker than predicted.".into()
    });
    let pinning = exceeds_host.then(|| {
        "The host cannot pin every buffer, but the places and their savings assume pinned copies.".into()
    });
    let sampling = traffic.is_sampled.then(|| {
        "The trace is a sample. Times are scaled up from it, but not the JSON's `touched`, `passes` and `rewrites`.".into()
    });
    traffic
        .omissions
        .iter()
        .cloned()
        .chain(untraced)
        .chain(reloading)
        .chain(racing)
        .chain(l2)
        .chain(pinning)
        .chain(sampling)
        .collect()
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> Option<String> {
    let names = BTreeSet::from_iter(names);
    (!names.is_empty()).then(|| joined(names, ", "))
}

fn kernels(times: &Times, [none, all]: [&[bool]; 2]) -> Vec<KernelTimes> {
    let mut kernels = Vec::<KernelTimes>::new();
    for (index, launch) in times.traffic.launches.iter().enumerate() {
        let place = kernels
            .iter()
            .position(|kernel| kernel.name == launch.kernel)
            .unwrap_or_else(|| {
                let name = launch.kernel.clone();
                kernels.push(KernelTimes {
                    name,
                    launches: 0,
                    resident_seconds: 0.0,
                    zero_copy_seconds: 0.0,
                });
                kernels.len() - 1
            });
        kernels[place].launches += 1;
        kernels[place].resident_seconds += times.kernel(index, none);
        kernels[place].zero_copy_seconds += times.kernel(index, all);
    }
    kernels
}
