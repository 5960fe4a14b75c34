//! Kernels' own reads and writes, of mapped memory and of the device's.

use anyhow::{Result, ensure};
use copycost_common::{Array, Backend, Gpu, Memory, Scratch};
use rayon::prelude::*;

use super::bench::{Bench, fill, median, wrong_bytes};
use crate::kernels::{self, Requests, pattern};

pub const REQUEST_BYTES: [usize; 5] = [4, 32, 64, 128, 512];
/// Enough to dwarf a launch, even in the device's own memory.
const MOST_REQUESTS: usize = 1 << 21;
const NEARER_BUFFERS: u32 = 6;
const HOPS: u32 = 2000;

struct Rig {
    gpu: Gpu,
    words: Array<u32>,
    sums: Scratch<u32>,
    fetched: Array<u32>,
    seed: u32,
}

/// `place` names where `backend` keeps an array.
pub fn measure(bench: &mut Bench, backend: Backend, place: &str) -> Result<()> {
    let (memory, gpu, buffer_words) = (
        Memory::new(backend, bench.devices)?,
        bench.gpu(),
        bench.most_bytes / 4,
    );
    let threads = kernels::threads(&gpu) as usize;
    let mut rig = Rig {
        words: memory.array_on("buffer", &gpu, buffer_words)?,
        sums: memory.scratch("sums", &gpu, threads)?,
        fetched: memory.array_on("sums", &gpu, threads)?,
        seed: 0,
        gpu,
    };
    fill(rig.words.host_overwrite(..)?, 0);
    let what = format!("{place} dependent load");
    bench.keep_within(4 * buffer_words, &what, 4, HOPS as usize, rig.chase(&what)?);
    let everywhere = [false, true]
        .into_iter()
        .flat_map(|is_random| REQUEST_BYTES.map(|bytes| (is_random, bytes, 0)));
    // Translations of addresses are cached, so a smaller buffer is quicker.
    let nearer = (1..=NEARER_BUFFERS)
        .filter(|_| backend == Backend::ZeroCopy)
        .map(|halvings| (true, 32, halvings));
    for (is_random, bytes, halvings) in everywhere.chain(nearer) {
        let buffer = bench.most_bytes >> halvings;
        let count = MOST_REQUESTS.min(buffer / bytes);
        let requests = Requests {
            count,
            words_each: bytes / 4,
            buffer_words: buffer / 4,
            is_random,
        };
        let order = if is_random { "random" } else { "streaming" };
        let [write, read] = ["write", "read"].map(|access| format!("{place} {order} {access}"));
        bench.keep_within(buffer, &write, bytes, count, rig.write(requests, &write)?);
        bench.keep_within(buffer, &read, bytes, count, rig.read(requests, &read)?);
    }
    Ok(())
}

impl Rig {
    fn time(
        &mut self,
        mut launch: impl FnMut(&mut Self) -> copycost_common::Result<()>,
    ) -> Result<f64> {
        median(
            self,
            |_| Ok(()),
            |rig| Ok(launch(rig).and_then(|()| rig.gpu.wait())?),
        )
    }

    fn fetch_sums(&mut self, count: usize) -> Result<u32> {
        let gpu = &self.gpu;
        gpu.transfer(
            self.sums.read_part(..count),
            self.fetched.overwrite(gpu, ..count)?,
        )?;
        Ok(self
            .fetched
            .host(..count)?
            .iter()
            .copied()
            .fold(0, u32::wrapping_add))
    }

    /// Each run takes another way, which no cache has seen.
    fn chase(&mut self, what: &str) -> Result<f64> {
        let mut first = 0;
        let seconds = self.time(|rig| {
            first += 1 << 16;
            kernels::chase(
                &rig.gpu,
                rig.words.read(&rig.gpu, ..)?,
                first,
                HOPS,
                rig.sums.write(),
            )
        })?;
        ensure!(
            self.fetch_sums(1)? == kernels::chased(self.words.host(..)?, first, HOPS),
            wrong_bytes(what)
        );
        Ok(seconds)
    }

    fn write(&mut self, requests: Requests, what: &str) -> Result<f64> {
        self.seed += 1;
        let seconds =
            self.time(|rig| requests.write(&rig.gpu, rig.words.write(&rig.gpu, ..)?, rig.seed))?;
        let (words, seed) = (self.words.host(..)?, self.seed);
        let is_right = |request| {
            requests
                .words_of(request)
                .all(|word| words[word] == pattern(word, seed))
        };
        ensure!(
            (0..requests.count).into_par_iter().all(is_right),
            wrong_bytes(what)
        );
        Ok(seconds)
    }

    /// Reads what the same requests have just written.
    fn read(&mut self, requests: Requests, what: &str) -> Result<f64> {
        let seconds = self
            .time(|rig| requests.read(&rig.gpu, rig.words.read(&rig.gpu, ..)?, rig.sums.write()))?;
        let seed = self.seed;
        let sum_of = |request| {
            requests
                .words_of(request)
                .map(|word| pattern(word, seed))
                .fold(0, u32::wrapping_add)
        };
        let expected = (0..requests.count)
            .into_par_iter()
            .map(sum_of)
            .reduce(|| 0, u32::wrapping_add);
        ensure!(
            self.fetch_sums(kernels::threads(&self.gpu) as usize)? == expected,
            wrong_bytes(what)
        );
        Ok(seconds)
    }
}
