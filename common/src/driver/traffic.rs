//! What a backend did on an algorithm's behalf.

use serde::{Deserialize, Serialize};

/// Launches, waits and explicit copies, summed over devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Kernels launched.
    pub launches: u64,
    /// Times the host stopped for a device.
    pub waits: u64,
    /// Explicit copies, in any direction.
    pub copies: u64,
    /// Bytes copied from the host to a device.
    pub bytes_to_device: u64,
    /// Bytes copied from a device to the host.
    pub bytes_to_host: u64,
    /// Bytes copied straight from one device to another.
    pub bytes_peer: u64,
    /// Bytes copied within one device.
    pub bytes_within_device: u64,
    /// What kernels moved themselves. Only a simulated card can tell.
    pub by_kernels: Option<KernelTraffic>,
}

/// Bytes that kernels moved over links by their own loads and stores, in 32-byte sectors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelTraffic {
    /// Read from mapped host memory.
    pub host_read: u64,
    /// Written to mapped host memory.
    pub host_written: u64,
    /// Read from another device.
    pub peer_read: u64,
    /// Written to another device.
    pub peer_written: u64,
}

impl Traffic {
    pub(crate) fn plus(self, other: Self) -> Self {
        self.combine(other, u64::strict_add)
    }

    pub(crate) fn since(self, earlier: Self) -> Self {
        self.combine(earlier, u64::strict_sub)
    }

    fn combine(self, other: Self, op: fn(u64, u64) -> u64) -> Self {
        let by_kernels = self.by_kernels.zip(other.by_kernels);
        Self {
            launches: op(self.launches, other.launches),
            waits: op(self.waits, other.waits),
            copies: op(self.copies, other.copies),
            bytes_to_device: op(self.bytes_to_device, other.bytes_to_device),
            bytes_to_host: op(self.bytes_to_host, other.bytes_to_host),
            bytes_peer: op(self.bytes_peer, other.bytes_peer),
            bytes_within_device: op(self.bytes_within_device, other.bytes_within_device),
            by_kernels: by_kernels.map(|(ours, theirs)| KernelTraffic {
                host_read: op(ours.host_read, theirs.host_read),
                host_written: op(ours.host_written, theirs.host_written),
                peer_read: op(ours.peer_read, theirs.peer_read),
                peer_written: op(ours.peer_written, theirs.peer_written),
            }),
        }
    }
}
