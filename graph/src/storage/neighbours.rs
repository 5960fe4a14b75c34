//! Rows without weights, for algorithms that ask only who is next to whom.

use std::ops::Range;

use copycost_common::HostBuffer;
use rayon::prelude::*;

use super::cut::rows_mut;
use super::grouping::Grouping;
use super::rows::{Rows, Weights, arcs_in_parts, span};
use crate::Error;

/// Each vertex's neighbours, whichever way the arcs point. A clone shares the buffers.
#[derive(Clone)]
pub struct Neighbours {
    /// Where each vertex's row starts, and then where the last one ends.
    pub offsets: HostBuffer<u64>,
    /// Ascending within each row. Loops and repeats may remain.
    pub targets: HostBuffer<u32>,
}

impl Neighbours {
    /// Where a vertex's neighbours lie in `targets`.
    #[inline]
    pub fn span(&self, vertex: u32) -> Range<usize> {
        span(&self.offsets, vertex)
    }

    /// Joins the ends of every arc both ways.
    pub(crate) fn of_directed(rows: &Rows) -> Result<Self, Error> {
        let parts = arcs_in_parts(&rows.offsets, &rows.targets)
            .map(|part| part.map(|(from, to, _)| (from, to, ())))
            .collect();
        Self::distinct(rows.offsets.len() - 1, rows.targets.len(), parts, true)
    }

    /// Groups arcs as [`Rows::group`] does, and drops loops and repeats.
    pub(crate) fn distinct(
        rows: usize,
        entries: usize,
        parts: Vec<impl Iterator<Item = (u32, u32, ())> + Clone + Sync>,
        mirrored: bool,
    ) -> Result<Self, Error> {
        let grouping = Grouping::count(rows, entries, parts, mirrored);
        let (offsets, targets) = grouping.finish(&mut vec![(); grouping.arcs()])?;
        let (offsets, targets) = (&*offsets, &*targets);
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
    pub(crate) fn mirror(&self, weights: &[u32]) -> Result<Rows, Error> {
        let parts = arcs_in_parts(&self.offsets, &self.targets)
            .map(|part| part.map(|(from, to, arc)| (from, to, weights[arc])))
            .collect();
        let rows = self.offsets.len() - 1;
        Rows::group(rows, weights.len(), parts, true, Weights::Narrow)
    }
}
