//! A loaded graph, the same to its users wherever it came from.

use crate::adjacency::Adjacency;
use crate::arc_list::ArcList;
use crate::complete::Complete;
use crate::weight::Weight;

/// DIMACS, Matrix Market and the generators all number their vertices from here.
const FIRST_ID: u64 = 1;

/// A directed, weighted graph with at least one vertex.
///
/// Algorithms work with *indices*, from 0 to `vertices() - 1`. Users see *ids*, the file's own.
#[derive(Debug)]
pub struct Graph {
    vertices: u32,
    arcs: Arcs,
    heaviest: Weight,
    first_negative: Option<(u32, u32, f64)>,
}

#[derive(Debug)]
enum Arcs {
    Stored(Adjacency),
    Implicit(Complete),
}

impl Graph {
    /// Stores the list's arcs. A list that is mirrored already is not mirrored again.
    pub(crate) fn stored(mut list: ArcList, undirected: bool) -> Self {
        list.mirrored |= undirected;
        let first_negative = list.weights.first_negative().map(|(entry, weight)| {
            let (from, to) = list.ends[entry];
            (from, to, weight)
        });
        Self {
            vertices: list.vertices,
            arcs: Arcs::Stored(Adjacency::new(&list)),
            heaviest: list.weights.heaviest(),
            first_negative,
        }
    }

    pub(crate) fn implicit(complete: Complete) -> Self {
        Self {
            vertices: complete.vertices,
            arcs: Arcs::Implicit(complete),
            heaviest: complete.heaviest(),
            first_negative: None,
        }
    }

    /// The number of vertices, isolated ones included.
    pub fn vertices(&self) -> u32 {
        self.vertices
    }

    /// The number of arcs after mirroring, parallel arcs and loops included.
    pub fn arcs(&self) -> u64 {
        match &self.arcs {
            Arcs::Stored(adjacency) => adjacency.arcs(),
            Arcs::Implicit(complete) => complete.arcs(),
        }
    }

    /// The id under which the user knows a vertex.
    pub fn id_of(&self, index: u32) -> u64 {
        FIRST_ID + u64::from(index)
    }

    /// The index of the vertex with this id, if there is one.
    pub fn index_of(&self, id: u64) -> Option<u32> {
        let index = u32::try_from(id.checked_sub(FIRST_ID)?).ok()?;
        (index < self.vertices).then_some(index)
    }

    /// The index of the smallest id with an outgoing arc, or 0 if there are no arcs.
    pub fn default_source(&self) -> u32 {
        match &self.arcs {
            Arcs::Stored(adjacency) => adjacency.first_vertex_with_arcs().unwrap_or(0),
            Arcs::Implicit(_) => 0,
        }
    }

    /// The largest weight, or zero if there are no arcs. Its kind is that of every weight.
    pub fn heaviest(&self) -> Weight {
        self.heaviest
    }

    /// The ids and the weight of the file's first arc that weighs less than zero.
    pub fn first_negative(&self) -> Option<(u64, u64, f64)> {
        let (from, to, weight) = self.first_negative?;
        Some((self.id_of(from), self.id_of(to), weight))
    }

    /// Calls `visit` with the target index and the weight of each arc that leaves `from`.
    ///
    /// Parallel arcs and loops are all visited. The order is repeatable, but not sorted.
    ///
    /// # Panics
    ///
    /// If `from` is not an index of this graph.
    // Always inlined, so that the loops get the vector instructions chosen for the caller.
    #[inline(always)]
    pub fn for_each_arc(&self, from: u32, visit: impl FnMut(u32, Weight)) {
        assert!(from < self.vertices, "no vertex has index {from}");
        match &self.arcs {
            Arcs::Stored(adjacency) => adjacency.for_each_arc(from, visit),
            Arcs::Implicit(complete) => complete.for_each_arc(from, visit),
        }
    }
}
