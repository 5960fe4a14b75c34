//! The levels that find each result from one row of the matrix and one of its transpose.

use std::{array, hint::black_box};

use bytemuck::cast_slice;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::min_plus::{cell::Cell, square::Shape};

/// Rows in one task, and the side of the `registers` level's block of results.
pub const BAND: usize = 3;

/// Rows of the transpose that one task writes: a cache line of each row that it reads.
const TRANSPOSED_TOGETHER: usize = 16;

/// Some of the matrix's rows, its whole transpose, and those rows of the result.
pub struct Band<'a, C> {
    rows: &'a [C],
    transpose: &'a [C],
    side: usize,
    result: &'a mut [C],
}

/// One level's way to fill a band's result.
pub type Fill<C> = fn(Band<C>);

pub fn square<C: Cell>(
    fill: Fill<C>,
    matrix: &[C],
    shape: Shape,
    transpose: &mut [C],
    result: &mut [C],
) {
    let Shape { vertices, side } = shape;
    let strips = transpose.par_chunks_mut(TRANSPOSED_TOGETHER * side);
    strips.enumerate().for_each(|(strip, columns)| {
        for (via, row) in matrix.chunks(side).take(vertices).enumerate() {
            for (column, &cell) in columns
                .chunks_mut(side)
                .zip(&row[strip * TRANSPOSED_TOGETHER..])
            {
                column[via] = cell;
            }
        }
    });
    let bands = matrix[..vertices * side].par_chunks(BAND * side);
    let bands = bands.zip(result.par_chunks_mut(BAND * side));
    bands.for_each(|(rows, result)| {
        fill(Band {
            rows,
            transpose,
            side,
            result,
        })
    });
}

/// Keeps `CHAINS` running minima for each result, without vector instructions.
pub fn scalar<C: Cell, const CHAINS: usize>(band: Band<C>) {
    Arch::Scalar.dispatch(Blocks::<C, 1, CHAINS>(band));
}

/// Finds `BLOCK` × `BLOCK` results at a time, with the widest vector instructions.
pub fn vectorised<C: Cell, const BLOCK: usize>(band: Band<C>) {
    Arch::new().dispatch(Blocks::<C, BLOCK, 1>(band));
}

/// Finds `BLOCK` × `BLOCK` results at a time, each as `CHAINS` registers of minima that meet at the end.
struct Blocks<'a, C, const BLOCK: usize, const CHAINS: usize>(Band<'a, C>);

impl<C: Cell, const BLOCK: usize, const CHAINS: usize> WithSimd for Blocks<'_, C, BLOCK, CHAINS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Band {
            rows,
            transpose,
            side,
            result,
        } = self.0;
        let vertices = transpose.len() / side;
        for (rows, result) in rows
            .chunks(BLOCK * side)
            .zip(result.chunks_mut(BLOCK * side))
        {
            for (block, columns) in transpose.chunks(BLOCK * side).enumerate() {
                let best = Self::block(simd, [rows, columns], Shape { vertices, side });
                for (row, best) in result.chunks_mut(side).zip(&best) {
                    for (cell, chains) in row[block * BLOCK..vertices].iter_mut().zip(best) {
                        *cell = cast_slice(chains)
                            .iter()
                            .copied()
                            .fold(C::NO_PATH, C::lesser);
                    }
                }
            }
        }
    }
}

impl<C: Cell, const BLOCK: usize, const CHAINS: usize> Blocks<'_, C, BLOCK, CHAINS> {
    #[inline(always)]
    fn block<S: Simd>(
        simd: S,
        [rows, columns]: [&[C]; 2],
        Shape { vertices, side }: Shape,
    ) -> [[[C::Vector<S>; CHAINS]; BLOCK]; BLOCK] {
        let lanes = size_of::<C::Vector<S>>() / size_of::<C>();
        let steps = vertices.div_ceil(lanes * CHAINS);
        // A block at the edge repeats its last line.
        let [rows, columns] = [rows, columns].map(|lines| -> [&[[C::Vector<S>; CHAINS]]; BLOCK] {
            let start = |line: usize| (line * side).min(lines.len() - side);
            array::from_fn(|line| cast_slice(&lines[start(line)..]).as_chunks().0)
        });
        let mut best = [[[C::NO_PATH.splat(simd); CHAINS]; BLOCK]; BLOCK];
        for step in 0..steps {
            for (best, row) in best.iter_mut().zip(rows) {
                for (best, column) in best.iter_mut().zip(columns) {
                    for (chain, best) in best.iter_mut().enumerate() {
                        *best = C::add_min(simd, *best, [row[step][chain], column[step][chain]]);
                    }
                }
            }
            if lanes == 1 {
                // Integer minima may be reordered, so the compiler would vectorise this level by itself.
                black_box(());
            }
        }
        best
    }
}
