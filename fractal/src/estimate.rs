//! What a picture will be made of, for the cost model.

use copycost_common::{Estimate, InPlace, Variant};

use crate::{Scene, gpu::strips_in, orbit::escape_time, plane::Plane};

/// The sample has so many runs of pixels each way.
const SAMPLED_SIDE: usize = 24;
/// Neighbours are drawn in step, so all take as long as the slowest.
const PIXELS_IN_STEP: usize = 8;

pub fn on_cpu(scene: &Scene, estimate: &mut Estimate) {
    estimate
        .host("run", 1.0)
        .host("row", scene.height.into())
        .host("pixel", scene.pixels() as f64)
        .host("step", steps(scene));
}

pub fn on_device(scene: &Scene, variant: Variant, estimate: &mut Estimate) {
    let pixels = scene.pixels() as f64;
    estimate
        .kernel("run", 1.0)
        .kernel("row", scene.height.into())
        .kernel("pixel", pixels)
        .kernel("step", steps(scene));
    let strips = strips_in(scene.pixels(), variant) as f64;
    let request = if variant == Variant::Textbook {
        32.0
    } else {
        128.0
    };
    estimate
        .launches(1.0, 1.0)
        .downloads(1.0, pixels / strips)
        .overlapped(|link| {
            link.downloads(strips - 1.0, pixels - pixels / strips)
                .writes(InPlace::streaming(pixels).by(request))
        });
}

/// The steps of all orbits, estimated from a sample.
fn steps(scene: &Scene) -> f64 {
    let plane = Plane::<f64>::new(scene);
    let place = |index: usize, side: usize| (2 * index + 1) * side / (2 * SAMPLED_SIDE);
    let slowest = |sample: usize| {
        let (row, first) = (
            place(sample / SAMPLED_SIDE, plane.height),
            place(sample % SAMPLED_SIDE, plane.width),
        );
        let times = (first..first + PIXELS_IN_STEP)
            .map(|column| escape_time(plane.point(row, column), plane.depth));
        f64::from(times.fold(0, u32::max))
    };
    let samples = SAMPLED_SIDE * SAMPLED_SIDE;
    (0..samples).map(slowest).sum::<f64>() / samples as f64 * scene.pixels() as f64
}
