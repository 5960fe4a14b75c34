//! The residual network in host memory.

use std::{
    iter::repeat_with,
    ops::Range,
    sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
};

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::PARALLEL_FROM_SLOTS;
use crate::flow::{
    capacity::Scale,
    network::{Network, Row},
};

#[derive(Default)]
struct Slot {
    head: AtomicU32,
    mate: AtomicU32,
    room: AtomicU64,
}

impl Slot {
    #[inline]
    fn set(&self, head: u32, mate: usize, room: u64) {
        self.head.store(head, Relaxed);
        self.mate.store(mate as u32, Relaxed);
        self.room.store(room, Relaxed);
    }
}

pub struct Residual {
    rows: Vec<Row>,
    slots: Vec<Slot>,
}

impl Residual {
    /// The most memory that it takes, which is while it is built.
    pub fn bytes(network: &Network) -> usize {
        let cursors = bands(network).len() * size_of::<u32>();
        network.vertices() * (size_of::<Row>() + cursors) + network.slots() * size_of::<Slot>()
    }

    pub fn new(network: &Network) -> Self {
        Self {
            rows: vec![Row::zeroed(); network.vertices()],
            slots: repeat_with(Slot::default).take(network.slots()).collect(),
        }
    }

    /// Builds it with no flow, by a stable counting sort of the arcs by head. Rows ascend, so in a
    /// mirrored graph the nth arc into a vertex is the mate of the nth out of it.
    pub fn build(&mut self, network: &Network, scale: Scale) {
        let (heads, bands) = (&network.csr.targets[..], bands(network));
        let count_arrivals = |band: &Range<usize>| {
            let offsets = &network.csr.offsets;
            let mut arrivals = vec![0; network.vertices()];
            for &head in &heads[offsets[band.start] as usize..offsets[band.end] as usize] {
                arrivals[head as usize] += 1;
            }
            arrivals
        };
        let mut cursors: Vec<Vec<u32>> = bands.par_iter().map(count_arrivals).collect();

        let first_mate = network.slots() - network.arcs();
        let mut next_mate = first_mate as u32;
        for (vertex, row) in self.rows.iter_mut().enumerate() {
            let first_reverse = next_mate;
            for cursors in &mut cursors {
                next_mate += std::mem::replace(&mut cursors[vertex], next_mate);
            }
            let arcs = network.arcs_from(vertex);
            let reverses = match network.is_mirrored {
                true => 0,
                false => next_mate - first_reverse,
            };
            *row = Row {
                first_arc: arcs.start as u32,
                arcs: arcs.len() as u32,
                first_reverse,
                slots: arcs.len() as u32 + reverses,
            };
        }

        let lay_band = |(band, mut cursors): (Range<usize>, Vec<u32>)| {
            for tail in band {
                for arc in network.arcs_from(tail) {
                    let cursor = &mut cursors[heads[arc] as usize];
                    let mate = *cursor as usize;
                    *cursor += 1;
                    self.slots[arc].set(heads[arc], mate, scale.units(&network.csr.weights, arc));
                    if !network.is_mirrored {
                        self.slots[mate].set(tail as u32, arc, 0);
                    }
                }
            }
        };
        bands.into_par_iter().zip(cursors).for_each(lay_band);
    }

    pub fn vertices(&self) -> usize {
        self.rows.len()
    }

    pub fn total_slots(&self) -> usize {
        self.slots.len()
    }

    /// How many slots some vertices have between them.
    pub fn breadth(&self, vertices: &[u32]) -> usize {
        let lengths = vertices.iter().map(|&vertex| self.slots(vertex).len());
        lengths.sum()
    }

    #[inline]
    pub fn slots(&self, vertex: u32) -> impl ExactSizeIterator<Item = usize> {
        let row = self.rows[vertex as usize];
        (0..row.slots).map(move |nth| row.slot(nth))
    }

    /// A vertex's slots in a circle, ending with `last` if that is one of them.
    #[inline]
    pub fn slots_after(&self, vertex: u32, last: u32) -> impl Iterator<Item = usize> {
        let row = self.rows[vertex as usize];
        let nth = match last.wrapping_sub(row.first_arc) {
            arc if arc < row.arcs => arc,
            _ => row.arcs.wrapping_add(last.wrapping_sub(row.first_reverse)),
        };
        let start = nth.saturating_add(1).min(row.slots);
        let circle = (start..row.slots).chain(0..start);
        circle.map(move |nth| row.slot(nth))
    }

    #[inline]
    pub fn head(&self, slot: usize) -> u32 {
        self.slots[slot].head.load(Relaxed)
    }

    #[inline]
    pub fn mate(&self, slot: usize) -> usize {
        self.slots[slot].mate.load(Relaxed) as usize
    }

    /// The slot's residual capacity.
    #[inline]
    pub fn room(&self, slot: usize) -> u64 {
        self.slots[slot].room.load(Relaxed)
    }

    /// No other thread may be sending through this slot or its mate.
    #[inline]
    pub fn send(&self, amount: u64, slot: usize) {
        let [forth, back] = [slot, self.mate(slot)].map(|slot| &self.slots[slot].room);
        forth.store(forth.load(Relaxed) - amount, Relaxed);
        back.store(back.load(Relaxed) + amount, Relaxed);
    }
}

/// Runs of vertices with about as many arcs each, one for each thread. A band counts arrivals at
/// every vertex, so there are no more of them than arcs to a vertex.
fn bands(network: &Network) -> Vec<Range<usize>> {
    let (vertices, arcs) = (network.vertices(), network.arcs());
    let count = (arcs / vertices.max(PARALLEL_FROM_SLOTS)).clamp(1, rayon::current_num_threads());
    let start = |band: usize| {
        let offsets = &network.csr.offsets;
        offsets.partition_point(|&offset| (offset as usize) < band * arcs / count)
    };
    (0..count)
        .map(|band| start(band)..start(band + 1))
        .collect()
}
