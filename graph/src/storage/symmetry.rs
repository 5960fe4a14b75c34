//! Whether every arc has a reverse of the same weight.

use std::hash::BuildHasher;
use std::num::Wrapping;

use foldhash::quality::FixedState;
use rayon::prelude::*;

use super::csr::arcs_in_parts;
use super::stored::Stored;
use crate::Weight;

impl Stored {
    /// The ends of the first arc that is listed more often than its reverse.
    pub fn unmatched_arc(&self) -> Option<[u32; 2]> {
        let bits = |arc| match self.csr.weights.get(arc) {
            Weight::Integer(weight) => weight,
            Weight::Real(weight) => weight.to_bits(),
        };
        let parts: Vec<_> = arcs_in_parts(&self.csr.offsets, &self.csr.targets)
            .map(|part| part.map(|(row, to, arc)| (self.owner(row), to, bits(arc))))
            .collect();

        // Looking up each reverse would miss the cache. But an arc's hash and its reverse's cancel,
        // and unmatched arcs leave a sum of zero only once in 2^64 graphs.
        let signed_hash = |(from, to, weight): (u32, u32, u64)| {
            let hash = FixedState::default().hash_one((from.min(to), from.max(to), weight));
            Wrapping(hash.wrapping_mul(from.cmp(&to) as u64))
        };
        let balance: Wrapping<u64> = (parts.clone().into_par_iter())
            .map(|part| part.map(signed_hash).sum::<Wrapping<u64>>())
            .sum();
        if balance.0 == 0 {
            return None;
        }

        // Parallel arcs are sorted by the bits of their weights.
        let copies = |from, to, weight| {
            let span = self.span(from);
            let before = |bound: &dyn Fn((u32, u64)) -> bool| {
                let (mut low, mut high) = (span.start, span.end);
                while low < high {
                    let middle = low.midpoint(high);
                    match bound((self.csr.targets[middle], bits(middle))) {
                        true => low = middle + 1,
                        false => high = middle,
                    }
                }
                low
            };
            before(&|arc| arc <= (to, weight)) - before(&|arc| arc < (to, weight))
        };
        parts.into_par_iter().find_map_first(|mut part| {
            part.find(|&(from, to, weight)| copies(from, to, weight) > copies(to, from, weight))
                .map(|(from, to, _)| [from, to])
        })
    }
}
