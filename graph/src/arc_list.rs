//! Arcs in the order that a reader or a generator gives them.

use crate::weight::{Weight, Weights};

/// What every reader and every storing generator produces.
#[derive(Debug, Default)]
pub(crate) struct ArcList {
    pub vertices: u32,
    /// The indices that each entry leads from and to.
    pub ends: Vec<(u32, u32)>,
    pub weights: Weights,
    /// Whether each entry, unless it is a loop, also stands for its reverse.
    pub mirrored: bool,
}

/// One arc, and the entry of the list that it comes from.
#[derive(Clone, Copy)]
pub(crate) struct ListedArc {
    pub from: u32,
    pub to: u32,
    pub entry: usize,
}

impl ArcList {
    pub fn new(vertices: u32) -> Self {
        Self {
            vertices,
            ..Self::default()
        }
    }

    pub fn push(&mut self, from: u32, to: u32, weight: Weight) {
        self.ends.push((from, to));
        self.weights.push(weight);
    }

    /// Visits every arc in order, each reverse straight after its original.
    pub fn for_each_arc(&self, mut visit: impl FnMut(ListedArc)) {
        for (entry, &(from, to)) in self.ends.iter().enumerate() {
            visit(ListedArc { from, to, entry });
            if self.mirrored && from != to {
                visit(ListedArc {
                    from: to,
                    to: from,
                    entry,
                });
            }
        }
    }
}
