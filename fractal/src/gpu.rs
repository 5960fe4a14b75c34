//! The fractal on devices, after Kristi Belcher's thesis "Multi-GPU Parallelization of Irregular
//! Algorithms" (2016): each device draws one band of rows, and none needs anything from another.
//!
//! `textbook` draws a band in one launch and then fetches it. `tuned` cuts the band into strips, so
//! that one travels while the next is drawn.

use std::ops::Range;

use copycost_common::{Array, Gpu, Memory, Result, Solver, Variant, WorkCounters};

use crate::{Image, kernels::Painter, orbit::Real, plane::Plane};

/// A smaller strip is too short a launch to fill a card.
const LEAST_STRIP_BYTES: usize = 4 << 20;
/// The first strip's kernel and the last one's download overlap nothing, so more strips hide more.
const MOST_STRIPS: usize = 32;

pub fn solver<'a, R: Real>(
    plane: Plane<R>,
    variant: Variant,
    memory: &Memory,
) -> Result<Solver<'a, Image>> {
    let painter = Painter::load(plane, variant, memory)?;
    let (stride, bytes) = (painter.stride, painter.stride * plane.height);
    let strips = schedule(memory, plane.height, stride, variant);

    let draw = move |image: &mut Array<u8>| {
        for (gpu, rows) in &strips {
            let pixels = rows.start * stride..rows.end * stride;
            painter.paint(gpu, rows, image.overwrite(gpu, pixels.clone())?)?;
            image.send_to_host(pixels)?;
        }
        image.host(..)?;
        Ok(WorkCounters::new(
            (plane.width * plane.height) as u64,
            bytes as u64,
        ))
    };
    let image = memory.array("image", bytes)?;
    Ok(Solver::in_place(image, draw, move |image| {
        image.take(|shades| Image::from_rows(shades, plane.width, stride))?
    }))
}

pub fn strips_in(band_bytes: usize, variant: Variant) -> usize {
    match variant {
        Variant::Textbook => 1,
        _ => (band_bytes / LEAST_STRIP_BYTES).clamp(1, MOST_STRIPS),
    }
}

/// Every device's strips, in the order to launch them.
fn schedule(
    memory: &Memory,
    height: usize,
    stride: usize,
    variant: Variant,
) -> Vec<(Gpu, Range<usize>)> {
    let mut strips = Vec::new();
    for (gpu, band) in memory.gpus().iter().zip(memory.shares(height)) {
        let count = strips_in(band.len() * stride, variant);
        let edge = |index| band.start + band.len() * index / count;
        strips.extend((0..count).map(|index| (index, gpu.clone(), edge(index)..edge(index + 1))));
    }
    strips.retain(|(_, _, rows)| !rows.is_empty());
    // Devices take turns, so all start at once. Each hops about its band, since a run of slow strips
    // would leave the link idle and a run of quick ones would swamp it.
    strips.sort_by_key(|(index, ..)| index.reverse_bits());
    strips
        .into_iter()
        .map(|(_, gpu, rows)| (gpu, rows))
        .collect()
}
