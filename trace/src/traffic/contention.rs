//! Finds the requests that take turns: those to one line in one step, whichever multiprocessors they come from.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Accesses;

/// The lines that `calibrate` has all multiprocessors read in each step.
const CALIBRATED_LINES: f64 = 8.0;
/// Reads of a single line take twice the calibrated time each, since no other line's reads overlap them.
const SINGLE_LINE_TURN: f64 = 2.0;

/// One instruction's reads or atomics of one line, past L1.
#[derive(Clone, Copy)]
pub struct Requests {
    pub line: u64,
    pub step: u32,
    pub buffer: u32,
    pub block: u32,
    pub count: u16,
    pub is_atomic: bool,
}

/// Adds up the turns on each step's busiest line. `scale` is all blocks over the sampled ones.
pub fn count_turns(mut all: Vec<Requests>, scale: f64, buffers: &mut BTreeMap<usize, Accesses>) {
    let step = |requests: &Requests| (requests.buffer, requests.is_atomic, requests.step);
    all.par_sort_unstable_by_key(|requests| (step(requests), requests.line));
    for requests in all.chunk_by(|a, b| step(a) == step(b)) {
        let lines = || (requests.chunk_by(|a, b| a.line == b.line)).map(|line| turns(line, scale));
        let busiest = lines().fold(0.0, f64::max);
        let accesses = buffers.entry(requests[0].buffer as usize).or_default();
        if requests[0].is_atomic {
            accesses.serial_atomics += busiest;
        } else {
            // Over many steps, multiprocessors drift apart and so read different lines at once. That halves the
            // time of a step with one busy line, and gains nothing for one with as many as `calibrate` has.
            let busy = lines().filter(|&turns| 2.0 * turns > busiest).count() as f64;
            accesses.serial_reads += busiest * (busy / CALIBRATED_LINES).min(1.0).cbrt();
        }
    }

    all.retain(|requests| !requests.is_atomic);
    all.par_sort_unstable_by_key(|requests| requests.line);
    for line in all.chunk_by(|a, b| a.line == b.line) {
        let accesses = buffers.entry(line[0].buffer as usize).or_default();
        accesses.serial_reads = (accesses.serial_reads).max(SINGLE_LINE_TURN * turns(line, scale));
    }
}

/// The blocks that were not sampled add only to lines that blocks share.
fn turns(line: &[Requests], scale: f64) -> f64 {
    let is_shared = line.iter().any(|one| one.block != line[0].block);
    let count: f64 = line.iter().map(|one| f64::from(one.count)).sum();
    if is_shared { count * scale } else { count }
}
