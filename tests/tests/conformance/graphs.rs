//! What the tests of the graph workloads share: their inputs, and the setups that they single out.

use copycost_common::Backend;
use copycost_graph::{Graph, GraphArgs, Weight};
use tempfile::NamedTempFile;

use crate::setups::Setup;

pub const CPU: Setup = on(Backend::Cpu, "100");
pub const COPY: Setup = on(Backend::Copy, "100");
pub const ZERO_COPY: Setup = on(Backend::ZeroCopy, "100");
pub const THREE_PEERS: Setup = on(Backend::Peer, "34,33,33");

pub const fn on(backend: Backend, split: &'static str) -> Setup {
    Setup { backend, split }
}

pub fn generated(spec: &str) -> GraphArgs {
    GraphArgs::generated(spec, 1).unwrap()
}

/// A graph in a file, which lasts as long as the second value.
pub fn written(text: &str) -> (GraphArgs, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    (GraphArgs::file(file.path()), file)
}

/// From, to and weight, with ids from 1.
pub fn integer_arcs(graph: &Graph) -> Vec<(usize, usize, u64)> {
    let mut arcs = Vec::new();
    for from in 0..graph.vertices() {
        graph.for_each_arc(from, |to, weight| match weight {
            Weight::Integer(weight) => arcs.push((from as usize + 1, to as usize + 1, weight)),
            Weight::Real(weight) => panic!("the weight {weight} is real"),
        });
    }
    arcs
}
