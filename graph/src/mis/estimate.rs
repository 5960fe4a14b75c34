//! What finding an independent set will be made of, for the cost model.

use copycost_common::{Estimate, InPlace, Variant};

use crate::{GraphStatistics, parts::estimate as shared};

/// Hubs are put out early, and leave little to decide.
fn rounds(graph: &GraphStatistics) -> f64 {
    match graph.longest_row > graph.vertices.sqrt() {
        true => 4.0,
        false => 2.3 + graph.vertices.log2() / 4.0,
    }
}

pub fn on_cpu(graph: &GraphStatistics, estimate: &mut Estimate) {
    let cores = shared::cores(graph, estimate);
    estimate
        .host("run", 1.0)
        .host("waking", f64::from(cores > 1.0))
        .host("row", graph.rows / cores)
        .host("ragged row", graph.rows * graph.raggedness)
        .host("early arc", graph.arcs.min(16.0 * graph.rows) / cores)
        .host("scattered arc", graph.arcs * graph.scatter / cores);
}

pub fn on_device(graph: &GraphStatistics, variant: Variant, estimate: &mut Estimate) {
    shared::rows(graph, estimate);
    // A hub's row is seldom read, since a neighbour puts it out first. Where all rows are long, a warp walks many.
    let even_arcs = graph.arcs * graph.evenness();
    let long_walks = graph.evenness() * graph.long_rows / graph.rows.max(1.0);
    let scattered_rows = graph.rows * graph.scatter;
    if variant == Variant::Textbook {
        let rounds = rounds(graph);
        shared::merging(graph, rounds, 1.0, estimate);
        let statuses = InPlace::streaming(2.0 * scattered_rows).by(1.0);
        estimate
            .reads(statuses.scattered_over(graph.vertices))
            .kernel("round", rounds)
            .kernel("row", graph.rows)
            .kernel("long row", graph.long_rows)
            .kernel("arc of a mean row", graph.mean_row())
            .stalls("round", rounds)
            .stalls("even arc", even_arcs)
            .stalls("long walk", rounds * long_walks)
            .stalls("arc of the longest row", graph.longest_row)
            .stalls("root of scattered rows", scattered_rows.sqrt());
        return;
    }
    estimate
        .launches(5.0, 2.0)
        .output(graph.vertices / 8.0)
        .reads(InPlace::streaming(4.0 * graph.arcs_of_short_rows))
        .kernel("doubling of the vertices", graph.vertices.log2())
        .kernel("row", graph.rows)
        .kernel("arc", graph.arcs)
        .kernel("long walk", long_walks)
        .kernel("root of scattered rows", scattered_rows.sqrt())
        .stalls("run", 1.0)
        .stalls("row", graph.rows)
        .stalls("even arc", even_arcs)
        .stalls("long walk", long_walks);
}
