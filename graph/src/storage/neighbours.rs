//! CSR without weights, for algorithms that need only adjacency.

use std::ops::Range;

use copycost_common::HostBuffer;
use rayon::prelude::*;

use super::csr::{Csr, Weights, arcs_in_parts, span};
use super::cut::rows_mut;
use super::grouping::Grouping;
use crate::Error;

/// A smaller task would take less time than waking a thread for it.
pub const VERTICES_PER_TASK: usize = 1 << 12;

/// Each vertex's neighbours, whichever way the arcs point. A clone shares the buffers.
#[derive(Clone)]
pub struct Neighbours {
    /// Where each vertex's row starts, and then where the last one ends.
    pub offsets: HostBuffer<u64>,
    /// Ascending within each row, with no loop or repeat.
    pub targets: HostBuffer<u32>,
}

impl Neighbours {
    /// Where a vertex's neighbours lie in `targets`.
    #[inline]
    pub fn span(&self, vertex: u32) -> Range<usize> {
        span(&self.offsets, vertex)
    }

    #[inline]
    pub(crate) fn of(&self, vertex: u32) -> &[u32] {
        &self.targets[self.span(vertex)]
    }

    pub(crate) fn vertices(&self) -> u32 {
        (self.offsets.len() - 1) as u32
    }

    /// Every vertex, in tasks that are worth waking a thread for.
    pub(crate) fn par_vertices(&self) -> impl IndexedParallelIterator<Item = u32> + Clone + use<> {
        (0..self.vertices())
            .into_par_iter()
            .with_min_len(VERTICES_PER_TASK)
    }

    /// Shares the rows' buffers, unless they have a loop or a repeat.
    pub(crate) fn of_mirrored(csr: Csr) -> Result<Self, Error> {
        let (offsets, targets) = (csr.offsets, csr.targets);
        let shared = Self { offsets, targets };
        let is_simple = |vertex| {
            let row = shared.of(vertex);
            row.is_sorted_by(u32::lt) && row.binary_search(&vertex).is_err()
        };
        if shared.par_vertices().all(is_simple) {
            return Ok(shared);
        }
        Self::thinned(&shared.offsets, &shared.targets)
    }

    /// Joins the ends of every arc both ways.
    pub(crate) fn of_directed(csr: &Csr) -> Result<Self, Error> {
        let parts = arcs_in_parts(&csr.offsets, &csr.targets)
            .map(|part| part.map(|(from, to, _)| (from, to, ())))
            .collect();
        Self::distinct(csr.offsets.len() - 1, csr.targets.len(), parts, true)
    }

    /// Groups arcs as [`Csr::group`] does, and drops loops and repeats.
    pub(crate) fn distinct(
        rows: usize,
        entries: usize,
        parts: Vec<impl Iterator<Item = (u32, u32, ())> + Clone + Sync>,
        mirrored: bool,
    ) -> Result<Self, Error> {
        let grouping = Grouping::count(rows, entries, parts, mirrored);
        let (offsets, targets) = grouping.finish(&mut vec![(); grouping.arcs()])?;
        Self::thinned(&offsets, &targets)
    }

    fn thinned(offsets: &[u64], targets: &[u32]) -> Result<Self, Error> {
        let rows = offsets.len() - 1;
        let kept = |row: u32| {
            let mut before = row;
            targets[span(offsets, row)]
                .iter()
                .filter(move |&&to| std::mem::replace(&mut before, to) != to && to != row)
        };

        let offsets = HostBuffer::new("graph's offsets", rows + 1, |offsets| {
            (offsets[1..].par_iter_mut().enumerate())
                .for_each(|(row, degree)| *degree = kept(row as u32).count() as u64);
            for row in 0..rows {
                offsets[row + 1] += offsets[row];
            }
        })?;
        let targets = HostBuffer::new("graph's targets", offsets[rows] as usize, |targets| {
            rows_mut(&offsets, targets, |row, places| {
                (places.iter_mut().zip(kept(row))).for_each(|(place, &to)| *place = to);
            });
        })?;
        Ok(Self { offsets, targets })
    }

    /// Each arc and its reverse, with the weight at that arc's position.
    pub(crate) fn mirror(&self, weights: &[u32]) -> Result<Csr, Error> {
        let parts = arcs_in_parts(&self.offsets, &self.targets)
            .map(|part| part.map(|(from, to, arc)| (from, to, weights[arc])))
            .collect();
        let rows = self.offsets.len() - 1;
        Csr::group(rows, weights.len(), parts, true, Weights::Narrow)
    }
}
