//! What a square will be made of, for the cost model.

use copycost_common::{Estimate, InPlace};

use super::{
    Level,
    gpu::bands,
    square::{Loaded, TILE},
};

pub fn on_cpu(input: &Loaded, estimate: &mut Estimate) {
    let vertices = input.for_estimate(estimate).0.vertices as f64;
    estimate
        .host("run", 1.0)
        .host("row", vertices)
        .host("cell", vertices.powi(2))
        .host("sum", vertices.powi(3));
}

pub fn on_device(input: &Loaded, level: Level, estimate: &mut Estimate) {
    let (shape, cell) = input.for_estimate(estimate);
    let (vertices, side) = (shape.vertices as f64, shape.side as f64);
    let multiprocessors = estimate.multiprocessors;
    let bytes = vertices * side * cell;
    estimate.kernel("run", 1.0);
    if let Level::Naive | Level::Coalesced = level {
        estimate
            .launches(1.0, 1.0)
            .input(bytes)
            .downloads(1.0, bytes)
            .writes(InPlace::streaming(bytes).by(cell))
            .kernel("via", vertices)
            .kernel("sum", vertices.powi(3))
            .stalls("sum", vertices.powi(3));
        return;
    }
    let bands = bands(&(0..shape.vertices), shape, multiprocessors as usize);
    let last = bands[bands.len() - 1].len() as f64 / vertices * bytes;
    let waves = ((side / TILE as f64).powi(2) / multiprocessors).ceil();
    estimate
        .launches(2.0 + bands.len() as f64, 1.0)
        .input(bytes)
        .output(last)
        .overlapped(|link| link.output(bytes - last))
        .kernel("cell", side * side)
        .kernel("via of a wave", vertices * waves);
}
