//! A solution in the user's own ids and capacities: as JSON, as text and as a file.

use std::io;

use serde_json::{Value, json};

use super::network::{Network, Solution};
use crate::{Graph, Weight, Weights};

pub struct Report<'a> {
    pub graph: &'a Graph,
    pub network: &'a Network,
    pub solution: &'a Solution,
}

impl Report<'_> {
    pub fn json(&self) -> Value {
        let (graph, network, solution) = (self.graph, self.network, self.solution);
        let cut: Vec<_> = network
            .ends()
            .filter_map(|(tail, head, arc)| self.crosses_cut(tail, head).then_some(arc))
            .collect();
        let arcs = cut.iter();
        let (max_flow, cut_capacity) = match &network.csr.weights {
            Weights::Real(all) => (
                json!(solution.scale.real(solution.value)),
                json!(arcs.fold(0.0, |sum, &arc| sum + all[arc])),
            ),
            whole => {
                let capacities = arcs.map(|&arc| solution.scale.units(whole, arc));
                (json!(solution.value), json!(capacities.sum::<u64>()))
            }
        };
        let sink_side = solution.on_sink_side.iter().filter(|&&side| side).count();
        json!({
            "vertices": network.vertices(),
            "arcs": network.arcs(),
            "source": graph.label_of(network.source),
            "sink": graph.label_of(network.sink),
            "max_flow": max_flow,
            "cut_capacity": cut_capacity,
            "cut_arcs": cut.len(),
            "source_side": network.vertices() - sink_side,
            "sink_side": sink_side,
        })
    }

    pub fn text(&self) -> String {
        let result = self.json();
        let of = |key: &str| &result[key];
        format!(
            "vertices {}, arcs {}\nmaximum flow from {} to {}: {}\n\
             minimum cut: capacity {}, arcs {}, vertices {} on the source's side and {} on the sink's",
            of("vertices"),
            of("arcs"),
            self.graph.label_of(self.network.source),
            self.graph.label_of(self.network.sink),
            of("max_flow"),
            of("cut_capacity"),
            of("cut_arcs"),
            of("source_side"),
            of("sink_side"),
        )
    }

    pub fn write_csv(&self, file: &mut dyn io::Write) -> csv::Result<()> {
        let cell = |vertex: usize| self.graph.label_of(vertex as u32).in_cell();
        let side =
            |vertex: usize| ["source", "sink"][usize::from(self.solution.on_sink_side[vertex])];
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record("from,to,capacity,flow,in_cut,from_side,to_side".split(','))?;
        for (tail, head, arc) in self.network.ends() {
            let flow = self.solution.flows[arc];
            let amounts = match self.network.csr.weights.get(arc) {
                Weight::Integer(capacity) => (capacity.to_string(), flow.to_string()),
                Weight::Real(capacity) => {
                    // A full arc carries its capacity as it was rounded up.
                    let flow = self.solution.scale.real(flow).min(capacity);
                    (capacity.to_string(), flow.to_string())
                }
            };
            let in_cut = u8::from(self.crosses_cut(tail, head));
            csv.serialize((
                cell(tail),
                cell(head),
                amounts,
                in_cut,
                side(tail),
                side(head),
            ))?;
        }
        Ok(csv.flush()?)
    }

    fn crosses_cut(&self, tail: usize, head: usize) -> bool {
        !self.solution.on_sink_side[tail] && self.solution.on_sink_side[head]
    }
}
