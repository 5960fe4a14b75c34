//! What searches of a matrix will be made of, for the cost model. Each is taken to reach every vertex.

use copycost_common::{Estimate, InPlace, Variant};

use super::{
    cpu::tuned::cores_for,
    kernels::{Candidate, textbook::blocks, tuned::Label},
    matrix::Shape,
};

pub fn on_cpu(shape: Shape, variant: Variant, searches: usize, estimate: &mut Estimate) {
    let (rows, row_bytes) = ((searches * shape.vertices) as f64, shape.row_bytes as f64);
    match (variant, cores_for(shape, estimate.threads as usize)) {
        (Variant::Textbook, _) | (_, 1) => {
            estimate.host("row", rows).host("byte", rows * row_bytes)
        }
        (_, cores) => estimate
            .host("meeting", rows / shape.batch_goal as f64)
            .host("shared byte", rows * row_bytes / cores as f64),
    };
}

pub fn on_device(shape: Shape, variant: Variant, searches: usize, estimate: &mut Estimate) {
    let (vertices, row_bytes) = (shape.vertices as f64, shape.row_bytes as f64);
    let (searches, rows) = (searches as f64, (searches * shape.vertices) as f64);
    estimate
        .uploads(1.0, vertices * row_bytes)
        .reads(InPlace::streaming(rows * row_bytes));
    if variant == Variant::Textbook {
        let minima = (blocks(shape.vertices) * size_of::<Candidate>()) as f64;
        estimate
            .launches(2.0 * rows, 2.0 * rows)
            // The marks go up twice, and the copy of the distances within the device counts as a third upload.
            .uploads(3.0 * rows, rows * 8.0 * vertices)
            .downloads(rows, rows * minima)
            .reads(InPlace::streaming(rows * 24.0 * vertices))
            .stalls("row", rows)
            .kernel("row", rows);
    } else {
        // The first and the last few steps have less than a whole batch.
        let steps = rows / shape.batch_goal as f64 / 2.0 + searches * vertices.log2();
        estimate
            .launches(searches, searches)
            .downloads(searches, rows * size_of::<Label>() as f64)
            .writes(InPlace::streaming(rows * size_of::<Label>() as f64))
            .stalls("step", steps)
            .stalls("byte", rows * row_bytes)
            .kernel("search", searches)
            .kernel("step", steps)
            .kernel("byte", rows * row_bytes);
    }
}
