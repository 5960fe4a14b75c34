//! ECL's binary rows, for a graph whose counts and weights are known to fit in 32 signed bits.

use std::io;

use super::sink::Sink;
use crate::Graph;
use crate::census::is_weighted;

pub(super) fn write(graph: &Graph, sink: &mut Sink) -> io::Result<()> {
    let weighted = is_weighted(graph);
    let passes = 2 + u64::from(weighted);
    sink.bar.set_length(passes * graph.arcs());

    for number in [graph.vertices(), graph.arcs() as u32, 0] {
        sink.put(number.to_le_bytes());
    }
    let mut end = 0;
    sink.rows(graph, 0..graph.vertices(), |sink, vertex| {
        end += graph.degree(vertex) as u32;
        sink.put(end.to_le_bytes());
    })?;
    sink.arcs(graph, |sink, _, to, _| {
        sink.put(to.to_le_bytes());
    })?;
    if !weighted {
        return Ok(());
    }
    sink.arcs(graph, |sink, _, _, weight| {
        let whole = weight.whole().expect("the weights were checked");
        sink.put((whole as i32).to_le_bytes());
    })
}
