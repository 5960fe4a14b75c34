//! Ranks as threads of one process, which copy straight from each other's buffers.

use std::{
    panic::{self, AssertUnwindSafe},
    ptr,
    sync::{Arc, Condvar, Mutex, RwLock},
    thread,
};

use anyhow::{Context, Result};

use super::{Collectives, Parts};

/// Runs `work` on each rank at once, and returns the first one's result. If any fails, all stop,
/// and the error is that rank's.
pub fn run<R: Send, T: Send>(
    ranks: &mut [R],
    work: impl Fn(&mut R, &dyn Collectives) -> Result<T> + Sync,
) -> Result<T> {
    let shared = &Shared::new(ranks.len());
    let work = &|state: &mut R, rank| {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            work(state, &ThreadRank { shared, rank })
        }));
        if !matches!(outcome, Ok(Ok(_))) {
            shared.abandon();
        }
        let outcome = outcome.unwrap_or_else(|panic| panic::resume_unwind(panic));
        outcome.with_context(|| format!("rank {rank}"))
    };
    let (first, others) = ranks.split_first_mut().expect("there is a rank");
    let mut outcomes = thread::scope(|scope| -> Result<Vec<_>> {
        let spawn =
            |(state, rank)| thread::Builder::new().spawn_scoped(scope, move || work(state, rank));
        let others: Result<Vec<_>, _> = others.iter_mut().zip(1..).map(spawn).collect();
        let others =
            (others.inspect_err(|_| shared.abandon())).context("a rank's thread did not start")?;
        let first = work(first, 0);
        let others = others
            .into_iter()
            .map(|other| other.join().expect("no rank panics"));
        Ok([first].into_iter().chain(others).collect())
    })?;
    let is_cause = |outcome: &Result<T>| {
        outcome
            .as_ref()
            .is_err_and(|error| !error.is::<Abandoned>())
    };
    outcomes.swap_remove(outcomes.iter().position(is_cause).unwrap_or(0))
}

#[derive(Debug, thiserror::Error)]
#[error("another rank failed")]
struct Abandoned;

/// What the ranks share.
struct Shared {
    buffers: Vec<RwLock<Option<SendBuffer>>>,
    /// What each rank gave to the latest all-gather, and its result.
    contributions: Vec<Mutex<Vec<u32>>>,
    gathered: Mutex<Arc<[u32]>>,
    state: Mutex<BarrierState>,
    changed: Condvar,
}

#[derive(Default)]
struct BarrierState {
    arrivals: usize,
    is_abandoned: bool,
}

/// A rank's bytes and each rank's part of them, lent for as long as they are published.
struct SendBuffer(*const [u8], *const Parts);

// SAFETY: it stands for two shared slices of plain data.
unsafe impl Send for SendBuffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for SendBuffer {}

/// Unpublishes a send buffer, which waits for the ranks that are reading it.
struct SendGuard<'a>(&'a RwLock<Option<SendBuffer>>);

impl Drop for SendGuard<'_> {
    fn drop(&mut self) {
        *self.0.write().unwrap() = None;
    }
}

impl Shared {
    fn new(ranks: usize) -> Self {
        Self {
            buffers: (0..ranks).map(|_| RwLock::default()).collect(),
            contributions: (0..ranks).map(|_| Mutex::default()).collect(),
            gathered: Mutex::default(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// A barrier that a failure breaks.
    fn barrier(&self) -> Result<(), Abandoned> {
        let mut state = self.state.lock().unwrap();
        state.arrivals += 1;
        let needed = state.arrivals.next_multiple_of(self.buffers.len());
        if state.arrivals == needed {
            self.changed.notify_all();
        }
        let goes_on = |state: &mut BarrierState| state.arrivals < needed && !state.is_abandoned;
        let state = self.changed.wait_while(state, goes_on).unwrap();
        if state.is_abandoned {
            Err(Abandoned)
        } else {
            Ok(())
        }
    }

    fn abandon(&self) {
        self.state.lock().unwrap().is_abandoned = true;
        self.changed.notify_all();
    }
}

struct ThreadRank<'a> {
    shared: &'a Shared,
    rank: usize,
}

impl Collectives for ThreadRank<'_> {
    fn ranks(&self) -> usize {
        self.shared.buffers.len()
    }

    fn exchange(&self, from: &[u8], sends: &Parts, to: &mut [u8], receives: &Parts) -> Result<()> {
        let own = SendGuard(&self.shared.buffers[self.rank]);
        *own.0.write().unwrap() = Some(SendBuffer(ptr::from_ref(from), ptr::from_ref(sends)));
        self.shared.barrier()?;
        for (buffer, place) in self.shared.buffers.iter().zip(receives) {
            let buffer = buffer.read().unwrap();
            let &SendBuffer(bytes, parts) = buffer.as_ref().ok_or(Abandoned)?;
            // SAFETY: its owner's borrows last until it has unpublished the buffer, which this lock holds off.
            let (bytes, parts) = unsafe { (&*bytes, &*parts) };
            to[place.clone()].copy_from_slice(&bytes[parts[self.rank].clone()]);
        }
        self.barrier()
    }

    fn barrier(&self) -> Result<()> {
        Ok(self.shared.barrier()?)
    }

    fn all_gather(&self, own: &[u32]) -> Result<Arc<[u32]>> {
        let Shared {
            contributions,
            gathered,
            ..
        } = self.shared;
        own.clone_into(&mut contributions[self.rank].lock().unwrap());
        self.barrier()?;
        if self.rank == 0 {
            let mut all = Vec::with_capacity(self.ranks() * own.len());
            for words in contributions {
                all.extend_from_slice(&words.lock().unwrap());
            }
            *gathered.lock().unwrap() = all.into();
        }
        self.barrier()?;
        // It is not replaced until every rank has reached the next all-gather.
        Ok(gathered.lock().unwrap().clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn collectives_reach_every_rank() {
        let first = run(&mut [0, 1, 2], |&mut rank, comm| {
            assert_eq!(comm.all_reduce(&[rank, 5])?, [3, 15]);
            let greetings = comm.all_to_all(&[0, 1, 2].map(|to| 10 * rank + to))?;
            assert_eq!(greetings, [0, 10, 20].map(|from| from + rank));
            comm.all_gather(&[rank + 7])
        });
        assert_eq!(*first.unwrap(), [7, 8, 9]);
    }

    #[test]
    fn one_rank_that_fails_stops_the_rest_with_its_message() {
        let outcome = run(&mut [0, 1, 2, 3], |&mut rank, comm| {
            comm.barrier()?;
            anyhow::ensure!(rank != 2, "out of luck");
            comm.all_gather(&[rank])
        });
        assert_eq!(format!("{:#}", outcome.unwrap_err()), "rank 2: out of luck");
    }
}
