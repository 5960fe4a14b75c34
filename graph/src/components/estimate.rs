//! What finding components will be made of, for the cost model.

use copycost_common::{Estimate, InPlace, Variant};

use crate::{GraphStatistics, parts::estimate as shared};

const RESIDENT_THREADS_EACH: f64 = 2048.0;

/// A textbook round joins each tree to a neighbour, and the first leaves a tree for each local minimum.
fn rounds(graph: &GraphStatistics) -> f64 {
    let halvings_of_a_round = 2.8 + (graph.typical_row + 2.0).log2() / 1.5;
    3.0 + (graph.local_minima + 1.0).log2() / halvings_of_a_round
}

pub fn on_cpu(graph: &GraphStatistics, variant: Variant, estimate: &mut Estimate) {
    let cores = shared::cores(graph, estimate);
    let passes = match variant {
        Variant::Textbook => rounds(graph),
        _ => 1.0,
    };
    let each = passes / cores;
    estimate
        .host("run", 1.0)
        .host("waking", passes * f64::from(cores > 1.0))
        .host("vertex", each * graph.vertices)
        .host("tree", each * graph.local_minima)
        .host("contended tree", passes * graph.local_minima);
    match variant {
        Variant::Textbook => estimate
            .host("ragged row", each * graph.rows * graph.raggedness)
            .host("arc", each * graph.arcs),
        _ => estimate.host("contended vertex", graph.vertices),
    };
}

pub fn on_device(graph: &GraphStatistics, variant: Variant, estimate: &mut Estimate) {
    shared::rows(graph, estimate);
    if variant == Variant::Textbook {
        let rounds = rounds(graph);
        shared::merging(graph, rounds, 4.0, estimate);
        let labels = InPlace::streaming(4.0 * rounds * graph.arcs).by(4.0);
        estimate
            .reads(labels.scattered_over(4.0 * graph.vertices))
            .kernel("round", rounds)
            .kernel("jump", rounds * (graph.local_minima + 1.0).log2())
            .kernel("row", rounds * graph.rows)
            .kernel("arc of the longest row", rounds * graph.longest_row)
            .stalls("row", rounds * graph.rows)
            .stalls("arc", rounds * graph.arcs)
            .stalls("arc of the longest row", rounds * graph.longest_row)
            .stalls(
                "doubling of the longest row",
                rounds * graph.longest_row.log2(),
            );
        return;
    }
    // The threads that are in flight together all contend for a compare-and-swap at the giant's root.
    let in_flight = RESIDENT_THREADS_EACH * estimate.multiprocessors;
    let contending = (graph.rows * graph.scatter).min(in_flight);
    estimate
        .launches(7.0, 2.0)
        .output(4.0 * graph.vertices)
        .reads(InPlace::streaming(4.0 * graph.arcs.min(8.0 * graph.rows)))
        .kernel("run", 1.0)
        .kernel("row", graph.rows)
        .kernel("runner", contending)
        .kernel("even runner", contending * graph.evenness())
        .kernel("root of the trees", graph.local_minima.sqrt())
        .stalls("root of the trees", graph.local_minima.sqrt())
        .stalls("ragged row", graph.rows * graph.raggedness)
        .stalls("even long row", graph.long_rows * graph.evenness());
}
