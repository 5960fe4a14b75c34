//! The collective calls, over threads or over MPI. Every rank makes the same calls in the same order.

pub mod job;
pub mod launcher;
#[cfg(feature = "mpi")]
mod mpi;
pub mod threads;

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use bytemuck::Pod;

use crate::buckets::end_to_end;

/// For each rank, what goes to it or where what comes from it belongs.
pub type Parts = [Range<usize>];

/// One rank's collective calls. By default, they are built on `exchange` and `all_gather`.
pub trait Collectives {
    fn ranks(&self) -> usize;

    /// Alltoallv, in bytes.
    fn exchange(&self, from: &[u8], sends: &Parts, to: &mut [u8], receives: &Parts) -> Result<()>;

    fn barrier(&self) -> Result<()> {
        self.all_gather(&[]).map(drop)
    }

    /// Every rank's words, one after another. Ranks in one process share them, or memory would grow with the square of the ranks.
    fn all_gather(&self, own: &[u32]) -> Result<Arc<[u32]>>;

    /// The sum of each word over the ranks.
    fn all_reduce(&self, own: &[u32]) -> Result<Vec<u32>> {
        Ok(column_sums(&self.all_gather(own)?, own.len()))
    }

    /// Gives each rank one word, and returns one from each.
    fn all_to_all(&self, own: &[u32]) -> Result<Vec<u32>> {
        let (mut theirs, parts) = (vec![0; own.len()], end_to_end(own.iter().map(|_| 1)));
        all_to_all_v(self, own, &parts, &mut theirs, &parts)?;
        Ok(theirs)
    }
}

/// [`Collectives::exchange`], in items.
pub fn all_to_all_v<T: Pod>(
    comm: &(impl Collectives + ?Sized),
    from: &[T],
    sends: &Parts,
    to: &mut [T],
    receives: &Parts,
) -> Result<()> {
    let (from, to) = (bytemuck::cast_slice(from), bytemuck::cast_slice_mut(to));
    comm.exchange(from, &in_bytes::<T>(sends), to, &in_bytes::<T>(receives))
}

pub fn in_bytes<T>(parts: &Parts) -> Vec<Range<usize>> {
    let bytes = |part: &Range<usize>| part.start * size_of::<T>()..part.end * size_of::<T>();
    parts.iter().map(bytes).collect()
}

pub fn column_sums(rows: &[u32], width: usize) -> Vec<u32> {
    let mut sums = vec![0; width];
    for row in rows.chunks(width) {
        sums.iter_mut()
            .zip(row)
            .for_each(|(sum, word)| *sum += word);
    }
    sums
}
