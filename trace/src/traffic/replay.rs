//! Runs a launch's records again, in the order that a card would run them in if every miss took equally long.
//!
//! Blocks go to the multiprocessors in turn. In each step, every resident warp goes on until it needs a load that has
//! not arrived. So the result does not depend on the order in which the traced warps happened to run.

use std::collections::{BTreeMap, BTreeSet};

use rangemap::RangeMap;
use rayon::prelude::*;

use super::{
    Accesses, Caches, LaunchTraffic,
    contention::{self, Requests},
    l1::L1,
};
use crate::{
    access::{Access, Tally},
    file::{Launch, count_of},
};

/// The limits of every card since Volta but the smallest, for a trace that does not give its occupancy.
const MOST_RESIDENT_WARPS: usize = 64;
const MOST_RESIDENT_BLOCKS: usize = 32;
/// What is left to L1 when shared memory takes all that it can.
const LEAST_L1_BYTES: u64 = 24 << 10;
/// Of the sampled blocks that count as one wave. Fewer would not show which lines blocks share.
const LEAST_WAVE_BLOCKS: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Allocation {
    pub buffer: usize,
    pub start: u64,
    pub bytes: u64,
}

/// The records of the blocks whose numbers are multiples of the period.
pub struct Sample {
    pub launch: Launch,
    pub period: u32,
    pub records: Vec<Access>,
}

/// The steps in which a block waits for each buffer. `None` stands for any.
type Waits = BTreeMap<Option<usize>, u64>;

struct Block<'a> {
    /// What each warp has yet to run.
    warps: Vec<&'a [Access]>,
    waits: Waits,
    /// The step in which it began to run.
    start: Option<u32>,
}

/// What one multiprocessor did.
struct Outcome {
    accesses: BTreeMap<usize, Accesses>,
    requests: Vec<Requests>,
    uncached: BTreeSet<usize>,
    store_steps: u32,
    /// The longest of its blocks' waits, and their sum.
    waits: BTreeMap<Option<usize>, [u64; 2]>,
}

impl Sample {
    pub fn blocks(&self) -> u32 {
        self.all_blocks().div_ceil(self.period)
    }

    fn all_blocks(&self) -> u32 {
        count_of(self.launch.blocks).expect("the pass has checked the grid")
    }

    pub fn replay(
        mut self,
        tally: Tally,
        live: &RangeMap<u64, Allocation>,
        caches: Caches,
    ) -> LaunchTraffic {
        let warps = self
            .records
            .iter()
            .map(|access| access.shape.warp() + 1)
            .max()
            .unwrap_or(1);
        let (resident, shared_bytes) = match self.launch.occupancy {
            Some(occupancy) => (
                occupancy.blocks_per_multiprocessor.max(1) as usize,
                occupancy.shared_bytes,
            ),
            None => (MOST_RESIDENT_BLOCKS.min(MOST_RESIDENT_WARPS / warps), 0),
        };
        let l1_bytes = caches
            .l1_bytes
            .saturating_sub(resident as u64 * u64::from(shared_bytes));
        let own = Caches {
            l1_bytes: l1_bytes.max(LEAST_L1_BYTES),
            ..caches
        };

        // A sample fills fewer multiprocessors, each about as full as in the whole launch.
        let (all_blocks, period) = (f64::from(self.all_blocks()), self.period);
        let (scale, used) = (
            all_blocks / f64::from(self.blocks()),
            all_blocks.min(caches.multiprocessors.into()),
        );
        let replayed = (used / scale).ceil() as u32;
        let waves_scale = scale * f64::from(replayed) / used;
        let multiprocessor = |access: &Access| access.block / period % replayed;
        self.records
            .par_sort_by_key(|access| (multiprocessor(access), access.block, access.shape.warp()));
        let outcomes: Vec<_> = (self
            .records
            .par_chunk_by(|a, b| multiprocessor(a) == multiprocessor(b)))
        .map(|records| run_blocks(records, resident, L1::new(live, own)))
        .collect();

        let traced_blocks = self.all_blocks().div_ceil(self.launch.period.get());
        let mut traffic = LaunchTraffic {
            instructions: tally.executed_instructions as f64 * all_blocks
                / f64::from(traced_blocks),
            resident_warps: warps as f64 * all_blocks.min(used * resident as f64),
            waves: all_blocks / (f64::from(caches.multiprocessors) * resident as f64),
            kernel: self.launch.kernel,
            ..LaunchTraffic::default()
        };
        let (mut requests, mut uncached) = (Vec::new(), BTreeSet::new());
        for outcome in outcomes {
            for (buffer, mut accesses) in outcome.accesses {
                accesses
                    .counts()
                    .into_iter()
                    .for_each(|count| *count *= scale);
                *traffic.buffers.entry(buffer).or_default() += accesses;
            }
            for (buffer, [longest, sum]) in outcome.waits {
                let chain = match buffer {
                    Some(buffer) => &mut traffic.buffers.entry(buffer).or_default().dependent_loads,
                    None => &mut traffic.dependent_loads,
                };
                *chain = chain
                    .max(longest as f64)
                    .max(waves_scale * sum as f64 / resident as f64);
            }
            traffic.store_steps =
                (traffic.store_steps).max(waves_scale * f64::from(outcome.store_steps));
            requests.extend(outcome.requests);
            uncached.extend(outcome.uncached);
        }
        let wave = (replayed
            .saturating_mul(resident as u32)
            .max(LEAST_WAVE_BLOCKS))
        .saturating_mul(period);
        contention::count_turns(requests, scale, wave, &mut traffic.buffers);
        traffic.may_race = traffic.buffers.iter().any(|(buffer, accesses)| {
            accesses.sectors_read > 0.0 && accesses.atomics > 0.0
                || accesses.sectors_written > 0.0 && uncached.contains(buffer)
        });
        traffic
    }
}

