//! Kernels' own reads and writes, of mapped memory and of the device's.

use anyhow::{Result, ensure};
use copycost_common::{Array, Backend, Gpu, Memory, Scratch};
use rayon::prelude::*;

use super::bench::{Bench, fill, median, wrong_bytes};
use super::kernels::{self, Requests, pattern};

const REQUEST_BYTES: [usize; 5] = [4, 32, 64, 128, 512];
/// Enough to dwarf a launch, even in the device's own memory.
const MOST_REQUESTS: usize = 1 << 21;
const SMALLER_BUFFERS: u32 = 6;
const HOPS: u32 = 2000;

struct Buffers {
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
    let mut buffers = Buffers {
        words: memory.array_on("buffer", &gpu, buffer_words)?,
        sums: memory.scratch("sums", &gpu, threads)?,
        fetched: memory.array_on("sums", &gpu, threads)?,
        seed: 0,
        gpu,
    };
    fill(buffers.words.host_overwrite(..)?, 0);
    let what = format!("{place} dependent load");
    bench.keep_within(
        4 * buffer_words,
        &what,
        4,
        HOPS as usize,
        buffers.chase(&what)?,
    );
    let everywhere = [false, true]
        .into_iter()
        .flat_map(|is_random| REQUEST_BYTES.map(|bytes| (is_random, bytes, 0)));
    // A smaller buffer misses the TLB less often.
    let smaller = (1..=SMALLER_BUFFERS)
        .filter(|_| backend == Backend::ZeroCopy)
        .map(|halvings| (true, 32, halvings));
    for (is_random, bytes, halvings) in everywhere.chain(smaller) {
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
        bench.keep_within(
            buffer,
            &write,
            bytes,
            count,
            buffers.write(requests, &write)?,
        );
        bench.keep_within(buffer, &read, bytes, count, buffers.read(requests, &read)?);
    }
    Ok(())
}

impl Buffers {
    fn time(
        &mut self,
        mut launch: impl FnMut(&mut Self) -> copycost_common::Result<()>,
    ) -> Result<f64> {
        median(
            self,
            |_| Ok(()),
            |buffers| Ok(launch(buffers).and_then(|()| buffers.gpu.wait())?),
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

    /// Each run follows another chain of loads, which no cache has seen.
    fn chase(&mut self, what: &str) -> Result<f64> {
        let mut first = 0;
        let seconds = self.time(|buffers| {
            first += 1 << 16;
            kernels::chase(
                &buffers.gpu,
                buffers.words.read(&buffers.gpu, ..)?,
                first,
                HOPS,
                buffers.sums.write(),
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
        let seconds = self.time(|buffers| {
            requests.write(
                &buffers.gpu,
                buffers.words.write(&buffers.gpu, ..)?,
                buffers.seed,
            )
        })?;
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
        let seconds = self.time(|buffers| {
            requests.read(
                &buffers.gpu,
                buffers.words.read(&buffers.gpu, ..)?,
                buffers.sums.write(),
            )
        })?;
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
