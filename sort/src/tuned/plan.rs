//! Stage 2. One Allgather tells every rank all counts, from which each works out the whole exchange.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use cust_core::DeviceCopy;

use crate::{
    buckets::{assign, end_to_end, sum},
    class::PROBES,
    collectives::{Collectives, column_sums},
    keys::Part,
};

pub struct Plan {
    rank: usize,
    /// For each rank, its count in every bucket and then its probes.
    messages: Arc<[u32]>,
    owned_by: Vec<Range<usize>>,
    pub totals: Vec<u32>,
    pub probes: [u32; PROBES],
    /// Keys travel in items of so many, and each bucket's keys start a new item.
    keys_per_item: u32,
}

/// One rank's part in the exchange, in items. It sends nothing to itself.
pub struct Route {
    /// Within its own items, which lie bucket by bucket.
    pub sends: Vec<Range<usize>>,
    /// The items that stay.
    pub kept: Range<usize>,
    /// Within its inbox.
    pub receives: Vec<Range<usize>>,
    /// Where its items start in each rank's inbox.
    pub slots: Vec<usize>,
}

impl Route {
    pub fn received(&self) -> usize {
        self.receives[self.receives.len() - 1].end
    }

    pub fn sent_and_received(&self) -> usize {
        self.sends.iter().map(Range::len).sum::<usize>() + self.received()
    }
}

/// The keys that one other rank has sent for one bucket. Mirrors kernels/rank.cu.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Run {
    pub first_item: u32,
    pub keys: u32,
    /// That rank's keys in all lower buckets.
    pub below: u32,
}

impl Plan {
    pub fn agree(
        part: &Part,
        counts: &[u32],
        keys_per_item: u32,
        comm: &dyn Collectives,
    ) -> Result<Self> {
        let messages = comm.all_gather(&[counts, &part.probes()].concat())?;
        let sums = column_sums(&messages, counts.len() + PROBES);
        let (totals, &probes) = sums.split_last_chunk().expect("the probes travel too");
        Ok(Self {
            rank: part.rank,
            messages,
            owned_by: assign(totals, &part.shares),
            totals: totals.into(),
            probes,
            keys_per_item,
        })
    }

    /// This rank's buckets.
    pub fn owned(&self) -> Range<usize> {
        self.owned_by[self.rank].clone()
    }

    pub fn route(&self) -> Route {
        let slot = |to| (0..self.rank).map(|from| self.travelling(from, to)).sum();
        Route {
            slots: (0..self.owned_by.len()).map(slot).collect(),
            ..self.route_without_slots()
        }
    }

    /// For Alltoallv, which needs none. Over all ranks, their cost grows with the cube of the ranks.
    pub fn route_without_slots(&self) -> Route {
        let ranks = || 0..self.owned_by.len();
        let mut sends = end_to_end(ranks().map(|to| self.items(self.rank, to)));
        Route {
            kept: std::mem::take(&mut sends[self.rank]),
            sends,
            receives: end_to_end(ranks().map(|from| self.travelling(from, self.rank))),
            slots: Vec::new(),
        }
    }

    fn travelling(&self, from: usize, to: usize) -> usize {
        if from == to { 0 } else { self.items(from, to) }
    }

    /// For each other rank, a run for each of this one's buckets.
    pub fn runs(&self) -> Vec<Run> {
        let (mut runs, mut first_item) = (Vec::new(), 0);
        for from in (0..self.owned_by.len()).filter(|&from| from != self.rank) {
            let counts = self.counts(from);
            let mut below = sum(&counts[..self.owned().start]) as u32;
            for &keys in &counts[self.owned()] {
                runs.push(Run {
                    first_item,
                    keys,
                    below,
                });
                first_item += keys.div_ceil(self.keys_per_item);
                below += keys;
            }
        }
        runs
    }

    fn counts(&self, rank: usize) -> &[u32] {
        &self.messages[rank * (self.totals.len() + PROBES)..][..self.totals.len()]
    }

    fn items(&self, from: usize, to: usize) -> usize {
        let counts = self.counts(from)[self.owned_by[to].clone()].iter();
        counts
            .map(|keys| keys.div_ceil(self.keys_per_item) as usize)
            .sum()
    }
}
