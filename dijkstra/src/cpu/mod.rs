//! Both variants in plain Rust, with vector instructions chosen at run time.

pub mod textbook;
pub mod tuned;

use crate::cell::{Cell, Key};

/// Calls `bettered` with each column, and its new distance, that a row betters from `distance`.
#[inline(always)]
fn relax_row<C: Cell>(
    row: &[C],
    distance: Key,
    distances: &mut [Key],
    mut bettered: impl FnMut(usize, Key),
) {
    // Few arcs better anything, so a branch-free look at a run usually spares the loop that stores.
    const RUN: usize = 64;
    for (run, (cells, distances)) in row.chunks(RUN).zip(distances.chunks_mut(RUN)).enumerate() {
        let betters = |(cell, present): (&C, &Key)| cell.extend(distance) < *present;
        if !cells
            .iter()
            .zip(&*distances)
            .map(betters)
            .fold(false, |any, this| any | this)
        {
            continue;
        }
        for (column, (cell, present)) in cells.iter().zip(distances).enumerate() {
            let offer = cell.extend(distance);
            if offer < *present {
                *present = offer;
                bettered(run * RUN + column, offer);
            }
        }
    }
}
