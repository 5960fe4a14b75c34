//! What all pairs will be made of, for the cost model.

use copycost_common::{Estimate, InPlace, Variant};

use crate::min_plus::square::{Loaded, TILE};

pub fn on_cpu(input: &Loaded, variant: Variant, estimate: &mut Estimate) {
    let (shape, _) = input.for_estimate(estimate);
    let side = if variant == Variant::Textbook {
        shape.vertices
    } else {
        shape.side
    } as f64;
    estimate
        .host("pivot", side)
        .host("cell", side.powi(2))
        .host("sum", side.powi(3));
}

pub fn on_device(input: &Loaded, variant: Variant, estimate: &mut Estimate) {
    let (shape, cell) = input.for_estimate(estimate);
    let (vertices, side) = (shape.vertices as f64, shape.side as f64);
    if variant == Variant::Textbook {
        let bytes = vertices * side * cell;
        estimate
            .launches(2.0 * vertices, 1.0)
            .input(bytes)
            .output(bytes)
            .host("pivot", vertices)
            .kernel("byte of a pivot", vertices * bytes)
            .overlapped(|link| link.reads(InPlace::streaming(vertices * bytes)));
    } else {
        let (bytes, rounds) = (side * side * cell, side / TILE as f64);
        let waves = (rounds * rounds / estimate.multiprocessors).ceil();
        estimate
            .launches(3.0, 1.0)
            .input(bytes)
            .output(bytes)
            .kernel("round", rounds)
            .kernel("wave", rounds * waves);
    }
}
