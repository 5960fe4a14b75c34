//! Dijkstra's algorithm (1959) with a binary heap, on one core.

use std::{cmp::Reverse, collections::BinaryHeap};

use copycost_common::WorkCounters;

use crate::{
    cell::{NO_VERTEX, UNREACHED},
    sparse::{cost::Cost, lists::Lists},
    tree::{Query, Tree},
};

pub fn search<W: Cost>(lists: &Lists<W>, query: Query) -> (Tree, WorkCounters) {
    let mut distances = vec![UNREACHED; lists.vertices()];
    let mut predecessors = vec![NO_VERTEX; lists.vertices()];
    distances[query.source as usize] = 0;
    let mut heap = BinaryHeap::from([Reverse((0, query.source))]);
    let mut counters = WorkCounters::default();
    while let Some(Reverse((distance, vertex))) = heap.pop() {
        if distance > query.radius(&distances) {
            break;
        }
        // An improved vertex leaves its earlier entries behind.
        if distance > distances[vertex as usize] {
            continue;
        }
        let (targets, weights) = lists.row(vertex);
        for (&target, weight) in targets.iter().zip(weights) {
            let offer = weight.follow(distance);
            if offer < distances[target as usize] {
                distances[target as usize] = offer;
                predecessors[target as usize] = vertex;
                heap.push(Reverse((offer, target)));
            }
        }
        counters += WorkCounters::new(1, targets.len() as u64 * W::ARC_BYTES);
    }
    (Tree::new(query, distances, predecessors), counters)
}
