//! The textbook exchange, from Kristi Belcher's thesis "Multi-GPU Parallelization of Irregular
//! Algorithms" (2016). In each round every device gets the whole status array, works on its own
//! vertices and sends the whole array back. The host merges them, until a round changes nothing.

use copycost_common::{Array, Kernel, Memory, Pod, Result, WorkCounters};
use rayon::prelude::*;

use super::{Part, Parts, take};
use crate::Neighbours;

/// A smaller task would take less time than waking a thread for it.
pub const STATUSES_PER_TASK: usize = 1 << 16;

/// An algorithm that works in such rounds.
pub trait Rounds: Sync {
    type Status: Pod + PartialEq;
    /// The kernels that a round launches.
    const KERNELS: &'static [Kernel];

    fn first_status(&self, vertex: usize) -> Self::Status;

    /// Launches a device's work on `statuses`, which has an item for every vertex.
    fn round(
        &self,
        part: &Part,
        parts: &mut Parts,
        statuses: &mut Array<Self::Status>,
    ) -> Result<()>;

    /// Whichever of two devices' statuses for a vertex is nearer to the final one.
    fn merge(ours: Self::Status, theirs: Self::Status) -> Self::Status;
}

pub struct Merging<R: Rounds> {
    rounds: R,
    parts: Parts,
    by_part: Vec<(Part, Array<R::Status>)>,
    merged: Vec<R::Status>,
}

impl<R: Rounds> Merging<R> {
    pub fn new(rounds: R, neighbours: &Neighbours, memory: &Memory) -> Result<Self> {
        memory.load_all(R::KERNELS)?;
        let parts = Parts::new(neighbours, memory)?;
        let with_array =
            |part: &Part| Ok((part.clone(), memory.array("statuses", parts.vertices)?));
        Ok(Self {
            rounds,
            by_part: parts.all.iter().map(with_array).collect::<Result<_>>()?,
            merged: vec![bytemuck::Zeroable::zeroed(); parts.vertices],
            parts,
        })
    }

    pub fn run(&mut self) -> Result<WorkCounters> {
        self.parts.begin()?;
        let statuses = self.merged.par_iter_mut().with_min_len(STATUSES_PER_TASK);
        (statuses.enumerate())
            .for_each(|(vertex, status)| *status = self.rounds.first_status(vertex));
        let mut rounds = 1;
        while self.round()? {
            rounds += 1;
        }

        let one_way = rounds * (self.by_part.len() * size_of_val(&*self.merged)) as u64;
        let touched = self.parts.counters(one_way)?.bytes_touched;
        Ok(WorkCounters::new(rounds, touched).exchanging(2 * one_way))
    }

    pub fn take_statuses(&mut self) -> impl Iterator<Item = R::Status> {
        self.merged.iter_mut().map(take)
    }

    /// Returns whether anything changed.
    fn round(&mut self) -> Result<bool> {
        for (part, statuses) in &mut self.by_part {
            let copy = statuses
                .host_overwrite(..)?
                .par_chunks_mut(STATUSES_PER_TASK);
            copy.zip(self.merged.par_chunks(STATUSES_PER_TASK))
                .for_each(|(copy, merged)| copy.copy_from_slice(merged));
            self.rounds.round(part, &mut self.parts, statuses)?;
            statuses.send_to_host(..)?;
        }
        let mut changed = false;
        for (_, statuses) in &mut self.by_part {
            let theirs = statuses.host(..)?.par_chunks(STATUSES_PER_TASK);
            let chunks = self.merged.par_chunks_mut(STATUSES_PER_TASK).zip(theirs);
            changed |= chunks.map(merge_chunk::<R>).reduce(|| false, |a, b| a | b);
        }
        Ok(changed)
    }
}

/// Returns whether `ours` changed.
fn merge_chunk<R: Rounds>((ours, theirs): (&mut [R::Status], &[R::Status])) -> bool {
    let mut changed = false;
    for (ours, &theirs) in ours.iter_mut().zip(theirs) {
        let merged = R::merge(*ours, theirs);
        changed |= merged != *ours;
        *ours = merged;
    }
    changed
}
