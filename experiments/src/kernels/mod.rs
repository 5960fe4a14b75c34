//! The launcher for empty.cu.

use copycost_common::{Gpu, Grid, Kernel, Result};

static EMPTY: Kernel = Kernel::new("empty", include_str!("empty.ptx"));

pub fn empty(gpu: &Gpu) -> Result<()> {
    // SAFETY: the kernel takes nothing and touches nothing.
    unsafe { gpu.launch(&EMPTY, Grid::covering(1, 1), ()) }
}
