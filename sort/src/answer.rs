//! What a run leaves in a process's memory.

use std::{borrow::Cow, iter, ops::Range};

use crate::{
    class::{PASSES, PROBES},
    keys::Keys,
};

/// The outcome of all passes, with the part of the last one's result that this process holds.
#[derive(Clone, PartialEq)]
pub struct Answer {
    /// The key values that each rank owned in the last pass.
    pub(crate) owned: Vec<Range<u64>>,
    /// The probes' ranks in each pass.
    pub(crate) probes: [[u32; PROBES]; PASSES],
    /// For a class, the rank of each value: the number of keys below it. For a file, the keys in order.
    pub(crate) words: Vec<u32>,
}

impl Answer {
    /// The values of one rank of a job, or else those of all.
    pub(crate) fn values(&self, rank: Option<usize>) -> Range<u64> {
        let (first, last) = rank.map_or((0, self.owned.len() - 1), |rank| (rank, rank));
        self.owned[first].start..self.owned[last].end
    }

    /// This process's keys in order. Its values start at `first`, and `end` keys come before the next process's.
    pub(crate) fn sorted(&self, keys: &Keys, first: u64, end: u32) -> Cow<'_, [u32]> {
        if keys.class.is_none() {
            return Cow::Borrowed(&self.words);
        }
        let next_ranks = self.words.iter().skip(1).chain([&end]);
        let counts = iter::zip(&self.words, next_ranks).map(|(rank, next)| (next - rank) as usize);
        let runs = iter::zip(first as u32.., counts);
        runs.flat_map(|(value, count)| iter::repeat_n(value, count))
            .collect()
    }
}