fn run_blocks(records: &[Access], most_resident: usize, mut l1: L1) -> Outcome {
    let mut queued = records
        .chunk_by(|a, b| a.block == b.block)
        .map(|block| Block {
            warps: block
                .chunk_by(|a, b| a.shape.warp() == b.shape.warp())
                .collect(),
            waits: Waits::new(),
            start: None,
        });
    let (mut resident, mut waits, mut awaited) = (Vec::new(), BTreeMap::new(), Vec::new());
    loop {
        resident.extend(queued.by_ref().take(most_resident - resident.len()));
        if resident.is_empty() {
            return Outcome {
                accesses: l1.accesses,
                requests: l1.requests,
                uncached: l1.uncached,
                store_steps: l1.store_steps,
                waits,
            };
        }
        l1.step += 1;
        for block in &mut resident {
            l1.block_start = *block.start.get_or_insert(l1.step);
            run_step(&mut block.warps, &mut l1, &mut awaited);
            awaited.sort_unstable();
            awaited.dedup();
            let any = (!awaited.is_empty()).then_some(None);
            for buffer in awaited.drain(..).map(Some).chain(any) {
                *block.waits.entry(buffer).or_default() += 1;
            }
        }
        for block in resident.extract_if(.., |block| block.warps.is_empty()) {
            for (buffer, steps) in block.waits {
                let [longest, sum]: &mut [u64; 2] = waits.entry(buffer).or_default();
                (*longest, *sum) = (steps.max(*longest), *sum + steps);
            }
        }
    }
}

/// A block's warps issue in turn until each has to wait. Adds the buffers that they wait for.
fn run_step(warps: &mut Vec<&[Access]>, l1: &mut L1, awaited: &mut Vec<usize>) {
    // Each has a flag for whether it has loads in flight.
    let mut ready: Vec<_> = warps.iter_mut().map(|warp| (warp, false)).collect();
    while !ready.is_empty() {
        ready.retain_mut(|(warp, is_loading)| {
            let Some(first) = warp.first() else {
                return false;
            };
            if first.shape.is_dependent() && *is_loading {
                return false;
            }
            let before = awaited.len();
            **warp = l1.run(warp, awaited);
            *is_loading |= awaited.len() > before;
            true
        });
    }
    warps.retain(|warp| !warp.is_empty());
}
