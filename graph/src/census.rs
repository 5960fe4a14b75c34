//! Counts of loops, parallel arcs, isolated vertices and degrees, which take a pass over every arc.

use rayon::prelude::*;

use crate::graph::Arcs;
use crate::storage::Stored;
use crate::{Graph, Weight};

#[derive(Clone, Copy, Default)]
pub(crate) struct Census {
    pub loops: u64,
    /// Arcs with the same ends as an earlier one.
    pub parallel_arcs: u64,
    /// Vertices that no arc leaves or enters.
    pub isolated: u64,
    /// The most arcs that leave one vertex, and the first such vertex.
    pub hub: (u64, u32),
}

impl Census {
    pub fn of(graph: &Graph) -> Self {
        let (vertices, arcs) = (u64::from(graph.vertices()), graph.arcs());
        match &graph.arcs {
            Arcs::Implicit(_) => Self {
                loops: 0,
                parallel_arcs: arcs - vertices * (vertices - 1),
                isolated: u64::from(vertices == 1),
                hub: (arcs / vertices, 0),
            },
            Arcs::Stored(stored) => Self {
                isolated: vertices - vertices_with_arcs(graph, stored),
                ..(0..stored.row_count())
                    .into_par_iter()
                    .map(|row| Self::of_row(stored, row))
                    .reduce(Self::default, Self::followed_by)
            },
        }
    }

    fn of_row(stored: &Stored, row: u32) -> Self {
        let (from, targets) = (stored.owner(row), &stored.csr.targets[stored.csr.span(row)]);
        Self {
            loops: targets.iter().filter(|&&to| to == from).count() as u64,
            parallel_arcs: targets.windows(2).filter(|to| to[0] == to[1]).count() as u64,
            isolated: 0,
            hub: (targets.len() as u64, from),
        }
    }

    fn followed_by(self, later: Self) -> Self {
        Self {
            loops: self.loops + later.loops,
            parallel_arcs: self.parallel_arcs + later.parallel_arcs,
            isolated: 0,
            hub: match later.hub.0 > self.hub.0 {
                true => later.hub,
                false => self.hub,
            },
        }
    }
}

fn vertices_with_arcs(graph: &Graph, stored: &Stored) -> u64 {
    if graph.is_mirrored() {
        return graph.sources().count() as u64;
    }
    let mut seen = vec![0_u64; graph.vertices().div_ceil(64) as usize];
    let is_new = |&vertex: &u32| {
        let (word, bit) = (&mut seen[vertex as usize / 64], 1 << (vertex % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    };
    let targets = stored.csr.targets.iter().copied();
    graph.sources().chain(targets).filter(is_new).count() as u64
}

/// Whether any weight is other than the 1 that a missing weight means.
pub(crate) fn is_weighted(graph: &Graph) -> bool {
    let is_one = |weight: Weight| weight.whole() == Some(1);
    graph.arcs() > 0 && !(is_one(graph.heaviest()) && is_one(graph.lightest()))
}
