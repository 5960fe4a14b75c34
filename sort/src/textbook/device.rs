//! Stages 1 and 2 on a device, with one upload and one download of the keys in every pass.

use std::ops::Range;

use anyhow::Result;
use copycost_common::{Array, Gpu, HostBuffer, Input, Memory};

use super::{Grouper, kernels::Counters};
use crate::{
    buckets::Buckets,
    clock::{Clock, Phase},
    generator::Edits,
    keys::Part,
};

pub struct OnDevice {
    gpu: Gpu,
    keys: Input<u32>,
    held: Range<usize>,
    counters: Counters,
    grouped: Array<u32>,
    /// The keys in each bucket: first the rank's, and then everyone's.
    counts: Array<u32>,
    share_ends: Input<u32>,
    owned_ends: Array<u32>,
}

impl OnDevice {
    pub fn new(
        part: &Part,
        buckets: Buckets,
        gpu: &Gpu,
        memory: &Memory,
    ) -> copycost_common::Result<Self> {
        let (held, ranks) = (part.held(), part.shares.len());
        let share_ends = HostBuffer::new("ends of the shares", ranks, |ends| {
            (ends.iter_mut().zip(&*part.shares)).for_each(|(end, share)| *end = share.end as u32);
        })?;
        Ok(Self {
            gpu: gpu.clone(),
            counters: Counters::new(buckets, gpu, memory)?,
            grouped: memory.array_on("grouped keys", gpu, held.len())?,
            keys: memory.input_on(&part.keys.held, gpu, held.clone())?,
            held,
            counts: memory.array_on("counts", gpu, buckets.count())?,
            share_ends: memory.input_on(&share_ends, gpu, 0..ranks)?,
            owned_ends: memory.array_on("ends of the hands", gpu, ranks)?,
        })
    }
}

impl Grouper for OnDevice {
    fn group(&mut self, edits: Edits, clock: &mut Clock) -> Result<Vec<u32>> {
        let (gpu, keys, held) = (&self.gpu, &mut self.keys, &self.held);
        keys.forget();
        let uploaded = keys.read(gpu, held.clone())?;
        clock.lap_after(gpu, Phase::Transfer)?;

        let counts = self.counts.overwrite(gpu, ..)?;
        self.counters.count(uploaded, edits, counts)?;
        let keys = keys.read(gpu, held.clone())?;
        let grouped = self.grouped.overwrite(gpu, ..)?;
        self.counters.place(keys, edits, grouped)?;
        clock.lap_after(gpu, Phase::Kernel)?;
        // In Clay's version the Allreduce fetches these itself, so they count as communication.
        Ok(self.counts.host(..)?.to_vec())
    }

    fn assign(&mut self, totals: &[u32], clock: &mut Clock) -> Result<Vec<Range<usize>>> {
        let gpu = &self.gpu;
        self.counts.host_overwrite(..)?.copy_from_slice(totals);
        let (totals, share_ends) = (self.counts.read(gpu, ..)?, self.share_ends.read(gpu, ..)?);
        clock.lap_after(gpu, Phase::Communication)?;

        self.counters
            .assign(totals, share_ends, self.owned_ends.overwrite(gpu, ..)?)?;
        clock.lap_after(gpu, Phase::Kernel)?;
        let mut first = 0;
        let owned = |&end: &u32| std::mem::replace(&mut first, end as usize)..end as usize;
        Ok(self.owned_ends.host(..)?.iter().map(owned).collect())
    }

    fn grouped(&mut self, clock: &mut Clock) -> Result<&[u32]> {
        let grouped = self.grouped.host(..)?;
        clock.lap(Phase::Transfer);
        Ok(grouped)
    }

    fn poison(&mut self) -> Result<()> {
        Ok(self.grouped.take(|_| ())?)
    }
}
