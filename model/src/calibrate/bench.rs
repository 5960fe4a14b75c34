//! What every measurement shares: repeating it, checking its bytes and keeping its time.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use copycost_common::{Devices, Gpu, Measurement, Summary};
use rayon::prelude::*;

use super::kernels::pattern;

/// Each measurement is repeated for about this long, within these counts.
const DURATION: Duration = Duration::from_millis(40);
const REPEATS: (usize, usize) = (7, 300);

pub struct Bench<'a> {
    /// The first is measured. A second is its peer.
    pub devices: &'a Devices,
    /// The largest buffer, a power of two.
    pub most_bytes: usize,
    pub progress: &'a dyn Fn(&str),
    pub measurements: Vec<Measurement>,
}

impl Bench<'_> {
    pub fn gpu(&self) -> Gpu {
        self.devices.gpus()[0].clone()
    }

    /// Keeps a time, once its bytes have been checked. Of two for the same measurement, it keeps the shorter.
    pub fn keep(&mut self, what: &str, size: usize, count: usize, seconds: f64) {
        self.keep_within(size, what, [size, count], seconds);
    }

    /// For accesses of a size and a count within a larger buffer.
    pub fn keep_within(&mut self, buffer: usize, what: &str, accesses: [usize; 2], seconds: f64) {
        (self.progress)(what);
        let [size, count] = accesses.map(|number| number as u64);
        let measurement = Measurement::new(what, size, count, buffer as u64, seconds);
        let key = |one: &Measurement| (one.size, one.count, one.buffer_bytes);
        let is_same = |one: &&mut Measurement| one.what == what && key(one) == key(&measurement);
        match self.measurements.iter_mut().find(is_same) {
            Some(earlier) => earlier.seconds = earlier.seconds.min(seconds),
            None => self.measurements.push(measurement),
        }
    }
}

/// The median time of `work`, after one run to warm it.
pub fn median(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    median_after(&mut (), |()| Ok(()), |()| work())
}

/// As [`median`], with `prepare` before each run and off the clock.
pub fn median_after<S>(
    state: &mut S,
    mut prepare: impl FnMut(&mut S) -> Result<()>,
    mut work: impl FnMut(&mut S) -> Result<()>,
) -> Result<f64> {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() <= REPEATS.0 || (times.len() <= REPEATS.1 && began.elapsed() < DURATION) {
        prepare(state)?;
        let start = Instant::now();
        work(state)?;
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(Summary::of(times.split_off(1))
        .expect("there were repeats")
        .median)
}

pub fn fill(words: &mut [u32], seed: u32) {
    let indexed = words.par_iter_mut().enumerate().with_min_len(1 << 16);
    indexed.for_each(|(index, word)| *word = pattern(index, seed));
}

pub fn check(words: &[u32], seed: u32, what: &str) -> Result<()> {
    let indexed = words.par_iter().enumerate().with_min_len(1 << 16);
    ensure!(
        indexed.all(|(index, &word)| word == pattern(index, seed)),
        wrong_bytes(what)
    );
    Ok(())
}

/// Wraps round, as the kernels' sums do.
pub fn sum(words: impl Iterator<Item = u32>) -> u32 {
    words.fold(0, u32::wrapping_add)
}

pub fn wrong_bytes(what: &str) -> String {
    format!("{what} gave wrong bytes, so it has no rate")
}
