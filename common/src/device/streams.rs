//! What runs beside a real card's queue: its clock, and downloads that overlap its kernels.

use std::{
    ptr,
    sync::atomic::{AtomicBool, Ordering},
};

use cust::{
    event::{Event, EventFlags},
    stream::{Stream, StreamFlags},
    sys::{CUevent_flags, CUstream},
};

use super::{Outcome, driver::*};

/// A pair of events around each launch, read and reused at the next wait.
#[derive(Default)]
pub(super) struct KernelClock {
    pub seconds: Option<f64>,
    events: Vec<[Event; 2]>,
    in_use: usize,
}

impl KernelClock {
    pub fn time(&mut self, stream: &Stream, launch: impl FnOnce() -> Outcome) -> Outcome {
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

    pub fn collect(&mut self) -> Outcome {
        for [start, end] in &self.events[..std::mem::take(&mut self.in_use)] {
            let elapsed = f64::from(check(end.elapsed_time_f32(start))?) / 1e3;
            self.seconds = self.seconds.map(|seconds| seconds + elapsed);
        }
        Ok(())
    }
}

/// A second stream, for downloads alone.
pub(super) struct Aside {
    stream: Stream,
    in_use: AtomicBool,
}

impl Aside {
    pub fn new() -> Outcome<Self> {
        Ok(Self {
            stream: check(Stream::new(StreamFlags::DEFAULT, None))?,
            in_use: AtomicBool::new(false),
        })
    }

    /// The stream, held back until all that is now in `main` has run.
    pub fn following(&self, main: &Stream) -> Outcome<CUstream> {
        self.in_use.store(true, Ordering::Relaxed);
        let (stream, untimed) = (
            self.stream.as_inner(),
            CUevent_flags::CU_EVENT_DISABLE_TIMING as u32,
        );
        // SAFETY: both streams are alive, and the driver keeps a destroyed event until it has fired.
        unsafe {
            let event = fetch(ptr::null_mut(), |event| cuEventCreate(event, untimed))?;
            let held = call(cuEventRecord(event, main.as_inner()))
                .and_then(|()| call(cuStreamWaitEvent(stream, event, 0)));
            held.and(call(cuEventDestroy_v2(event))).map(|()| stream)
        }
    }

    pub fn wait(&self) -> Outcome {
        if self.in_use.load(Ordering::Relaxed) {
            check(self.stream.synchronize())
        } else {
            Ok(())
        }
    }
}
