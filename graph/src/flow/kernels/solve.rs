//! The launcher for solve.cu.

use bytemuck::{Pod, Zeroable};
use copycost_common::{Gpu, Grid, Kernel, Memory, Result, Scratch, Variant, ViewMut};
use cust_core::DeviceCopy;

use super::Residual;
use crate::flow::network::Network;

static PTX: &str = include_str!("solve.ptx");
static AUGMENT: Kernel = Kernel::new("augment", PTX);
static PUSH_RELABEL: Kernel = Kernel::new("push_relabel", PTX);

const THREADS: u32 = 1024;
/// The work lists: this round's and the next's, for each of three classes of degree.
const LISTS: usize = 6;
/// The size of `ListState` in worklist.cuh: three sets of list sizes and a handover, of two words each.
const LIST_STATE_WORDS: usize = 8;

/// What a launch did.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Outcome {
    pub sent: u64,
    pub iterations: u64,
}

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
struct Query {
    vertices: u32,
    source: u32,
    sink: u32,
}

/// One variant's kernel, and the state that never leaves its device.
pub struct Search {
    kernel: &'static Kernel,
    grid: Grid,
    query: Query,
    labels: Scratch<u32>,
    /// Each vertex's next slot towards the sink, or its excess and its way back.
    notes: Scratch<u32>,
    lists: Scratch<u32>,
    state: Scratch<u64>,
}

impl Search {
    pub fn new(network: &Network, variant: Variant, memory: &Memory, gpu: &Gpu) -> Result<Self> {
        let (kernel, notes, words_each) = match variant {
            Variant::Textbook => (&AUGMENT, "next slots", 1),
            _ => (&PUSH_RELABEL, "excesses", 4),
        };
        memory.load(kernel)?;
        let vertices = network.vertices();
        // Every further block slows the barrier, so there is one to an SM at most, and none without work.
        let blocks = (network.slots().max(vertices) as u32)
            .div_ceil(THREADS)
            .min(gpu.card().multiprocessors)
            .min(gpu.resident_blocks(kernel, THREADS)?);
        Ok(Self {
            kernel,
            grid: Grid::cooperative(blocks, THREADS),
            query: Query {
                vertices: vertices as u32,
                source: network.source,
                sink: network.sink,
            },
            labels: memory.scratch("labels", gpu, vertices)?,
            notes: memory.scratch(notes, gpu, words_each * vertices)?,
            lists: memory.scratch("work lists", gpu, LISTS * vertices)?,
            state: memory.scratch("ledger", gpu, LIST_STATE_WORDS)?,
        })
    }

    /// Sends flow through a built network: along one path for `textbook`, and all of it for `tuned`.
    /// `textbook` writes the cut only when it finds no path.
    pub fn launch(
        &mut self,
        residual: &mut Residual,
        on_sink_side: ViewMut<u8>,
        outcome: ViewMut<Outcome>,
    ) -> Result<()> {
        let vertices = self.query.vertices as usize;
        assert_eq!(
            (
                residual.rows.read().len(),
                on_sink_side.len(),
                outcome.len()
            ),
            (vertices, vertices, 1)
        );
        let arguments = (
            residual.rows.read(),
            residual.links.read(),
            residual.residuals.write(),
            self.labels.write(),
            self.notes.write(),
            self.lists.write(),
            self.state.write(),
            on_sink_side,
            outcome,
            self.query,
        );
        // SAFETY: the arguments match both kernels of solve.cu. A list holds each vertex at most once.
        unsafe { residual.gpu.launch(self.kernel, self.grid, arguments) }
    }
}
