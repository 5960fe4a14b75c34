//! Checks a tree against the graph's own arcs, without searching and whatever the layout.
//!
//! Distances are the shortest if no arc improves one, and each is the length of a real path: the
//! arc from its predecessor is tight, and predecessors lead back to the source.

use std::sync::atomic::{AtomicU8, Ordering};

use anyhow::{Result, bail, ensure};
use copycost_graph::{Graph, Weight};
use rayon::prelude::*;

use crate::{
    cell::{Key, UNREACHED},
    tree::Tree,
};

// Flags for each vertex: what the arcs into it from reached vertices have shown.
const OVERFLOWED: u8 = 1;
const IMPROVED: u8 = 2;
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
    let faults = (0..graph.vertices()).into_par_iter().map(|vertex| {
        let found = findings[vertex as usize].load(Ordering::Relaxed);
        check_vertex(graph, tree, radius, vertex, found)
    });
    faults.find_first(Result::is_err).unwrap_or(Ok(()))?;
    check_rooted(graph, tree)
}

fn check_vertex(graph: &Graph, tree: &Tree, radius: Key, vertex: u32, found: u8) -> Result<()> {
    let id = graph.label_of(vertex);
    ensure!(found & IMPROVED == 0, "vertex {id} has a shorter path");
    match tree.distance(vertex) {
        Some(distance) if distance > radius => bail!("vertex {id} lies beyond the target"),
        Some(_) => ensure!(
            found & TIGHT != 0 || vertex == tree.query.source,
            "the predecessor of vertex {id} does not give its distance"
        ),
        None if found & OVERFLOWED != 0 => {
            bail!("the distance to vertex {id} is too large for 64 bits")
        }
        None => ensure!(
            tree.predecessor(vertex).is_none(),
            "unreached vertex {id} has a predecessor"
        ),
    }
    Ok(())
}

fn examine_arcs(graph: &Graph, tree: &Tree, radius: Key) -> Vec<AtomicU8> {
    let findings: Vec<_> = tree.distances.iter().map(|_| AtomicU8::new(0)).collect();
    (0..graph.vertices()).into_par_iter().for_each(|from| {
        let Some(distance) = tree.distance(from) else {
            return;
        };
        graph.for_each_arc(from, |to, weight| {
            let (to, offer) = (to as usize, sum(distance, weight));
            // A path longer than the target's distance is outside the answer.
            let found = match tree.distances[to] {
                known if offer > known.min(radius) => return,
                known if offer < known => IMPROVED,
                UNREACHED => OVERFLOWED,
                _ if tree.predecessors[to] == from => TIGHT,
                _ => return,
            };
            findings[to].fetch_or(found, Ordering::Relaxed);
        });
    });
    findings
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

/// Tight arcs could form a cycle, if its vertices are all equally far.
fn check_rooted(graph: &Graph, tree: &Tree) -> Result<()> {
    let level_predecessor = |vertex| {
        let is_level = |&before: &u32| tree.distance(before) == tree.distance(vertex);
        tree.predecessor(vertex).filter(is_level)
    };
    let starts: Vec<_> = (0..graph.vertices())
        .into_par_iter()
        .filter(|&vertex| level_predecessor(vertex).is_some())
        .collect();
    // The number of the first walk to visit each vertex, or 0 if none has.
    let mut first_walk = vec![0u32; tree.distances.len()];
    for (walk, start) in (1..).zip(starts) {
        let mut next = Some(start);
        while let Some(vertex) = next {
            match first_walk[vertex as usize] {
                0 => first_walk[vertex as usize] = walk,
                first if first == walk => {
                    bail!(
                        "predecessors circle through vertex {}",
                        graph.label_of(vertex)
                    )
                }
                _ => break,
            }
            next = level_predecessor(vertex);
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
        let (shorter, not_tight) = ("vertex 4 has a shorter path", "predecessor of vertex 4");
        let (no_arc, unreached) = ("predecessor of vertex 5", "unreached vertex 5");
        let whole = [
            ([0, 1, 1, 9, X], [NONE, 0, 1, 0, NONE], shorter),
            ([0, 1, 1, X, X], [NONE, 0, 1, NONE, NONE], shorter),
            ([0, 1, 1, 6, X], [NONE, 0, 1, 2, NONE], not_tight),
            ([0, 1, 1, 7, X], [NONE, 0, 1, 1, NONE], not_tight),
            ([0, 1, 1, 7, X], [NONE, 0, 1, 77, NONE], not_tight),
            ([0, 1, 1, 7, 7], [NONE, 0, 1, 2, 3], no_arc),
            ([0, 1, 1, 7, X], [NONE, 0, 1, 2, 3], unreached),
            ([0, 0, 0, 6, X], [NONE, 2, 1, 2, NONE], "circle"),
            ([1, 2, 2, 8, X], [NONE, 0, 1, 2, NONE], "source"),
        ];
        let (missed, beyond) = ("vertex 3 has a shorter path", "beyond the target");
        let to_a_target = [
            ([0, 1, X, X, X], [NONE, 0, NONE, NONE, NONE], missed),
            ([0, 1, 1, 9, X], [NONE, 0, 1, 0, NONE], beyond),
        ];
        for (target, cases) in [(None, &whole[..]), (Some(1), &to_a_target)] {
            for &(distances, predecessors, cause) in cases {
                let verdict = verdict(target, distances, predecessors);
                assert!(
                    verdict.contains(cause),
                    "{distances:?} {predecessors:?}: {verdict}"
                );
            }
        }
    }
}
