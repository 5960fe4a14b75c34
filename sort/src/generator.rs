//! The benchmark's keys, and the edits that each pass makes to them.

use bytemuck::{Pod, Zeroable};
use cust_core::DeviceCopy;
use rayon::prelude::*;

use crate::{Class, class::PASSES};

const SEED: u64 = 314_159_265;
const MULTIPLIER: u64 = 5u64.pow(13);
const DRAW_BITS: u32 = 46;
const DRAWS_PER_KEY: u32 = 4;

/// Enough that skipping ahead to them costs nothing.
pub const KEYS_PER_TASK: usize = 1 << 14;

/// Writes the keys from index `first` on. Each is the mean of four draws, so their density is bell-shaped.
pub fn generate(class: Class, first: usize, keys: &mut [u32]) {
    let shift = DRAW_BITS + DRAWS_PER_KEY.ilog2() - class.key_bits();
    let fill = |(task, keys): (usize, &mut [u32])| {
        let skipped = (first + task * KEYS_PER_TASK) as u32;
        let leap = MULTIPLIER.wrapping_pow(DRAWS_PER_KEY).wrapping_pow(skipped);
        // The state's bits above those of a draw never reach the lower ones.
        let mut state = SEED.wrapping_mul(leap);
        let mut draw = |_| {
            state = state.wrapping_mul(MULTIPLIER);
            state % (1 << DRAW_BITS)
        };
        keys.fill_with(|| ((0..DRAWS_PER_KEY).map(&mut draw).sum::<u64>() >> shift) as u32);
    };
    keys.par_chunks_mut(KEYS_PER_TASK)
        .enumerate()
        .for_each(fill);
}

/// What the passes so far have done to a run of keys. The input is lent and never written, so
/// whoever reads a key applies them. Mirrors keys.cuh.
#[derive(Clone, Copy, Default, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Edits {
    first_index: u32,
    passes: u32,
    key_limit: u32,
}

impl Edits {
    pub fn new(class: Class, passes: usize, first_index: usize) -> Self {
        Self {
            first_index: first_index as u32,
            passes: passes as u32,
            key_limit: 1 << class.key_bits(),
        }
    }

    /// Visits the run's keys as they now are.
    #[inline(always)]
    pub fn for_each(self, keys: &[u32], mut visit: impl FnMut(u32)) {
        let within_reach = (2 * PASSES + 1).saturating_sub(self.first_index as usize);
        let (head, rest) = keys.split_at(within_reach.min(keys.len()));
        for (&key, index) in head.iter().zip(self.first_index..) {
            visit(self.apply(index, key));
        }
        rest.iter().copied().for_each(visit);
    }

    /// Pass `p` sets key `p` to `p`, and key `p + 10` to the limit less `p`.
    fn apply(self, index: u32, key: u32) -> u32 {
        let (made, mirrored) = (1..=self.passes, index.wrapping_sub(PASSES as u32));
        if made.contains(&index) {
            index
        } else if made.contains(&mirrored) {
            self.key_limit - mirrored
        } else {
            key
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_key_of_any_class_can_be_made_alone() {
        let published = [
            (Class::S, 1585, [50, 158, 310, 1697, 1855]),
            (Class::W, 50737, [6786, 11782, 54665, 56197, 60014]),
            (Class::A, 405901, [17237, 62059, 101168, 428502, 500879]),
            (Class::B, 1623605, [1806863, 153192, 237944, 1709407, 48333]),
            (
                Class::C,
                6494421,
                [677608, 1322381, 980324, 7453908, 7144955],
            ),
            (
                Class::D,
                103910746,
                [350631, 26825499, 94839689, 120795938, 128847605],
            ),
        ];
        for (class, first, probes) in published {
            let key = |index| {
                let mut key = [0];
                generate(class, index, &mut key);
                key[0]
            };
            assert_eq!(key(0), first);
            assert_eq!(class.probes().map(|probe| key(probe.index)), probes);
        }
    }

    #[test]
    fn edits_add_up_and_follow_the_index_among_all_keys() {
        let mut edited = Vec::new();
        Edits::new(Class::S, 2, 2).for_each(&[99; 12], |key| edited.push(key));
        assert_eq!(edited, [2, 99, 99, 99, 99, 99, 99, 99, 99, 2047, 2046, 99]);
    }
}
