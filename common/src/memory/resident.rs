//! An input that crosses the link once in a run, however often it is read.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{Input, Scratch, View};
use crate::{
    device::{Gpu, Pod},
    error::Result,
};

/// A range of a [`HostBuffer`](crate::HostBuffer) that stays in one device's memory.
pub struct Resident<T> {
    input: Input<T>,
    /// The copy on the device, under a backend that makes none itself.
    kept: Option<Scratch<T>>,
    gpu: Gpu,
    range: Range<usize>,
    present_run: Arc<AtomicU64>,
    fetched_in_run: Option<u64>,
}

impl<T: Pod> Resident<T> {
    pub(super) fn new(
        input: Input<T>,
        kept: Option<Scratch<T>>,
        gpu: &Gpu,
        range: Range<usize>,
        present_run: Arc<AtomicU64>,
    ) -> Self {
        Self {
            input,
            kept,
            gpu: gpu.clone(),
            range,
            present_run,
            fetched_in_run: None,
        }
    }

    /// Brings the items to the device now, ahead of their first use.
    pub fn fetch(&mut self) -> Result<()> {
        let items = self.input.read(&self.gpu, self.range.clone())?;
        if let Some(kept) = &mut self.kept {
            self.gpu.transfer(items, kept.write())?;
        }
        self.fetched_in_run = Some(self.present_run.load(Ordering::Relaxed));
        Ok(())
    }

    /// For a kernel to read. The items are fetched first, unless this run has fetched them.
    pub fn read(&mut self) -> Result<View<'_, T>> {
        if self.fetched_in_run != Some(self.present_run.load(Ordering::Relaxed)) {
            self.fetch()?;
        }
        match &self.kept {
            Some(kept) => Ok(kept.read()),
            None => self.input.read(&self.gpu, self.range.clone()),
        }
    }
}
