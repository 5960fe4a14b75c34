//! A run: what each rank does in it, whatever its engine, and on threads or under MPI.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use copycost_common::{Solver, WorkCounters, poison};

use crate::{
    answer::Answer,
    class::{PASSES, PROBES},
    clock::{Clock, Laps, slowest},
    collectives::{Collectives, job::Job, threads},
};

/// One rank's implementation of a pass: a variant, on a device or on the CPU.
pub trait Engine: Send {
    /// What precedes the benchmark's clock.
    fn begin(&mut self) -> Result<()> {
        Ok(())
    }

    /// Passes count from 1. The last one leaves no work queued.
    fn pass(&mut self, pass: usize, run: &mut Context) -> Result<()>;

    /// What follows the benchmark's clock: bringing the answer to the host.
    fn end(&mut self, _: &mut Report) -> Result<()> {
        Ok(())
    }

    /// Its part of [`Answer::words`].
    fn words(&mut self) -> Result<&mut [u32]>;

    /// Poisons the other host memory that could carry keys or ranks over to the next run.
    fn poison_buffers(&mut self) -> Result<()>;
}

/// What a rank has for the length of one run.
pub struct Context<'a> {
    pub comm: &'a dyn Collectives,
    pub clock: Clock,
    pub report: Report,
}

/// What a rank tells the others when a run is over.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Report {
    values: [u64; 2],
    /// In each pass, the ranks of the probes that it owned, and zero for the others.
    pub probes: [[u32; PROBES]; PASSES],
    /// In the arrays that the backend places.
    pub bytes_touched: u64,
    bytes_exchanged: u64,
    laps: Laps,
}

impl Report {
    pub fn own(&mut self, values: &Range<u64>) {
        self.values = [values.start, values.end];
    }

    /// Counts what goes to other ranks, and what comes from them.
    pub fn exchange<T>(&mut self, items: usize) -> u64 {
        let bytes = (items * size_of::<T>()) as u64;
        self.bytes_exchanged += bytes;
        bytes
    }

    /// Looks the probes up in the ranks of the values that it owns.
    pub fn probe(&mut self, pass: usize, keys: [u32; PROBES], ranks: &[u32]) {
        let rank_of = |key: u32| ranks.get(u64::from(key).checked_sub(self.values[0])? as usize);
        self.probes[pass - 1] = keys.map(|key| *rank_of(key).unwrap_or(&0));
    }
}

/// Drives this process's engines: the one of a job's rank, or all of them, each on a thread.
pub fn solver<'a, E: Engine + 'a>(
    engines: Vec<E>,
    passes: usize,
    job: Option<&'static dyn Job>,
) -> Solver<'a, Answer> {
    let run = move |(engines, reports): &mut (Vec<E>, Vec<Report>)| {
        let words = match job {
            Some(job) => run(&mut engines[0], passes, job)?,
            None => threads::run(engines, |engine, comm| run(engine, passes, comm))?,
        };
        let each = bytemuck::cast_slice::<_, u8>(&words).chunks(size_of::<Report>());
        *reports = each.map(bytemuck::pod_read_unaligned).collect();
        let sum = |of: fn(&Report) -> u64| reports.iter().map(of).sum();
        let mut counters = WorkCounters::new(passes as u64, sum(|report| report.bytes_touched))
            .exchanging(sum(|report| report.bytes_exchanged));
        let laps: Vec<_> = reports.iter().map(|report| report.laps).collect();
        counters.timers = Some(slowest(&laps));
        Ok(counters)
    };
    let take = |(engines, reports): &mut (Vec<E>, Vec<Report>)| {
        let mut words = Vec::new();
        for engine in engines {
            let own = engine.words()?;
            words.extend_from_slice(own);
            poison(own);
            engine.poison_buffers()?;
        }
        let owned = |report: &Report| report.values[0]..report.values[1];
        let rank = |pass: usize, probe: usize| {
            let parts = reports.iter().map(|report| report.probes[pass][probe]);
            parts.fold(0, u32::wrapping_add)
        };
        Ok(Answer {
            owned: reports.iter().map(owned).collect(),
            probes: std::array::from_fn(|pass| std::array::from_fn(|probe| rank(pass, probe))),
            words,
        })
    };
    Solver::in_place((engines, Vec::new()), run, take)
}

/// Returns the words of every rank's report.
fn run(engine: &mut impl Engine, passes: usize, comm: &dyn Collectives) -> Result<Arc<[u32]>> {
    engine.begin()?;
    comm.barrier()?;
    let (report, clock) = (Report::zeroed(), Clock::start());
    let mut context = Context {
        comm,
        clock,
        report,
    };
    for pass in 1..=passes {
        engine.pass(pass, &mut context)?;
    }
    let mut report = context.report;
    report.laps = context.clock.laps;
    engine.end(&mut report)?;
    comm.all_gather(bytemuck::cast_slice(&[report]))
}
