//! Finds the requests that take turns: those to one line, whichever multiprocessors they come from.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Accesses;

/// The lines that `calibrate` has all multiprocessors read in each step.
const CALIBRATED_LINES: f64 = 8.0;
/// Reads of a single line take twice the calibrated time each, since no other line's reads overlap them.
const SINGLE_LINE_TURN: f64 = 2.0;
/// Busy lines hold each other up: eight take 1.5 times as long as one, and any number at most twice.
const INTERFERENCE_POWER: f64 = 0.2;
const MOST_INTERFERENCE: f64 = 2.0;

/// One instruction's reads or atomics of one line, past L1.
#[derive(Clone, Copy)]
pub struct Requests {
    /// That of the line, or of the half line for a volatile load.
    pub address: u64,
    pub step: u32,
    pub buffer: u32,
    pub block: u32,
    pub count: u16,
    /// Whether each holds the line for a whole round trip, as an atomic or a volatile load does.
    pub is_exclusive: bool,
}

/// Adds up the turns on the busiest lines. `scale` is all blocks over the sampled ones, and `wave` the blocks that run together.
pub fn count_turns(
    mut all: Vec<Requests>,
    scale: f64,
    wave: u32,
    buffers: &mut BTreeMap<usize, Accesses>,
) {
    // Exclusive turns spread a wave's warps out, so that its later steps overlap its first.
    let together = |one: &Requests| match one.is_exclusive {
        true => (one.buffer, true, one.block / wave),
        false => (one.buffer, false, one.step),
    };
    all.par_sort_unstable_by_key(|one| (together(one), one.address));
    for requests in all.chunk_by(|a, b| together(a) == together(b)) {
        let lines =
            || (requests.chunk_by(|a, b| a.address == b.address)).map(|line| turns(line, scale));
        let busiest = lines().fold(0.0, f64::max);
        let busy = lines().filter(|&turns| 2.0 * turns > busiest).count() as f64;
        let accesses = buffers.entry(requests[0].buffer as usize).or_default();
        if requests[0].is_exclusive {
            let interference = busy.powf(INTERFERENCE_POWER).min(MOST_INTERFERENCE);
            accesses.serial_atomics += 1.0 + (busiest - 1.0) * interference;
        } else {
            // Over many steps, multiprocessors drift apart and so read different lines at once. That halves the
            // time of a step with one busy line, and gains nothing for one with as many as `calibrate` has.
            accesses.serial_reads += busiest * (busy / CALIBRATED_LINES).min(1.0).cbrt();
        }
    }

    all.retain(|one| !one.is_exclusive);
    all.par_sort_unstable_by_key(|one| one.address);
    for line in all.chunk_by(|a, b| a.address == b.address) {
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
