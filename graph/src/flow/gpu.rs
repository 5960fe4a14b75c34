//! Both methods on devices, written once for every backend.
//!
//! The device with the largest share computes. It streams the graph's rows into a residual network
//! of its own, since that is updated atomically. The others bring it their shares of the arcs, over
//! their own links, where the backend lets one device copy from another.

use std::{cmp::Reverse, ops::Range};

use anyhow::Result;
use copycost_common::{Array, Gpu, HostBuffer, Input, Memory, Variant, WorkCounters};

use super::{
    capacity::{CEILING, Scale},
    kernels::{Capacity, Outcome, Residual, Search},
    network::{Method, Network},
};

pub struct OnDevices<C: Capacity> {
    variant: Variant,
    leader: Gpu,
    /// Each device with its run of the arcs.
    shares: Vec<(Gpu, Range<usize>)>,
    offsets: Input<u64>,
    targets: Input<u32>,
    capacities: Input<C>,
    residual: Residual,
    search: Search,
    flows: Array<C::Amount>,
    on_sink_side: Array<u8>,
    outcome: Array<Outcome>,
    bytes_touched: u64,
}

impl<C: Capacity> OnDevices<C> {
    pub fn new(
        network: &Network,
        capacities: &HostBuffer<C>,
        variant: Variant,
        memory: &Memory,
    ) -> Result<Self> {
        let (vertices, arcs) = (network.vertices(), network.arcs());
        let shares = memory.shares(arcs);
        let largest = |gpu: &&Gpu| Reverse(shares[gpu.index()].len());
        let leader = memory.gpus().iter().min_by_key(largest);
        let leader = leader.expect("there is a device");

        let mut offset_ranges = vec![0..0; shares.len()];
        offset_ranges[leader.index()] = 0..vertices + 1;
        let mut arc_ranges = shares.clone();
        arc_ranges[leader.index()] = 0..arcs;
        // The capacities are read again at the end, when as many bytes of flows are written.
        let bytes_touched = network.csr.bytes() + (2 * arcs * size_of::<C>() + vertices) as u64;
        Ok(Self {
            variant,
            leader: leader.clone(),
            residual: Residual::new::<C>(network, memory, leader)?,
            search: Search::new(network, variant, memory, leader)?,
            offsets: memory.input(&network.csr.offsets, &offset_ranges)?,
            targets: memory.input(&network.csr.targets, &arc_ranges)?,
            capacities: memory.input(capacities, &arc_ranges)?,
            flows: memory.array("flows", arcs)?,
            on_sink_side: memory.array("sides", vertices)?,
            outcome: memory.array("outcome", 1)?,
            shares: memory.gpus().iter().cloned().zip(shares).collect(),
            bytes_touched,
        })
    }

    fn build(&mut self, scale: Scale) -> Result<()> {
        for (gpu, share) in &self.shares {
            self.targets.offer_to_peers(gpu, share.clone())?;
            self.capacities.offer_to_peers(gpu, share.clone())?;
        }
        Ok(self.residual.build(
            self.offsets.read(&self.leader, ..)?,
            self.targets.read(&self.leader, ..)?,
            self.capacities.read(&self.leader, ..)?,
            scale,
        )?)
    }

    fn send(&mut self) -> Result<Outcome> {
        self.search.launch(
            &mut self.residual,
            self.on_sink_side.overwrite(&self.leader, ..)?,
            self.outcome.overwrite(&self.leader, ..)?,
        )?;
        Ok(self.outcome.host(..)?[0])
    }
}

impl<C: Capacity> Method for OnDevices<C> {
    fn solve(&mut self, scale: Scale) -> Result<(u64, WorkCounters)> {
        self.build(scale)?;
        let (mut value, mut counters) = (0, WorkCounters::new(0, self.bytes_touched));
        loop {
            let Outcome { sent, iterations } = self.send()?;
            value += sent;
            counters += WorkCounters::new(iterations, size_of::<Outcome>() as u64);
            if value >= CEILING {
                return Ok((value, counters));
            }
            if sent == 0 || self.variant != Variant::Textbook {
                break;
            }
        }
        self.residual.read_flows(
            self.capacities.read(&self.leader, ..)?,
            self.flows.overwrite(&self.leader, ..)?,
            scale,
        )?;
        self.flows.host(..)?;
        self.on_sink_side.host(..)?;
        Ok((value, counters))
    }

    fn take_flows_and_cut(&mut self) -> Result<(Vec<u64>, Vec<bool>)> {
        let widen = |flows: &[C::Amount]| flows.iter().map(|&flow| flow.into()).collect();
        let to_bools = |sides: &[u8]| sides.iter().map(|&side| side != 0).collect();
        // It holds the flow's value.
        self.outcome.take(|_| ())?;
        Ok((self.flows.take(widen)?, self.on_sink_side.take(to_bools)?))
    }
}
