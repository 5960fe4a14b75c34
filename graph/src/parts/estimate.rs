//! What the estimates of components and of independent sets have in common.

use copycost_common::{Estimate, InPlace};

use super::merging::STATUSES_PER_TASK;
use crate::{GraphStatistics, storage::VERTICES_PER_TASK};

/// The cores that a pass over the vertices keeps busy. Their range is halved until the tasks are small.
pub fn cores(graph: &GraphStatistics, estimate: &Estimate) -> f64 {
    let tasks = (graph.vertices / VERTICES_PER_TASK as f64).max(1.0);
    tasks.log2().floor().exp2().min(estimate.threads)
}

/// The upload of the CSR arrays, and the download of the work counters.
pub fn rows(graph: &GraphStatistics, estimate: &mut Estimate) {
    estimate
        .input(8.0 * graph.vertices)
        .uploads(1.0, 4.0 * graph.arcs)
        .downloads(1.0, 16.0);
}

/// The textbook's rounds, in each of which every vertex's status goes to the device and back.
pub fn merging(graph: &GraphStatistics, rounds: f64, status_bytes: f64, estimate: &mut Estimate) {
    let statuses = rounds * status_bytes * graph.vertices;
    let alone = graph.vertices.min(STATUSES_PER_TASK as f64);
    let is_shared = graph.vertices >= 2.0 * STATUSES_PER_TASK as f64;
    estimate
        .launches(2.0 + rounds, 1.0 + rounds)
        .uploads(rounds, statuses)
        .downloads(rounds, statuses)
        .reads(InPlace::streaming(statuses + 4.0 * graph.arcs))
        .host("vertex of a round", rounds * alone)
        .host("waking", rounds * f64::from(is_shared));
}
