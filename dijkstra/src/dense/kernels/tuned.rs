//! Launchers for tuned.cu and tuned_split.cu.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use copycost_common::{
    Gpu, Grid, Kernel, Memory, Result, Scratch, SplitInput, SplitView, View, ViewMut,
};
use cust_core::DeviceCopy;

use super::Candidate;
use crate::{
    cell::{Cell, Key, NO_VERTEX, entry_points},
    dense::matrix::Shape,
};

static PTX: &str = include_str!("tuned.ptx");
static ADVANCE: [Kernel; 3] = entry_points!("advance", PTX, u32, u64, f64);
static SPLIT_PTX: &str = include_str!("tuned_split.ptx");
static ADVANCE_SPLIT: [Kernel; 3] = entry_points!("advance_split", SPLIT_PTX, u32, u64, f64);
static MERGE: Kernel = Kernel::new("merge", PTX);

const MOST_THREADS: u32 = 1024;
const MERGE_THREADS: u32 = 256;
const BUCKETS: usize = 256;
/// What one warp reads of a row in one load.
const SEGMENT_BYTES: usize = 512;
/// A wider tile would have more columns than its block has threads.
const MOST_WARPS_ACROSS: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C, align(16))]
pub struct Label {
    pub distance: Key,
    pub predecessor: u32,
    pending: u32,
}

/// A launch's work counters. They follow the labels in a report, in the place of one more.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Tally {
    pub steps: u64,
    pub rows_read: u64,
}

/// A histogram of the pending vertices' distances, from which the next batch is picked.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
struct Census {
    counts: [u32; BUCKETS],
    nearest: Key,
    batch_length: u32,
    padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
struct Search {
    vertices: u32,
    stride: u32,
    first_row: u32,
    row_count: u32,
    source: u32,
    target: u32,
    batch_goal: u32,
    step_limit: u32,
    warps_across: u32,
}

/// What one launch of [`Shard::advance`] does.
#[derive(Clone, Copy)]
pub struct Launch {
    /// `None` continues from the labels as they are.
    pub source: Option<u32>,
    pub target: Option<u32>,
    pub batch_goal: usize,
    /// `None` runs to the end.
    pub step_limit: Option<u32>,
}

/// Returns the kernel that searches `matrix`.
pub fn load<C: Cell>(memory: &Memory, matrix: &SplitInput<C>) -> Result<Kernel> {
    let advance = match matrix.is_split() {
        true => ADVANCE_SPLIT[C::ENTRY],
        false => ADVANCE[C::ENTRY],
    };
    memory.load_all(&[advance, MERGE])?;
    Ok(advance)
}

/// One device's rows, and the state of its search, which never leaves it.
pub struct Shard {
    pub gpu: Gpu,
    pub rows: Range<usize>,
    shape: Shape,
    advance: Kernel,
    grid: Grid,
    warps_across: u32,
    labels: Scratch<Label>,
    batch: Scratch<Candidate>,
    censuses: Scratch<Census>,
    started: bool,
}

impl Shard {
    pub fn new(
        memory: &Memory,
        advance: Kernel,
        gpu: &Gpu,
        shape: Shape,
        rows: Range<usize>,
    ) -> Result<Self> {
        // The narrowest tiles that leave no block with two, so that as many SMs as possible read rows.
        let resident = gpu.resident_blocks(&advance, MOST_THREADS)?.max(1) as usize;
        let segments = shape.row_bytes.div_ceil(SEGMENT_BYTES);
        let warps_across = segments
            .div_ceil(resident)
            .next_power_of_two()
            .min(MOST_WARPS_ACROSS);
        let tiles = segments.div_ceil(warps_across);
        // Narrow tiles have few loads to share out, and a smaller block passes its barriers sooner.
        let threads = if warps_across <= 2 {
            MOST_THREADS / 2
        } else {
            MOST_THREADS
        };
        Ok(Self {
            gpu: gpu.clone(),
            shape,
            advance,
            grid: Grid::cooperative(tiles.min(resident) as u32, threads),
            warps_across: warps_across as u32,
            labels: memory.scratch("labels", gpu, shape.vertices)?,
            batch: memory.scratch("batch", gpu, rows.len())?,
            censuses: memory.scratch("census", gpu, 2)?,
            rows,
            started: false,
        })
    }

    /// Takes steps, then writes every label and a [`Tally`] to `report`.
    pub fn advance<C: Cell>(
        &mut self,
        cells: SplitView<C>,
        report: ViewMut<Label>,
        launch: Launch,
    ) -> Result<()> {
        let Shape {
            vertices, stride, ..
        } = self.shape;
        assert_eq!(
            (cells.len(), report.len()),
            (self.rows.len() * stride, vertices + 1)
        );
        assert!(
            launch
                .target
                .is_none_or(|target| (target as usize) < vertices)
                && launch.batch_goal > 0
        );
        self.started |= launch.source.is_some();
        assert!(self.started, "only a started search can continue");
        let search = Search {
            vertices: vertices as u32,
            stride: stride as u32,
            first_row: self.rows.start as u32,
            row_count: self.rows.len() as u32,
            source: launch.source.unwrap_or(NO_VERTEX),
            target: launch.target.unwrap_or(NO_VERTEX),
            batch_goal: launch.batch_goal as u32,
            step_limit: launch.step_limit.unwrap_or(u32::MAX),
            warps_across: self.warps_across,
        };
        let arguments = (
            cells,
            self.labels.write(),
            self.batch.write(),
            self.censuses.write(),
            report,
            search,
        );
        // SAFETY: the arguments match tuned.cuh. A batch holds each of this shard's rows at most once.
        unsafe { self.gpu.launch(&self.advance, self.grid, arguments) }
    }

    /// Adopts the labels that another device has improved.
    pub fn merge(&mut self, theirs: View<Label>) -> Result<()> {
        assert_eq!(theirs.len(), self.shape.vertices);
        let vertices = theirs.len() as u32;
        let grid = Grid::covering(vertices, MERGE_THREADS);
        // SAFETY: the arguments match tuned.cu, with a label for each vertex.
        unsafe {
            self.gpu
                .launch(&MERGE, grid, (theirs, self.labels.write(), vertices))
        }
    }
}
