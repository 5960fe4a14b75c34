//! A case is one way to split the numbers: its set bits choose those of the lighter part.

use bytemuck::{Pod, Zeroable};
use cust_core::DeviceCopy;

/// The cases that differ only in their low eight bits. The tuned searches look up those bits' sums.
pub const GROUP: u64 = 256;

/// A case and its shortfall. The least is the best, so ties go to the smaller case on any devices.
#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, align(16))]
pub struct Candidate {
    /// Half the total, less the chosen sum. A sum above half wraps round, and loses to all others.
    pub shortfall: u64,
    pub case: u64,
}

impl Candidate {
    pub fn new(numbers: &[u64], half: u64, case: u64) -> Self {
        let shortfall = half.wrapping_sub(chosen_sum(numbers, case));
        Self { shortfall, case }
    }
}

#[inline]
pub fn chosen_sum(numbers: &[u64], case: u64) -> u64 {
    let chosen = |(bit, number): (usize, &u64)| number * (case >> bit & 1);
    numbers.iter().enumerate().map(chosen).sum()
}

pub fn half_of(numbers: &[u64]) -> u64 {
    numbers.iter().sum::<u64>() / 2
}

/// The best case in the same group as `case`.
pub fn best_near(numbers: &[u64], case: u64) -> u64 {
    let (half, first) = (half_of(numbers), case - case % GROUP);
    let group = (first..first + GROUP).map(|case| Candidate::new(numbers, half, case));
    group.min().expect("a group has cases").case
}
