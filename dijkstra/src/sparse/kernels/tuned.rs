//! Launchers for advance.cu and ends.cu. The structures mirror state.cuh.

use bytemuck::{Pod, Zeroable};
use copycost_common::{Grid, Kernel, Memory, Result, Scratch, SplitView, View, ViewMut};
use copycost_graph::Weight;
use cust_core::DeviceCopy;

use crate::{
    cell::{Key, NO_VERTEX, UNREACHED, entry_points},
    sparse::{
        cost::Cost,
        lists::{Lists, Share},
    },
    tree::Query,
};

static LOOP_PTX: &str = include_str!("advance.ptx");
static ENDS_PTX: &str = include_str!("ends.ptx");
static ADVANCE_WIDE: [Kernel; 3] = entry_points!("advance", LOOP_PTX, u32, u64, f64);

const THREADS: u32 = 512;
const WORDS_PER_THREAD: usize = 16;
const LONGEST_WHOLE_ROW: usize = 256;
const CENSUSES: usize = 3;

/// Fewer blocks pass a barrier sooner, so each must have this many vertices and arcs.
const LEAST_BLOCK_SHARE: usize = 8192;
const END_THREADS: u32 = 256;
const MOST_END_THREADS: usize = 1 << 20;

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
struct Shape {
    first_arc: u64,
    arcs: u64,
    vertices: u32,
    first_row: u32,
    rows: u32,
    blocks: u32,
    words_per_block: u32,
    outbox_length: u32,
}

/// Where one device's search stands.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Progress {
    pub steps: u64,
    pub arcs_read: u64,
    arcs_new: u64,
    /// None of the device's own pending vertices is nearer.
    pub nearest: Key,
    /// The least distance that it has found for a vertex of another device.
    pub nearest_foreign: Key,
    pub radius: Key,
    /// How many messages the last launch left in the outbox.
    pub messages: u64,
    reach: f64,
}

impl Progress {
    pub fn is_idle(&self) -> bool {
        self.nearest == UNREACHED && self.messages == 0
    }
}

/// What one launch of [`Shard::advance`] starts from.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Leg {
    pub progress: Progress,
    /// The nearest vertex that may be pending on another device, or was just in a message.
    pub nearest_elsewhere: Key,
    usual_reach: f64,
    target: u32,
    padding: u32,
}

impl Leg {
    pub fn first(query: Query, usual_reach: f64) -> Self {
        let is_there = query.target == Some(query.source);
        Self {
            progress: Progress {
                radius: if is_there { 0 } else { UNREACHED },
                reach: usual_reach,
                ..Progress::zeroed()
            },
            nearest_elsewhere: UNREACHED,
            usual_reach,
            target: query.target.unwrap_or(NO_VERTEX),
            padding: 0,
        }
    }
}

/// A message to the device that owns a vertex: the vertex, its distance and its predecessor.
pub type Letter = [u64; 2];
type Row = [u64; 2];
type Span = [u64; 3];
type Census = [u64; 8];

/// The kernels for one kind of label.
struct Kernels {
    words_per_label: usize,
    start: Kernel,
    advance: Kernel,
    deliver: Kernel,
    finish: Kernel,
}

impl Kernels {
    /// Packs a distance and a predecessor in one word if the longest path leaves room, and else in two.
    fn suiting<W: Cost>(lists: &Lists<W>) -> Self {
        let vertices = lists.vertices() as u128;
        let room = u128::from(UNREACHED) >> (vertices.ilog2() + 1);
        let fits = |heaviest| u128::from(heaviest) * vertices < room;
        let end = |entry| Kernel::new(entry, ENDS_PTX);
        match lists.heaviest {
            Weight::Integer(heaviest) if W::ENTRY == 0 && fits(heaviest) => Self {
                words_per_label: 1,
                start: end("start_packed"),
                advance: Kernel::new("advance_packed", LOOP_PTX),
                deliver: end("deliver_packed"),
                finish: end("finish_packed"),
            },
            _ => Self {
                words_per_label: 2,
                start: end("start_wide"),
                advance: ADVANCE_WIDE[W::ENTRY],
                deliver: end("deliver_wide"),
                finish: end("finish_wide"),
            },
        }
    }
}

/// One device's rows, and the state of its search, which never leaves it.
pub struct Shard {
    pub share: Share,
    shape: Shape,
    kernels: Kernels,
    /// For every vertex. Those of other devices keep the best offer from this one.
    labels: Scratch<u64>,
    rows: Scratch<Row>,
    frontiers: Scratch<u32>,
    long_lists: Scratch<u32>,
    pieces: Scratch<Span>,
    censuses: Scratch<Census>,
}

