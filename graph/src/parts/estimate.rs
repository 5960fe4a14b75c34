//! What finding components or an independent set will be made of, for the cost model.

use copycost_common::{Estimate, InPlace, Variant};

use crate::{Neighbours, Outlook};

/// How the two differ.
pub struct Needs {
    /// The bytes of a vertex in the textbook's exchange, and in the tuned answer.
    pub status_bytes: f64,
    pub answer_bytes: f64,
    /// The arcs that `tuned` reads of a typical row.
    pub arcs_of_a_row: f64,
    pub launches: f64,
    /// The textbook's rounds, and how many whole passes over the arcs they come to.
    pub rounds: fn(&Outlook) -> (f64, f64),
}

fn outlook(neighbours: &Neighbours) -> Outlook {
    let has_arcs = |&vertex: &u32| !neighbours.span(vertex).is_empty();
    let source = (0..neighbours.vertices()).find(has_arcs).unwrap_or(0);
    Outlook::of(&neighbours.offsets, &neighbours.targets, source)
}

pub fn on_cpu(neighbours: &Neighbours, estimate: &mut Estimate) {
    let graph = outlook(neighbours);
    let threads = estimate.threads;
    estimate
        .host("run", 1.0)
        .host("waking", f64::from(graph.vertices >= 8192.0))
        .shared_work("vertex", graph.vertices, 16_384.0)
        .shared_work("arc", graph.arcs, 262_144.0)
        .host("miss", graph.misses() / threads);
}

pub fn on_device(
    neighbours: &Neighbours,
    needs: &Needs,
    variant: Variant,
    estimate: &mut Estimate,
) {
    let graph = outlook(neighbours);
    let Outlook {
        vertices,
        arcs,
        rows,
        longest_row,
        ..
    } = graph;
    let (offset_bytes, target_bytes) = (8.0 * vertices, 4.0 * arcs);
    estimate
        .uploads(1.0, offset_bytes)
        .uploads(1.0, target_bytes)
        .downloads(1.0, 16.0);
    if variant == Variant::Textbook {
        let ((rounds, passes), statuses) = ((needs.rounds)(&graph), needs.status_bytes * vertices);
        estimate
            .launches(2.0 + rounds, 1.0 + rounds)
            .uploads(rounds, rounds * statuses)
            .downloads(rounds, rounds * statuses)
            .host("vertex of a round", rounds * vertices.min(65_536.0))
            .host("shared vertex of a round", rounds * (vertices - 65_536.0))
            .kernel("round", rounds)
            .kernel("arc", passes * arcs)
            .kernel("scattered arc", passes * arcs * graph.scatter)
            .kernel("arc of the longest row", passes * longest_row)
            .reads(InPlace::streaming(
                rounds * statuses + passes * offset_bytes,
            ))
            .reads(InPlace::streaming(passes * target_bytes))
            .stalls("round", rounds)
            .stalls("vertex", passes * vertices)
            .stalls(
                "scattered arc",
                passes * arcs.min(16.0 * rows) * graph.scatter,
            )
            .stalls("arc of the longest row", passes * longest_row);
    } else {
        let sampled = InPlace::streaming(4.0 * arcs.min(needs.arcs_of_a_row * rows));
        let is_whole = arcs <= 8.0 * vertices;
        estimate
            .launches(needs.launches, 2.0)
            .reads(InPlace::streaming(offset_bytes))
            .reads(if is_whole {
                InPlace::streaming(target_bytes)
            } else {
                sampled
                    .by(4.0 * needs.arcs_of_a_row)
                    .scattered_over(target_bytes)
            })
            .stalls("run", 1.0)
            .stalls("short row", if is_whole { vertices } else { 0.0 })
            .stalls("scattered row", rows * graph.scatter)
            .output(needs.answer_bytes * vertices)
            .kernel("run", 1.0)
            .kernel("vertex", vertices)
            .kernel("arc", arcs)
            .kernel("doubling of the longest row", longest_row.max(1.0).log2())
            .kernel("scattered row", rows * graph.scatter)
            .kernel("root of scattered rows", (rows * graph.scatter).sqrt())
            .kernel("level", graph.depth);
    }
}
