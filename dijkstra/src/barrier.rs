//! Threads that work in lockstep, with a barrier that spins: a step lasts less than a thread takes to wake.

use std::{
    hint,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// After this many spins a waiting thread yields, in case the thread that it waits for has no core.
const SPINS: u32 = 256;

/// Calls `work` with each index below `cores`, all at once so that they can share a barrier.
pub fn on_cores<T: Send>(cores: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if cores == 1 {
        return vec![work(0)];
    }
    let results = rayon::broadcast(|core| (core.index() < cores).then(|| work(core.index())));
    results.into_iter().flatten().collect()
}

pub struct SpinBarrier {
    workers: usize,
    arrived: AtomicUsize,
    round: AtomicUsize,
}

impl SpinBarrier {
    pub fn new(workers: usize) -> Self {
        Self {
            workers,
            arrived: AtomicUsize::new(0),
            round: AtomicUsize::new(0),
        }
    }

    /// Returns once every thread has arrived and the last of them has run `between`.
    pub fn wait(&self, between: impl FnOnce()) {
        let round = self.round.load(Ordering::Relaxed);
        if self.arrived.fetch_add(1, Ordering::AcqRel) + 1 == self.workers {
            between();
            self.arrived.store(0, Ordering::Relaxed);
            self.round.store(round + 1, Ordering::Release);
            return;
        }
        let mut spins = 0..SPINS;
        while self.round.load(Ordering::Acquire) == round {
            spins
                .next()
                .map_or_else(thread::yield_now, |_| hint::spin_loop());
        }
    }
}
