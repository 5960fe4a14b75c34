//! One core's pending vertices, by bucket of distance.

use std::{cmp::Reverse, collections::BinaryHeap, mem};

use crate::cell::Key;

/// This many buckets, from the current one on, have a list each. Later ones share a heap.
const RING: u64 = 1024;

/// The distance that a vertex had when it was added, and the vertex.
pub type Entry = (Key, u32);

pub struct Buckets {
    present: u64,
    ring: Vec<Vec<Entry>>,
    beyond: BinaryHeap<Reverse<(u64, Entry)>>,
    /// An empty list that still has its memory, for the next bucket that needs some.
    spare: Vec<Entry>,
}

impl Buckets {
    pub fn new() -> Self {
        Self {
            present: 0,
            ring: vec![Vec::new(); RING as usize],
            beyond: BinaryHeap::new(),
            spare: Vec::new(),
        }
    }

    /// `bucket` must be the current one or a later one.
    #[inline(always)]
    pub fn add(&mut self, bucket: u64, entry: Entry) {
        if bucket - self.present >= RING {
            return self.beyond.push(Reverse((bucket, entry)));
        }
        let list = &mut self.ring[(bucket % RING) as usize];
        if list.capacity() == 0 {
            mem::swap(list, &mut self.spare);
        }
        list.push(entry);
    }

    /// The first bucket that holds anything.
    pub fn first(&self) -> Option<u64> {
        let mut ahead = (0..RING).map_while(|ahead| self.present.checked_add(ahead));
        let in_ring = ahead.find(|bucket| !self.ring[(bucket % RING) as usize].is_empty());
        let beyond = self.beyond.peek().map(|Reverse((bucket, _))| *bucket);
        in_ring.into_iter().chain(beyond).min()
    }

    pub fn present_length(&self) -> usize {
        self.ring[(self.present % RING) as usize].len()
    }

    /// Moves on to `bucket`, before which all are empty, and has its entries replace those of `list`.
    pub fn take(&mut self, bucket: u64, list: &mut Vec<Entry>) {
        self.present = bucket;
        list.clear();
        self.spare = mem::replace(list, mem::take(&mut self.ring[(bucket % RING) as usize]));
        while let Some(&Reverse((first, entry))) = self.beyond.peek()
            && first == bucket
        {
            list.push(entry);
            self.beyond.pop();
        }
    }
}
