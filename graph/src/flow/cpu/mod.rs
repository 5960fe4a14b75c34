//! Both methods in plain Rust. Work that is wide enough goes to every core, and the rest stays on one.
//!
//! Atomics are relaxed throughout: threads meet only where rayon joins them.

mod edmonds_karp;
mod push_relabel;
mod residual;
mod search;

use anyhow::Result;
use copycost_common::{HostBuffer, Variant, WorkCounters, poison};
use rayon::prelude::*;

use super::{
    capacity::Scale,
    network::{Method, Network},
};
use residual::Residual;

/// The fewest slots that are worth waking other threads for.
const PARALLEL_FROM_SLOTS: usize = 1 << 14;

pub struct OnCpu<'a> {
    network: &'a Network,
    variant: Variant,
    residual: Residual,
    flows: Vec<u64>,
    on_sink_side: Vec<bool>,
}

impl<'a> OnCpu<'a> {
    pub fn new(network: &'a Network, variant: Variant) -> Result<Self> {
        let bytes = Residual::bytes(network) + network.arcs() * size_of::<u64>();
        HostBuffer::<u8>::check_room("residual network", bytes as u128)?;
        Ok(Self {
            network,
            variant,
            residual: Residual::new(network),
            flows: Vec::new(),
            on_sink_side: Vec::new(),
        })
    }
}

impl Method for OnCpu<'_> {
    fn solve(&mut self, scale: Scale) -> Result<(u64, WorkCounters)> {
        let (network, residual) = (self.network, &mut self.residual);
        residual.build(network, scale);
        let method = match self.variant {
            Variant::Textbook => edmonds_karp::solve,
            _ => push_relabel::solve,
        };
        let found = method(residual, network.source, network.sink);
        self.on_sink_side = found.on_sink_side;

        let flow = |arc| {
            let capacity = scale.units(&network.csr.weights, arc);
            capacity.saturating_sub(residual.room(arc))
        };
        let arcs = (0..network.arcs()).into_par_iter();
        arcs.with_min_len(PARALLEL_FROM_SLOTS)
            .map(flow)
            .collect_into_vec(&mut self.flows);
        let counters = WorkCounters::new(found.iterations, network.csr.bytes());
        Ok((found.value, counters))
    }

    fn take_flows_and_cut(&mut self) -> Result<(Vec<u64>, Vec<bool>)> {
        let flows = self.flows.clone();
        poison(&mut self.flows);
        Ok((flows, std::mem::take(&mut self.on_sink_side)))
    }
}

/// What a method finds, besides the flow that it leaves in the network.
struct Found {
    value: u64,
    on_sink_side: Vec<bool>,
    iterations: u64,
}
