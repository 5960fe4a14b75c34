//! What a maximum flow will be made of, for the cost model. No statistic of a network predicts its rounds well.

use copycost_common::{Estimate, InPlace, Variant};

use super::network::Network;
use crate::{GraphStatistics, SampledTraversal};

/// Where capacities differ, an arc takes about this many paths to fill.
const PATHS_OF_AN_ARC: f64 = 3.0;
/// Below about this many arcs, few of the CPU's rounds are wide enough to share.
const LEAST_SHARED_ARCS: f64 = 262_144.0;

/// The network's statistics, and the levels of a search from the source.
fn statistics_and_depth(network: &Network) -> (GraphStatistics, f64) {
    let (offsets, targets) = (&*network.csr.offsets, &*network.csr.targets);
    let graph = GraphStatistics::of(offsets, targets);
    let search = SampledTraversal::breadth_first(&graph, (offsets, targets), network.source);
    (graph, search.depth)
}

/// The searches that Edmonds-Karp takes to fill the arcs of the terminal that has fewer.
fn searches(network: &Network) -> f64 {
    let arcs_of = |vertex| network.csr.span(vertex).len();
    let arcs = match network.is_mirrored {
        true => arcs_of(network.source).min(arcs_of(network.sink)),
        false => arcs_of(network.source),
    };
    let paths_each = match network.heaviest.whole() {
        Some(0 | 1) => 1.0,
        _ => PATHS_OF_AN_ARC,
    };
    1.0 + paths_each * arcs as f64
}

pub fn on_cpu(network: &Network, variant: Variant, estimate: &mut Estimate) {
    let (graph, depth) = statistics_and_depth(network);
    let early_arcs = graph.arcs.min(LEAST_SHARED_ARCS);
    estimate.host("run", 1.0).host("arc", graph.arcs);
    match variant {
        // Among hubs, a search meets its goal early.
        Variant::Textbook => estimate
            .host("vertex of a level", depth * graph.vertices)
            .host("scattered arc", graph.arcs * graph.scatter)
            .host(
                "searched arc",
                searches(network) * graph.arcs * graph.evenness(),
            ),
        _ => estimate
            .host("early arc", early_arcs)
            .host("early ragged arc", early_arcs * graph.raggedness)
            .host("vertex of a level", depth * graph.vertices)
            .host("miss", graph.misses()),
    };
}

pub fn on_device(network: &Network, variant: Variant, estimate: &mut Estimate) {
    let (graph, depth) = statistics_and_depth(network);
    let GraphStatistics { vertices, arcs, .. } = graph;
    let capacities = network.csr.bytes() as f64 - 8.0 * (vertices + 1.0) - 4.0 * arcs;
    let searches = match variant {
        Variant::Textbook => searches(network),
        _ => 1.0,
    };
    estimate
        .launches(4.0 + searches, 2.0 + searches)
        .input(8.0 * vertices)
        .input(4.0 * arcs)
        .input(capacities)
        .reads(InPlace::streaming(capacities))
        .output(capacities)
        .output(vertices)
        .downloads(searches, 16.0 * searches)
        .kernel("search", searches)
        .kernel("arc", searches * arcs);
    match variant {
        Variant::Textbook => estimate
            .kernel("root of the vertices", searches * vertices.sqrt())
            .kernel("arc of the longest row", graph.longest_row),
        _ => estimate
            .kernel("ragged level", depth * graph.raggedness)
            .kernel("root of the levels", depth.sqrt())
            .kernel("level of a root", depth * vertices.sqrt())
            .kernel(
                "root of scattered rows",
                (graph.rows * graph.scatter).sqrt(),
            ),
    };
}
