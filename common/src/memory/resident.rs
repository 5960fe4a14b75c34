//! An input that crosses the link once in a run, however often it is read.

use std::ops::Range;

use super::{Input, Scratch, View};
use crate::{Gpu, Plain, Result};

/// A range of a [`HostBuffer`](crate::HostBuffer) that stays in one device's memory.
pub struct Resident<T> {
    input: Input<T>,
    /// Where the backend gives the input no room on the device.
    kept: Option<Scratch<T>>,
    gpu: Gpu,
    range: Range<usize>,
}

impl<T: Plain> Resident<T> {
    pub(super) fn new(
        input: Input<T>,
        kept: Option<Scratch<T>>,
        gpu: &Gpu,
        range: Range<usize>,
    ) -> Self {
        Self {
            input,
            kept,
            gpu: gpu.clone(),
            range,
        }
    }

    /// Brings the items to the device. Each run does this before it reads them.
    pub fn fetch(&mut self) -> Result<()> {
        let items = self.input.read(&self.gpu, self.range.clone())?;
        match &mut self.kept {
            Some(kept) => self.gpu.transfer(items, kept.write()),
            None => Ok(()),
        }
    }

    /// For a kernel to read.
    pub fn read(&mut self) -> Result<View<'_, T>> {
        match &self.kept {
            Some(kept) => Ok(kept.read()),
            None => self.input.read(&self.gpu, self.range.clone()),
        }
    }
}
