//! A flow network, its solution, and the layout of the residual network that every method builds.
//!
//! Each residual arc is a *slot* with a head, a residual capacity (its *room*) and a *mate* that leads
//! back. Slot `i` is the graph's arc `i`. In a mirrored graph the arcs are each other's mates. In
//! any other, each arc gets a reverse of no capacity, in a slot after all the arcs.

use std::ops::Range;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use copycost_common::{Solver, WorkCounters};
use cust_core::DeviceCopy;

use super::capacity::{CEILING, Scale};
use crate::{Csr, Weight, Weights};

/// Slots and labels then fit in 32 bits, with room for counting past them.
const MOST_ARCS_OR_VERTICES: u64 = 2_000_000_000;

/// A graph of capacities, and the two vertices between which flow is sent.
pub struct Network {
    pub csr: Csr,
    pub is_mirrored: bool,
    pub source: u32,
    pub sink: u32,
    pub heaviest: Weight,
}

/// A vertex's slots: its own arcs, then the reverses that were added for it.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C, align(16))]
pub struct Row {
    pub first_arc: u32,
    pub arcs: u32,
    pub first_reverse: u32,
    pub slots: u32,
}

impl Row {
    #[inline]
    pub fn slot(self, nth: u32) -> usize {
        match nth.checked_sub(self.arcs) {
            None => (self.first_arc + nth) as usize,
            Some(reverse) => (self.first_reverse + reverse) as usize,
        }
    }
}

/// A maximum flow and a minimum cut. Amounts are in units, which for whole capacities are 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    /// What reaches the sink.
    pub value: u64,
    /// What each arc carries, in the order of the graph's rows.
    pub flows: Vec<u64>,
    /// Whether each vertex could still send to the sink.
    pub on_sink_side: Vec<bool>,
    pub(super) scale: Scale,
}

/// One way to solve a network, with its memory at hand.
pub trait Method {
    /// Starts from the graph's rows, and leaves flows and sides in host memory. Returns the flow's
    /// value, or CEILING or more if it is that great.
    fn solve(&mut self, scale: Scale) -> Result<(u64, WorkCounters)>;

    /// Copies out each arc's flow and each vertex's side of the cut, and poisons them for the next run.
    fn take_flows_and_cut(&mut self) -> Result<(Vec<u64>, Vec<bool>)>;
}

impl Network {
    /// Refuses a size that is past the limits.
    pub fn check_size(vertices: u64, arcs: u64) -> Result<()> {
        for (count, things) in [(vertices, "vertices"), (arcs, "arcs")] {
            ensure!(
                count <= MOST_ARCS_OR_VERTICES,
                "a flow network can have {MOST_ARCS_OR_VERTICES} {things}, not {count}"
            );
        }
        Ok(())
    }

    pub fn vertices(&self) -> usize {
        self.csr.offsets.len() - 1
    }

    pub fn arcs(&self) -> usize {
        self.csr.targets.len()
    }

    pub fn slots(&self) -> usize {
        self.arcs() * if self.is_mirrored { 1 } else { 2 }
    }

    #[inline]
    pub fn arcs_from(&self, tail: usize) -> Range<usize> {
        self.csr.span(tail as u32)
    }

    /// Every arc's tail, head and index.
    pub fn ends(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let heads = &self.csr.targets[..];
        (0..self.vertices()).flat_map(move |tail| {
            let arcs = self.arcs_from(tail);
            arcs.map(move |arc| (tail, heads[arc] as usize, arc))
        })
    }

    pub fn is_real(&self) -> bool {
        matches!(self.csr.weights, Weights::Real(_))
    }

    /// Runs of a method, as the trial loop takes them.
    pub fn solver<'a>(&'a self, method: impl Method + 'a) -> Solver<'a, Solution> {
        Solver::in_place(
            (method, 0, Scale::EXACT),
            |(method, value, scale)| {
                let mut total = WorkCounters::default();
                let mut next = Some(self.first_scale());
                while let Some(tried) = next {
                    let (found, counters) = method.solve(tried)?;
                    total += counters;
                    (*value, *scale) = (found, tried);
                    next = tried.refined(found).filter(|_| self.is_real());
                }
                ensure!(
                    *value < CEILING && scale.real(*value).is_finite(),
                    "the maximum flow is too great: it must be below {}",
                    if self.is_real() { "2^1024" } else { "2^63 - 1" }
                );
                Ok(total)
            },
            |(method, value, scale)| {
                let (flows, on_sink_side) = method.take_flows_and_cut()?;
                Ok(Solution {
                    value: *value,
                    flows,
                    on_sink_side,
                    scale: *scale,
                })
            },
        )
    }

    fn first_scale(&self) -> Scale {
        match self.heaviest {
            Weight::Integer(_) => Scale::EXACT,
            Weight::Real(widest) => {
                Scale::holding(self.arcs_from(self.source as usize).len(), widest)
            }
        }
    }
}
