//! The buffers of a trace. Each gets addresses of its own, which no later buffer reuses and no neighbour touches.

use std::{collections::BTreeMap, ops::Range};

use super::BufferTotals;
use crate::access::{Access, Kind};

const OFFSET_BITS: u32 = 42;

/// An access, at a buffer's own addresses.
pub struct Touch {
    pub bytes: Range<u64>,
    pub block: u32,
    pub kind: Kind,
}

pub fn buffer_of(address: u64) -> usize {
    (address >> OFFSET_BITS) as usize
}

#[derive(Default)]
pub struct Buffers {
    pub totals: Vec<BufferTotals>,
    /// Those that are not freed yet, by the device's address.
    live: BTreeMap<u64, usize>,
    /// Threads' accesses to what is no buffer, such as a module's variables.
    pub accesses_elsewhere: u64,
}

impl Buffers {
    /// `None` here and below means that the event makes no sense.
    pub fn allocate(&mut self, name: String, address: u64, bytes: u64) -> Option<()> {
        let fits =
            (1..1 << OFFSET_BITS).contains(&bytes) && self.totals.len() < buffer_of(u64::MAX);
        self.live.insert(address, self.totals.len());
        self.totals.push(BufferTotals {
            name,
            bytes,
            ..BufferTotals::default()
        });
        fits.then_some(())
    }

    pub fn free(&mut self, address: u64) -> Option<Range<u64>> {
        let bytes = self.totals[*self.live.get(&address)?].bytes;
        let (own, _) = self.locate(address, bytes)?;
        self.live.remove(&address);
        Some(own)
    }

    /// As many of these bytes as lie in the buffer that holds the first, and that buffer.
    pub fn locate(&mut self, address: u64, bytes: u64) -> Option<(Range<u64>, &mut BufferTotals)> {
        let (start, &index) = self.live.range(..=address).next_back()?;
        let (offset, totals) = (address - start, &mut self.totals[index]);
        let length = bytes.min(totals.bytes.checked_sub(offset)?);
        let first = (index as u64) << OFFSET_BITS | offset;
        (length > 0).then_some((first..first + length, totals))
    }

    /// Counts accesses against their buffers, and moves them to those buffers' addresses.
    pub fn touches(&mut self, accesses: &[Access]) -> Vec<Touch> {
        let mut touches = Vec::with_capacity(accesses.len());
        for &Access {
            mut address,
            block,
            shape,
        } in accesses
        {
            let (kind, mut left) = (shape.kind(), shape.bytes());
            // Two buffers can lie end to end.
            while left > 0 {
                let Some((bytes, totals)) = self.locate(address, left) else {
                    self.accesses_elsewhere += shape.threads();
                    break;
                };
                let length = bytes.end - bytes.start;
                totals.requests += 1;
                totals.bytes_read += if kind == Kind::Store { 0 } else { length };
                totals.bytes_written += if kind == Kind::Load { 0 } else { length };
                (address, left) = (address.wrapping_add(length), left - length);
                touches.push(Touch { bytes, block, kind });
            }
        }
        touches
    }
}
