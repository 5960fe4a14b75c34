//! A kernel's way to global memory: what its card may reach, and what crosses each link.

use std::collections::HashMap;

use crate::error::{Result, bail};
use crate::memory::{Memory, Region};

const SECTOR_BYTES: u64 = 32;

/// Bytes that a card's kernels have moved over its links, copies not included.
///
/// Each access by a warp counts the distinct 32-byte sectors that it touches. Nothing is cached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LinkBytes {
    /// Read from pinned host memory.
    pub host_read: u64,
    /// Written to pinned host memory.
    pub host_written: u64,
    /// Read from other cards.
    pub peer_read: u64,
    /// Written to other cards.
    pub peer_written: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    Atomic,
}

/// A launch's span on the host's clock, which ticks at every launch.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub queued: u64,
    pub awaited: u64,
}

/// For each host address updated atomically, the last card to do so and when that was awaited.
pub(crate) type HostAtomics = HashMap<u64, (usize, u64)>;

/// One launch's view of global memory.
pub(crate) struct Link<'a> {
    pub memory: &'a mut Memory,
    pub card: usize,
    pub enabled_peers: &'a [usize],
    pub peer_atomics: bool,
    pub span: Span,
    pub host_atomics: &'a mut HostAtomics,
    pub bytes: &'a mut LinkBytes,
    /// The remote sectors that the present instruction has already paid for.
    pub sectors: Vec<u64>,
}

impl Link<'_> {
    pub fn begin_instruction(&mut self) {
        self.sectors.clear();
    }

    /// Checks and counts one thread's access, and gives its region and offset.
    #[inline(always)]
    pub fn reach(
        &mut self,
        address: u64,
        bytes: usize,
        access: Access,
    ) -> Result<(&mut Region, usize)> {
        let owner = self.memory.find(address, bytes)?.0.card();
        if owner != Some(self.card) {
            self.check_remote(owner, address, access)?;
            self.count(owner, address / SECTOR_BYTES, access);
        }
        self.memory.find(address, bytes)
    }

    fn check_remote(&mut self, owner: Option<usize>, address: u64, access: Access) -> Result<()> {
        let card = self.card;
        match owner {
            Some(peer) if !self.enabled_peers.contains(&peer) => bail!(
                ILLEGAL_ADDRESS,
                "card {card} touches the memory of card {peer} without peer access enabled"
            ),
            Some(peer) if access == Access::Atomic && !self.peer_atomics => bail!(
                INVALID_ADDRESS_SPACE,
                "an atomic from card {card} to card {peer}, over a link without atomics"
            ),
            None if access == Access::Atomic => self.claim_host_atomic(address),
            _ => Ok(()),
        }
    }

    /// Launches run one at a time here. On real cards two overlap, unless the host awaited one
    /// before it queued the other.
    fn claim_host_atomic(&mut self, address: u64) -> Result<()> {
        let card = self.card;
        match self.host_atomics.insert(address, (card, self.span.awaited)) {
            Some((other, awaited)) if other != card && awaited > self.span.queued => bail!(
                INVALID_ADDRESS_SPACE,
                "cards {other} and {card} both use atomics on one address in pinned host memory, \
                 where atomics hold within one card only"
            ),
            _ => Ok(()),
        }
    }

    fn count(&mut self, owner: Option<usize>, sector: u64, access: Access) {
        if self.sectors.iter().rev().any(|&paid| paid == sector) {
            return;
        }
        self.sectors.push(sector);
        let (read, written) = match owner {
            None => (&mut self.bytes.host_read, &mut self.bytes.host_written),
            Some(_) => (&mut self.bytes.peer_read, &mut self.bytes.peer_written),
        };
        if access != Access::Write {
            *read += SECTOR_BYTES;
        }
        if access != Access::Read {
            *written += SECTOR_BYTES;
        }
    }
}
