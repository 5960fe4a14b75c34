//! Launches, memsets and synchronisations.

use copycost_libcuda::{Status, Stream};
use copycost_recording::{Action, Event, SMALL_COPY_BYTES};

use super::Hook;

impl Hook<'_> {
    /// `name` is asked for only at a handle's first launch.
    pub fn launch(
        &self,
        handle: usize,
        stream: Stream,
        name: impl FnOnce() -> Option<String>,
    ) -> Status {
        let stream = self.resolve(stream);
        let Some(mut recorded) = self.record(Action::Captured, Some(stream)) else {
            return self.real();
        };
        if self.process.is_capturing(stream) {
            return recorded.time(|| self.real());
        }
        let launch = recorded.recorder.kernels.launch(handle);
        recorded.call.action = Action::Launch {
            kernel: launch.kernel,
        };
        let status = match launch.is_timed {
            true => recorded.time_on_device(stream, || self.real()),
            false => recorded.time(|| self.real()),
        };
        // Only the launch's success shows that the handle is valid.
        if launch.is_first && status == Status::SUCCESS {
            let name = name().unwrap_or_else(|| "an unnamed kernel".into());
            recorded.recorder.write(&Event::Kernel {
                id: launch.kernel,
                name,
            });
        }
        status
    }

    pub fn launch_kernel(&self, kernel: usize, stream: Stream) -> Status {
        self.launch(kernel, stream, || self.process.driver.kernel_name(kernel))
    }

    pub fn memset(&self, bytes: usize, stream: Stream) -> Status {
        let (stream, bytes) = (self.resolve(stream), bytes as u64);
        let Some(mut recorded) = self.record(Action::Memset { bytes }, Some(stream)) else {
            return self.real();
        };
        if self.process.is_capturing(stream) {
            recorded.call.action = Action::Captured;
        } else if bytes > SMALL_COPY_BYTES {
            return recorded.time_on_device(stream, || self.real());
        }
        recorded.time(|| self.real())
    }

    /// The device is then idle, so kept blocks can be freed without a wait.
    pub fn synchronize_context(&self) -> Status {
        let status = self.synchronize(None);
        if status == Status::SUCCESS && !self.process.has_captures() {
            self.process.reuse.trim(self.process.driver);
        }
        status
    }

    pub fn synchronize(&self, stream: Option<Stream>) -> Status {
        let Some(mut recorded) = self.record(
            Action::Synchronize,
            stream.map(|stream| self.resolve(stream)),
        ) else {
            return self.real();
        };
        let status = recorded.time(|| self.real());
        recorded.collect_times();
        status
    }
}
