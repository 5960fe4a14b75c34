//! The bodies whose accelerations a run logs at every step, so that it can be checked afterwards.

use std::ops::Range;

const MOST_SAMPLES: usize = 256;

/// A long run samples fewer bodies, down to one.
const LOG_ENTRIES: usize = 1 << 18;

/// Evenly spaced, and ending on the last body, which is the one that a ragged block would miss.
#[derive(Clone, Copy)]
pub struct SampledBodies {
    pub count: usize,
    pub stride: usize,
    first: usize,
}

impl SampledBodies {
    pub fn new(bodies: usize, steps: usize) -> Self {
        // An even stride could sample the same lane of every warp.
        let stride = bodies.div_ceil((LOG_ENTRIES / steps).clamp(1, MOST_SAMPLES)) | 1;
        Self {
            count: bodies.div_ceil(stride),
            stride,
            first: (bodies - 1) % stride,
        }
    }

    pub fn body(&self, sample: usize) -> usize {
        self.first + sample * self.stride
    }

    /// The samples that lie among these bodies.
    pub fn among(&self, bodies: &Range<usize>) -> Range<usize> {
        let before = |body: usize| body.saturating_sub(self.first).div_ceil(self.stride);
        before(bodies.start)..before(bodies.end)
    }

    pub fn are_all_bodies(&self) -> bool {
        self.stride == 1
    }
}
