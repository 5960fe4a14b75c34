//! The kernels' launchers, each beside its CUDA source and its PTX.

pub mod arrange;
pub mod direct;
pub mod tiled;

/// A kernel's entry point for each cell type, to be indexed by `Cell::ENTRY`.
macro_rules! narrow_and_wide {
    ($name:literal, $ptx:expr) => {
        [
            Kernel::new(concat!($name, "_u32"), $ptx),
            Kernel::new(concat!($name, "_f64"), $ptx),
        ]
    };
}
pub(crate) use narrow_and_wide;
