//! Ranks as threads of one process, which copy straight from each other's buffers.

use std::{
    panic::{self, AssertUnwindSafe},
    ptr,
    sync::{Condvar, Mutex, RwLock},
    thread,
};

use anyhow::{Context, Result};

use super::{Link, Parts};

/// Runs `work` on each rank at once, and returns the first one's result. If any fails, all stop,
/// and the error is that rank's.
pub fn run<R: Send, T: Send>(
    ranks: &mut [R],
    work: impl Fn(&mut R, &dyn Link) -> Result<T> + Sync,
) -> Result<T> {
    let board = &Board::new(ranks.len());
    let work = &|state: &mut R, rank| {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(state, &Seat { board, rank })));
        if !matches!(outcome, Ok(Ok(_))) {
            board.abandon();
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
            (others.inspect_err(|_| board.abandon())).context("a rank's thread did not start")?;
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
struct Board {
    offers: Vec<RwLock<Option<Offer>>>,
    meeting: Mutex<Meeting>,
    changed: Condvar,
}

#[derive(Default)]
struct Meeting {
    arrivals: usize,
    is_abandoned: bool,
}

/// A rank's bytes and each rank's part of them, lent for as long as they are on the board.
struct Offer(*const [u8], *const Parts);

// SAFETY: it stands for two shared slices of plain data.
unsafe impl Send for Offer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Offer {}

/// Takes an offer back, which waits for those who are reading it.
struct Withdrawal<'a>(&'a RwLock<Option<Offer>>);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        *self.0.write().unwrap() = None;
    }
}

impl Board {
    fn new(ranks: usize) -> Self {
        Self {
            offers: (0..ranks).map(|_| RwLock::default()).collect(),
            meeting: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// A barrier that a failure breaks.
    fn meet(&self) -> Result<(), Abandoned> {
        let mut meeting = self.meeting.lock().unwrap();
        meeting.arrivals += 1;
        let needed = meeting.arrivals.next_multiple_of(self.offers.len());
        if meeting.arrivals == needed {
            self.changed.notify_all();
        }
        let goes_on = |meeting: &mut Meeting| meeting.arrivals < needed && !meeting.is_abandoned;
        let meeting = self.changed.wait_while(meeting, goes_on).unwrap();
        if meeting.is_abandoned {
            Err(Abandoned)
        } else {
            Ok(())
        }
    }

    fn abandon(&self) {
        self.meeting.lock().unwrap().is_abandoned = true;
        self.changed.notify_all();
    }
}

struct Seat<'a> {
    board: &'a Board,
    rank: usize,
}

impl Link for Seat<'_> {
    fn ranks(&self) -> usize {
        self.board.offers.len()
    }

    fn exchange(&self, from: &[u8], sends: &Parts, to: &mut [u8], receives: &Parts) -> Result<()> {
        let own = Withdrawal(&self.board.offers[self.rank]);
        *own.0.write().unwrap() = Some(Offer(ptr::from_ref(from), ptr::from_ref(sends)));
        self.board.meet()?;
        for (offer, place) in self.board.offers.iter().zip(receives) {
            let offer = offer.read().unwrap();
            let &Offer(bytes, parts) = offer.as_ref().ok_or(Abandoned)?;
            // SAFETY: its owner's borrows last until it has withdrawn the offer, which this lock holds off.
            let (bytes, parts) = unsafe { (&*bytes, &*parts) };
            to[place.clone()].copy_from_slice(&bytes[parts[self.rank].clone()]);
        }
        self.barrier()
    }

    fn barrier(&self) -> Result<()> {
        Ok(self.board.meet()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn collectives_reach_every_rank() {
        let first = run(&mut [0, 1, 2], |&mut rank, link| {
            assert_eq!(link.all_reduce(&[rank, 5])?, [3, 15]);
            let greetings = link.all_to_all(&[0, 1, 2].map(|to| 10 * rank + to))?;
            assert_eq!(greetings, [0, 10, 20].map(|from| from + rank));
            link.all_gather(&[rank + 7])
        });
        assert_eq!(first.unwrap(), [7, 8, 9]);
    }

    #[test]
    fn one_rank_that_fails_stops_the_rest_with_its_message() {
        let outcome = run(&mut [0, 1, 2, 3], |&mut rank, link| {
            link.barrier()?;
            anyhow::ensure!(rank != 2, "out of luck");
            link.all_gather(&[rank])
        });
        assert_eq!(format!("{:#}", outcome.unwrap_err()), "rank 2: out of luck");
    }
}
