//! Loading kernels. Each is cut from its module on a thread of its own, though the driver compiles one at a time.

use std::{
    collections::HashMap,
    mem, thread,
    time::{Duration, Instant},
};

use super::{Gpu, diagnosis};
use crate::{
    driver::{DriverError, Function, Kernel},
    error::{Error, Result},
};

const MOST_THREADS: usize = 32;

/// The address of a kernel's PTX, and its entry's name.
type Key = (usize, &'static str);

/// One device's kernels.
#[derive(Default)]
pub(super) struct Kernels {
    /// Each with its share of the time that loading took.
    loaded: HashMap<Key, (Function, Duration)>,
    requested: Vec<Kernel>,
}

impl Gpu {
    /// Queues a kernel for [`Self::load_requested`]. If it is loaded already, returns what that took.
    pub(crate) fn request(&self, kernel: &Kernel) -> Option<Duration> {
        let mut kernels = self.kernels();
        let earlier = kernels.loaded.get(&key(kernel)).map(|&(_, cost)| cost);
        if earlier.is_none() && !kernels.requested.iter().any(|one| key(one) == key(kernel)) {
            kernels.requested.push(*kernel);
        }
        earlier
    }

    pub(crate) fn load_requested(&self) -> Result<()> {
        let mut kernels = self.kernels();
        for batch in mem::take(&mut kernels.requested).chunks(MOST_THREADS) {
            let start = Instant::now();
            let functions = self.load_in_parallel(batch)?;
            let share = start.elapsed() / batch.len() as u32;
            let loaded = functions.into_iter().map(|function| (function, share));
            kernels.loaded.extend(batch.iter().map(key).zip(loaded));
        }
        Ok(())
    }

    pub(super) fn function(&self, kernel: &Kernel) -> Result<Function> {
        // The request is repeated only if another thread's batch included it, and failed.
        loop {
            if let Some(&(function, _)) = self.kernels().loaded.get(&key(kernel)) {
                return Ok(function);
            }
            self.request(kernel);
            self.load_requested()?;
        }
    }

    fn load_in_parallel(&self, kernels: &[Kernel]) -> Result<Vec<Function>> {
        let load = |kernel| {
            let function = self.device().load(kernel);
            function.map_err(|fault| self.load_failure(kernel, fault))
        };
        thread::scope(|scope| {
            let others = kernels[1..].iter();
            let others = Vec::from_iter(others.map(|kernel| scope.spawn(|| load(kernel))));
            let others = others.into_iter().map(|thread| thread.join().unwrap());
            [load(&kernels[0])].into_iter().chain(others).collect()
        })
    }

    fn load_failure(&self, kernel: &Kernel, fault: DriverError) -> Error {
        match fault.code {
            DriverError::OURS => Error::Device(fault.detail),
            DriverError::PTX_TOO_NEW
            | DriverError::INVALID_PTX
            | DriverError::NO_BINARY_FOR_CARD => Error::TooOld(format!(
                "{} cannot load the kernels: {}",
                self.label(),
                diagnosis::of_module(self.card(), kernel.ptx, &fault)
            )),
            _ => self.failure(&format!("loading the kernel {}", kernel.entry), fault),
        }
    }
}

fn key(kernel: &Kernel) -> Key {
    (kernel.ptx.as_ptr().addr(), kernel.entry)
}
