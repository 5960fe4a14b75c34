//! The CPU's optimisation levels. Every one runs on all cores.

mod dot;
pub mod outer;

use rayon::prelude::*;

use super::{
    Level,
    cell::Cell,
    square::{Shape, Square},
};
use outer::{Factors, Plan};

pub struct OnCpu<'a, C> {
    square: &'a Square<C>,
    method: Method<C>,
    pub result: Vec<C>,
}

enum Method<C> {
    Naive,
    /// Each result is a row of the matrix against a row of its transpose.
    Dot(dot::Fill<C>, Vec<C>),
    /// A tile of results is a sum of a column against a row, over every vertex.
    Outer(Plan, Factors<C>),
}

impl<'a, C: Cell> OnCpu<'a, C> {
    pub fn new(square: &'a Square<C>, level: Level) -> Self {
        let Shape { vertices, side } = square.shape;
        let dot = |fill| Method::Dot(fill, vec![C::NO_PATH; vertices * side]);
        let outer = |plan| Method::Outer(plan, Factors::new(vertices, vertices));
        let method = match level {
            Level::Naive => Method::Naive,
            Level::LinearReads => dot(dot::scalar::<C, 1>),
            Level::IndependentOperations => dot(dot::scalar::<C, 4>),
            Level::Vectors => dot(dot::vectorised::<C, 1>),
            Level::Registers => dot(dot::vectorised::<C, { dot::BAND }>),
            Level::MoreRegisters => outer(Plan::STREAMING),
            Level::Prefetch => outer(Plan::PREFETCHING),
            Level::CacheBlocking => outer(Plan::CACHE_BLOCKED),
            Level::Coalesced | Level::SharedMemory => unreachable!("only a GPU has {level}"),
        };
        Self {
            square,
            method,
            result: vec![C::NO_PATH; vertices * side],
        }
    }

    pub fn run(&mut self) {
        let (matrix, shape) = (&*self.square.cells, self.square.shape);
        match &mut self.method {
            Method::Naive => naive(matrix, shape, &mut self.result),
            Method::Dot(fill, transpose) => {
                dot::square(*fill, matrix, shape, transpose, &mut self.result);
            }
            Method::Outer(plan, factors) => {
                let rows = self.result.par_chunks_mut(shape.side);
                rows.for_each(|row| row.fill(C::NO_PATH));
                factors.pack_to_via(matrix, shape.side);
                factors.pack_from_via(matrix, shape.side);
                factors.lower(&mut self.result, shape.side, *plan);
            }
        }
    }
}

fn naive<C: Cell>(matrix: &[C], Shape { vertices, side }: Shape, result: &mut [C]) {
    result
        .par_chunks_mut(side)
        .enumerate()
        .for_each(|(i, row)| {
            for (j, cell) in row[..vertices].iter_mut().enumerate() {
                let through = |via| matrix[i * side + via] + matrix[via * side + j];
                *cell = (0..vertices).map(through).fold(C::NO_PATH, C::lesser);
            }
        });
}
