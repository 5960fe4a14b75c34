//! NPB's own method, which R. Benjamin Clay's report puts on a GPU as far as the exchange.
//!
//! Stages 1 and 2 surround an Allreduce of the buckets' sizes, on a device or on the host. Alltoall,
//! Alltoallv and stage 3 are always the host's.

mod device;
mod host;
mod kernels;

use std::ops::Range;

use anyhow::Result;
use copycost_common::{HostBuffer, Memory, poison};
use rayon::prelude::*;

use crate::{
    Class,
    buckets::{Buckets, count_to_rank, end_to_end, sum},
    clock::{Clock, Phase},
    collectives::all_to_all_v,
    generator::Edits,
    keys::Part,
    rank::{Context, Engine},
};
use device::OnDevice;
use host::OnHost;
pub use host::group;

/// For the user's own keys.
const USUAL_BUCKET_BITS: u32 = 10;

/// Where stages 1 and 2 run.
pub trait Grouper: Send {
    /// Groups the rank's keys by bucket, and returns how many each has.
    fn group(&mut self, edits: Edits, clock: &mut Clock) -> Result<Vec<u32>>;

    /// Each rank's buckets, given the keys in each over all ranks.
    fn assign(&mut self, totals: &[u32], clock: &mut Clock) -> Result<Vec<Range<usize>>>;

    fn grouped(&mut self, clock: &mut Clock) -> Result<&[u32]>;

    /// Poisons the grouped keys, between runs.
    fn poison(&mut self) -> Result<()>;
}

pub struct Textbook<'a, G> {
    part: Part<'a>,
    buckets: Buckets,
    grouper: G,
    received: Vec<u32>,
    ranks: Vec<u32>,
}

pub fn on_cpu(parts: Vec<Part<'_>>) -> Result<Vec<Textbook<'_, OnHost<'_>>>> {
    engines(parts, |_, part, buckets| Ok(OnHost::new(part, buckets)))
}

pub fn on_devices<'a>(
    parts: Vec<Part<'a>>,
    memory: &Memory,
) -> Result<Vec<Textbook<'a, OnDevice>>> {
    kernels::Counters::load(memory)?;
    engines(parts, |index, part, buckets| {
        Ok(OnDevice::new(part, buckets, &memory.gpus()[index], memory)?)
    })
}

fn engines<'a, G>(
    parts: Vec<Part<'a>>,
    grouper: impl Fn(usize, &Part<'a>, Buckets) -> Result<G>,
) -> Result<Vec<Textbook<'a, G>>> {
    let own: usize = parts.iter().map(|part| part.held().len()).sum();
    HostBuffer::<u32>::check_room("grouped and received keys", 2 * own as u128)?;
    let engine = |(index, part): (usize, Part<'a>)| {
        let bits = part
            .keys
            .class
            .map_or(USUAL_BUCKET_BITS, Class::bucket_bits);
        let buckets = Buckets::over(&part.keys.values, bits);
        Ok(Textbook {
            grouper: grouper(index, &part, buckets)?,
            part,
            buckets,
            received: Vec::new(),
            ranks: Vec::new(),
        })
    };
    parts.into_iter().enumerate().map(engine).collect()
}

impl<G: Grouper> Engine for Textbook<'_, G> {
    fn pass(&mut self, pass: usize, run: &mut Context) -> Result<()> {
        let rank = self.part.rank;
        let counts = self.grouper.group(self.part.edits(pass), &mut run.clock)?;
        let sums = run
            .comm
            .all_reduce(&[&counts[..], &self.part.probes()].concat())?;
        let (totals, &probes) = sums.split_last_chunk().expect("the probes travel too");
        run.clock.lap(Phase::Communication);

        let owned_by = self.grouper.assign(totals, &mut run.clock)?;
        let grouped = self.grouper.grouped(&mut run.clock)?;
        let sends = end_to_end(owned_by.iter().map(|owned| sum(&counts[owned.clone()])));
        let lengths: Vec<_> = sends.iter().map(|part| part.len() as u32).collect();
        let lengths = run.comm.all_to_all(&lengths)?;
        let receives = end_to_end(lengths.iter().map(|&length| length as usize));
        self.received.resize(sum(&lengths), 0);
        all_to_all_v(run.comm, grouped, &sends, &mut self.received, &receives)?;
        run.clock.lap(Phase::Communication);

        // Stage 1 reads each key twice, and writes it once.
        run.report.bytes_touched += 3 * size_of_val(grouped) as u64;
        run.report
            .exchange::<u32>(grouped.len() + self.received.len() - 2 * sends[rank].len());
        let values = self.buckets.values(&owned_by[rank]);
        run.report.own(&values);
        if self.part.keys.class.is_some() {
            self.rank(values, sum(&totals[..owned_by[rank].start]));
            run.report.probe(pass, probes, &self.ranks);
        } else {
            self.received.par_sort_unstable();
        }
        run.clock.lap(Phase::Host);
        Ok(())
    }

    fn words(&mut self) -> Result<&mut [u32]> {
        Ok(self
            .part
            .keys
            .class
            .map_or(&mut self.received, |_| &mut self.ranks))
    }

    fn poison_buffers(&mut self) -> Result<()> {
        poison(&mut self.received);
        self.grouper.poison()
    }
}

impl<G> Textbook<'_, G> {
    fn rank(&mut self, values: Range<u64>, keys_below: usize) {
        self.ranks.clear();
        self.ranks.resize((values.end - values.start) as usize, 0);
        for &key in &self.received {
            self.ranks[(key - values.start as u32) as usize] += 1;
        }
        count_to_rank(&mut self.ranks, keys_below as u32);
    }
}
