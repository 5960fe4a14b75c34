//! The kernels' launchers, each beside its CUDA source and its PTX.

pub mod leapfrog;
pub mod textbook;
pub mod tuned;

use copycost_common::Kernel;

use crate::real::{Precision, Real};

/// A kernel's entry point in each precision.
struct Entries {
    f32: Kernel,
    f64: Kernel,
}

impl Entries {
    fn of<R: Real>(&self) -> &Kernel {
        match R::PRECISION {
            Precision::F32 => &self.f32,
            Precision::F64 => &self.f64,
        }
    }
}

macro_rules! entries {
    ($name:literal, $ptx:expr) => {
        Entries {
            f32: copycost_common::Kernel::new(concat!($name, "_f32"), $ptx),
            f64: copycost_common::Kernel::new(concat!($name, "_f64"), $ptx),
        }
    };
}
use entries;
