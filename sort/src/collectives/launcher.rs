//! Joining the job of a launcher such as `mpirun`, if one started this process.

use std::{env, sync::OnceLock};

use anyhow::{Result, ensure};
use copycost_common::Communicator;

use super::job::Job;

static JOINED: OnceLock<Box<dyn Job>> = OnceLock::new();

/// Runs `work`, within the job if a launcher started this process.
pub fn join(work: impl FnOnce(Option<&dyn Communicator>) -> Result<()>) -> Result<()> {
    #[cfg(feature = "mpi")]
    if let Some(processes) = launched() {
        return super::mpi::within(|world| {
            let job = &**JOINED.get_or_init(|| Box::new(world));
            // A library that does not know the launcher makes each process a job of its own.
            ensure!(
                job.ranks() == processes,
                "a launcher started {processes} processes, but MPI joined {}; use the mpirun of the \
                 library that copycost was built with, or an `srun --mpi` that it supports",
                job.ranks()
            );
            work(Some(job))
        });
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

/// How many processes were started by Open MPI, by MPICH and its kin, or by Slurm.
fn launched() -> Option<usize> {
    let count = |name| env::var(name).ok()?.parse().ok();
    // Without PMIx, a lone task needs no MPI, and nor does a command typed into `srun --pty`.
    let is_job = |&tasks: &usize| {
        count("PMIX_RANK").is_some() || (tasks > 1 && env::var_os("SLURM_PTY_PORT").is_none())
    };
    let slurm = || count("SLURM_STEP_NUM_TASKS").filter(is_job);
    count("OMPI_COMM_WORLD_SIZE")
        .or(count("PMI_SIZE"))
        .or_else(slurm)
}
