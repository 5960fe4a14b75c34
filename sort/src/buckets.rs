//! Buckets of keys, and their division among the ranks.

use std::ops::{Range, RangeInclusive};

use bytemuck::{Pod, Zeroable};
use cust_core::DeviceCopy;

/// Equal runs of key values. Mirrors keys.cuh.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C)]
pub struct Buckets {
    pub least: u32,
    pub shift: u32,
    count: u32,
}

impl Buckets {
    /// Two to the power `bits` of them, each as narrow as can be.
    pub fn over(values: &RangeInclusive<u32>, bits: u32) -> Self {
        let span_bits = u32::BITS - (values.end() - values.start()).leading_zeros();
        Self {
            least: *values.start(),
            shift: span_bits.saturating_sub(bits),
            count: 1 << bits,
        }
    }

    pub fn count(self) -> usize {
        self.count as usize
    }

    #[inline(always)]
    pub fn of(self, key: u32) -> usize {
        ((key - self.least) >> self.shift) as usize
    }

    /// The values that some of them span, which can reach past the largest key.
    pub fn values(self, buckets: &Range<usize>) -> Range<u64> {
        let first_of = |bucket| u64::from(self.least) + ((bucket as u64) << self.shift);
        first_of(buckets.start)..first_of(buckets.end)
    }
}

/// Gives each rank the next buckets, until the keys so far reach the end of its share.
pub fn assign(totals: &[u32], shares: &[Range<usize>]) -> Vec<Range<usize>> {
    let (mut next, mut assigned) = (0, 0);
    let owned = |(rank, share): (usize, &Range<usize>)| {
        let (first, is_last) = (next, rank + 1 == shares.len());
        while next < totals.len() && (assigned < share.end || is_last) {
            assigned += totals[next] as usize;
            next += 1;
        }
        first..next
    };
    shares.iter().enumerate().map(owned).collect()
}

/// The keys in some buckets.
pub fn sum(counts: &[u32]) -> usize {
    counts.iter().map(|&count| count as usize).sum()
}

/// Where runs of these lengths lie, one after another.
pub fn end_to_end(lengths: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |length| {
        end += length;
        end - length..end
    };
    lengths.into_iter().map(place).collect()
}

/// Turns the counts of values into their ranks, with so many keys below the first.
pub fn count_to_rank(counts: &mut [u32], mut below: u32) {
    for count in counts {
        below += std::mem::replace(count, below);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_bucket_can_leave_a_rank_with_none() {
        let shares = [0..3, 3..6, 6..9];
        assert_eq!(assign(&[2, 2, 2, 3, 0], &shares), [0..2, 2..3, 3..5]);
        assert_eq!(assign(&[0, 8, 1], &shares), [0..2, 2..2, 2..3]);
    }

    #[test]
    fn buckets_cover_the_widest_and_the_narrowest_keys() {
        let widest = Buckets::over(&(0..=u32::MAX), 8);
        assert_eq!(
            (widest.of(u32::MAX), widest.values(&(0..256))),
            (255, 0..1 << 32)
        );
        assert_eq!(Buckets::over(&(7..=7), 8).values(&(0..1)), 7..8);
    }
}
