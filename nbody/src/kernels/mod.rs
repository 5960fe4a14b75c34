//! The kernels' launchers, each beside its CUDA source and its PTX.

pub mod leapfrog;
pub mod textbook;
pub mod tuned;

use copycost_common::Kernel;

use crate::real::Real;

/// A kernel's entry point in each precision, in the order of `Precision`.
struct Entries([Kernel; 2]);

impl Entries {
    fn of<R: Real>(&self) -> &Kernel {
        &self.0[R::PRECISION as usize]
    }
}

macro_rules! entries {
    ($name:literal, $ptx:expr) => {
        Entries([
            copycost_common::Kernel::new(concat!($name, "_f32"), $ptx),
            copycost_common::Kernel::new(concat!($name, "_f64"), $ptx),
        ])
    };
}
use entries;
