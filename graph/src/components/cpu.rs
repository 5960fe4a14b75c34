//! Both methods in plain Rust, over one union-find forest that all cores share.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{Neighbours, parts::take};

/// The vertices that are sampled to find the giant component.
const SAMPLES: u64 = 256;

/// A parent is smaller than its children, so a root is the least vertex of its tree.
pub struct Forest<'a> {
    neighbours: &'a Neighbours,
    parents: Vec<AtomicU32>,
}

impl<'a> Forest<'a> {
    pub fn new(neighbours: &'a Neighbours) -> Self {
        let parents = (0..neighbours.vertices()).map(AtomicU32::new).collect();
        Self {
            neighbours,
            parents,
        }
    }

    /// Returns the rounds that it took.
    pub fn textbook(&self) -> u64 {
        self.for_each(|vertex| self.set_parent(vertex, vertex));
        for round in 1.. {
            let changed = AtomicBool::new(false);
            self.for_each(|vertex| {
                let own = self.parent(vertex);
                let labels = self.neighbours.of(vertex).iter().map(|&to| self.parent(to));
                if let Some(least) = labels.min().filter(|&least| least < own) {
                    self.set_parent(own, least);
                    if !changed.load(Relaxed) {
                        changed.store(true, Relaxed);
                    }
                }
            });
            if !changed.into_inner() {
                return round;
            }
            self.flatten();
        }
        unreachable!("every round but the last merges two trees")
    }

    /// Returns the rounds that it took.
    pub fn tuned(&self) -> u64 {
        let row = |vertex| self.neighbours.of(vertex).iter().copied();
        self.for_each(|vertex| self.set_parent(vertex, row(vertex).take(1).fold(vertex, u32::min)));
        self.for_each(|vertex| row(vertex).take(2).for_each(|to| self.unite(vertex, to)));
        let giant = self.commonest_root();
        self.for_each(|vertex| {
            if self.root(vertex) != self.root(giant) {
                row(vertex).skip(2).for_each(|to| self.unite(vertex, to));
            }
        });
        self.flatten();
        1
    }

    pub fn take_labels(&mut self) -> Vec<u32> {
        let labels = self.parents.iter_mut().map(AtomicU32::get_mut);
        labels.map(take).collect()
    }

    fn for_each(&self, work: impl Fn(u32) + Sync + Send) {
        self.neighbours.par_vertices().for_each(work);
    }

    fn parent(&self, vertex: u32) -> u32 {
        self.parents[vertex as usize].load(Relaxed)
    }

    fn set_parent(&self, vertex: u32, parent: u32) {
        self.parents[vertex as usize].store(parent, Relaxed);
    }

    /// Finds the root, and points each vertex on the way at its grandparent.
    fn root(&self, mut vertex: u32) -> u32 {
        let mut above = self.parent(vertex);
        loop {
            let next = self.parent(above);
            if next == above {
                return above;
            }
            self.set_parent(vertex, next);
            (vertex, above) = (above, next);
        }
    }

    fn unite(&self, one: u32, other: u32) {
        let (mut one, mut other) = (self.root(one), self.root(other));
        while one != other {
            let (low, high) = (one.min(other), one.max(other));
            match self.parents[high as usize].compare_exchange(high, low, Relaxed, Relaxed) {
                Ok(_) => return,
                Err(found) => (one, other) = (self.root(found), low),
            }
        }
    }

    /// Each vertex is written by one core alone, since shortening another's path could undo its work.
    fn flatten(&self) {
        self.for_each(|vertex| {
            let mut label = self.parent(vertex);
            while self.parent(label) != label {
                label = self.parent(label);
                self.set_parent(vertex, label);
            }
        });
    }

    fn commonest_root(&self) -> u32 {
        let vertices = u64::from(self.neighbours.vertices());
        let sample = |nth| self.root((nth * vertices / SAMPLES) as u32);
        let mut roots: Vec<_> = (0..SAMPLES).map(sample).collect();
        roots.sort_unstable();
        let commonest = roots.chunk_by(u32::eq).max_by_key(|same| same.len());
        commonest.expect("there are samples")[0]
    }
}
