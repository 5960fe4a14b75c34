//! The buffers that algorithms read.

use std::collections::BTreeSet;

use copycost_graph::{Graph, Weight, Weights};

use crate::support::*;

/// Several bands and parts, crowded rows, a nearly empty graph, and the smallest ones.
fn graphs() -> Vec<Graph> {
    let specs = [
        "random:3000:70000",
        "random:7:300",
        "random:900:20",
        "random:1:0",
        "rmat:11",
        "complete:9",
        "complete:1",
    ];
    let both_ways = |spec| [generate(spec, 1), generate_undirected(spec)];
    specs.into_iter().flat_map(both_ways).collect()
}

#[test]
fn rows_hold_every_arc_in_ascending_order() {
    for graph in graphs() {
        let csr = graph.csr().unwrap();
        assert_eq!(csr.offsets.len(), graph.vertices() as usize + 1);
        let mut found = Vec::new();
        for from in 0..graph.vertices() {
            assert!(csr.targets[csr.span(from)].is_sorted(), "{graph:?}");
            for arc in csr.span(from) {
                let Weight::Integer(weight) = csr.weights.get(arc) else {
                    panic!("a generated weight is real");
                };
                found.push((graph.id_of(from), graph.id_of(csr.targets[arc]), weight));
            }
        }
        found.sort_unstable();
        assert!(found == sorted_arcs(&graph), "{graph:?}");
    }
}

#[test]
fn neighbours_ignore_direction() {
    for graph in graphs() {
        let expected: BTreeSet<_> = mirrored(&sorted_arcs(&graph))
            .into_iter()
            .filter_map(|(from, to, _)| (from != to).then_some((from, to)))
            .collect();
        let neighbours = graph.neighbours().unwrap();
        let mut found = BTreeSet::new();
        for from in 0..graph.vertices() {
            let row = &neighbours.targets[neighbours.span(from)];
            assert!(row.is_sorted_by(u32::lt), "{graph:?}");
            found.extend(row.iter().map(|&to| (graph.id_of(from), graph.id_of(to))));
        }
        assert!(found == expected, "{graph:?}");
    }
}

#[test]
fn a_mirrored_graph_shares_its_buffers() {
    let graph = generate("grid:4", 1);
    assert!(graph.is_mirrored() && !generate("random:4:9", 1).is_mirrored());
    let (csr, neighbours) = (graph.csr().unwrap(), graph.neighbours().unwrap());
    assert_eq!(csr.targets.as_ptr(), neighbours.targets.as_ptr());
}

#[test]
fn weights_take_the_narrowest_exact_type() {
    let weights = |last| {
        let graph = load(&format!("p sp 2 2 / a 1 2 7 / a 2 1 {last}"));
        graph.csr().unwrap().weights
    };
    assert!(matches!(weights("4294967295"), Weights::Narrow(all) if *all == [7, u32::MAX]));
    assert!(matches!(weights("4294967296"), Weights::Wide(all) if *all == [7, 1 << 32]));
    assert!(matches!(weights("0.5"), Weights::Real(all) if *all == [7.0, 0.5]));
}

#[test]
fn rows_that_cannot_fit_are_refused() {
    let error = generate("complete:2147483648", 1).csr().err().unwrap();
    assert!(error.to_string().contains("needs 32.0 EiB"), "{error}");
}

#[test]
fn a_flow_file_names_its_terminals() {
    let graph = load("p max 3 1 / n 3 s / n 2 t / a 3 2 8");
    assert_eq!(graph.terminals(), (Some(2), Some(1)));
    assert_eq!(load("p sp 1 0").terminals(), (None, None));
}
