//! Near-far search (Davidson, Baxter, Garland and Owens, 2014), with a window that slides at every step.
//!
//! A vertex is pending while its row has not been read at its present distance. A step reads the
//! rows of those that are near. The more arcs a vertex has, the likelier it is to be bettered and
//! the more it costs to read again, so it is near if its lead over the nearest, times its degree, is
//! within a *reach*. The kernel adapts the reach to each step's work.
//!
//! One device runs the whole loop in one launch. Several each search their own rows until the window
//! is held back by a vertex of another. They then post the labels that they have bettered for others.

use copycost_common::{Array, Memory, Result, WorkCounters, poison};
use rayon::prelude::*;

use super::{
    cost::Cost,
    kernels::tuned::{Leg, Letter, Progress, Shard},
    lists::{Lists, Spread},
};
use crate::{
    cell::{Key, UNREACHED},
    tree::{Query, Tree},
};

/// In typical weights. On a mesh, this takes 6% more steps than the longest path has arcs, and reads
/// a third of the rows twice.
pub const USUAL_REACH: f64 = 16.0;

pub struct Tuned<'a, W> {
    lists: &'a Lists<W>,
    graph: Spread<W>,
    members: Vec<Member>,
    distances: Array<Key>,
    predecessors: Array<u32>,
}

/// A device's part of the search, and the arrays by which it reports.
struct Member {
    shard: Shard,
    tally: Array<Progress>,
    /// Used in turn, so that a leg need not wait for those who read the last one's letters.
    outboxes: [Array<Letter>; 2],
}

impl<'a, W: Cost> Tuned<'a, W> {
    pub fn new(lists: &'a Lists<W>, memory: &Memory) -> Result<Self> {
        let (graph, shares) = lists.spread(memory)?;
        let member = |share| {
            let shard = Shard::new(memory, lists, share)?;
            let outbox = || memory.array("outbox", shard.outbox_length());
            Ok(Member {
                tally: memory.array("tally", 1)?,
                outboxes: [outbox()?, outbox()?],
                shard,
            })
        };
        Ok(Self {
            lists,
            graph,
            members: shares.into_iter().map(member).collect::<Result<_>>()?,
            distances: memory.array("distances", lists.vertices())?,
            predecessors: memory.array("predecessors", lists.vertices())?,
        })
    }

    /// Leaves the answer in host memory, for [`Self::tree`].
    pub fn search(&mut self, query: Query) -> Result<WorkCounters> {
        for Member { shard, .. } in &mut self.members {
            let (offsets, ..) = self.graph.read(&shard.share)?;
            shard.start(offsets, query.source)?;
        }
        let first = Leg::first(query, USUAL_REACH * self.lists.typical_weight());
        let (mut legs, mut letters) = (vec![first; self.members.len()], 0);
        loop {
            self.advance(&mut legs)?;
            if legs.iter().all(|leg| leg.progress.is_idle()) {
                break;
            }
            letters += legs.iter().map(|leg| leg.progress.letters).sum::<u64>();
            self.exchange(&legs)?;
            share_news(&mut legs);
        }
        self.finish(least(&legs, |progress| progress.radius))?;

        let steps = legs.iter().map(|leg| leg.progress.steps).max();
        let arcs: u64 = legs.iter().map(|leg| leg.progress.arcs_read).sum();
        // An offset comes in, and a distance and a predecessor go out. Every device touches a letter.
        let bytes = self.lists.vertices() as u64 * (8 + 8 + 4)
            + arcs * W::ARC_BYTES
            + letters * (legs.len() * size_of::<Letter>()) as u64;
        Ok(WorkCounters::new(steps.unwrap_or_default(), bytes))
    }

    /// Copies out what the last search found.
    pub fn tree(&mut self, query: Query) -> Result<Tree> {
        Ok(Tree {
            query,
            distances: self.distances.host(..)?.par_iter().copied().collect(),
            predecessors: self.predecessors.host(..)?.par_iter().copied().collect(),
        })
    }

    pub fn poison(&mut self) -> Result<()> {
        self.distances.host_overwrite(..).map(poison)?;
        self.predecessors.host_overwrite(..).map(poison)
    }

    fn advance(&mut self, legs: &mut [Leg]) -> Result<()> {
        for (member, &leg) in self.members.iter_mut().zip(&*legs) {
            let share = &member.shard.share;
            let (_, targets, weights) = self.graph.read(share)?;
            member.outboxes.swap(0, 1);
            let outbox = member.outboxes[0].overwrite(&share.gpu, ..)?;
            let tally = member.tally.overwrite(&share.gpu, ..)?;
            member.shard.advance(targets, weights, outbox, tally, leg)?;
        }
        for (member, leg) in self.members.iter_mut().zip(legs) {
            leg.progress = member.tally.host(..)?[0];
        }
        Ok(())
    }

    fn exchange(&mut self, legs: &[Leg]) -> Result<()> {
        for (author, leg) in legs.iter().enumerate() {
            let count = leg.progress.letters as usize;
            for reader in (0..legs.len()).filter(|&reader| reader != author && count > 0) {
                let pair = self.members.get_disjoint_mut([author, reader]);
                let [Member { outboxes, .. }, Member { shard, .. }] = pair.expect("they differ");
                let letters = outboxes[0].read(&shard.share.gpu, ..count)?;
                shard.deliver(letters, legs[reader].progress.steps)?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, radius: Key) -> Result<()> {
        for Member { shard, .. } in &mut self.members {
            let (gpu, rows) = (&shard.share.gpu, &shard.share.rows);
            let distances = self.distances.overwrite(gpu, rows.clone())?;
            let predecessors = self.predecessors.overwrite(gpu, rows.clone())?;
            shard.finish(distances, predecessors, radius)?;
        }
        self.distances.send_to_host(..)?;
        self.predecessors.send_to_host(..)?;
        self.distances.host(..)?;
        self.predecessors.host(..)?;
        Ok(())
    }
}

/// Tells each device how near the target is, and how near the others' pending vertices may be.
fn share_news(legs: &mut [Leg]) {
    let radius = least(legs, |progress| progress.radius);
    let posted = least(legs, |progress| progress.nearest_foreign);
    for own in 0..legs.len() {
        let others = [&legs[..own], &legs[own + 1..]];
        let [before, after] = others.map(|legs| least(legs, |progress| progress.nearest));
        legs[own].nearest_elsewhere = posted.min(before).min(after);
        legs[own].progress.radius = radius;
    }
}

fn least(legs: &[Leg], of: impl Fn(&Progress) -> Key) -> Key {
    let keys = legs.iter().map(|leg| of(&leg.progress));
    keys.min().unwrap_or(UNREACHED)
}
