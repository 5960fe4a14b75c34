//! The bodies whose pulls a run logs at every step, so that it can be checked afterwards.

use std::ops::Range;

const MOST_WITNESSES: usize = 256;

/// A long run has fewer witnesses, down to one.
const LOG_ENTRIES: usize = 1 << 18;

/// Evenly spaced, and ending on the last body, which is the one that a ragged block would miss.
#[derive(Clone, Copy)]
pub struct Witnesses {
    pub count: usize,
    pub stride: usize,
    first: usize,
}

impl Witnesses {
    pub fn new(bodies: usize, steps: usize) -> Self {
        // An even stride could meet the same lane of every warp.
        let stride = bodies.div_ceil((LOG_ENTRIES / steps).clamp(1, MOST_WITNESSES)) | 1;
        Self {
            count: bodies.div_ceil(stride),
            stride,
            first: (bodies - 1) % stride,
        }
    }

    pub fn body(&self, witness: usize) -> usize {
        self.first + witness * self.stride
    }

    pub fn among(&self, bodies: &Range<usize>) -> Range<usize> {
        let before = |body: usize| body.saturating_sub(self.first).div_ceil(self.stride);
        before(bodies.start)..before(bodies.end)
    }

    pub fn are_all_bodies(&self) -> bool {
        self.stride == 1
    }
}
