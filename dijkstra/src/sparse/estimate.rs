//! What searches of rows will be made of, for the cost model. Each is taken to go as far as the first can.

use copycost_common::{Estimate, InPlace, Variant};
use copycost_graph::Outlook;

use super::{cost::Cost, cpu::tuned::cores_for, lists::Lists};
use crate::tree::Query;

fn foresee<W>(lists: &Lists<W>, queries: &[Query]) -> (Outlook, f64) {
    (
        Outlook::of(&lists.offsets, &lists.targets, queries[0].source),
        queries.len() as f64,
    )
}

pub fn on_cpu<W: Cost>(
    lists: &Lists<W>,
    variant: Variant,
    queries: &[Query],
    estimate: &mut Estimate,
) {
    let (graph, searches) = foresee(lists, queries);
    let cores = match variant {
        Variant::Textbook => 1.0,
        _ => cores_for(lists.targets.len(), estimate.threads as usize) as f64,
    };
    if cores > 1.0 {
        estimate
            .form("shared")
            .host("level", searches * graph.depth)
            .host("core", searches * cores);
    }
    let share = searches * graph.reach / cores;
    estimate
        .host("vertex", share * graph.rows)
        .host(
            "vertex in a doubling of the frontier",
            share * graph.rows * (graph.rows / graph.depth).log2(),
        )
        .host("arc", share * graph.arcs)
        .host("miss", share * graph.misses());
}

pub fn on_device<W: Cost>(
    lists: &Lists<W>,
    variant: Variant,
    queries: &[Query],
    estimate: &mut Estimate,
) {
    let (graph, searches) = foresee(lists, queries);
    let Outlook {
        vertices,
        arcs,
        depth,
        longest_row,
        ..
    } = graph;
    let weight_bytes = size_of::<W>() as f64;
    estimate
        .uploads(1.0, 8.0 * vertices)
        .uploads(1.0, 4.0 * arcs)
        .uploads(1.0, weight_bytes * arcs);
    estimate.downloads(2.0 * searches, searches * 12.0 * vertices);
    if variant == Variant::Textbook {
        // The lightest path has more arcs than the shortest, and a vertex is bettered again and again.
        let rounds = searches * depth * (1.05 + 1.6 * graph.scatter);
        let read = searches * graph.reach * arcs * (3.0 + depth / 35.0);
        estimate
            .launches(2.0 * rounds, rounds)
            .uploads(rounds + 4.0, searches * 29.0 * vertices)
            .downloads(rounds, rounds * 16.0)
            .host("vertex", searches * vertices)
            .kernel("round", rounds)
            .kernel("vertex of a round", rounds * vertices)
            .kernel("arc", read)
            .kernel("arc of the longest row", rounds * longest_row)
            .reads(InPlace::streaming(rounds * 25.0 * vertices))
            .stalls("round", rounds)
            .stalls("vertex of a round", rounds * vertices)
            .stalls("arc", read.min(8.0 * graph.rows * rounds.min(15.0)))
            .stalls("arc of the longest row", rounds * longest_row);
    } else {
        let (steps, read) = (searches * depth, searches * graph.reach * arcs);
        estimate
            .launches(3.0 * searches, 2.0 * searches)
            .downloads(searches, searches * 64.0)
            .reads(InPlace::streaming(searches * 8.0 * vertices))
            .writes(InPlace::streaming(searches * 12.0 * vertices))
            .stalls("level", steps)
            .stalls("row", searches * graph.rows)
            .stalls("scattered row", searches * graph.rows * graph.scatter)
            .stalls(
                "doubling of the longest row",
                searches * longest_row.max(1.0).log2(),
            )
            .reads(graph.row_reads(read, 4.0))
            .reads(graph.row_reads(read, weight_bytes))
            .kernel("level", steps)
            .kernel("scattered level", steps * graph.scatter)
            .kernel(
                "doubling of the longest row",
                searches * longest_row.max(1.0).log2(),
            )
            .kernel("vertex", searches * vertices)
            .kernel("arc", read);
    }
}
