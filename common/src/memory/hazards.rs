//! Queued work that still uses an array, and the waits that this forces on others.

use std::ops::Range;

use super::valid_copies::{Place, overlap};
use crate::{
    device::{Fence, Gpu},
    error::Result,
};

/// Reading or writing some of an array's bytes in one place.
#[derive(Clone, PartialEq)]
pub(super) struct Access {
    pub place: Place,
    pub range: Range<usize>,
    pub writes: bool,
    /// An access on the copy stream is not ordered even against its own device's queue.
    pub on_copy_stream: bool,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        (self.writes || other.writes)
            && self.place == other.place
            && !overlap(&self.range, &other.range).is_empty()
    }
}

#[derive(Default)]
pub(super) struct Hazards(Vec<(Gpu, Fence, Access)>);

impl Hazards {
    /// Notes an access by the work that `gpu` has just queued.
    pub fn note(&mut self, gpu: &Gpu, access: Access) {
        // A loop of launches with no wait would otherwise add an entry each time round.
        self.0.retain(|(user, fence, earlier)| {
            let repeated = user.is(gpu) && *earlier == access;
            !repeated && !user.has_finished(*fence)
        });
        self.0.push((gpu.clone(), gpu.fence(), access));
    }

    /// Waits until `access` is safe for a device, whose own queue keeps order, or for the host (`None`).
    pub fn clear_for(&self, user: Option<&Gpu>, access: &Access) -> Result<()> {
        for (gpu, fence, earlier) in &self.0 {
            let in_order = !earlier.on_copy_stream && user.is_some_and(|user| user.is(gpu));
            if !in_order && earlier.conflicts_with(access) && !gpu.has_finished(*fence) {
                gpu.wait()?;
            }
        }
        Ok(())
    }
}

impl Drop for Hazards {
    fn drop(&mut self) {
        for (gpu, fence, _) in &self.0 {
            if !gpu.has_finished(*fence) {
                // A queue that fails has stopped, which is all that matters here.
                let _ = gpu.wait();
            }
        }
    }
}
