//! Both variants in plain Rust, with vector instructions chosen at run time.

mod barrier;
pub mod textbook;
pub mod tuned;

use std::ops::Range;

use crate::cell::{Cell, Key, UNREACHED};

/// Some columns of a vertex's row, and that vertex's distance.
#[derive(Clone, Copy)]
struct Row<'a, C> {
    vertex: u32,
    distance: Key,
    cells: &'a [C],
}

/// Lowers `distances` by some rows, calling `bettered` with each column, new distance and predecessor.
#[inline(always)]
fn relax<C: Cell, const ROWS: usize>(
    rows: [Row<C>; ROWS],
    distances: &mut [Key],
    mut bettered: impl FnMut(usize, Key, u32),
) {
    const RUN: usize = 32;
    let mut store = |columns: Range<usize>, distances: &mut [Key]| {
        for Row {
            vertex,
            distance,
            cells,
        } in rows
        {
            for column in columns.clone() {
                let offer = cells[column].extend(distance);
                if offer < distances[column] {
                    distances[column] = offer;
                    bettered(column, offer, vertex);
                }
            }
        }
    };
    // Few arcs better anything, so a branch-free look at a run usually spares the loop that stores.
    let whole_runs = distances.len() / RUN * RUN;
    for start in (0..whole_runs).step_by(RUN) {
        let mut best = [UNREACHED; RUN];
        for Row {
            distance, cells, ..
        } in rows
        {
            for (best, cell) in best.iter_mut().zip(&cells[start..start + RUN]) {
                *best = cell.extend(distance).min(*best);
            }
        }
        let present = &distances[start..start + RUN];
        if best
            .iter()
            .zip(present)
            .fold(false, |any, (best, present)| any | (best < present))
        {
            store(start..start + RUN, distances);
        }
    }
    store(whole_runs..distances.len(), distances);
}
