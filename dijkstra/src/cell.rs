//! The types of a matrix's cells and an arc's weight, and how each lengthens a distance. Mirrors cell.cuh.
//!
//! Every distance is a [`Key`]. For real weights it holds a double's bits, which order like the
//! non-negative doubles themselves, so only [`Cell::extend`] depends on the cell type.

use copycost_common::Pod;
use copycost_graph::Weight;

pub type Key = u64;

pub const UNREACHED: Key = Key::MAX;
pub const NO_VERTEX: u32 = u32::MAX;

pub trait Cell: Pod + PartialOrd {
    /// Heavier than any arc.
    const NO_ARC: Self;
    /// Which of a kernel's entry points takes this type, in the order of `FOR_EACH_CELL`.
    const ENTRY: usize;

    /// Converts a weight that this type holds exactly.
    fn of(weight: Weight) -> Self;

    /// The distance at the far end of this arc; [`UNREACHED`] if there is none or the sum overflows.
    fn extend(self, distance: Key) -> Key;
}

impl Cell for u32 {
    const NO_ARC: Self = Self::MAX;
    const ENTRY: usize = 0;

    #[inline(always)]
    fn of(weight: Weight) -> Self {
        u64::of(weight) as Self
    }

    #[inline(always)]
    fn extend(self, distance: Key) -> Key {
        // Fewer than 2³² arcs, each below 2³², cannot overflow.
        if self == Self::NO_ARC {
            UNREACHED
        } else {
            distance.wrapping_add(self.into())
        }
    }
}

impl Cell for u64 {
    const NO_ARC: Self = Self::MAX;
    const ENTRY: usize = 1;

    #[inline(always)]
    fn of(weight: Weight) -> Self {
        match weight {
            Weight::Integer(weight) => weight,
            Weight::Real(weight) => weight as Self,
        }
    }

    #[inline(always)]
    fn extend(self, distance: Key) -> Key {
        distance.saturating_add(self)
    }
}

impl Cell for f64 {
    const NO_ARC: Self = Self::INFINITY;
    const ENTRY: usize = 2;

    #[inline(always)]
    fn of(weight: Weight) -> Self {
        match weight {
            Weight::Integer(weight) => weight as Self,
            Weight::Real(weight) => weight,
        }
    }

    #[inline(always)]
    fn extend(self, distance: Key) -> Key {
        let sum = Self::from_bits(distance) + self;
        if sum == Self::INFINITY {
            UNREACHED
        } else {
            sum.to_bits()
        }
    }
}

/// A kernel's entry points for some cell types, listed in the order of their `ENTRY`.
macro_rules! entry_points {
    ($name:literal, $ptx:expr, $($cell:ty),+) => {
        [$(Kernel::new(concat!($name, "_", stringify!($cell)), $ptx)),+]
    };
}
pub(crate) use entry_points;
