//! The same steps in plain Rust, with the targets shared among the cores.

mod lanes;
mod scalar;

use std::iter::zip;

use copycost_common::Variant;
use rayon::prelude::*;

use crate::{
    real::{Quad, Real, plus},
    system::{Outcome, System},
};
use lanes::LANES;

/// Less work than this is not worth another thread's waking.
const PAIRS_PER_TASK: usize = 1 << 16;

pub struct State<R> {
    positions: Vec<Quad<R>>,
    velocities: Vec<Quad<R>>,
    log: Vec<Quad<R>>,
}

impl<R: Real> State<R> {
    pub fn outcome(&self) -> Outcome {
        Outcome::new(&self.positions, &self.velocities, &self.log)
    }
}

pub fn simulate<R: Real>(system: &System<R>, variant: Variant) -> State<R> {
    let (leapfrog, sampled) = (system.leapfrog, system.sampled);
    let accelerate = match variant {
        Variant::Textbook => scalar::accelerations,
        _ => lanes::accelerations,
    };
    let mut velocities = system.velocities.to_vec();
    let start = |(&position, &velocity)| plus(position, leapfrog.half_drift, velocity);
    let mut positions = Vec::from_iter(zip(&*system.positions, &velocities).map(start));
    let mut accelerations = vec![[R::zero(); 4]; system.count()];
    let mut log = vec![[R::zero(); 4]; system.log_length()];
    let groups_per_task = PAIRS_PER_TASK / (LANES * system.count());
    let softening_squared = leapfrog.softening_squared;

    for step in 0..leapfrog.steps {
        let groups = positions
            .par_chunks(LANES)
            .zip(accelerations.par_chunks_mut(LANES));
        groups
            .with_min_len(groups_per_task)
            .for_each(|(targets, sums)| accelerate(targets, &positions, softening_squared, sums));
        for (sample, row) in log.chunks_mut(leapfrog.steps).enumerate() {
            row[step] = accelerations[sampled.body(sample)];
        }
        for ((position, velocity), &sum) in zip(&mut positions, &mut velocities).zip(&accelerations)
        {
            *velocity = plus(*velocity, leapfrog.kick, sum);
            *position = plus(*position, leapfrog.drift_after(step), *velocity);
        }
    }
    State {
        positions,
        velocities,
        log,
    }
}

/// The sum over all pairs of mass × mass / softened distance.
pub fn binding<R: Real>(positions: &[Quad<R>], softening_squared: R) -> f64 {
    let with_earlier_bodies = |(group, targets): (usize, &[Quad<R>])| {
        let before = &positions[..group * LANES];
        lanes::binding(targets, before, softening_squared)
            + scalar::binding(targets, softening_squared)
    };
    // Collected first, so that the order of the sum does not depend on the threads. The last groups
    // have the most pairs, so no thread may be left with a long run of them.
    let groups = positions.par_chunks(LANES).enumerate().with_max_len(8);
    let sums: Vec<_> = groups.map(with_earlier_bodies).collect();
    sums.iter().sum()
}
