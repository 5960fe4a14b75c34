//! The types of an arc's weight.

use crate::cell::{Cell, Key};

/// A [`Cell`] of which every value is an arc.
pub trait Cost: Cell {
    /// The size of an arc's target and its weight.
    const ARC_BYTES: u64 = (size_of::<u32>() + size_of::<Self>()) as u64;

    /// The distance at the far end of this arc. Mirrors `follow` in kernels/labels.cuh.
    #[inline(always)]
    fn follow(self, distance: Key) -> Key {
        self.extend(distance)
    }

    /// A distance as a number, perhaps rounded. Order is kept.
    #[inline(always)]
    fn to_f64(distance: Key) -> f64 {
        distance as f64
    }
}

impl Cost for u32 {
    #[inline(always)]
    fn follow(self, distance: Key) -> Key {
        // Fewer than 2³² arcs, each below 2³², cannot overflow.
        distance + Key::from(self)
    }
}

impl Cost for u64 {}

impl Cost for f64 {
    #[inline(always)]
    fn to_f64(distance: Key) -> f64 {
        Self::from_bits(distance)
    }
}
