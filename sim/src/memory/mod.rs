//! One address space for all cards and the host's pinned memory.
//!
//! An address's top bits number a slot, and each region starts in the middle of a slot of its own.
//! So a look-up is one index, and a stray access never lands in a neighbour. Slots are not reused,
//! so a stale address stays invalid.

mod host;
mod region;
mod written;

use std::collections::BTreeMap;

pub use host::HostBytes;
pub use region::Region;

use crate::error::{Error, Result, bail, error};

const SLOT_BITS: u32 = 40;
const HALF_SLOT: u64 = 1 << (SLOT_BITS - 1);
/// Above the host's own addresses, so that one passed to a kernel is recognised.
const FIRST_SLOT_ADDRESS: u64 = 1 << 57;
const SLOTS: usize = ((u64::MAX - FIRST_SLOT_ADDRESS) >> SLOT_BITS) as usize;

#[derive(Default)]
pub struct Memory {
    slots: Vec<Option<Box<Region>>>,
    /// The length and device address of each pinned range, by its host address.
    pinned: BTreeMap<usize, (usize, u64)>,
}

impl Memory {
    pub fn allocate(&mut self, card: usize, bytes: usize) -> Result<u64> {
        self.check_room(bytes)?;
        Ok(self.insert(Region::unwritten(card, bytes)))
    }

    /// Removes the device allocation that starts here, and gives its card and length.
    pub fn free(&mut self, address: u64) -> Result<(usize, usize)> {
        if let Ok((region, 0)) = self.find(address, 0)
            && let Some(card) = region.card()
        {
            let length = region.length();
            self.slots[slot(address)] = None;
            return Ok((card, length));
        }
        bail!(INVALID_VALUE, "no allocation starts at {address:#x}")
    }

    pub fn pin(&mut self, host: HostBytes) -> Result<u64> {
        let (start, length) = (host.address(), host.length());
        self.check_room(length)?;
        let nearest = self
            .pinned
            .range(..start.saturating_add(length))
            .next_back();
        if nearest.is_some_and(|(other, (other_length, _))| other + other_length > start) {
            bail!(
                HOST_MEMORY_ALREADY_REGISTERED,
                "some of the {length} bytes at {start:#x} are already pinned"
            );
        }
        let address = self.insert(Region::Pinned(host));
        self.pinned.insert(start, (length, address));
        Ok(address)
    }

    /// Removes the pinned range that starts at this host address, and gives its length.
    pub fn unpin(&mut self, start: usize) -> Result<usize> {
        let Some((length, address)) = self.pinned.remove(&start) else {
            bail!(
                HOST_MEMORY_NOT_REGISTERED,
                "no pinned range starts at {start:#x}"
            );
        };
        self.slots[slot(address)] = None;
        Ok(length)
    }

    /// The pinned range that holds a device address, if one does.
    pub fn pinned_at(&mut self, address: u64) -> Option<&mut HostBytes> {
        match self.slots.get_mut(slot(address))?.as_deref_mut()? {
            Region::Pinned(host) => Some(host),
            Region::Device { .. } => None,
        }
    }

    /// The device address of a host address, if that is pinned.
    pub fn mapping_of(&self, host: usize) -> Option<u64> {
        let (start, &(length, address)) = self.pinned.range(..=host).next_back()?;
        (host - start < length).then(|| address + (host - start) as u64)
    }

    /// The region that holds all of these bytes, and their offset in it.
    #[inline(always)]
    pub fn find(&mut self, address: u64, bytes: usize) -> Result<(&mut Region, usize)> {
        let was_allocated = slot(address) < self.slots.len();
        let Some(Some(region)) = self.slots.get_mut(slot(address)) else {
            return Err(unmapped(address, was_allocated));
        };
        let offset = (address % (1 << SLOT_BITS)).wrapping_sub(HALF_SLOT + region.page_offset());
        match offset.checked_add(bytes as u64) {
            Some(end) if end <= region.length() as u64 => Ok((region, offset as usize)),
            _ => Err(out_of_bounds(region, offset as i64, bytes)),
        }
    }

    pub fn read(&mut self, from: u64, bytes: usize) -> Result<Vec<u8>> {
        let (region, offset) = self.find(from, bytes)?;
        let mut data = vec![0; bytes];
        region.read(offset, &mut data)?;
        Ok(data)
    }

    pub fn write(&mut self, to: u64, data: &[u8]) -> Result<()> {
        let (region, offset) = self.find(to, data.len())?;
        region.write(offset, data);
        Ok(())
    }

    /// Unwritten bytes stay so when copied between cards, and may not reach the host.
    pub fn copy(&mut self, to: u64, from: u64, bytes: usize) -> Result<()> {
        if self.find(to, bytes)?.0.card().is_none() {
            let data = self.read(from, bytes)?;
            return self.write(to, &data);
        }
        let (source, start) = self.find(from, bytes)?;
        let mut data = vec![0; bytes];
        source.read_with_gaps(start, &mut data);
        let gaps = source.gaps(start..start + bytes);

        let (target, offset) = self.find(to, bytes)?;
        target.write(offset, &data);
        for gap in gaps {
            target.mark_unwritten(gap.start - start + offset..gap.end - start + offset);
        }
        Ok(())
    }

    fn check_room(&self, bytes: usize) -> Result<()> {
        if bytes == 0 {
            bail!(INVALID_VALUE, "cannot allocate or pin 0 bytes");
        }
        if bytes as u64 > HALF_SLOT / 2 || self.slots.len() == SLOTS {
            bail!(
                OUT_OF_MEMORY,
                "the simulated address space has no room for {bytes} bytes"
            );
        }
        Ok(())
    }

    fn insert(&mut self, region: Region) -> u64 {
        let slot_address = FIRST_SLOT_ADDRESS + ((self.slots.len() as u64) << SLOT_BITS);
        let address = slot_address + HALF_SLOT + region.page_offset();
        self.slots.push(Some(Box::new(region)));
        address
    }
}

fn slot(address: u64) -> usize {
    (address.wrapping_sub(FIRST_SLOT_ADDRESS) >> SLOT_BITS) as usize
}

#[cold]
fn unmapped(address: u64, was_allocated: bool) -> Error {
    let reason = if was_allocated {
        "has been freed or unpinned"
    } else {
        "is neither device memory nor the mapping of pinned host memory"
    };
    error!(ILLEGAL_ADDRESS, "address {address:#x} {reason}")
}

#[cold]
fn out_of_bounds(region: &Region, offset: i64, bytes: usize) -> Error {
    error!(
        ILLEGAL_ADDRESS,
        "out of bounds: {bytes} bytes at offset {offset} of {region}"
    )
}
