//! A loaded graph, the same to its users wherever it came from.

use std::fmt;

use crate::arc_list::ArcList;
use crate::complete::Complete;
use crate::ids::Ids;
use crate::storage::Stored;
use crate::{Csr, Error, Label, Neighbours, Weight};

/// DIMACS, Matrix Market, METIS and the generators all number their vertices from here.
const FIRST_ID: u64 = 1;

/// A directed, weighted graph with at least one vertex.
///
/// Algorithms work with *indices*, from 0 to `vertices() - 1`. Users see *ids*, the file's own.
/// Indices ascend with ids.
pub struct Graph {
    vertices: u32,
    pub(crate) arcs: Arcs,
    pub(crate) ids: Ids,
    pub(crate) mirrored: bool,
    heaviest: Weight,
    first_negative: Option<([u32; 2], f64)>,
    pub(crate) terminals: (Option<u32>, Option<u32>),
}

pub(crate) enum Arcs {
    Stored(Stored),
    Implicit(Complete),
}

impl Graph {
    /// Stores the list's arcs and, if `mirrored`, the reverse of each but loops.
    pub(crate) fn from_list(vertices: u32, list: ArcList, mirrored: bool) -> Result<Self, Error> {
        let first_negative = list.first_negative();
        let stored = Stored::new(vertices, list, mirrored)?;
        Ok(Self {
            first_negative,
            ..Self::new(vertices, Arcs::Stored(stored), mirrored)
        })
    }

    /// The arcs must have no negative weight.
    pub(crate) fn new(vertices: u32, arcs: Arcs, mirrored: bool) -> Self {
        Self {
            vertices,
            heaviest: match &arcs {
                Arcs::Stored(stored) => stored.heaviest(),
                Arcs::Implicit(complete) => complete.heaviest(),
            },
            arcs,
            ids: Ids::From(FIRST_ID),
            mirrored,
            first_negative: None,
            terminals: (None, None),
        }
    }

    /// The ends of the first arc that has no reverse of the same weight.
    pub(crate) fn unmatched_arc(&self) -> Option<[u32; 2]> {
        match &self.arcs {
            _ if self.mirrored => None,
            Arcs::Stored(stored) => stored.unmatched_arc(),
            Arcs::Implicit(complete) => complete.unmatched_arc(),
        }
    }

    /// The number of vertices, isolated ones included.
    pub fn vertices(&self) -> u32 {
        self.vertices
    }

    /// The number of arcs after mirroring, parallel arcs and loops included.
    pub fn arcs(&self) -> u64 {
        match &self.arcs {
            Arcs::Stored(stored) => stored.csr.targets.len() as u64,
            Arcs::Implicit(complete) => complete.arcs(),
        }
    }

    /// The id under which the user knows a vertex. Named vertices are counted from 1, in the order of their names.
    pub fn id_of(&self, index: u32) -> u64 {
        self.ids.of(index)
    }

