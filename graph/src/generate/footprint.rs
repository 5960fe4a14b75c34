//! Refuses a graph that cannot fit, before the system ends the process for trying.

use sysinfo::System;

use super::{Spec, rmat};
use crate::Error;
use crate::adjacency::MOST_ROWS_PER_ENTRY;

/// Both ends and a weight, in the list that a generator makes.
const BYTES_PER_ENTRY: u64 = 16;
/// A target and a weight, in the finished graph.
const BYTES_PER_ARC: u64 = 12;
/// A row's offset, and its cursor while the arcs are grouped.
const BYTES_PER_ROW: u64 = 16;

pub(super) fn check(spec: Spec, undirected: bool) -> Result<(), Error> {
    let needed = peak_bytes(spec, undirected);
    match available_bytes() {
        Some(available) if needed > available => Err(Error::TooLarge {
            spec: spec.to_string(),
            needed,
            available,
        }),
        _ => Ok(()),
    }
}

fn peak_bytes(spec: Spec, undirected: bool) -> u64 {
    let (entries, mirrored) = match spec {
        Spec::Complete { .. } => return 0,
        Spec::Random { arcs, .. } => (arcs, undirected),
        Spec::Rmat { .. } => (rmat::DRAWS_PER_VERTEX as u64 * spec.vertices(), true),
        Spec::Grid { side } => (2 * side * (side - 1), true),
    };
    let arcs_per_entry = if mirrored { 2 } else { 1 };
    let rows = spec
        .vertices()
        .min(entries.saturating_mul(MOST_ROWS_PER_ENTRY as u64));
    entries
        .saturating_mul(BYTES_PER_ENTRY + arcs_per_entry * BYTES_PER_ARC)
        .saturating_add(rows * BYTES_PER_ROW)
}

/// `None` where the system does not say.
fn available_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    // A container's own free figure counts the file cache as used, so only its limit is taken.
    let limit = system
        .cgroup_limits()
        .map_or(u64::MAX, |limits| limits.total_memory);
    Some(system.available_memory().min(limit)).filter(|&bytes| bytes > 0)
}
