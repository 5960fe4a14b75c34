//! Push-relabel, in the same rounds as on a device.

use std::{
    iter::repeat_with,
    sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
};

use super::{
    Found,
    residual::Residual,
    search::{BEYOND_THE_CUT, UNREACHED, next_round, plan_round, relabel, select},
};
use crate::flow::capacity::CEILING;

pub fn solve(residual: &Residual, source: u32, sink: u32) -> Found {
    let vertices = residual.vertices();
    let mut preflow = Preflow {
        residual,
        labels: repeat_with(AtomicU32::default).take(vertices).collect(),
        excesses: repeat_with(AtomicU64::default).take(vertices).collect(),
        ways_back: repeat_with(AtomicU32::default).take(vertices).collect(),
        rounds: 0,
    };
    // The source starts above all others, so it fills its arcs.
    preflow.labels[source as usize].store(vertices as u32, Relaxed);
    preflow.excesses[source as usize].store(CEILING, Relaxed);
    preflow.discharge(source, sink, false, &mut Vec::new());

    while preflow.advance(sink) {}
    let on_sink_side = preflow.keep_cut();
    let is_inner = |vertex| vertex != source && vertex != sink;
    while (0..vertices as u32).any(|vertex| is_inner(vertex) && preflow.excess(vertex) > 0)
        && preflow.advance(source)
    {}
    Found {
        value: preflow.excess(sink),
        on_sink_side,
        iterations: preflow.rounds,
    }
}

struct Preflow<'a> {
    residual: &'a Residual,
    labels: Vec<AtomicU32>,
    excesses: Vec<AtomicU64>,
    /// Each vertex's own slot that leads back to where flow last came from.
    ways_back: Vec<AtomicU32>,
    rounds: u64,
}

impl Preflow<'_> {
    /// Relabels globally, then pushes towards `goal` for as long as that took. False if nothing could move.
    fn advance(&mut self, goal: u32) -> bool {
        let (levels, mut budget) = relabel(self.residual, &mut self.labels, goal);
        self.rounds += levels;
        let mut active = select(self.labels.len(), |vertex| {
            vertex != goal && self.excess(vertex) > 0 && self.may_reach_goal(self.label(vertex))
        });
        let could_move = !active.is_empty();
        let mut next = Vec::new();
        while !active.is_empty() && budget > 0 {
            let (shared, cost) = plan_round(self.residual.breadth(&active));
            next_round(&active, shared, &mut next, |vertex, next| {
                self.discharge(vertex, goal, shared, next);
            });
            std::mem::swap(&mut active, &mut next);
            budget = budget.saturating_sub(cost);
            self.rounds += 1;
        }
        could_move
    }

    /// Pushes a vertex's excess downhill, trying the way back last, and raises it if some is left.
    /// Whoever makes an excess positive lists its vertex, so none is listed twice.
    #[inline]
    fn discharge(&self, vertex: u32, goal: u32, shared: bool, next: &mut Vec<u32>) {
        let (label, held) = (self.label(vertex), self.excess(vertex));
        // With other threads running, a neighbour one higher may be pushing here right now, unseen.
        let mut lowest = if shared { label + 1 } else { BEYOND_THE_CUT };
        let mut left = held;
        let way_back = self.ways_back[vertex as usize].load(Relaxed);
        for slot in self.residual.slots_after(vertex, way_back) {
            let (room, head) = (self.residual.room(slot), self.residual.head(slot));
            if room == 0 {
                continue;
            }
            let theirs = self.label(head);
            if theirs >= label {
                lowest = lowest.min(theirs);
                continue;
            }
            let amount = room.min(left);
            self.residual.send(amount, slot);
            self.ways_back[head as usize].store(self.residual.mate(slot) as u32, Relaxed);
            if self.add_excess(head, amount, shared) == 0 && head != goal {
                next.push(head);
            }
            left -= amount;
            if left == 0 {
                break;
            }
        }
        let label = if left > 0 { lowest + 1 } else { label };
        self.labels[vertex as usize].store(label, Relaxed);
        let sent = held - left;
        if self.add_excess(vertex, sent.wrapping_neg(), shared) > sent && self.may_reach_goal(label)
        {
            next.push(vertex);
        }
    }

    /// After a whole search from the sink: what it reached is the sink's side.
    fn keep_cut(&mut self) -> Vec<bool> {
        let fence_off = |label: &mut u32| {
            let reached = *label != UNREACHED;
            if reached {
                *label = BEYOND_THE_CUT;
            }
            reached
        };
        let labels = self.labels.iter_mut().map(AtomicU32::get_mut);
        labels.map(fence_off).collect()
    }

    /// Returns the excess as it was. A thread that is alone saves the cost of locking.
    #[inline]
    fn add_excess(&self, vertex: u32, amount: u64, shared: bool) -> u64 {
        let excess = &self.excesses[vertex as usize];
        if shared {
            return excess.fetch_add(amount, Relaxed);
        }
        let before = excess.load(Relaxed);
        excess.store(before.wrapping_add(amount), Relaxed);
        before
    }

    #[inline]
    fn may_reach_goal(&self, label: u32) -> bool {
        (label as usize) < self.labels.len()
    }

    #[inline]
    fn label(&self, vertex: u32) -> u32 {
        self.labels[vertex as usize].load(Relaxed)
    }

    #[inline]
    fn excess(&self, vertex: u32) -> u64 {
        self.excesses[vertex as usize].load(Relaxed)
    }
}
