//! One rank's timers.

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use copycost_common::{Gpu, Result, Timers};

#[derive(Clone, Copy)]
pub enum Phase {
    Communication,
    Transfer,
    Kernel,
    Host,
}

/// Nanoseconds in each [`Phase`].
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Laps([u64; 4]);

/// Charges every moment since it started to some phase.
pub struct Clock {
    last: Instant,
    pub laps: Laps,
}

impl Clock {
    pub fn start() -> Self {
        Self {
            last: Instant::now(),
            laps: Laps::default(),
        }
    }

    /// Charges the time since the last lap.
    pub fn lap(&mut self, phase: Phase) {
        let now = Instant::now();
        self.laps.0[phase as usize] += (now - self.last).as_nanos() as u64;
        self.last = now;
    }

    /// As [`lap`](Self::lap), once a device has done what was queued.
    pub fn lap_after(&mut self, gpu: &Gpu, phase: Phase) -> Result<()> {
        gpu.wait()?;
        self.lap(phase);
        Ok(())
    }
}

/// Each timer's longest time over the ranks.
pub fn slowest(ranks: &[Laps]) -> Timers {
    use Phase::*;
    let longest = |phases: &[Phase]| {
        let time = |laps: &Laps| phases.iter().map(|&phase| laps.0[phase as usize]).sum();
        Duration::from_nanos(ranks.iter().map(time).max().unwrap_or_default())
    };
    let mut timers = Timers::default();
    timers.total = longest(&[Communication, Transfer, Kernel, Host]);
    timers.communication = longest(&[Communication]);
    timers.computation = longest(&[Transfer, Kernel, Host]);
    timers.transfer = longest(&[Transfer]);
    timers.kernel = longest(&[Kernel]);
    timers.host = longest(&[Host]);
    timers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_timer_has_its_own_slowest_rank() {
        let timers = slowest(&[Laps([9, 1, 2, 0]), Laps([1, 4, 1, 3])]);
        let nanoseconds = timers.seconds().map(|seconds| (seconds * 1e9).round());
        assert_eq!(nanoseconds, [12.0, 9.0, 8.0, 4.0, 2.0, 3.0]);
    }
}
