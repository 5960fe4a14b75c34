//! Both variants in plain Rust, on all cores.

use copycost_common::{Variant, WorkCounters};
use multiversion::multiversion;
use rayon::prelude::*;

use crate::min_plus::{
    cell::Cell,
    cpu::outer::{Factors, Plan},
    square::{Shape, Square, TILE},
};

pub struct Cpu<'a, C> {
    square: &'a Square<C>,
    /// Only `tuned` multiplies.
    factors: Option<Factors<C>>,
    pub distances: Vec<C>,
}

impl<'a, C: Cell> Cpu<'a, C> {
    pub fn new(square: &'a Square<C>, variant: Variant) -> Self {
        let factors = || Factors::new(square.shape.side, TILE);
        Self {
            square,
            factors: (variant != Variant::Textbook).then(factors),
            distances: vec![C::NO_PATH; square.cells.len()],
        }
    }

    pub fn run(&mut self) -> WorkCounters {
        let Shape { vertices, side } = self.square.shape;
        let rows = self.distances.par_chunks_mut(side);
        let rows = rows.zip(self.square.cells.par_chunks(side));
        rows.for_each(|(row, start)| row.copy_from_slice(start));

        let Some(factors) = &mut self.factors else {
            for pivot in 0..vertices {
                let pivot_row = self.distances[pivot * side..][..vertices].to_vec();
                let rows = self.distances[..vertices * side].par_chunks_mut(side);
                rows.for_each(|row| relax(row, &pivot_row, pivot));
            }
            return WorkCounters::new(vertices as u64, 0);
        };
        for first_pivot in (0..side).step_by(TILE) {
            round(&mut self.distances, side, first_pivot, factors);
        }
        WorkCounters::new((side / TILE) as u64, 0)
    }
}

/// The same round as on a GPU, which tuned.rs explains.
fn round<C: Cell>(distances: &mut [C], side: usize, first_pivot: usize, factors: &mut Factors<C>) {
    let pivot_rows = &mut distances[first_pivot * side..][..TILE * side];
    let own_tile = pivot_rows
        .chunks(side)
        .flat_map(|row| &row[first_pivot..][..TILE]);
    let mut within: Vec<C> = own_tile.copied().collect();
    for pivot in 0..TILE {
        let pivot_row = within[pivot * TILE..][..TILE].to_vec();
        within
            .chunks_mut(TILE)
            .for_each(|row| relax(row, &pivot_row, pivot));
    }
    factors.pack_to_via(&within, TILE);
    factors.pack_from_via(pivot_rows, side);
    factors.lower(pivot_rows, side, Plan::CACHE_BLOCKED);

    factors.pack_from_via(pivot_rows, side);
    factors.pack_to_via(&distances[first_pivot..], side);
    factors.lower(distances, side, Plan::CACHE_BLOCKED);
}

#[multiversion(targets = "simd")]
fn relax<C: Cell>(row: &mut [C], pivot_row: &[C], pivot: usize) {
    let to_pivot = row[pivot];
    for (cell, &onward) in row.iter_mut().zip(pivot_row) {
        *cell = cell.lesser(to_pivot + onward);
    }
}
