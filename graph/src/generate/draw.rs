//! Random values in bulk, drawn in parallel yet independent of the number of threads.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::weight::Weights;

/// Each run of this many values has a stream of its own. Changing it changes every large graph.
const VALUES_PER_STREAM: usize = 1 << 14;

pub(super) fn values<T: Clone + Default + Send>(
    count: usize,
    rng: &mut ChaCha8Rng,
    draw_one: impl Fn(&mut ChaCha8Rng) -> T + Sync,
) -> Vec<T> {
    let key = rng.random();
    let mut values = vec![T::default(); count];
    values
        .par_chunks_mut(VALUES_PER_STREAM)
        .enumerate()
        .for_each(|(stream, run)| {
            let mut rng = ChaCha8Rng::from_seed(key);
            rng.set_stream(stream as u64);
            run.fill_with(|| draw_one(&mut rng));
        });
    values
}

/// Weights spread evenly from 1 to `heaviest`.
pub(super) fn weights(count: usize, heaviest: u64, rng: &mut ChaCha8Rng) -> Weights {
    Weights::Integer(values(count, rng, |rng| rng.random_range(1..=heaviest)))
}
