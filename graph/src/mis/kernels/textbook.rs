//! The textbook's round (Luby, 1986, with a fixed order): a vertex joins if it comes before all its
//! neighbours that are not out, and puts them out.

use copycost_common::{Array, Kernel, Result};

use crate::{
    Neighbours,
    mis::order::{Order, first_status, is_undecided},
    parts::{Part, Parts, merging::Rounds},
};

static DECIDE: Kernel = Kernel::new("decide", include_str!("textbook.ptx"));

pub struct Luby<'a>(pub &'a Neighbours, pub Order);

impl Rounds for Luby<'_> {
    type Status = u8;
    const KERNELS: &'static [Kernel] = &[DECIDE];

    fn first_status(&self, vertex: usize) -> u8 {
        first_status(self.0.of(vertex as u32).len())
    }

    fn round(&self, part: &Part, parts: &mut Parts, statuses: &mut Array<u8>) -> Result<()> {
        let statuses = statuses.write(&part.gpu, ..parts.vertices)?;
        let (offsets, targets, span, tally) = parts.csr(part)?;
        let arguments = (offsets, targets, span, tally, statuses, self.1.salt);
        // SAFETY: the arguments match textbook.cu, and every vertex has a status.
        unsafe { part.gpu.launch(&DECIDE, part.grid(), arguments) }
    }

    fn merge(ours: u8, theirs: u8) -> u8 {
        if is_undecided(ours) { theirs } else { ours }
    }
}
