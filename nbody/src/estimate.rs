//! What a simulation will be made of, for the cost model.

use copycost_common::{Estimate, InPlace, Variant};

use crate::{
    kernels::tuned::Tiling,
    real::{Quad, Real, TILE},
    system::System,
};

pub fn on_cpu<R: Real>(system: &System<R>, estimate: &mut Estimate) {
    let (bodies, steps) = (system.count() as f64, system.leapfrog.steps as f64);
    estimate
        .host("step", steps)
        .host("move", steps * bodies)
        .host("pair", steps * bodies * bodies);
}

pub fn on_device<R: Real>(system: &System<R>, variant: Variant, estimate: &mut Estimate) {
    let (bodies, steps) = (system.count() as f64, system.leapfrog.steps as f64);
    let (quad, multiprocessors) = (size_of::<Quad<R>>() as f64, estimate.multiprocessors);
    let (array, log) = (bodies * quad, system.log_length() as f64 * quad);
    estimate
        .input(array)
        .input(array)
        .output(array)
        .output(array)
        .output(log)
        .kernel("step", steps);
    if variant == Variant::Textbook {
        // A block reads every body, so takes as long however few blocks there are.
        let blocks = (bodies / TILE as f64).ceil();
        let waves = (blocks / multiprocessors).ceil();
        estimate
            .launches(1.0 + 2.0 * steps, 1.0)
            .kernel("source", steps * bodies)
            .kernel("source of a wave", steps * bodies * waves)
            .stalls("tile", steps * blocks)
            .overlapped(|link| link.reads(InPlace::streaming(steps * (blocks + 3.0) * array)));
    } else {
        let tiling = Tiling::new::<R>(system.count(), multiprocessors as u64);
        let waves = (tiling.pairs() as f64 / multiprocessors).ceil();
        let unit = if tiling.size > TILE {
            "pair of large groups"
        } else {
            "pair of small groups"
        };
        let pairs = steps * waves * multiprocessors * tiling.size.pow(2) as f64;
        estimate
            .launches(4.0, 1.0)
            .kernel("move", steps * bodies)
            .kernel(unit, pairs);
    }
}
