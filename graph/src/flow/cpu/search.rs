//! Global relabelling: a breadth-first search backwards from the goal.
//!
//! A level that holds much of the graph is searched bottom-up, where each unreached vertex
//! stops at its first neighbour in it (Beamer, Asanović and Patterson, 2012).

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use super::{PARALLEL_FROM_SLOTS, residual::Residual};

pub const UNREACHED: u32 = u32::MAX;
/// Marks the sink's side, once that is known. No later search enters it.
pub const BEYOND_THE_CUT: u32 = UNREACHED - 1;

/// A level is searched bottom-up if it has one slot in this many.
const WIDE_FROM_ONE_IN: usize = 16;

/// A round's fixed cost, as the number of slots that take as long.
const SLOTS_OF_A_ROUND: usize = 32;

/// Fills `next` with what `visit` lists for each of `vertices`, on all threads if `shared`.
pub fn next_round(
    vertices: &[u32],
    shared: bool,
    next: &mut Vec<u32>,
    visit: impl Fn(u32, &mut Vec<u32>) + Sync,
) {
    next.clear();
    if !shared {
        return vertices.iter().for_each(|&vertex| visit(vertex, next));
    }
    let lists = vertices.par_iter().fold(Vec::new, |mut list, &vertex| {
        visit(vertex, &mut list);
        list
    });
    next.extend(lists.collect::<Vec<_>>().iter().flatten());
}

/// Whether a round over `slots` is worth sharing among threads, and its cost in slots for one of them.
pub fn plan_round(slots: usize) -> (bool, usize) {
    let threads = rayon::current_num_threads();
    match threads > 1 && slots >= PARALLEL_FROM_SLOTS {
        true => (true, PARALLEL_FROM_SLOTS / 2 + slots / threads),
        false => (false, SLOTS_OF_A_ROUND + slots),
    }
}

/// The vertices that pass a test.
pub fn select(vertices: usize, test: impl Fn(u32) -> bool + Sync) -> Vec<u32> {
    let all = (0..vertices as u32).into_par_iter();
    all.with_min_len(PARALLEL_FROM_SLOTS)
        .filter(|&vertex| test(vertex))
        .collect()
}

/// Sets each label to the vertex's distance to `goal`. Returns the levels and their cost.
pub fn relabel(residual: &Residual, labels: &mut [AtomicU32], goal: u32) -> (u64, usize) {
    let all = labels.par_iter_mut().with_min_len(PARALLEL_FROM_SLOTS);
    all.map(AtomicU32::get_mut)
        .filter(|label| **label != BEYOND_THE_CUT)
        .for_each(|label| *label = UNREACHED);
    let label = |vertex: u32| &labels[vertex as usize];
    label(goal).store(0, Relaxed);

    let (mut level, mut next) = (vec![goal], Vec::new());
    let (mut distance, mut cost) = (0, plan_round(labels.len()).1);
    while !level.is_empty() {
        let slots = residual.breadth(&level);
        let (shared, cost_of_level) = plan_round(slots);
        if slots > (residual.total_slots() + labels.len()) / WIDE_FROM_ONE_IN {
            next = select(labels.len(), |vertex| {
                let enters_level = |slot| {
                    residual.room(slot) > 0 && label(residual.head(slot)).load(Relaxed) == distance
                };
                let joins = label(vertex).load(Relaxed) == UNREACHED
                    && residual.slots(vertex).any(enters_level);
                if joins {
                    label(vertex).store(distance + 1, Relaxed);
                }
                joins
            });
            cost += plan_round(labels.len()).1;
        } else {
            next_round(&level, shared, &mut next, |vertex, next| {
                for slot in residual.slots(vertex) {
                    let tail = residual.head(slot);
                    if label(tail).load(Relaxed) == UNREACHED
                        && residual.room(residual.mate(slot)) > 0
                        && label(tail).swap(distance + 1, Relaxed) == UNREACHED
                    {
                        next.push(tail);
                    }
                }
            });
            cost += cost_of_level;
        }
        std::mem::swap(&mut level, &mut next);
        distance += 1;
    }
    (distance.into(), cost)
}
