//! The textbook's round: every label is followed to its root, and then roots hook onto lesser
//! neighbours (Shiloach and Vishkin, 1982, in the form of Soman, Kothapalli and Narayanan, 2010).

use copycost_common::{Array, Kernel, Result};

use crate::parts::{Part, Parts, merging::Rounds, thread_each};

static PTX: &str = include_str!("textbook.ptx");
static SHORTCUT: Kernel = Kernel::new("shortcut", PTX);
static HOOK: Kernel = Kernel::new("hook", PTX);

pub struct Hooking;

impl Rounds for Hooking {
    type Status = u32;
    const KERNELS: &'static [Kernel] = &[SHORTCUT, HOOK];

    fn first_status(&self, vertex: usize) -> u32 {
        vertex as u32
    }

    fn round(&self, part: &Part, parts: &mut Parts, labels: &mut Array<u32>) -> Result<()> {
        let (gpu, vertices) = (&part.gpu, parts.vertices);
        let arguments = (labels.write(gpu, ..vertices)?, vertices as u32);
        // SAFETY: the arguments match textbook.cu, and every label is a vertex.
        unsafe { gpu.launch(&SHORTCUT, thread_each(vertices), arguments) }?;
        let (offsets, targets, span, tally) = parts.csr(part)?;
        let arguments = (offsets, targets, span, tally, labels.write(gpu, ..)?);
        // SAFETY: as above.
        unsafe { gpu.launch(&HOOK, part.grid(), arguments) }
    }

    fn merge(ours: u32, theirs: u32) -> u32 {
        ours.min(theirs)
    }
}
