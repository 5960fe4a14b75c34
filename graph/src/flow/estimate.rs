//! What a maximum flow will be made of, for the cost model. No look at a network foretells its rounds well.

use copycost_common::{Estimate, InPlace, Variant};

use super::network::Network;
use crate::{Outlook, Rehearsal};

/// Where capacities differ, an arc takes about so many paths to fill.
const PATHS_OF_AN_ARC: f64 = 3.0;
/// Below about so many, few of the CPU's rounds are wide enough to share.
const LEAST_SHARED_ARCS: f64 = 262_144.0;

/// Its outlook, and the levels of a search from the source.
fn foresee(network: &Network) -> (Outlook, f64) {
    let (offsets, targets) = (&*network.rows.offsets, &*network.rows.targets);
    let graph = Outlook::of(offsets, targets);
    let search = Rehearsal::breadth_first(&graph, (offsets, targets), network.source);
    (graph, search.depth)
}

/// Edmonds-Karp's, until the arcs of the narrower end are full.
fn searches(network: &Network) -> f64 {
    let arcs_of = |vertex| network.rows.span(vertex).len();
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
    let (graph, depth) = foresee(network);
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
    let (graph, depth) = foresee(network);
    let Outlook { vertices, arcs, .. } = graph;
    let capacities = network.rows.bytes() as f64 - 8.0 * (vertices + 1.0) - 4.0 * arcs;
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
