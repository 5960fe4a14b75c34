//! Arcs whose ends are drawn evenly and independently, so loops and parallel arcs can occur.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::{HEAVIEST_ARC, draw};
use crate::arc_list::{ArcList, ListedWeights};

pub(super) fn generate(vertices: u32, arcs: usize, rng: &mut ChaCha8Rng) -> ArcList {
    let ends = draw::values(arcs, rng, |rng, run| {
        run.fill_with(|| [rng.random_range(0..vertices), rng.random_range(0..vertices)]);
    });
    let weights = ListedWeights::Narrow(draw::weights(arcs, HEAVIEST_ARC, rng));
    ArcList { ends, weights }
}
