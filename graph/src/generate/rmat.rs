//! R-MAT, the recursive model of Deepayan Chakrabarti, Yiping Zhan and Christos Faloutsos (2004),
//! with the parameters of the Graph 500 benchmark.
//!
//! An edge falls into one quadrant of the adjacency matrix, then into a quadrant of that, down to
//! a single cell. Uneven odds give a few vertices most of the edges, as in social networks.

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{HEAVIEST_EDGE, draw};
use crate::arc_list::ArcList;

pub(super) const DRAWS_PER_VERTEX: usize = 16;

// The bottom right quadrant has the remaining 0.05.
const TOP_LEFT: f32 = 0.57;
const TOP_RIGHT: f32 = 0.19;
const BOTTOM_LEFT: f32 = 0.19;

pub(super) fn generate(scale: u32, rng: &mut ChaCha8Rng) -> ArcList {
    let vertices = 1 << scale;

    // Unshuffled, the hubs would all have small ids, and lie side by side in memory.
    let mut shuffled: Vec<u32> = (0..vertices).collect();
    shuffled.shuffle(rng);

    let mut ends = draw::values(DRAWS_PER_VERTEX << scale, rng, |rng| {
        let (row, column) = draw_cell(scale, rng);
        let (one, other) = (shuffled[row], shuffled[column]);
        (one.min(other), one.max(other))
    });
    ends.retain(|(low, high)| low != high);
    ends.par_sort_unstable();
    ends.dedup();

    let weights = draw::weights(ends.len(), HEAVIEST_EDGE, rng);
    ArcList {
        vertices,
        ends,
        weights,
        mirrored: true,
    }
}

fn draw_cell(scale: u32, rng: &mut ChaCha8Rng) -> (usize, usize) {
    (0..scale).fold((0, 0), |(row, column), _| {
        let luck: f32 = rng.random();
        let bottom = luck >= TOP_LEFT + TOP_RIGHT;
        let right_from = if bottom {
            TOP_LEFT + TOP_RIGHT + BOTTOM_LEFT
        } else {
            TOP_LEFT
        };
        (
            2 * row + usize::from(bottom),
            2 * column + usize::from(luck >= right_from),
        )
    })
}
