//! Kernels' own reads and writes, of mapped memory and of the device's.

use anyhow::{Result, ensure};
use copycost_common::{Array, Backend, Gpu, Memory, Scratch};
use rayon::prelude::*;

use super::bench::{Bench, fill, median, sum, wrong_bytes};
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
    let (memory, gpu) = (Memory::new(backend, bench.devices)?, bench.gpu());
    let buffer_words = bench.most_bytes / 4;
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
    let seconds = buffers.chase(&what)?;
    bench.keep_within(4 * buffer_words, &what, [4, HOPS as usize], seconds);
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
        let seconds = buffers.write(requests, &write)?;
        bench.keep_within(buffer, &write, [bytes, count], seconds);
        let seconds = buffers.read(requests, &read)?;
        bench.keep_within(buffer, &read, [bytes, count], seconds);
    }
    Ok(())
}

impl Buffers {
    /// The median time to launch a kernel on the words and the sums, and wait for it.
    fn time(
        &mut self,
        mut launch: impl FnMut(&Gpu, &mut Array<u32>, &mut Scratch<u32>) -> copycost_common::Result<()>,
    ) -> Result<f64> {
        median(|| {
            launch(&self.gpu, &mut self.words, &mut self.sums)?;
            Ok(self.gpu.wait()?)
        })
    }

    fn fetch_sums(&mut self, count: usize) -> Result<u32> {
        let gpu = &self.gpu;
        let fetched = self.fetched.overwrite(gpu, ..count)?;
        gpu.transfer(self.sums.read_part(..count), fetched)?;
        Ok(sum(self.fetched.host(..count)?.iter().copied()))
    }

    /// Each run follows another chain of loads, which no cache has seen.
    fn chase(&mut self, what: &str) -> Result<f64> {
        let mut first = 0;
        let seconds = self.time(|gpu, words, sums| {
            first += 1 << 16;
            kernels::chase(gpu, words.read(gpu, ..)?, first, HOPS, sums.write())
        })?;
        ensure!(
            self.fetch_sums(1)? == kernels::chased(self.words.host(..)?, first, HOPS),
            wrong_bytes(what)
        );
        Ok(seconds)
    }

    fn write(&mut self, requests: Requests, what: &str) -> Result<f64> {
        self.seed += 1;
        let seed = self.seed;
        let seconds =
            self.time(|gpu, words, _| requests.write(gpu, words.write(gpu, ..)?, seed))?;
        let words = self.words.host(..)?;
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
        let seconds =
            self.time(|gpu, words, sums| requests.read(gpu, words.read(gpu, ..)?, sums.write()))?;
        let seed = self.seed;
        let sum_of = |request| sum(requests.words_of(request).map(|word| pattern(word, seed)));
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
