//! The only code that follows the host's pointers.

use std::ptr;

/// Bytes that the host has lent. No reference to them is ever made, since the host keeps its own.
pub struct HostBytes {
    start: *mut u8,
    length: usize,
}

// SAFETY: `new` requires the bytes to be usable from whichever thread holds this value.
unsafe impl Send for HostBytes {}

impl HostBytes {
    /// # Safety
    ///
    /// During each call of `read` or `write`, on any thread, the bytes that it names must be valid
    /// for that access, and nothing else may race with it.
    pub unsafe fn new(start: *mut u8, length: usize) -> Self {
        Self { start, length }
    }

    pub fn address(&self) -> usize {
        self.start.addr()
    }

    pub fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn read(&self, offset: usize, into: &mut [u8]) {
        let from = self.part(offset, into.len());
        // SAFETY: `part` keeps the range within the lent bytes, which `new`'s caller vouches for.
        unsafe { ptr::copy(from, into.as_mut_ptr(), into.len()) }
    }

    #[inline(always)]
    pub fn write(&mut self, offset: usize, from: &[u8]) {
        let into = self.part(offset, from.len());
        // SAFETY: as in `read`.
        unsafe { ptr::copy(from.as_ptr(), into, from.len()) }
    }

    #[inline(always)]
    fn part(&self, offset: usize, length: usize) -> *mut u8 {
        assert!(offset <= self.length && length <= self.length - offset);
        self.start.wrapping_add(offset)
    }
}
