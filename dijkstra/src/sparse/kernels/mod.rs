//! The kernels' launchers, beside their CUDA source and its PTX.

pub mod textbook;
pub mod tuned;
