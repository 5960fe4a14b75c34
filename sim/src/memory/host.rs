//! The only code that follows the host's pointers.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Bytes that the host has lent. No plain reference to them is ever made, since the host keeps its own.
pub struct HostBytes {
    start: *mut u8,
    length: usize,
    /// Whether a thread of the host uses them while kernels run.
    pub is_shared: bool,
}

// SAFETY: `new` requires the bytes to be usable from whichever thread holds this value.
unsafe impl Send for HostBytes {}

impl HostBytes {
    /// # Safety
    ///
    /// During each call of `read` or `write`, on any thread, the bytes that it names must be valid
    /// for that access, and nothing else may race with it. Once they are shared, atomic accesses to
    /// aligned 8-byte words may, and all the bytes must be writable.
    pub unsafe fn new(start: *mut u8, length: usize) -> Self {
        Self {
            start,
            length,
            is_shared: false,
        }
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
        if let Some(word) = self.shared_word(from, into.len()) {
            return into.copy_from_slice(&word.load(Relaxed).to_ne_bytes());
        }
        // SAFETY: `part` keeps the range within the lent bytes, which `new`'s caller vouches for.
        unsafe { ptr::copy(from, into.as_mut_ptr(), into.len()) }
    }

    #[inline(always)]
    pub fn write(&mut self, offset: usize, from: &[u8]) {
        let into = self.part(offset, from.len());
        if let (Some(word), Ok(bytes)) = (self.shared_word(into, from.len()), from.try_into()) {
            return word.store(u64::from_ne_bytes(bytes), Relaxed);
        }
        // SAFETY: as in `read`.
        unsafe { ptr::copy(from.as_ptr(), into, from.len()) }
    }

    #[inline(always)]
    fn shared_word(&self, part: *mut u8, length: usize) -> Option<&AtomicU64> {
        let is_word = self.is_shared && length == 8 && part.addr().is_multiple_of(8);
        // SAFETY: the word is aligned, and `new`'s caller vouches for the rest.
        is_word.then(|| unsafe { AtomicU64::from_ptr(part.cast()) })
    }

    #[inline(always)]
    fn part(&self, offset: usize, length: usize) -> *mut u8 {
        assert!(offset <= self.length && length <= self.length - offset);
        self.start.wrapping_add(offset)
    }
}
