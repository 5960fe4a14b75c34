//! The complete graph, whose arcs are never stored: a weight is a hash of the seed and both ends.

use copycost_common::HostBuffer;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::storage::{Csr, Weights};
use crate::{Error, Weight};

/// The arcs of `complete` and `random` weigh from 1 to this.
pub(crate) const HEAVIEST_ARC: u64 = 1_000_000;
/// 2^32 divided by the golden ratio, whose multiples spread a counter over all 32 bits.
const GOLDEN_STEP: u32 = 0x9e37_79b9;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Complete {
    pub vertices: u32,
    mirrored: bool,
    from_key: u32,
    to_key: u32,
}

impl Complete {
    pub fn new(vertices: u32, seed: u64, mirrored: bool) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Self {
            vertices,
            mirrored,
            from_key: rng.random(),
            to_key: rng.random(),
        }
    }

    pub fn arcs(self) -> u64 {
        let vertices = u64::from(self.vertices);
        let copies = if self.mirrored { 2 } else { 1 };
        copies * vertices * (vertices - 1)
    }

    /// Exact, yet quick at any size: about one arc in a million has the top weight and ends the search.
    pub fn heaviest(self) -> Weight {
        self.nearest_weight(HEAVIEST_ARC)
    }

    pub fn lightest(self) -> Weight {
        self.nearest_weight(1)
    }

    /// The first arc whose reverse has another weight, before any mirroring.
    pub fn unmatched_arc(self) -> Option<[u32; 2]> {
        self.pairs()
            .find(|&[from, to]| self.weight(from, to) != self.weight(to, from))
    }

    /// The weight that is nearest to `bound`, or zero if there are no arcs.
    fn nearest_weight(self, bound: u64) -> Weight {
        let mut nearest = None;
        for weight in self.pairs().map(|[from, to]| self.weight(from, to)) {
            if nearest.is_none_or(|nearest| weight.abs_diff(bound) < bound.abs_diff(nearest)) {
                nearest = Some(weight);
            }
            if weight == bound {
                break;
            }
        }
        Weight::Integer(nearest.unwrap_or(0))
    }

    fn pairs(self) -> impl Iterator<Item = [u32; 2]> {
        (0..self.vertices)
            .flat_map(move |from| (0..self.vertices).map(move |to| [from, to]))
            .filter(|[from, to]| from != to)
    }

    pub fn csr(self) -> Result<Csr, Error> {
        HostBuffer::<[u32; 2]>::check_room("graph", self.arcs().into())?;
        let degree = self.arcs() / u64::from(self.vertices);
        let offsets = HostBuffer::new("graph's offsets", self.vertices as usize + 1, |offsets| {
            (offsets.iter_mut().zip(0..)).for_each(|(start, row)| *start = row * degree);
        })?;
        Ok(Csr {
            offsets,
            targets: self.per_arc("graph's targets", |_, to| [to, to])?,
            weights: Weights::Narrow(self.per_arc("graph's weights", |from, to| {
                [self.weight(from, to) as u32, self.weight(to, from) as u32]
            })?),
        })
    }

    /// In the order of the rows: the first of `values` for each pair, and if mirrored the second.
    fn per_arc(
        self,
        name: &'static str,
        values: impl Fn(u32, u32) -> [u32; 2] + Sync,
    ) -> Result<HostBuffer<u32>, Error> {
        let copies = 1 + usize::from(self.mirrored);
        let degree = copies * (self.vertices as usize - 1);
        Ok(HostBuffer::new(name, self.arcs() as usize, |all| {
            (all.par_chunks_mut(degree.max(1)).zip(0..self.vertices)).for_each(|(row, from)| {
                let others = (0..self.vertices).filter(|&to| to != from);
                for (places, to) in row.chunks_mut(copies).zip(others) {
                    places.copy_from_slice(&values(from, to)[..copies]);
                }
            });
        })?)
    }

    #[inline(always)]
    pub fn for_each_arc(self, from: u32, mut visit: impl FnMut(u32, Weight)) {
        // Two ranges around the diagonal leave no branch in the loops, so that they vectorise.
        for others in [0..from, from + 1..self.vertices] {
            for to in others.clone() {
                visit(to, Weight::Integer(self.weight(from, to)));
            }
            if self.mirrored {
                for to in others {
                    visit(to, Weight::Integer(self.weight(to, from)));
                }
            }
        }
    }

    /// Keeps to 32-bit arithmetic, which every vector instruction set can multiply.
    #[inline(always)]
    fn weight(self, from: u32, to: u32) -> u64 {
        let row = scramble(from.wrapping_add(self.from_key));
        let column = to.wrapping_add(self.to_key).wrapping_mul(GOLDEN_STEP);
        1 + ((u64::from(scramble(row ^ column)) * HEAVIEST_ARC) >> u32::BITS)
    }
}

/// The finaliser of Austin Appleby's MurmurHash3.
#[inline(always)]
fn scramble(bits: u32) -> u32 {
    let bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    bits ^ (bits >> 16)
}
