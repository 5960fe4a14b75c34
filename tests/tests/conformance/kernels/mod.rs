//! Launchers for arrays.cu.

use copycost_common::{Gpu, Grid, Kernel, View, ViewMut};

static PTX: &str = include_str!("arrays.ptx");
static ADD: Kernel = Kernel::new("add", PTX);
static FILL: Kernel = Kernel::new("fill", PTX);

pub fn add(gpu: &Gpu, from: View<u32>, to: ViewMut<u32>) {
    assert_eq!(from.len(), to.len());
    let count = to.len() as u32;
    // SAFETY: the arguments match arrays.cu; both arrays hold `count` items.
    unsafe { gpu.launch(&ADD, Grid::covering(count, 32), (from, to, count)) }.unwrap();
}

pub fn fill(gpu: &Gpu, to: ViewMut<u32>, value: u32) {
    let count = to.len() as u32;
    // SAFETY: the arguments match arrays.cu; the array holds `count` items.
    unsafe { gpu.launch(&FILL, Grid::covering(count, 32), (to, value, count)) }.unwrap();
}
