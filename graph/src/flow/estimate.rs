//! What a maximum flow will be made of, for the cost model. No look at a network foretells its rounds well.

use copycost_common::{Estimate, InPlace, Variant};

use super::network::Network;
use crate::{Outlook, Rows};

/// Its outlook, and the searches through all of it.
fn foresee(network: &Network, variant: Variant) -> (Outlook, f64) {
    let Rows {
        offsets, targets, ..
    } = &network.rows;
    let degree = |vertex| network.rows.span(vertex).len().max(1) as f64;
    let searches = match variant {
        // Each arc of the narrower end takes a few paths to fill.
        Variant::Textbook if network.is_mirrored => {
            2.0 * degree(network.source).min(degree(network.sink))
        }
        Variant::Textbook => 2.0 * degree(network.source),
        _ => 1.0,
    };
    (Outlook::of(offsets, targets, network.source), searches)
}

pub fn on_cpu(network: &Network, variant: Variant, estimate: &mut Estimate) {
    let (graph, searches) = foresee(network, variant);
    estimate
        .host("run", 1.0)
        .host("level", searches * graph.depth)
        .host("vertex", searches * graph.vertices)
        .shared_work("arc", graph.arcs, 262_144.0)
        .host("root of the arcs", graph.arcs.sqrt() * graph.scatter)
        .host("searched arc", searches * graph.arcs * graph.scatter);
}

pub fn on_device(network: &Network, variant: Variant, estimate: &mut Estimate) {
    let (graph, searches) = foresee(network, variant);
    let Outlook {
        vertices,
        arcs,
        depth,
        ..
    } = graph;
    let capacities = network.rows.bytes() as f64 - 8.0 * (vertices + 1.0) - 4.0 * arcs;
    estimate
        .launches(5.0, 3.0)
        .input(8.0 * vertices)
        .input(4.0 * arcs)
        .input(capacities)
        .reads(InPlace::streaming(capacities))
        .output(capacities)
        .output(vertices)
        .output(16.0)
        .kernel("search", searches)
        .kernel("level", searches * depth)
        .kernel("scattered level", searches * depth * graph.scatter)
        .kernel("level of a root", searches * depth * vertices.sqrt())
        .kernel(
            "doubling of the longest row",
            searches * graph.longest_row.max(1.0).log2(),
        )
        .kernel("vertex", searches * vertices)
        .kernel("arc", searches * arcs);
}
