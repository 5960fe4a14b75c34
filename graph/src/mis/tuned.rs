//! Rounds on the device, with a byte of status for each vertex and low degrees first, after ECL-MIS
//! (Burtscher, Devale, Azimi, Jaiganesh and Powers, 2018).
//!
//! Each device decides all that it can alone, and only then sends the others the statuses of its border vertices.

use copycost_common::{Memory, Result, WorkCounters};

use super::{
    kernels::tuned::{self as kernels, Shard},
    order::Order,
};
use crate::{
    Neighbours,
    parts::{Parts, border::Border},
};

pub struct Tuned {
    parts: Parts,
    shards: Vec<Shard>,
    border: Option<Border>,
    order: Order,
}

impl Tuned {
    pub fn new(neighbours: &Neighbours, order: Order, memory: &Memory) -> Result<Self> {
        kernels::load(memory)?;
        let parts = Parts::new(neighbours, memory)?;
        let shard = |part| Shard::new(part, parts.vertices, memory);
        Ok(Self {
            shards: parts.all.iter().map(shard).collect::<Result<_>>()?,
            border: Border::new::<Shard>(&parts, memory)?,
            parts,
            order,
        })
    }

    pub fn run(&mut self) -> Result<WorkCounters> {
        self.parts.begin()?;
        for shard in &mut self.shards {
            shard.classify(&mut self.parts)?;
        }
        if let Some(border) = &mut self.border {
            border.begin(&mut self.parts)?;
        }
        self.exchange()?;
        self.settle()?;
        while self.exchange()? {
            self.settle()?;
        }
        self.shards.iter_mut().try_for_each(Shard::send_members)?;

        let exchanged = self.border.as_ref().map_or(0, |b| b.bytes_exchanged);
        let mut counters = self.parts.counters(exchanged)?;
        for shard in &mut self.shards {
            counters.bytes_touched += size_of_val(shard.members.host(..)?) as u64;
        }
        Ok(counters)
    }

    pub fn take_members(&mut self) -> Result<Vec<bool>> {
        let mut members = Vec::with_capacity(self.parts.vertices);
        for shard in &mut self.shards {
            shard.take_members(&mut members)?;
        }
        Ok(members)
    }

    fn settle(&mut self) -> Result<()> {
        let mut shards = self.shards.iter_mut();
        shards.try_for_each(|shard| shard.settle(&mut self.parts, self.order))
    }

    /// Returns whether any device sent a message.
    fn exchange(&mut self) -> Result<bool> {
        let border = self.border.as_mut();
        border.map_or(Ok(false), |border| border.exchange(&mut self.shards))
    }
}
