//! Checks labels by a breadth-first search from every vertex that is its own label.
//!
//! No arc that it follows may change label, so no component is split. It must reach every vertex, so
//! no label spans two. And no vertex is below its label, so that is the least of its component.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use crate::parts::undirected::Undirected;

/// A smaller frontier takes less time than waking a thread for it.
const VERTICES_PER_TASK: usize = 1 << 11;

pub fn check(input: &Undirected, labels: &[u32]) -> Result<()> {
    let (neighbours, id) = (&input.neighbours, |vertex| input.graph.label_of(vertex));
    ensure!(
        labels.len() == neighbours.vertices() as usize,
        "another graph was labelled"
    );
    let label = |vertex: u32| labels[vertex as usize];
    let vertices = neighbours.par_vertices();
    if let Some(vertex) = vertices
        .clone()
        .find_first(|&vertex| label(vertex) > vertex)
    {
        bail!("vertex {} is below its label", id(vertex));
    }

    let is_root = |vertex| label(vertex) == vertex;
    let reached: Vec<AtomicBool> = vertices.clone().map(|v| is_root(v).into()).collect();
    let mut frontier: Vec<_> = vertices.clone().filter(|&vertex| is_root(vertex)).collect();
    let follow = |froms: &[u32]| {
        let mut found = Vec::new();
        for &from in froms {
            for &to in neighbours.of(from) {
                let (one, other) = (|| id(from.min(to)), || id(from.max(to)));
                ensure!(
                    label(from) == label(to),
                    "the neighbours {} and {} have different labels",
                    one(),
                    other()
                );
                let reached = &reached[to as usize];
                if !reached.load(Relaxed) && !reached.swap(true, Relaxed) {
                    found.push(to);
                }
            }
        }
        Ok(found)
    };
    while !frontier.is_empty() {
        let found = frontier.par_chunks(VERTICES_PER_TASK).map(follow);
        frontier = found.collect::<Result<Vec<_>>>()?.concat();
    }

    match vertices.find_first(|&vertex| !reached[vertex as usize].load(Relaxed)) {
        Some(vertex) => bail!("no path leads from vertex {} to its label", id(vertex)),
        None => Ok(()),
    }
}
