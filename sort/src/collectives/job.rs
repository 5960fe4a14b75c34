//! Ranks as processes, which a launcher such as `mpirun` has started.

use std::ops::Range;

use anyhow::Result;
use copycost_common::Communicator;

use super::{Collectives, Parts, all_to_all_v};

/// This process's rank in an MPI job.
pub trait Job: Collectives + Communicator + Send + Sync {
    /// As [`Collectives::exchange`], between two ranges of a device's addresses.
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
    /// Gathers to rank 0, whose `take` gets the words of one rank at a time.
    pub fn gather_to_root(
        &self,
        own: &[u32],
        mut take: impl FnMut(&[u32]) -> Result<()>,
    ) -> Result<()> {
        let lengths = self.all_gather(&[own.len() as u32])?;
        for (source, &length) in lengths.iter().enumerate() {
            let only = |rank: usize, applies: bool| {
                let mut parts = vec![0..0; self.ranks()];
                parts[rank].end = if applies { length as usize } else { 0 };
                parts
            };
            let sends = only(0, self.index() == source);
            let receives = only(source, self.index() == 0);
            let mut words = vec![0; receives[source].len()];
            all_to_all_v(self, own, &sends, &mut words, &receives)?;
            take(&words)?;
        }
        Ok(())
    }
}
