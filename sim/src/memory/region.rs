//! One allocation on a card, or one pinned range of the host's memory.

use std::fmt;
use std::ops::Range;

use super::host::HostBytes;
use super::written::Written;
use crate::error::{Error, Result, error};

pub enum Region {
    Device {
        card: usize,
        bytes: Vec<u8>,
        written: Written,
    },
    Pinned(HostBytes),
}

impl Region {
    /// Zeroed vectors come straight from the system, which backs a page when it is first touched.
    pub fn unwritten(card: usize, length: usize) -> Self {
        Self::Device {
            card,
            bytes: vec![0; length],
            written: Written::nothing(length),
        }
    }

    /// The card that holds the bytes, unless the host does.
    pub fn card(&self) -> Option<usize> {
        match self {
            Self::Device { card, .. } => Some(*card),
            Self::Pinned(_) => None,
        }
    }

    pub fn length(&self) -> usize {
        match self {
            Self::Device { bytes, .. } => bytes.len(),
            Self::Pinned(host) => host.length(),
        }
    }

    /// Where the region starts in its page. Pinned memory keeps the alignment it has on the host.
    pub fn page_offset(&self) -> u64 {
        match self {
            Self::Device { .. } => 0,
            Self::Pinned(host) => host.address() as u64 % 4096,
        }
    }

    #[inline(always)]
    pub fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        if let Some(gap) = self.first_gap(offset..offset + into.len()) {
            return Err(self.never_written(gap));
        }
        self.read_with_gaps(offset, into);
        Ok(())
    }

    #[inline(always)]
    pub fn read_with_gaps(&self, offset: usize, into: &mut [u8]) {
        match self {
            Self::Device { bytes, .. } => into.copy_from_slice(&bytes[offset..][..into.len()]),
            Self::Pinned(host) => host.read(offset, into),
        }
    }

    #[inline(always)]
    pub fn write(&mut self, offset: usize, from: &[u8]) {
        match self {
            Self::Device { bytes, written, .. } => {
                bytes[offset..][..from.len()].copy_from_slice(from);
                written.insert(offset..offset + from.len());
            }
            Self::Pinned(host) => host.write(offset, from),
        }
    }

    /// The first of these bytes that was never written. The host's all count as written.
    #[inline(always)]
    pub fn first_gap(&self, bytes: Range<usize>) -> Option<usize> {
        match self {
            Self::Device { written, .. } => written.first_gap(bytes),
            Self::Pinned(_) => None,
        }
    }

    /// The runs of unwritten bytes in a range.
    pub fn gaps(&self, bytes: Range<usize>) -> Vec<Range<usize>> {
        let is_written = |&byte: &usize| self.first_gap(byte..byte + 1).is_none();
        let (mut gaps, mut next) = (Vec::new(), bytes.start);
        while let Some(start) = self.first_gap(next..bytes.end) {
            next = (start..bytes.end).find(is_written).unwrap_or(bytes.end);
            gaps.push(start..next);
        }
        gaps
    }

    pub fn mark_unwritten(&mut self, bytes: Range<usize>) {
        if let Self::Device { written, .. } = self {
            written.remove(bytes);
        }
    }

    #[cold]
    fn never_written(&self, byte: usize) -> Error {
        error!(
            ILLEGAL_ADDRESS,
            "byte {byte} of {self} is read but was never written"
        )
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = self.length();
        match self.card() {
            Some(card) => write!(f, "an allocation of {length} bytes on card {card}"),
            None => write!(f, "a pinned range of {length} bytes"),
        }
    }
}
