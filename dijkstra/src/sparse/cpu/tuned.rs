//! Δ-stepping (Meyer and Sanders, 2003) with bucket fusion (Zhang and others, 2020), on every core.
//!
//! Each core keeps buckets of its own. In a round all cores publish their part of the first bucket,
//! and work through the parts together. What a core adds to that same bucket it does at once and
//! alone, as long as that is little, which saves most of the rounds on a road map.

use std::{
    hint,
    sync::{
        RwLock,
        atomic::{
            AtomicU32, AtomicU64, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

use copycost_common::WorkCounters;
use rayon::prelude::*;

use super::buckets::{Buckets, Entry};
use crate::{
    barrier::{SpinBarrier, on_cores},
    cell::{Key, NO_VERTEX, UNREACHED},
    sparse::{cost::Cost, lists::Lists},
    tree::{Query, Tree},
};

/// Δ is this many typical weights over the typical degree.
const BUCKET_WIDTH: f64 = 16.0;
/// The entries that a core takes at a time.
const BATCH: usize = 32;
/// A core does not keep a bucket of this many entries to itself.
const MOST_FUSED: usize = 1024;
/// With fewer arcs than this, a core costs more at the barriers than it saves.
const LEAST_ARCS_PER_CORE: usize = 1 << 16;
const NO_BUCKET: u64 = u64::MAX;

pub fn cores_for(arcs: usize, threads: usize) -> usize {
    (arcs / LEAST_ARCS_PER_CORE).clamp(1, threads)
}

pub fn search<W: Cost>(lists: &Lists<W>, query: Query) -> (Tree, WorkCounters) {
    let cores = cores_for(lists.targets.len(), rayon::current_num_threads());
    let width = BUCKET_WIDTH * lists.typical_weight() / lists.typical_degree();
    let vertices = || (0..lists.vertices()).into_par_iter().with_min_len(1 << 16);
    let shared = Shared {
        lists,
        query,
        // No bucket is narrower than the least difference between distances.
        buckets_per_length: 1.0 / width.max(W::to_f64(1)),
        distances: vertices().map(|_| UNREACHED.into()).collect(),
        predecessors: vertices().map(|_| NO_VERTEX.into()).collect(),
        barrier: SpinBarrier::new(cores),
        parts: (0..cores).map(|_| Part::default()).collect(),
    };
    shared.distances[query.source as usize].store(0, Relaxed);
    // Every core takes every round, so rounds are not added up.
    let by_core = on_cores(cores, |core| shared.work(core));
    let bytes = by_core.iter().map(|own| own.bytes_touched).sum();
    let total = WorkCounters::new(by_core[0].iterations, bytes);
    let distances = shared.distances.into_iter().map(AtomicU64::into_inner);
    let predecessors = shared.predecessors.into_iter().map(AtomicU32::into_inner);
    let tree = Tree::new(query, distances.collect(), predecessors.collect());
    (tree, total)
}

struct Shared<'a, W> {
    lists: &'a Lists<W>,
    query: Query,
    buckets_per_length: f64,
    distances: Vec<AtomicU64>,
    /// A vertex that names itself here is locked.
    predecessors: Vec<AtomicU32>,
    barrier: SpinBarrier,
    parts: Vec<Part>,
}

/// What one core shows the others, on cache lines of its own. The barrier keeps the locks free.
#[derive(Default)]
#[repr(align(128))]
struct Part {
    first_bucket: AtomicU64,
    entries: RwLock<Vec<Entry>>,
    taken: AtomicUsize,
}

impl<W: Cost> Shared<'_, W> {
    fn work(&self, core: usize) -> WorkCounters {
        let (mut buckets, mut fused) = (Buckets::new(), Vec::new());
        if core == 0 {
            buckets.add(0, (0, self.query.source));
        }
        let (mut rounds, mut arcs) = (0, 0);
        while let Some(bucket) = self.begin_round(&self.parts[core], &mut buckets) {
            // A core's own part comes first, since its cache knows those vertices.
            for part in self.parts[core..].iter().chain(&self.parts[..core]) {
                let entries = part.entries.read().unwrap();
                let next = || entries.chunks(BATCH).nth(part.taken.fetch_add(1, Relaxed));
                while let Some(batch) = next() {
                    arcs += self.relax(batch, &mut buckets);
                }
            }
            while (1..MOST_FUSED).contains(&buckets.present_length()) {
                buckets.take(bucket, &mut fused);
                for batch in fused.chunks(BATCH) {
                    arcs += self.relax(batch, &mut buckets);
                }
            }
            rounds += 1;
        }
        WorkCounters::new(rounds, arcs as u64 * W::ARC_BYTES)
    }

    /// Has all cores agree on the next bucket, if one matters, and publish their parts of it.
    fn begin_round(&self, own: &Part, buckets: &mut Buckets) -> Option<u64> {
        let first = buckets.first().unwrap_or(NO_BUCKET);
        own.first_bucket.store(first, Relaxed);
        self.barrier.wait(|| {});
        let firsts = self
            .parts
            .iter()
            .map(|part| part.first_bucket.load(Relaxed));
        let last = self.bucket_of(self.radius());
        let bucket = firsts.min().filter(|&bucket| bucket <= last)?;
        buckets.take(bucket, &mut own.entries.write().unwrap());
        own.taken.store(0, Relaxed);
        self.barrier.wait(|| {});
        Some(bucket)
    }

    /// Returns the number of arcs read.
    fn relax(&self, batch: &[Entry], buckets: &mut Buckets) -> usize {
        // Finding and touching every row first lets their cache misses overlap.
        let (mut rows, radius) = ([(&[][..], &[][..]); BATCH], self.radius());
        for (row, &(distance, vertex)) in rows.iter_mut().zip(batch) {
            if distance <= radius && distance == self.distances[vertex as usize].load(Relaxed) {
                *row = self.lists.row(vertex);
                hint::black_box((row.0.first().copied(), row.1.first().copied()));
            }
        }
        let distances = &self.distances[..];
        for (&(targets, weights), &(distance, vertex)) in rows.iter().zip(batch) {
            for (&target, weight) in targets.iter().zip(weights) {
                let offer = weight.follow(distance);
                if offer < distances[target as usize].load(Relaxed)
                    && self.lower(target, offer, vertex)
                {
                    buckets.add(self.bucket_of(offer), (offer, target));
                }
            }
        }
        rows.iter().map(|(targets, _)| targets.len()).sum()
    }

    /// Changes a distance and its predecessor together, if the offer is still better.
    fn lower(&self, vertex: u32, offer: Key, from: u32) -> bool {
        let index = vertex as usize;
        let (distance, predecessor) = (&self.distances[index], &self.predecessors[index]);
        let earlier = loop {
            match predecessor.swap(vertex, Acquire) {
                found if found == vertex => hint::spin_loop(),
                found => break found,
            }
        };
        let is_better = offer < distance.load(Relaxed);
        if is_better {
            distance.store(offer, Relaxed);
        }
        predecessor.store(if is_better { from } else { earlier }, Release);
        is_better
    }

    fn radius(&self) -> Key {
        let distance = |target| self.distances[target as usize].load(Relaxed);
        self.query.target.map_or(UNREACHED, distance)
    }

    fn bucket_of(&self, distance: Key) -> u64 {
        let bucket = match distance {
            UNREACHED => NO_BUCKET,
            _ => (W::to_f64(distance) * self.buckets_per_length) as u64,
        };
        bucket.min(NO_BUCKET - 1)
    }
}
