//! The kernels, each beside its launchers.

pub mod textbook;
pub mod tuned;
