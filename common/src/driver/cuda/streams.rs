//! Events that time a real card's kernels, and the copy stream for downloads that overlap them.

use std::{
    ptr,
    sync::atomic::{AtomicBool, Ordering},
};

use cust::{
    event::{Event, EventFlags},
    stream::{Stream, StreamFlags},
    sys::{CUevent, CUevent_flags, CUstream},
};

use super::{api::*, context::Handle};
use crate::driver::DriverResult;

/// A pair of events around each launch, read and reused at the next wait.
#[derive(Default)]
pub(super) struct KernelClock {
    pub seconds: Option<f64>,
    events: Vec<[Event; 2]>,
    in_use: usize,
}

impl KernelClock {
    pub fn time(&mut self, stream: &Stream, launch: impl FnOnce() -> DriverResult) -> DriverResult {
        if self.seconds.is_none() {
            return launch();
        }
        if self.in_use == self.events.len() {
            let event = || check(Event::new(EventFlags::DEFAULT));
            self.events.push([event()?, event()?]);
        }
        let [start, end] = &self.events[self.in_use];
        check(start.record(stream))?;
        launch()?;
        check(end.record(stream))?;
        self.in_use += 1;
        Ok(())
    }

    pub fn collect(&mut self) -> DriverResult {
        for [start, end] in &self.events[..std::mem::take(&mut self.in_use)] {
            let elapsed = f64::from(check(end.elapsed_time_f32(start))?) / 1e3;
            self.seconds = self.seconds.map(|seconds| seconds + elapsed);
        }
        Ok(())
    }
}

/// A second stream, for downloads alone.
pub(super) struct CopyStream {
    stream: Stream,
    /// Marks how far the main stream must have run. `cust` can wait on an event only by destroying it.
    mark: Handle<CUevent>,
    /// Whether anything was queued since the last wait, which otherwise need not call the driver.
    in_use: AtomicBool,
}

impl CopyStream {
    pub fn new() -> DriverResult<Self> {
        let stream = check(Stream::new(StreamFlags::DEFAULT, None))?;
        let untimed = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
        // SAFETY: the driver only writes the handle.
        let mark = fetch(ptr::null_mut(), |mark| unsafe {
            cuEventCreate(mark, untimed)
        })?;
        Ok(Self {
            stream,
            mark: Handle(mark),
            in_use: AtomicBool::new(false),
        })
    }

    /// Has `download` queue its work, to run after all that is now in `main`.
    pub fn after(
        &self,
        main: &Stream,
        download: impl FnOnce(CUstream) -> DriverResult,
    ) -> DriverResult {
        let stream = self.stream.as_inner();
        // SAFETY: the streams and the event are alive. Recording it again does not affect earlier waits on it.
        unsafe {
            call(cuEventRecord(self.mark.0, main.as_inner()))?;
            call(cuStreamWaitEvent(stream, self.mark.0, 0))?;
        }
        download(stream)?;
        // Only now, or a wait on another thread could clear it and miss the download.
        self.in_use.store(true, Ordering::Release);
        Ok(())
    }

    pub fn wait(&self) -> DriverResult {
        if self.in_use.swap(false, Ordering::Acquire) {
            check(self.stream.synchronize())
        } else {
            Ok(())
        }
    }
}

impl Drop for CopyStream {
    fn drop(&mut self) {
        // SAFETY: its context outlives it, and the driver keeps a destroyed event until it has fired.
        unsafe { cuEventDestroy_v2(self.mark.0) };
    }
}
