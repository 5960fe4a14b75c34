//! A square four-neighbour mesh, numbered row by row.

use rand_chacha::ChaCha8Rng;

use super::{HEAVIEST_EDGE, draw};
use crate::arc_list::ArcList;

pub(super) fn generate(side: u32, rng: &mut ChaCha8Rng) -> ArcList {
    let vertices = side * side;
    let mut ends = Vec::with_capacity(2 * (vertices - side) as usize);
    for vertex in 0..vertices {
        let (right, below) = (vertex + 1, vertex + side);
        if right % side != 0 {
            ends.push((vertex, right));
        }
        if below < vertices {
            ends.push((vertex, below));
        }
    }
    let weights = draw::weights(ends.len(), HEAVIEST_EDGE, rng);
    ArcList {
        vertices,
        ends,
        weights,
        mirrored: true,
    }
}
