//! R-MAT, the recursive model of Deepayan Chakrabarti, Yiping Zhan and Christos Faloutsos (2004),
//! with the parameters of the Graph 500 benchmark.
//!
//! An edge falls into one quadrant of the adjacency matrix, then into a quadrant of that, down to
//! a single cell. Uneven odds give a few vertices most of the edges, as in social networks.

use rand::Rng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::draw::{self, HEAVIEST_EDGE};
use crate::graph::Arcs;
use crate::storage::parts;
use crate::{Error, Graph, Neighbours};

pub(super) const DRAWS_PER_VERTEX: usize = 16;

// The bottom right quadrant has the remaining 0.05.
const TOP_LEFT: f32 = 0.57;
const TOP_RIGHT: f32 = 0.19;
const BOTTOM_LEFT: f32 = 0.19;

/// Cells whose random words are drawn at once, and stay in the nearest cache.
const CELLS_PER_BATCH: usize = 128;

pub(super) fn generate(scale: u32, rng: &mut ChaCha8Rng) -> Result<Graph, Error> {
    let edges = draw_edges(scale, rng)?;
    let weights = draw::weights(edges.targets.len(), HEAVIEST_EDGE, rng);
    let csr = edges.mirror(&weights)?;
    Ok(Graph::new(1 << scale, Arcs::Stored(csr.into()), true))
}

/// Each edge once, in the row of its lower end.
fn draw_edges(scale: u32, rng: &mut ChaCha8Rng) -> Result<Neighbours, Error> {
    // Unshuffled, the hubs would all have small ids, and lie side by side in memory.
    let mut shuffled: Vec<u32> = (0..1 << scale).collect();
    shuffled.shuffle(rng);

    let ends = draw::values(DRAWS_PER_VERTEX << scale, rng, |rng, run| {
        draw_cells(scale as usize, rng, run);
        // In a loop of their own, these cache misses overlap.
        for ends in run {
            let [one, other] = ends.map(|end| shuffled[end as usize]);
            *ends = [one.min(other), one.max(other)];
        }
    });
    let parts = parts(ends.len())
        .map(|part| ends[part].iter().map(|&[low, high]| (low, high, ())))
        .collect();
    Neighbours::distinct(shuffled.len(), ends.len(), parts, false)
}

/// Each cell takes one random word for each level, the coarsest first.
fn draw_cells(levels: usize, rng: &mut ChaCha8Rng, cells: &mut [[u32; 2]]) {
    // Every cell reads a whole word's worth of levels, which vectorises, and keeps its own.
    const READ: usize = u32::BITS as usize;
    let mut words = vec![0_u32; CELLS_PER_BATCH * levels + READ];
    for batch in cells.chunks_mut(CELLS_PER_BATCH) {
        rng.fill_bytes(bytemuck::cast_slice_mut(&mut words[..batch.len() * levels]));
        for (index, cell) in batch.iter_mut().enumerate() {
            let path = descend(&words[index * levels..][..READ]);
            *cell = path.map(|bits| bits.unbounded_shr((READ - levels) as u32));
        }
    }
}

/// The bits of a row and a column, from the top down.
#[inline(always)]
fn descend(words: &[u32]) -> [u32; 2] {
    let (mut row, mut column) = (0, 0);
    for (level, &word) in words.iter().enumerate() {
        let uniform = (u32::from_le(word) >> 8) as i32 as f32 / (1 << 24) as f32;
        let bottom = uniform >= TOP_LEFT + TOP_RIGHT;
        let right =
            (uniform >= TOP_LEFT) ^ bottom ^ (uniform >= TOP_LEFT + TOP_RIGHT + BOTTOM_LEFT);
        let bit = 1 << 31 >> level;
        row |= if bottom { bit } else { 0 };
        column |= if right { bit } else { 0 };
    }
    [row, column]
}
