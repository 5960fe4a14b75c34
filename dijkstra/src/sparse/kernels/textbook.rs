//! Launchers for textbook.cu.

use bytemuck::{Pod, Zeroable};
use copycost_common::{Gpu, Grid, Kernel, Memory, Result, SplitView, View, ViewMut};
use cust_core::DeviceCopy;

use crate::{
    cell::{Key, UNREACHED, entry_points},
    sparse::{cost::Cost, lists::Share},
};

static PTX: &str = include_str!("textbook.ptx");
static RELAX: [Kernel; 3] = entry_points!("relax", PTX, u32, u64, f64);
static ACCEPT: Kernel = Kernel::new("accept", PTX);

const THREADS: u32 = 256;

/// A tentative distance, and a word with the predecessor in its lower half and a version above.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C, align(16))]
pub struct Offer(Key, u64);

impl Offer {
    pub const NONE: Self = Self(UNREACHED, 0);
}

#[derive(Clone, Copy, Default, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Outcome {
    pub arcs_read: u64,
    pub changed: u64,
}

pub fn load<W: Cost>(memory: &Memory) -> Result<()> {
    memory.load_all(&[RELAX[W::ENTRY], ACCEPT])
}

/// Unmasks the share's masked vertices. Those within `radius` make their offers.
pub fn relax<W: Cost>(
    share: &Share,
    (offsets, targets, weights): (View<u64>, SplitView<u32>, SplitView<W>),
    distances: View<Key>,
    mask: ViewMut<u8>,
    offers: ViewMut<Offer>,
    outcome: ViewMut<Outcome>,
    radius: Key,
) -> Result<()> {
    let rows = share.rows.len();
    assert_eq!([distances.len(), mask.len()], [rows; 2]);
    let arguments = (
        offsets,
        targets,
        weights,
        distances,
        mask,
        offers,
        outcome,
        share.arcs.start as u64,
        share.rows.start as u32,
        rows as u32,
        radius,
    );
    let grid = Grid::covering(rows as u32, THREADS);
    // SAFETY: the arguments match textbook.cu. The share's arcs are at hand, and any target has an offer.
    unsafe { share.gpu.launch(&RELAX[W::ENTRY], grid, arguments) }
}

/// Takes the offers that improve a distance, and masks their vertices.
pub fn accept(
    gpu: &Gpu,
    offers: View<Offer>,
    distances: ViewMut<Key>,
    predecessors: ViewMut<u32>,
    mask: ViewMut<u8>,
    outcome: ViewMut<Outcome>,
) -> Result<()> {
    let rows = offers.len();
    assert_eq!([distances.len(), predecessors.len(), mask.len()], [rows; 3]);
    let arguments = (offers, distances, predecessors, mask, outcome, rows as u32);
    // SAFETY: the arguments match textbook.cu, with an item of each array for each row.
    unsafe { gpu.launch(&ACCEPT, Grid::covering(rows as u32, THREADS), arguments) }
}
