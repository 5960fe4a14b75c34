//! The benchmark on one core for each rank. Half-size keys are grouped, and a rank's own never move again.

use anyhow::Result;
use copycost_common::{HostBuffer, poison};

use super::{buckets_of, plan::Plan};
use crate::{
    Class,
    buckets::{Buckets, count_to_rank, end_to_end, sum},
    clock::{Clock, Phase},
    collectives::{Collectives, all_to_all_v},
    keys::Part,
    rank::{Engine, Report},
    textbook::group,
};

pub struct OnCpu<'a> {
    part: Part<'a>,
    buckets: Buckets,
    grouped: Vec<u16>,
    inbox: Vec<u16>,
    ranks: Vec<u32>,
}

pub fn on_cpu<'a>(class: Class, parts: Vec<Part<'a>>) -> Result<Vec<OnCpu<'a>>> {
    let own: usize = parts.iter().map(|part| part.held().len()).sum();
    HostBuffer::<u16>::check_room("grouped and received keys", 2 * own as u128)?;
    let engine = |part: Part<'a>| OnCpu {
        buckets: buckets_of(class, part.keys),
        grouped: vec![0; part.held().len()],
        inbox: Vec::new(),
        ranks: Vec::new(),
        part,
    };
    Ok(parts.into_iter().map(engine).collect())
}

impl Engine for OnCpu<'_> {
    fn pass(
        &mut self,
        pass: usize,
        comm: &dyn Collectives,
        clock: &mut Clock,
        report: &mut Report,
    ) -> Result<()> {
        let Self {
            part,
            buckets,
            grouped,
            inbox,
            ranks,
        } = self;
        let width = 1 << buckets.shift;
        let counts = group(part.own(), part.edits(pass), *buckets, grouped, |key| {
            (key & (width - 1)) as u16
        });
        clock.lap(Phase::Host);

        let plan = Plan::agree(part, &counts, 1, comm)?;
        let (owned, route) = (plan.owned(), plan.route());
        inbox.resize(route.received(), 0);
        all_to_all_v(comm, grouped, &route.sends, inbox, &route.receives)?;
        clock.lap(Phase::Communication);

        let (own, runs) = (
            end_to_end(counts.iter().map(|&count| count as usize)),
            plan.runs(),
        );
        ranks.resize(owned.len() * width as usize, 0);
        // A bucket at a time, so that its counters stay in the cache.
        for (index, (bucket, counters)) in owned
            .clone()
            .zip(ranks.chunks_mut(width as usize))
            .enumerate()
        {
            counters.fill(0);
            let sent = runs.iter().skip(index).step_by(owned.len());
            let sent = sent.map(|run| &inbox[run.first_item as usize..][..run.keys as usize]);
            for keys in sent.chain([&grouped[own[bucket].clone()]]) {
                keys.iter().for_each(|&key| counters[usize::from(key)] += 1);
            }
            count_to_rank(counters, sum(&plan.totals[..bucket]) as u32);
        }
        report.own(&buckets.values(&owned));
        report.probe(pass, plan.probes, ranks);
        report.bytes_touched += 2 * size_of_val(part.own()) as u64;
        report.exchange::<u16>(route.sent_and_received());
        clock.lap(Phase::Host);
        Ok(())
    }

    fn words(&mut self) -> Result<&mut [u32]> {
        Ok(&mut self.ranks)
    }

    fn poison_buffers(&mut self) -> Result<()> {
        poison(&mut self.grouped);
        poison(&mut self.inbox);
        Ok(())
    }
}
