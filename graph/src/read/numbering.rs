//! Gives the ids that appear in an edge list their indices, in ascending order.
//!
//! Ids that lie close together are ranked through a bitmap, which stays in the cache. Others go
//! through a hash table.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use rayon::prelude::*;

use super::text::Text;
use crate::Error;
use crate::arc_list::ArcList;

/// Keeps the bitmap and its ranks within three bytes an entry.
const MOST_IDS_PER_ENTRY: usize = 16;

#[derive(Default)]
pub(super) struct Numbering {
    /// Its ends are the ids themselves until there is a table, and then their arrivals.
    list: ArcList,
    arrivals: Option<Arrivals>,
}

/// The order in which each id first appeared.
#[derive(Default)]
struct Arrivals(HashMap<u64, u32>);

impl Arrivals {
    /// Wraps once there are too many ids, which [`Numbering::finish`] refuses.
    #[inline]
    fn of(&mut self, id: u64) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(id).or_insert(next)
    }

    /// Replaces the ids in `list` with their arrivals.
    fn starting_with(list: &mut ArcList) -> Self {
        let mut arrivals = Self::default();
        for end in list.ends.as_flattened_mut() {
            *end = arrivals.of((*end).into());
        }
        arrivals
    }
}

impl Numbering {
    pub fn entries(&self) -> usize {
        self.list.len()
    }

    pub fn append(&mut self, more: &ArcList<u64>) -> Result<(), Error> {
        let bits = more
            .ends
            .as_flattened()
            .iter()
            .fold(0, |bits, id| bits | id);
        if self.arrivals.is_none() && bits <= u32::MAX.into() {
            return self.list.append_with(more, |id| id as u32);
        }
        let arrivals =
            (self.arrivals).get_or_insert_with(|| Arrivals::starting_with(&mut self.list));
        self.list.append_with(more, |id| arrivals.of(id))
    }

    /// The ids in ascending order, and the arcs between their positions.
    pub fn finish(self, text: &Text) -> Result<(Vec<u64>, ArcList), Error> {
        let Self { mut list, arrivals } = self;
        let largest = list.ends.as_flattened().iter().copied().max().unwrap_or(0) as usize;
        let ids = if arrivals.is_none() && largest / MOST_IDS_PER_ENTRY <= list.len() {
            rank_by_bitmap(list.ends.as_flattened_mut(), largest)
        } else {
            let arrivals = arrivals.unwrap_or_else(|| Arrivals::starting_with(&mut list));
            rank_by_arrival(list.ends.as_flattened_mut(), arrivals)
        };
        match u32::try_from(ids.len()) {
            Ok(_) => Ok((ids, list)),
            Err(_) => Err(text.error(format!("more than {} different ids", u32::MAX))),
        }
    }
}

/// Enough ends that handing them to a thread costs nothing.
const ENDS_PER_TASK: usize = 1 << 14;

fn rank_by_bitmap(ends: &mut [u32], largest: usize) -> Vec<u64> {
    let place = |id: u32| (id as usize / 64, 1_u64 << (id % 64));
    let words: Vec<_> = (0..=largest / 64).map(|_| AtomicU64::new(0)).collect();
    ends.par_chunks(ENDS_PER_TASK).for_each(|ends| {
        for (word, bit) in ends.iter().copied().map(place) {
            if words[word].load(Relaxed) & bit == 0 {
                words[word].fetch_or(bit, Relaxed);
            }
        }
    });

    let mut ids = Vec::new();
    let ranked: Vec<_> = (words.into_iter().zip(0..))
        .map(|(word, index)| {
            let (word, rank) = (word.into_inner(), ids.len() as u32);
            let present = (0..64).filter(|bit| word >> bit & 1 == 1);
            ids.extend(present.map(|bit| 64 * index + bit));
            (word, rank)
        })
        .collect();
    renumber(ends, |id| {
        let (index, bit) = place(id);
        let (word, rank) = ranked[index];
        rank.wrapping_add((word & (bit - 1)).count_ones())
    });
    ids
}

fn rank_by_arrival(ends: &mut [u32], arrivals: Arrivals) -> Vec<u64> {
    let mut ids: Vec<(u64, u32)> = arrivals.0.into_iter().collect();
    ids.par_sort_unstable_by_key(|&(id, _)| id);
    let mut ranks = vec![0; ids.len()];
    for (rank, &(_, arrival)) in ids.iter().enumerate() {
        ranks[arrival as usize] = rank as u32;
    }
    renumber(ends, |arrival| ranks[arrival as usize]);
    ids.into_iter().map(|(id, _)| id).collect()
}

fn renumber(ends: &mut [u32], rank: impl Fn(u32) -> u32 + Sync) {
    ends.par_chunks_mut(ENDS_PER_TASK)
        .for_each(|ends| ends.iter_mut().for_each(|end| *end = rank(*end)));
}
