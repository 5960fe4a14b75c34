//! One device's part in sorting a user's keys: a radix sort from the least digit, after an exchange by the greatest.

use std::ops::Range;

use anyhow::Result;
use copycost_common::{Array, Gpu, Memory, Resident, Scratch, View};

use super::{
    exchange::Exchange,
    kernels::radix::{DIGIT_BITS, Digit, Radix},
    plan::Plan,
};
use crate::{
    buckets::Buckets,
    clock::Phase,
    collectives::job::Job,
    keys::Part,
    rank::{Context, Engine, Report},
};

pub struct Sorter<'a> {
    part: Part<'a>,
    gpu: Gpu,
    buckets: Buckets,
    keys: Resident<u32>,
    radix: Radix,
    counts: Array<u32>,
    exchange: Exchange<u32>,
    /// The keys go from one to the other with each digit.
    buffers: [Scratch<u32>; 2],
    /// Has room for exactly the keys that the rank comes to own.
    sorted: Array<u32>,
    assigned: usize,
}

pub fn sorters<'a>(
    parts: Vec<Part<'a>>,
    memory: &Memory,
    job: Option<&'static dyn Job>,
) -> Result<Vec<Sorter<'a>>> {
    let Part { keys, shares, .. } = parts[0].clone();
    let buckets = Buckets::over(&keys.values, DIGIT_BITS);
    let capacities = keys.capacities(buckets, &shares);
    let own = |rank: usize| shares[rank].len();
    let exchanges = Exchange::open(&parts, own, |rank| capacities[rank], memory, job)?;
    Radix::load(memory)?;

    let sorter = |(part, exchange): (Part<'a>, Exchange<_>)| {
        let gpu = &exchange.gpu.clone();
        let assigned = capacities[part.rank];
        let buffer = || memory.scratch("keys between digits", gpu, assigned.max(part.held().len()));
        Ok(Sorter {
            gpu: gpu.clone(),
            buckets,
            buffers: [buffer()?, buffer()?],
            keys: memory.resident(&keys.held, gpu, part.held())?,
            radix: Radix::new(gpu, memory)?,
            counts: memory.array_on("counts", gpu, buckets.count())?,
            exchange,
            sorted: memory.array_on("sorted keys", gpu, assigned)?,
            assigned,
            part,
        })
    };
    parts.into_iter().zip(exchanges).map(sorter).collect()
}

impl Engine for Sorter<'_> {
    fn begin(&mut self) -> Result<()> {
        self.keys.fetch()?;
        Ok(self.gpu.wait()?)
    }

    fn pass(&mut self, _: usize, run: &mut Context) -> Result<()> {
        let owned = if run.comm.ranks() == 1 {
            self.gpu
                .transfer(self.keys.read()?, self.buffers[0].write())?;
            0..self.buckets.count()
        } else {
            self.exchange(run)?
        };
        let values = self.buckets.values(&owned);
        run.report.own(&values);
        if self.assigned > 0 {
            self.sort(&values)?;
        }
        Ok(run.clock.lap_after(&self.gpu, Phase::Kernel)?)
    }

    fn end(&mut self, report: &mut Report) -> Result<()> {
        let sorted = self.sorted.host(..)?;
        report.bytes_touched += (size_of_val(self.part.own()) + size_of_val(sorted)) as u64;
        Ok(())
    }

    fn words(&mut self) -> Result<&mut [u32]> {
        Ok(self.sorted.host_mut(..)?)
    }

    fn poison_buffers(&mut self) -> Result<()> {
        self.exchange.poison()
    }
}

impl Sorter<'_> {
    /// Leaves the keys of this rank's buckets in the first buffer, and returns those buckets.
    fn exchange(&mut self, run: &mut Context) -> Result<Range<usize>> {
        let Self {
            gpu,
            radix,
            buffers: [own, grouped],
            ..
        } = self;
        let digit = Digit::new(self.buckets.least, self.buckets.shift);
        radix.count(self.keys.read()?, digit)?;
        let share = grouped.write_part(..self.part.held().len());
        radix.scatter(self.keys.read()?, digit, share)?;
        gpu.transfer(radix.counts(), self.counts.overwrite(gpu, ..)?)?;
        let counts = self.counts.host(..)?;
        run.clock.lap(Phase::Kernel);

        let plan = Plan::agree(&self.part, counts, 1, run.comm)?;
        let route = plan.route();
        run.clock.lap(Phase::Communication);
        let received = route.received();
        let kept = grouped.read_part(route.kept.clone());
        gpu.transfer(kept, own.write_part(received..self.assigned))?;
        let collect = |inbox: View<u32>| gpu.transfer(inbox, own.write_part(..received));
        self.exchange.run(grouped, &route, run, collect)?;
        run.report.bytes_touched += run.report.exchange::<u32>(route.sent_and_received());
        Ok(plan.owned())
    }

    /// Sorts by only those digits in which the values differ.
    fn sort(&mut self, values: &Range<u64>) -> Result<()> {
        let width = values.end - values.start;
        let bits = width.next_power_of_two().ilog2().max(1);
        for shift in (0..bits).step_by(DIGIT_BITS as usize) {
            let [from, spare] = &mut self.buffers;
            let digit = Digit::new(values.start as u32, shift);
            let to = match shift + DIGIT_BITS < bits {
                true => spare.write_part(..self.assigned),
                false => self.sorted.overwrite(&self.gpu, ..)?,
            };
            self.radix.count(from.read_part(..self.assigned), digit)?;
            self.radix
                .scatter(from.read_part(..self.assigned), digit, to)?;
            self.buffers.swap(0, 1);
        }
        Ok(())
    }
}
