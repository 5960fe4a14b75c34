//! Refuses a graph that cannot fit, before the system ends the process for trying.

use copycost_common::HostBuffer;

use super::{Spec, rmat};
use crate::Error;
use crate::storage::MOST_ROWS_PER_ENTRY;

/// Both ends and a weight, in the list that a generator makes.
const BYTES_PER_ENTRY: u128 = 12;
/// A target and a weight, and the arc's row while it is grouped.
const BYTES_PER_ARC: u128 = 10;
const BYTES_PER_ROW: u128 = 8;

pub(super) fn check(spec: Spec, undirected: bool) -> Result<(), Error> {
    let (entries, mirrored) = match spec {
        Spec::Complete { .. } => return Ok(()),
        Spec::Random { arcs, .. } => (arcs, undirected),
        Spec::Rmat { .. } => (rmat::DRAWS_PER_VERTEX as u64 * spec.vertices(), true),
        Spec::Grid { side } => (2 * side * (side - 1), true),
    };
    let entries = u128::from(entries);
    let arcs = if mirrored { 2 * entries } else { entries };
    let rows = u128::from(spec.vertices()).min(entries * MOST_ROWS_PER_ENTRY as u128);
    let peak = entries * BYTES_PER_ENTRY + arcs * BYTES_PER_ARC + rows * BYTES_PER_ROW;
    Ok(HostBuffer::<u8>::check_room("generated graph", peak)?)
}
