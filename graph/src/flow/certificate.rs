//! The check, by Ford and Fulkerson's theorem: no flow exceeds any cut, so a flow and a cut that are
//! equal are both the best. It reads the graph's own rows, and knows nothing of residual networks.

use anyhow::{Result, ensure};

use super::network::{Network, Solution};
use crate::Graph;

pub fn check(graph: &Graph, network: &Network, solution: &Solution) -> Result<()> {
    let Solution {
        value,
        flows,
        on_sink_side,
        scale,
    } = solution;
    let id = |vertex: usize| graph.label_of(vertex as u32);
    let (source, sink) = (network.source as usize, network.sink as usize);
    ensure!(
        flows.len() == network.arcs() && on_sink_side.len() == network.vertices(),
        "it is for a graph of another size"
    );
    ensure!(
        on_sink_side[sink] && !on_sink_side[source],
        "the cut does not part the source from the sink"
    );

    let mut gains = vec![0i128; network.vertices()];
    let mut cut = 0u128;
    for (tail, head, arc) in network.ends() {
        let (flow, capacity) = (flows[arc], scale.units(&network.csr.weights, arc));
        ensure!(
            flow <= capacity,
            "the arc from {} to {} carries more than its capacity",
            id(tail),
            id(head)
        );
        if flow > 0 {
            gains[tail] -= i128::from(flow);
            gains[head] += i128::from(flow);
        }
        if !on_sink_side[tail] && on_sink_side[head] {
            cut += u128::from(capacity);
        }
    }

    let is_terminal = |vertex| vertex == source || vertex == sink;
    let leak = (0..gains.len()).find(|&vertex| gains[vertex] != 0 && !is_terminal(vertex));
    if let Some(vertex) = leak {
        anyhow::bail!("flow is not conserved at vertex {}", id(vertex));
    }
    ensure!(
        gains[sink] == i128::from(*value),
        "the sink gets {}, not {value}",
        gains[sink]
    );
    ensure!(
        cut == u128::from(*value),
        "the cut's capacity is {cut}, but the flow is {value}"
    );
    ensure!(
        !network.is_real() || scale.refined(*value).is_none(),
        "the capacities were rounded too coarsely"
    );
    Ok(())
}
