//! The few arcs that can matter to a table, which make checking all of it affordable.

use anyhow::Result;
use copycost_graph::Graph;
use rayon::prelude::*;

use copycost_common::note;

use super::cell::Cell;

/// Arcs that a check may follow before it samples rows instead: some seconds' worth.
const MOST_STEPS: u64 = 1 << 33;

#[derive(Clone, Copy)]
pub struct Arc {
    pub to: usize,
    pub weight: f64,
}

/// Each vertex's arcs, lightest first and without loops.
pub struct Arcs(Vec<Vec<Arc>>);

impl Arcs {
    /// Keeps the arcs that `filter_for` their tail accepts.
    pub fn new<F: Fn(Arc) -> bool>(graph: &Graph, filter_for: impl Fn(usize) -> F + Sync) -> Self {
        let arcs_of = |from: u32| {
            let (mut kept, keeps) = (Vec::new(), filter_for(from as usize));
            graph.for_each_arc(from, |to, weight| {
                let arc = Arc {
                    to: to as usize,
                    weight: f64::of(weight),
                };
                if to != from && keeps(arc) {
                    kept.push(arc);
                }
            });
            kept.sort_by(|a, b| a.weight.total_cmp(&b.weight));
            kept
        };
        Self((0..graph.vertices()).into_par_iter().map(arcs_of).collect())
    }

    pub fn leaving(&self, from: usize) -> &[Arc] {
        &self.0[from]
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|arcs| arcs.len() as u64).sum()
    }
}

/// Checks every row, or evenly spaced ones with a notice if all would take too many `steps`.
pub fn check_rows(
    graph: &Graph,
    steps: u64,
    check: impl Fn(usize) -> Result<()> + Sync,
) -> Result<()> {
    // Odd, so that the sample visits every place within a tile.
    let spacing = (steps / MOST_STEPS) as usize | 1;
    if spacing > 1 {
        note!("verifying one row in {spacing}, since all would take too long");
    }
    let rows = (0..graph.vertices() as usize).into_par_iter();
    let failure = rows.step_by(spacing).find_map_first(|row| check(row).err());
    failure.map_or(Ok(()), Err)
}
