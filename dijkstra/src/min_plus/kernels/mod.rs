//! The kernels' launchers, each beside its CUDA source and its PTX.

pub mod arrange;
pub mod direct;
pub mod tiled;
