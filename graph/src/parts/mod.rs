//! What components and independent sets share: an undirected graph, cut into a run of vertices for each device.
//!
//! `merging` is how the textbook variants keep devices in step, and `border` how the tuned ones do.

pub mod border;
pub mod estimate;
pub mod merging;
pub mod undirected;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use copycost_common::{
    Array, Gpu, Grid, Input, Kernel, Memory, Result, Scratch, View, ViewMut, WorkCounters, poison,
};
use cust_core::DeviceCopy;

use crate::Neighbours;

static PTX: &str = include_str!("tally.ptx");
static CLEAR: Kernel = Kernel::new("clear", PTX);
static HAND_IN: Kernel = Kernel::new("hand_in", PTX);

/// In a block of any kernel that includes csr.cuh.
pub const THREADS: u32 = 256;

/// A thread to each of `count` vertices or messages.
pub fn thread_each(count: usize) -> Grid {
    Grid::covering(count as u32, THREADS)
}

/// Copies out one vertex's part of an answer, and poisons it for the next run.
pub fn take<T: Pod>(item: &mut T) -> T {
    let value = *item;
    poison(std::slice::from_mut(item));
    value
}

/// One device and its vertices, of which it has at least one.
#[derive(Clone)]
pub struct Part {
    pub gpu: Gpu,
    /// Its place among the parts.
    pub index: usize,
    pub vertices: Range<usize>,
    arcs: Range<usize>,
}

/// A part, as kernels see it.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Span {
    first_arc: u64,
    first: u32,
    count: u32,
}

impl Part {
    pub fn span(&self) -> Span {
        Span {
            first_arc: self.arcs.start as u64,
            first: self.vertices.start as u32,
            count: self.vertices.len() as u32,
        }
    }

    /// A thread to each of its vertices.
    pub fn grid(&self) -> Grid {
        thread_each(self.vertices.len())
    }
}

/// A device's work counters for a run, which its kernels keep since only they know which rows they read.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Tally {
    bytes_touched: u64,
    rounds: u64,
}

/// The arguments that `CSR_PART` stands for in a kernel.
pub type PartCsr<'a> = (View<'a, u64>, View<'a, u32>, Span, ViewMut<'a, Tally>);

/// The graph, with each row placed for the device that owns its vertex.
pub struct Parts {
    pub all: Vec<Part>,
    pub vertices: usize,
    offsets: Input<u64>,
    targets: Input<u32>,
    tallies: Vec<Scratch<Tally>>,
    published: Array<Tally>,
}

impl Parts {
    pub fn new(neighbours: &Neighbours, memory: &Memory) -> Result<Self> {
        memory.load_all(&[CLEAR, HAND_IN])?;
        let Neighbours { offsets, targets } = neighbours;
        let vertices = offsets.len() - 1;
        let shares = memory.shares(vertices);
        let arcs_of = |own: &Range<usize>| offsets[own.start] as usize..offsets[own.end] as usize;
        let bounds: Vec<_> = shares.iter().map(|own| own.start..own.end + 1).collect();
        let arcs: Vec<_> = shares.iter().map(arcs_of).collect();

        let part = |(index, (gpu, vertices)): (usize, (&Gpu, Range<usize>))| Part {
            gpu: gpu.clone(),
            index,
            arcs: arcs_of(&vertices),
            vertices,
        };
        let all: Vec<_> = memory.busy_shares(vertices).enumerate().map(part).collect();
        let tally = |part: &Part| memory.scratch("working tally", &part.gpu, 1);
        Ok(Self {
            vertices,
            targets: memory.input(targets, &arcs)?,
            offsets: memory.input(offsets, &bounds)?,
            tallies: all.iter().map(tally).collect::<Result<_>>()?,
            published: memory.array("tallies", all.len())?,
            all,
        })
    }

    /// Starts a run's tallies.
    pub fn begin(&mut self) -> Result<()> {
        for (part, tally) in self.all.iter().zip(&mut self.tallies) {
            // SAFETY: the arguments match tally.cu.
            unsafe { part.gpu.launch(&CLEAR, Grid::ONE_THREAD, (tally.write(),)) }?;
        }
        Ok(())
    }

    /// A part's CSR arrays and counters, for a kernel. Every neighbour in them is below `self.vertices`.
    pub fn csr(&mut self, part: &Part) -> Result<PartCsr<'_>> {
        let Range { start, end } = part.vertices;
        Ok((
            self.offsets.read(&part.gpu, start..=end)?,
            self.targets.read(&part.gpu, part.arcs.clone())?,
            part.span(),
            self.tallies[part.index].write(),
        ))
    }

    /// Ends a run: the most rounds that a device took, and the bytes that they all counted or `exchanged`.
    pub fn counters(&mut self, exchanged: u64) -> Result<WorkCounters> {
        for (Part { gpu, index, .. }, tally) in self.all.iter().zip(&self.tallies) {
            let published = self.published.overwrite(gpu, index..=index)?;
            // SAFETY: the arguments match tally.cu.
            unsafe { gpu.launch(&HAND_IN, Grid::ONE_THREAD, (tally.read(), published)) }?;
        }
        let tallies = self.published.host(..)?.iter();
        let rounds = tallies.clone().map(|tally| tally.rounds).fold(1, u64::max);
        let bytes: u64 = tallies.map(|tally| tally.bytes_touched).sum();
        Ok(WorkCounters::new(rounds, bytes + exchanged).exchanging(exchanged))
    }
}
