//! Checks a tree against the graph's own arcs, without searching and without the matrix.
//!
//! Distances are the shortest if no arc betters one, and each is the length of a real path: the
//! arc from its predecessor is tight, and predecessors lead back to the source.

use anyhow::{Result, bail, ensure};
use copycost_graph::{Graph, Weight};
use multiversion::multiversion;
use rayon::prelude::*;

use crate::{
    cell::{Key, UNREACHED},
    tree::Tree,
};

// What the arcs from reached vertices show about their heads.
const ENTERED: u8 = 1;
const BETTERED: u8 = 2;
const TIGHT: u8 = 4;

pub fn check(graph: &Graph, tree: &Tree) -> Result<()> {
    let vertices = graph.vertices() as usize;
    ensure!(
        [tree.distances.len(), tree.predecessors.len()] == [vertices; 2],
        "vertices are missing"
    );
    let (source, radius) = (tree.query.source, tree.query.radius(&tree.distances));
    ensure!(
        (tree.distance(source), tree.predecessor(source)) == (Some(0), None),
        "the source has moved"
    );

    let findings = examine_arcs(graph, tree, radius);
    for (vertex, found) in (0..).zip(findings).filter(|&(vertex, _)| vertex != source) {
        let id = graph.id_of(vertex);
        ensure!(found & BETTERED == 0, "vertex {id} has a shorter path");
        match tree.distance(vertex) {
            Some(distance) if distance > radius => bail!("vertex {id} lies beyond the target"),
            Some(_) => ensure!(
                found & TIGHT != 0,
                "the predecessor of vertex {id} does not give its distance"
            ),
            None if found & ENTERED != 0 && radius == UNREACHED => {
                bail!("the distance to vertex {id} is too large for 64 bits")
            }
            None => ensure!(
                tree.predecessor(vertex).is_none(),
                "unreached vertex {id} has a predecessor"
            ),
        }
    }
    check_rooted(graph, tree)
}

fn examine_arcs(graph: &Graph, tree: &Tree, radius: Key) -> Vec<u8> {
    // An offer beyond the target betters nothing.
    let to_beat: Vec<Key> = tree
        .distances
        .iter()
        .map(|&distance| distance.min(radius.saturating_add(1)))
        .collect();
    let nothing = || vec![0; to_beat.len()];
    let examine = |mut findings: Vec<u8>, from| {
        examine_row(graph, from, tree, &to_beat, &mut findings);
        findings
    };
    let unite =
        |ours: Vec<u8>, theirs: Vec<u8>| ours.iter().zip(theirs).map(|(a, b)| a | b).collect();
    (0..graph.vertices())
        .into_par_iter()
        .with_min_len(256)
        .fold(nothing, examine)
        .reduce(nothing, unite)
}

#[multiversion(targets = "simd")]
fn examine_row(graph: &Graph, from: u32, tree: &Tree, to_beat: &[Key], findings: &mut [u8]) {
    let Some(distance) = tree.distance(from) else {
        return;
    };
    let predecessors = &tree.predecessors[..];
    graph.for_each_arc(from, |to, weight| {
        let (to, offer) = (to as usize, sum(distance, weight));
        let tight = (offer == to_beat[to]) & (predecessors[to] == from);
        findings[to] |=
            ENTERED | (u8::from(offer < to_beat[to]) * BETTERED) | (u8::from(tight) * TIGHT);
    });
}

#[inline(always)]
fn sum(distance: Key, weight: Weight) -> Key {
    match weight {
        Weight::Integer(weight) => distance.saturating_add(weight),
        Weight::Real(weight) => {
            let sum = f64::from_bits(distance) + weight;
            if sum.is_finite() {
                sum.to_bits()
            } else {
                UNREACHED
            }
        }
    }
}

/// Tight arcs of no weight could form a circle.
fn check_rooted(graph: &Graph, tree: &Tree) -> Result<()> {
    let mut first_walk = vec![None; tree.distances.len()];
    for start in 0..graph.vertices() {
        let mut next = Some(start);
        while let Some(vertex) = next {
            match first_walk[vertex as usize] {
                Some(walk) if walk == start => {
                    bail!("predecessors circle through vertex {}", graph.id_of(vertex))
                }
                Some(_) => break,
                None => first_walk[vertex as usize] = Some(start),
            }
            next = tree.predecessor(vertex);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use copycost_graph::GraphArgs;

    use super::*;
    use crate::{cell::NO_VERTEX, tree::Query};

    const X: Key = UNREACHED;
    const NONE: u32 = NO_VERTEX;

    fn verdict(target: Option<u32>, distances: [Key; 5], predecessors: [u32; 5]) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            "p sp 5 5\na 1 2 1\na 2 3 0\na 3 2 0\na 3 4 6\na 1 4 9\n",
        )
        .unwrap();
        let graph = GraphArgs::file(file.path()).load().unwrap();
        let query = Query { source: 0, target };
        let tree = Tree {
            query,
            distances: distances.to_vec(),
            predecessors: predecessors.to_vec(),
        };
        check(&graph, &tree).map_or_else(|error| error.to_string(), |()| "sound".into())
    }

    #[test]
    fn right_trees_pass() {
        assert_eq!(
            verdict(None, [0, 1, 1, 7, X], [NONE, 0, 1, 2, NONE]),
            "sound"
        );
        assert_eq!(
            verdict(Some(1), [0, 1, 1, X, X], [NONE, 0, 1, NONE, NONE]),
            "sound"
        );
    }

    #[test]
    fn each_kind_of_wrong_tree_fails() {
        let cases = [
            (
                None,
                [0, 1, 1, 9, X],
                [NONE, 0, 1, 0, NONE],
                "vertex 4 has a shorter path",
            ),
            (
                None,
                [0, 1, 1, X, X],
                [NONE, 0, 1, NONE, NONE],
                "vertex 4 has a shorter path",
            ),
            (
                None,
                [0, 1, 1, 6, X],
                [NONE, 0, 1, 2, NONE],
                "predecessor of vertex 4",
            ),
            (
                None,
                [0, 1, 1, 7, X],
                [NONE, 0, 1, 1, NONE],
                "predecessor of vertex 4",
            ),
            (
                None,
                [0, 1, 1, 7, X],
                [NONE, 0, 1, 77, NONE],
                "predecessor of vertex 4",
            ),
            (
                None,
                [0, 1, 1, 7, 7],
                [NONE, 0, 1, 2, 3],
                "predecessor of vertex 5",
            ),
            (
                None,
                [0, 1, 1, 7, X],
                [NONE, 0, 1, 2, 3],
                "unreached vertex 5",
            ),
            (None, [0, 0, 0, 6, X], [NONE, 2, 1, 2, NONE], "circle"),
            (None, [1, 2, 2, 8, X], [NONE, 0, 1, 2, NONE], "source"),
            (
                Some(1),
                [0, 1, X, X, X],
                [NONE, 0, NONE, NONE, NONE],
                "vertex 3 has a shorter path",
            ),
            (
                Some(1),
                [0, 1, 1, 9, X],
                [NONE, 0, 1, 0, NONE],
                "beyond the target",
            ),
        ];
        for (target, distances, predecessors, cause) in cases {
            let verdict = verdict(target, distances, predecessors);
            assert!(
                verdict.contains(cause),
                "{distances:?} {predecessors:?}: {verdict}"
            );
        }
    }
}
