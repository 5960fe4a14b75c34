//! A workload's own account of where a run's time went.

use std::time::Duration;

use serde::{Serialize, Serializer};

/// Each is the longest over all ranks, so the parts need not add up to the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timers {
    /// What the workload's own rules time, which may be less than the whole run.
    pub total: Duration,
    /// In collective calls, with the wait for slower ranks.
    pub communication: Duration,
    /// All the rest, of which the parts follow.
    pub computation: Duration,
    /// Moving data to and from a device.
    pub transfer: Duration,
    /// Launching kernels and waiting for them.
    pub kernel: Duration,
    /// Computing on the host.
    pub host: Duration,
}

impl Timers {
    /// What records and tables call them, in order.
    pub const NAMES: [&str; 6] = [
        "total",
        "communication",
        "computation",
        "transfer",
        "kernel",
        "host",
    ];

    /// In the order of [`NAMES`](Self::NAMES).
    pub fn seconds(&self) -> [f64; 6] {
        let Self {
            total,
            communication,
            computation,
            transfer,
            kernel,
            host,
        } = self;
        [total, communication, computation, transfer, kernel, host].map(Duration::as_secs_f64)
    }
}

impl Serialize for Timers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Self::NAMES.into_iter().zip(self.seconds()))
    }
}
