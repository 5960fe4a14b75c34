//! A graph's own rows, which leave out the vertices of a nearly empty graph that have no arcs.

use std::ops::Range;

use copycost_common::{HostBuffer, Pod};
use rayon::prelude::*;

use super::csr::{Csr, Weights};
use super::cut::parts;
use super::grouping::Payload;
use crate::arc_list::{ArcList, ListedWeights};
use crate::{Error, Weight};

/// Beyond this many vertices per entry, only vertices with arcs get a row. Memory then follows
/// what a file holds rather than what its header claims.
pub(crate) const MOST_ROWS_PER_ENTRY: usize = 4;

pub(crate) struct Stored {
    pub csr: Csr,
    /// The vertex of each row, ascending, if not every vertex has one.
    owners: Option<Vec<u32>>,
}

impl From<Csr> for Stored {
    fn from(csr: Csr) -> Self {
        Self { csr, owners: None }
    }
}

impl Stored {
    pub fn new(vertices: u32, mut list: ArcList, mirrored: bool) -> Result<Self, Error> {
        if vertices as usize <= MOST_ROWS_PER_ENTRY * list.len() {
            return Ok(group(vertices as usize, &list, mirrored)?.into());
        }
        if mirrored {
            list.add_reverses();
        }
        let mut owners: Vec<u32> = list.ends.iter().map(|&[from, _]| from).collect();
        owners.par_sort_unstable();
        owners.dedup();
        owners.shrink_to_fit();
        (list.ends.par_iter_mut())
            .for_each(|[from, _]| *from = owners.partition_point(|owner| owner < from) as u32);
        Ok(Self {
            csr: group(owners.len(), &list, false)?,
            owners: Some(owners),
        })
    }

    /// The CSR arrays with a row for every vertex, even one that has no arc.
    pub fn full_csr(&self, vertices: u32) -> Result<Csr, Error> {
        let mut csr = self.csr.clone();
        if let Some(owners) = &self.owners {
            csr.offsets = HostBuffer::new("graph's offsets", vertices as usize + 1, |offsets| {
                let mut done = 0;
                for (&owner, &start) in owners.iter().zip(&*self.csr.offsets) {
                    offsets[done..=owner as usize].fill(start);
                    done = owner as usize + 1;
                }
                offsets[done..].fill(self.csr.targets.len() as u64);
            })?;
        }
        Ok(csr)
    }

    /// The vertex that a row belongs to.
    pub fn owner(&self, row: u32) -> u32 {
        self.owners.as_ref().map_or(row, |all| all[row as usize])
    }

    pub fn row_count(&self) -> u32 {
        (self.csr.offsets.len() - 1) as u32
    }

    pub fn bytes(&self) -> u64 {
        self.csr.bytes() + self.owners.as_deref().map_or(0, size_of_val) as u64
    }

    /// The smallest weight, or zero if there is none.
    pub fn lightest(&self) -> Weight {
        match &self.csr.weights {
            Weights::Narrow(all) => Weight::Integer(extreme(all, u32::min).into()),
            Weights::Wide(all) => Weight::Integer(extreme(all, u64::min)),
            Weights::Real(all) => Weight::Real(extreme(all, f64::min)),
        }
    }

    /// The largest weight, or zero if there is none.
    pub fn heaviest(&self) -> Weight {
        match &self.csr.weights {
            Weights::Narrow(all) => Weight::Integer(extreme(all, u32::max).into()),
            Weights::Wide(all) => Weight::Integer(extreme(all, u64::max)),
            Weights::Real(all) => Weight::Real(extreme(all, f64::max)),
        }
    }

    #[inline]
    pub fn span(&self, vertex: u32) -> Range<usize> {
        match self.owners.as_ref().map(|all| all.binary_search(&vertex)) {
            None => self.csr.span(vertex),
            Some(Ok(row)) => self.csr.span(row as u32),
            Some(Err(_)) => 0..0,
        }
    }

    #[inline]
    pub fn for_each_arc(&self, from: u32, mut visit: impl FnMut(u32, Weight)) {
        let span = self.span(from);
        let targets = self.csr.targets[span.clone()].iter();
        match &self.csr.weights {
            Weights::Narrow(all) => (targets.zip(&all[span]))
                .for_each(|(&to, &weight)| visit(to, Weight::Integer(weight.into()))),
            Weights::Wide(all) => (targets.zip(&all[span]))
                .for_each(|(&to, &weight)| visit(to, Weight::Integer(weight))),
            Weights::Real(all) => {
                (targets.zip(&all[span])).for_each(|(&to, &weight)| visit(to, Weight::Real(weight)))
            }
        }
    }
}

fn extreme<W: Pod + Default>(all: &[W], pick: impl Fn(W, W) -> W + Copy + Send + Sync) -> W {
    all.par_chunks(1 << 16)
        .filter_map(|chunk| chunk.iter().copied().reduce(pick))
        .reduce_with(pick)
        .unwrap_or_default()
}

fn group(rows: usize, list: &ArcList, mirrored: bool) -> Result<Csr, Error> {
    fn with<W: Payload + Pod>(
        (rows, ends, mirrored): (usize, &[[u32; 2]], bool),
        weights: &[W],
        wrap: fn(HostBuffer<W>) -> Weights,
    ) -> Result<Csr, Error> {
        // Many files are written row by row. Parallel arcs are left to the sort, which orders their weights.
        if !mirrored && ends.is_sorted_by(|earlier, later| earlier < later) {
            return Csr::already_sorted(rows, ends, weights, wrap);
        }
        let entries = |part: Range<usize>| {
            (ends[part.clone()].iter().zip(&weights[part]))
                .map(|(&[from, to], &weight)| (from, to, weight))
        };
        let parts = parts(ends.len()).map(entries).collect();
        Csr::group(rows, ends.len(), parts, mirrored, wrap)
    }
    let shape = (rows, &*list.ends, mirrored);
    match &list.weights {
        ListedWeights::Narrow(all) => with(shape, all, Weights::Narrow),
        ListedWeights::Wide(all) => with(shape, all, Weights::Wide),
        ListedWeights::Real(all) => with(shape, all, Weights::Real),
    }
}
