//! Ranks as processes, which a launcher such as `mpirun` has started.

use std::{env, ops::Range, sync::OnceLock};

use anyhow::{Result, ensure};
use copycost_common::Communicator;

use super::{Link, Parts, all_to_all_v};

static JOINED: OnceLock<Box<dyn Job>> = OnceLock::new();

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

/// Runs `work`, within the job if a launcher started this process.
pub fn join(work: impl FnOnce(Option<&dyn Communicator>) -> Result<()>) -> Result<()> {
    #[cfg(feature = "mpi")]
    if launched().is_some() {
        return super::mpi::within(|world| work(Some(&**JOINED.get_or_init(|| Box::new(world)))));
    }
    present()?;
    work(None)
}

/// The job that this process has joined. One of several that has not would only repeat the others' work.
pub fn present() -> Result<Option<&'static dyn Job>> {
    let remedy = match cfg!(feature = "mpi") {
        true => "only `copycost sort` itself can join them",
        false => "this build has no MPI; build it with --features mpi, or use --ranks",
    };
    let (job, processes) = (JOINED.get(), launched().unwrap_or(1));
    ensure!(
        job.is_some() || processes == 1,
        "a launcher started {processes} processes, but {remedy}"
    );
    Ok(job.map(|job| &**job))
}

/// How many processes were started by Open MPI, by MPICH and its kin, or by Slurm with PMIx.
fn launched() -> Option<usize> {
    let count = |name| env::var(name).ok()?.parse().ok();
    let slurm = || count("PMIX_RANK").and(count("SLURM_STEP_NUM_TASKS"));
    count("OMPI_COMM_WORLD_SIZE")
        .or(count("PMI_SIZE"))
        .or_else(slurm)
}