impl Shard {
    pub fn new<W: Cost>(memory: &Memory, lists: &Lists<W>, share: Share) -> Result<Self> {
        let kernels = Kernels::suiting(lists);
        memory.load_all(&[
            kernels.start,
            kernels.advance,
            kernels.deliver,
            kernels.finish,
        ])?;
        let (gpu, vertices) = (&share.gpu, lists.vertices());
        let (rows, arcs) = (share.rows.len(), share.arcs.len());
        let resident = gpu.resident_blocks(&kernels.advance, THREADS)?;
        let most_blocks = resident.clamp(1, gpu.card().multiprocessors) as usize;
        let blocks = ((vertices + arcs) / LEAST_BLOCK_SHARE).clamp(1, most_blocks);
        let words = vertices
            .div_ceil(32 * blocks)
            .next_multiple_of(WORDS_PER_THREAD);
        let tile_vertices = 32 * words.min(THREADS as usize * WORDS_PER_THREAD);
        Ok(Self {
            shape: Shape {
                first_arc: share.arcs.start as u64,
                arcs: arcs as u64,
                vertices: vertices as u32,
                first_row: share.rows.start as u32,
                rows: rows as u32,
                blocks: blocks as u32,
                words_per_block: words as u32,
                // What does not fit goes with a later launch.
                outbox_length: (vertices - rows).min(vertices.div_ceil(8)) as u32,
            },
            labels: memory.scratch("labels", gpu, vertices * kernels.words_per_label)?,
            rows: memory.scratch("row table", gpu, rows + 1)?,
            frontiers: memory.scratch("frontier", gpu, 2 * blocks * words)?,
            long_lists: memory.scratch("frontier's list", gpu, blocks * tile_vertices)?,
            // A longer row is cut into pieces of 1,024 arcs, so it has at most one for each 256.
            pieces: memory.scratch("piece table", gpu, arcs / LONGEST_WHOLE_ROW)?,
            censuses: memory.scratch("census", gpu, CENSUSES)?,
            kernels,
            share,
        })
    }

    pub fn outbox_length(&self) -> usize {
        self.shape.outbox_length as usize
    }

    /// Begins a search. It comes before the other launches.
    pub fn start(&mut self, offsets: View<u64>, source: u32) -> Result<()> {
        assert!(offsets.len() == self.share.rows.len() + 1 && source < self.shape.vertices);
        let grid = striding(self.shape.vertices as usize);
        let arguments = (
            offsets,
            self.labels.write(),
            self.rows.write(),
            self.frontiers.write(),
            self.censuses.write(),
            self.shape,
            source,
        );
        // SAFETY: the arguments match ends.cu, and the shape gives each array's length.
        unsafe { self.share.gpu.launch(&self.kernels.start, grid, arguments) }
    }

    /// Takes steps until it has none to take without messages from other devices.
    pub fn advance<W: Cost>(
        &mut self,
        targets: SplitView<u32>,
        weights: SplitView<W>,
        outbox: ViewMut<Letter>,
        tally: ViewMut<Progress>,
        leg: Leg,
    ) -> Result<()> {
        assert_eq!([targets.len(), weights.len()], [self.share.arcs.len(); 2]);
        assert_eq!([outbox.len(), tally.len()], [self.outbox_length(), 1]);
        let grid = Grid::cooperative(self.shape.blocks, THREADS);
        let arguments = (
            targets,
            weights,
            self.labels.write(),
            self.rows.write(),
            self.frontiers.write(),
            self.long_lists.write(),
            self.pieces.write(),
            self.censuses.write(),
            outbox,
            tally,
            self.shape,
            leg,
        );
        // SAFETY: the arguments match advance.cu. A step lists each vertex, and cuts its row, at most once.
        unsafe {
            self.share
                .gpu
                .launch(&self.kernels.advance, grid, arguments)
        }
    }

    /// Adopts the labels in another device's messages, after so many `steps` of this one's.
    pub fn deliver(&mut self, messages: View<Letter>, steps: u64) -> Result<()> {
        let (grid, count) = (striding(messages.len()), messages.len() as u32);
        let (labels, frontiers) = (self.labels.write(), self.frontiers.write());
        let arguments = (messages, count, labels, frontiers, self.shape, steps);
        // SAFETY: the arguments match ends.cu, which takes only messages for vertices that the shape owns.
        unsafe {
            self.share
                .gpu
                .launch(&self.kernels.deliver, grid, arguments)
        }
    }

    /// Writes out the labels of its rows, as far as `radius`.
    pub fn finish(
        &mut self,
        distances: ViewMut<Key>,
        predecessors: ViewMut<u32>,
        radius: Key,
    ) -> Result<()> {
        let rows = self.share.rows.len();
        assert_eq!([distances.len(), predecessors.len()], [rows; 2]);
        let arguments = (
            self.labels.read(),
            distances,
            predecessors,
            self.shape,
            radius,
        );
        // SAFETY: the arguments match ends.cu, with an item of each output for each row.
        unsafe {
            self.share
                .gpu
                .launch(&self.kernels.finish, striding(rows), arguments)
        }
    }
}

/// For a kernel whose threads stride over the items.
fn striding(items: usize) -> Grid {
    Grid::covering(items.min(MOST_END_THREADS) as u32, END_THREADS)
}
