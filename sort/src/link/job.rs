//! Ranks as processes, which a launcher such as `mpirun` has started.

use std::ops::Range;

use anyhow::Result;
use copycost_common::Communicator;

use super::{Link, Parts, all_to_all_v};

/// This process's end of a job.
pub trait Job: Link + Communicator + Send + Sync {
    /// As [`Link::exchange`], between two ranges of a device's addresses.
    ///
    /// # Safety
    /// The job passes device memory. Both are allocations on this process's device, which is idle.
    unsafe fn exchange_on_device(
        &self,
        from: Range<u64>,
        sends: &Parts,
        to: Range<u64>,
        receives: &Parts,
    );
}

impl dyn Job {
    /// Hands the first rank's `take` the words of every rank in turn.
    pub fn funnel(&self, own: &[u32], mut take: impl FnMut(&[u32]) -> Result<()>) -> Result<()> {
        for (source, length) in self
            .all_gather(&[own.len() as u32])?
            .into_iter()
            .enumerate()
        {
            let only = |rank: usize, applies: bool| {
                let mut parts = vec![0..0; self.ranks()];
                parts[rank].end = if applies { length as usize } else { 0 };
                parts
            };
            let (sends, receives) = (
                only(0, self.index() == source),
                only(source, self.index() == 0),
            );
            let mut words = vec![0; receives[source].len()];
            all_to_all_v(self, own, &sends, &mut words, &receives)?;
            take(&words)?;
        }
        Ok(())
    }
}
