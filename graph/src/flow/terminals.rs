//! Which two vertices are the source and the sink.

use std::{cmp::Reverse, fmt};

use anyhow::{Context, Result, ensure};

use crate::{Csr, Graph, Label};

/// How the source and the sink are chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Terminals {
    /// By the graph's own ids. One that is left out is the one that a DIMACS file names.
    Named {
        /// Where the flow starts.
        source: Option<u64>,
        /// Where it ends.
        sink: Option<u64>,
    },
    /// From the vertex with the most arcs, in and out, to that with the next most. Ties go to the smaller id.
    Hubs,
}

impl Terminals {
    /// The indices of the source and the sink.
    pub(super) fn find(self, graph: &Graph, csr: &Csr) -> Result<[u32; 2]> {
        ensure!(
            graph.vertices() > 1,
            "a flow needs two vertices, and the graph has one"
        );
        let Self::Named { source, sink } = self else {
            return Ok(hubs(graph, csr));
        };
        let index = |role: &str, id: Option<u64>, in_file: Option<u32>| match id {
            Some(id) => graph.vertex_for(role, id),
            None => in_file.with_context(|| {
                format!("the graph names no {role}: give --source ID and --sink ID, or --hubs")
            }),
        };
        let in_file = graph.terminals();
        let source = index("source", source, in_file.0)?;
        let sink = index("sink", sink, in_file.1)?;
        ensure!(
            source != sink,
            "vertex {} cannot be both the source and the sink",
            graph.label_of(source)
        );
        Ok([source, sink])
    }

    pub(super) fn describe<'a>(self, label: impl Fn(u64) -> Label<'a>) -> String {
        let Self::Named { source, sink } = self else {
            return " between hubs".into();
        };
        let source = source.map(|id| format!(" from {}", label(id)));
        let sink = sink.map(|id| format!(" to {}", label(id)));
        source.into_iter().chain(sink).collect()
    }
}

/// What follows the graph's name in that of a problem.
impl fmt::Display for Terminals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.describe(Label::Id))
    }
}

fn hubs(graph: &Graph, csr: &Csr) -> [u32; 2] {
    let mut degrees: Vec<_> = csr.offsets.windows(2).map(|row| row[1] - row[0]).collect();
    // In a mirrored graph as many arcs arrive as leave.
    if !graph.is_mirrored() {
        for &head in csr.targets.iter() {
            degrees[head as usize] += 1;
        }
    }
    let best_but = |taken: Option<u32>| {
        let others = (0..graph.vertices()).filter(|&vertex| Some(vertex) != taken);
        let best = others.min_by_key(|&vertex| Reverse(degrees[vertex as usize]));
        best.expect("there are two vertices")
    };
    let source = best_but(None);
    [source, best_but(Some(source))]
}