    /// What results call a vertex: its name if it has one, or else its id.
    pub fn label_of(&self, index: u32) -> Label<'_> {
        match &self.ids {
            Ids::Named(names) => Label::Name((*names[index as usize]).into()),
            ids => Label::Id(ids.of(index)),
        }
    }

    /// As [`label_of`](Self::label_of), for an id.
    pub fn label_of_id(&self, id: u64) -> Label<'_> {
        (self.index_of(id)).map_or(Label::Id(id), |index| self.label_of(index))
    }

    /// The id that a user means by a label, which they gave for a `role` such as the source.
    pub fn id_for(&self, role: &str, label: &str) -> anyhow::Result<u64> {
        let last = self.vertices - 1;
        let (id, kind) = match &self.ids {
            Ids::Named(names) => {
                let index = names.binary_search_by(|name| (**name).cmp(label)).ok();
                (index.map(|index| self.id_of(index as u32)), "names")
            }
            _ => (label.parse().ok(), "ids"),
        };
        let (first, last) = (self.label_of(0), self.label_of(last));
        id.ok_or_else(|| {
            anyhow::anyhow!(
                "the {role} {label:?} is not a vertex: {kind} run from {first} to {last}"
            )
        })
    }

    pub(crate) fn has_names(&self) -> bool {
        matches!(self.ids, Ids::Named(_))
    }

    /// The index of the vertex with this id, if there is one.
    pub fn index_of(&self, id: u64) -> Option<u32> {
        self.ids.index_of(id).filter(|&index| index < self.vertices)
    }

    /// The index of the vertex that the user named for a `role`, such as the source.
    pub fn vertex_for(&self, role: &str, id: u64) -> anyhow::Result<u32> {
        let (first, last) = (self.id_of(0), self.id_of(self.vertices - 1));
        self.index_of(id).ok_or_else(|| {
            anyhow::anyhow!("the {role} {id} is not a vertex: ids run from {first} to {last}")
        })
    }

    /// The index of the smallest id with an outgoing arc, or 0 if there are no arcs.
    pub fn default_source(&self) -> u32 {
        self.sources().next().unwrap_or(0)
    }

    /// The vertices that an arc leaves, in ascending order.
    pub(crate) fn sources(&self) -> Box<dyn Iterator<Item = u32> + '_> {
        match &self.arcs {
            Arcs::Stored(stored) => Box::new(
                (0..stored.row_count())
                    .filter(|&row| !stored.csr.span(row).is_empty())
                    .map(|row| stored.owner(row)),
            ),
            Arcs::Implicit(_) => Box::new((0..self.vertices).filter(|_| self.vertices > 1)),
        }
    }

    /// The number of arcs that leave a vertex.
    pub(crate) fn degree(&self, vertex: u32) -> u64 {
        match &self.arcs {
            Arcs::Stored(stored) => stored.span(vertex).len() as u64,
            Arcs::Implicit(complete) => complete.arcs() / u64::from(self.vertices),
        }
    }

    /// The memory that its arcs and ids take.
    pub(crate) fn bytes(&self) -> u64 {
        match (&self.arcs, &self.ids) {
            (Arcs::Implicit(_), _) => 0,
            (Arcs::Stored(stored), Ids::From(_)) => stored.bytes(),
            (Arcs::Stored(stored), Ids::Listed(ids)) => stored.bytes() + size_of_val(&**ids) as u64,
            (Arcs::Stored(stored), Ids::Named(names)) => {
                let text: usize = names.iter().map(|name| name.len()).sum();
                stored.bytes() + (size_of_val(&**names) + text) as u64
            }
        }
    }

    /// The smallest weight, or zero if there are no arcs.
    pub(crate) fn lightest(&self) -> Weight {
        match &self.arcs {
            Arcs::Stored(stored) => stored.lightest(),
            Arcs::Implicit(complete) => complete.lightest(),
        }
    }

    /// The largest weight, or zero if there are no arcs. Its kind is that of every weight.
    pub fn heaviest(&self) -> Weight {
        self.heaviest
    }

    /// The ids and the weight of the file's first arc that weighs less than zero.
    pub fn first_negative(&self) -> Option<(u64, u64, f64)> {
        let ([from, to], weight) = self.first_negative?;
        Some((self.id_of(from), self.id_of(to), weight))
    }

    /// Whether every arc is known to have a reverse of the same weight.
    pub fn is_mirrored(&self) -> bool {
        self.mirrored
    }

    /// The indices of the source and the sink, where a DIMACS file names them.
    pub fn terminals(&self) -> (Option<u32>, Option<u32>) {
        self.terminals
    }

    /// The graph in CSR form, in its own buffers. Only a complete or nearly empty graph has to build them.
    pub fn csr(&self) -> Result<Csr, Error> {
        match &self.arcs {
            Arcs::Stored(stored) => stored.full_csr(self.vertices),
            Arcs::Implicit(complete) => complete.csr(),
        }
    }

    /// The rows with direction, loops and repeats ignored: shared if that changes nothing.
    pub fn neighbours(&self) -> Result<Neighbours, Error> {
        let csr = self.csr()?;
        if !self.mirrored && matches!(self.arcs, Arcs::Stored(_)) {
            return Neighbours::of_directed(&csr);
        }
        Neighbours::of_mirrored(csr)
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
            Arcs::Stored(stored) => stored.for_each_arc(from, visit),
            Arcs::Implicit(complete) => complete.for_each_arc(from, visit),
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("vertices", &self.vertices)
            .field("arcs", &self.arcs())
            .finish_non_exhaustive()
    }
}
