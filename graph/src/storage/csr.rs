//! Compressed sparse rows (CSR), in buffers that backends pin in place.

use std::ops::Range;

use copycost_common::{HostBuffer, Pod};
use rayon::prelude::*;

use super::cut::{filled, parts};
use super::grouping::{Grouping, Payload};
use crate::{Error, Weight};

/// A graph in CSR form: a row of the arcs that leave each vertex. A clone shares the buffers.
#[derive(Clone)]
pub struct Csr {
    /// Where each vertex's row starts, and then where the last one ends.
    pub offsets: HostBuffer<u64>,
    /// Ascending within each row. Parallel arcs and loops are kept.
    pub targets: HostBuffer<u32>,
    /// One for each target.
    pub weights: Weights,
}

/// One weight for each arc, in the narrowest type that is exact.
#[derive(Clone)]
pub enum Weights {
    /// Integers below 2^32.
    Narrow(HostBuffer<u32>),
    /// Integers below `u64::MAX`.
    Wide(HostBuffer<u64>),
    /// Finite, and possibly negative.
    Real(HostBuffer<f64>),
}

impl Weights {
    /// The weight of one arc.
    #[inline]
    pub fn get(&self, arc: usize) -> Weight {
        match self {
            Self::Narrow(all) => Weight::Integer(all[arc].into()),
            Self::Wide(all) => Weight::Integer(all[arc]),
            Self::Real(all) => Weight::Real(all[arc]),
        }
    }
}

impl Csr {
    /// Groups `entries` arcs, which `parts` yield between them. `wrap` names their weights' type.
    pub(crate) fn group<W: Payload + Pod>(
        rows: usize,
        entries: usize,
        parts: Vec<impl Iterator<Item = (u32, u32, W)> + Clone + Sync>,
        mirrored: bool,
        wrap: fn(HostBuffer<W>) -> Weights,
    ) -> Result<Self, Error> {
        let grouping = Grouping::count(rows, entries, parts, mirrored);
        let (weights, (offsets, targets)) =
            filled("graph's weights", grouping.arcs(), |weights| {
                grouping.finish(weights)
            })?;
        Ok(Self {
            offsets,
            targets,
            weights: wrap(weights),
        })
    }

    /// Skips the sort, for arcs that are in the order of the rows already.
    pub(super) fn already_sorted<W: Pod>(
        rows: usize,
        ends: &[[u32; 2]],
        weights: &[W],
        wrap: fn(HostBuffer<W>) -> Weights,
    ) -> Result<Self, Error> {
        let offsets = HostBuffer::new("graph's offsets", rows + 1, |offsets| {
            for (end, &[from, _]) in (1..).zip(ends) {
                offsets[from as usize + 1] = end;
            }
            // An empty row ends where the one before it does.
            offsets.iter_mut().fold(0, |before, end| {
                *end = before.max(*end);
                *end
            });
        })?;
        let targets = HostBuffer::new("graph's targets", ends.len(), |targets| {
            (targets.par_iter_mut().zip(ends)).for_each(|(target, &[_, to])| *target = to);
        })?;
        let weights = HostBuffer::new("graph's weights", ends.len(), |all| {
            (all.par_iter_mut().zip(weights)).for_each(|(copy, &weight)| *copy = weight);
        })?;
        Ok(Self {
            offsets,
            targets,
            weights: wrap(weights),
        })
    }

    /// Where a vertex's arcs lie in `targets` and `weights`.
    #[inline]
    pub fn span(&self, vertex: u32) -> Range<usize> {
        span(&self.offsets, vertex)
    }

    /// The memory that the three buffers take.
    pub fn bytes(&self) -> u64 {
        let weights = match &self.weights {
            Weights::Narrow(all) => size_of_val(&**all),
            Weights::Wide(all) => size_of_val(&**all),
            Weights::Real(all) => size_of_val(&**all),
        };
        (size_of_val(&*self.offsets) + size_of_val(&*self.targets) + weights) as u64
    }
}

#[inline]
pub(crate) fn span(offsets: &[u64], row: u32) -> Range<usize> {
    offsets[row as usize] as usize..offsets[row as usize + 1] as usize
}

/// Every arc as `(from, to, position)`, in parts of equal size.
pub(super) fn arcs_in_parts<'a>(
    offsets: &'a [u64],
    targets: &'a [u32],
) -> impl Iterator<Item = impl Iterator<Item = (u32, u32, usize)> + Clone + Send + Sync + 'a> {
    parts(targets.len()).map(move |arcs| {
        let mut row = offsets.partition_point(|&start| start <= arcs.start as u64) - 1;
        arcs.map(move |arc| {
            while offsets[row + 1] <= arc as u64 {
                row += 1;
            }
            (row as u32, targets[arc], arc)
        })
    })
}
