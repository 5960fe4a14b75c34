//! Random values in bulk, drawn in parallel yet independent of the number of threads.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// The edges of `rmat` and `grid` weigh from 1 to this.
pub(super) const HEAVIEST_EDGE: u64 = 255;
/// Each run of this many values has a stream of its own. Changing it changes every large graph.
const VALUES_PER_STREAM: usize = 1 << 14;

/// Has `draw_run` fill each run of the values.
pub(super) fn values<T: Clone + Default + Send>(
    count: usize,
    rng: &mut ChaCha8Rng,
    draw_run: impl Fn(&mut ChaCha8Rng, &mut [T]) + Sync,
) -> Vec<T> {
    let key = rng.random();
    // Zeroed pages are mapped on first touch, so the threads share the page faults.
    let mut values = vec![T::default(); count];
    values
        .par_chunks_mut(VALUES_PER_STREAM)
        .enumerate()
        .for_each(|(stream, run)| {
            let mut rng = ChaCha8Rng::from_seed(key);
            rng.set_stream(stream as u64);
            draw_run(&mut rng, run);
        });
    values
}

/// Weights spread evenly from 1 to `heaviest`.
pub(super) fn weights(count: usize, heaviest: u64, rng: &mut ChaCha8Rng) -> Vec<u32> {
    values(count, rng, |rng, run| {
        run.fill_with(|| rng.random_range(1..=heaviest) as u32);
    })
}
