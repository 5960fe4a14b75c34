//! What a matrix of path lengths is made of. Mirrors kernels/patch.cuh.

use std::ops::Add;

use copycost_common::Pod;
use copycost_graph::Weight;
use pulp::Simd;

/// Cells of either type.
#[derive(PartialEq)]
pub enum Cells<Narrow, Wide> {
    Narrow(Narrow),
    Wide(Wide),
}

pub trait Cell: Pod + PartialOrd + Add<Output = Self> {
    /// Longer than any path. Two of these still add up without overflow.
    const NO_PATH: Self;
    /// Integer lengths below this are exact.
    const EXACT_BELOW: u64;
    /// Which of a kernel's entry points takes this type, in the order of `FOR_EACH_CELL`.
    const ENTRY: usize;

    /// A register of cells. Compilers do not keep a tile of plain arrays in registers.
    type Vector<S: Simd>: bytemuck::Pod;

    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;

    /// Lane by lane, the lesser of `best` and the sum of the two hops.
    fn add_min<S: Simd>(
        simd: S,
        best: Self::Vector<S>,
        hops: [Self::Vector<S>; 2],
    ) -> Self::Vector<S>;

    /// Converts a weight that this type holds exactly.
    fn of(weight: Weight) -> Self;

    /// Hides which of the two types the cells have.
    fn erase(cells: Vec<Self>) -> Cells<Vec<u32>, Vec<f64>>;

    /// No cell is NaN, so this is one instruction.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        if self < other { self } else { other }
    }
}

impl Cell for u32 {
    const NO_PATH: Self = Self::MAX / 2;
    const EXACT_BELOW: u64 = Self::NO_PATH as u64;
    const ENTRY: usize = 0;

    type Vector<S: Simd> = S::u32s;

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> S::u32s {
        simd.splat_u32s(self)
    }

    #[inline(always)]
    fn add_min<S: Simd>(simd: S, best: S::u32s, [first, second]: [S::u32s; 2]) -> S::u32s {
        simd.min_u32s(best, simd.add_u32s(first, second))
    }

    #[inline(always)]
    fn of(weight: Weight) -> Self {
        crate::cell::Cell::of(weight)
    }

    fn erase(cells: Vec<Self>) -> Cells<Vec<u32>, Vec<f64>> {
        Cells::Narrow(cells)
    }
}

impl Cell for f64 {
    const NO_PATH: Self = Self::INFINITY;
    const EXACT_BELOW: u64 = 1 << Self::MANTISSA_DIGITS;
    const ENTRY: usize = 1;

    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> S::f64s {
        simd.splat_f64s(self)
    }

    #[inline(always)]
    fn add_min<S: Simd>(simd: S, best: S::f64s, [first, second]: [S::f64s; 2]) -> S::f64s {
        simd.min_f64s(best, simd.add_f64s(first, second))
    }

    #[inline(always)]
    fn of(weight: Weight) -> Self {
        // The sum turns a negative zero, which would equal zero but print otherwise, into zero.
        <Self as crate::cell::Cell>::of(weight) + 0.0
    }

    fn erase(cells: Vec<Self>) -> Cells<Vec<u32>, Vec<f64>> {
        Cells::Wide(cells)
    }
}
