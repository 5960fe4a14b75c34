//! Loading a device's kernels, each once.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use super::{Gpu, diagnosis};
use crate::{
    driver::{DriverError, Function, Kernel},
    error::{Error, Result},
};

/// By the address of a kernel's PTX and its entry's name, each with the time that loading took.
pub(super) type Kernels = HashMap<(usize, &'static str), (Function, Duration)>;

impl Gpu {
    /// If the kernel was loaded already, returns what that took.
    pub(crate) fn preload(&self, kernel: &Kernel) -> Result<Option<Duration>> {
        Ok(self.loaded(kernel)?.1)
    }

    pub(super) fn function(&self, kernel: &Kernel) -> Result<Function> {
        Ok(self.loaded(kernel)?.0)
    }

    fn loaded(&self, kernel: &Kernel) -> Result<(Function, Option<Duration>)> {
        let (mut kernels, key) = (self.kernels(), (kernel.ptx.as_ptr().addr(), kernel.entry));
        if let Some(&(function, cost)) = kernels.get(&key) {
            return Ok((function, Some(cost)));
        }
        let start = Instant::now();
        let function =
            (self.device().load(kernel)).map_err(|fault| self.load_failure(kernel, fault))?;
        kernels.insert(key, (function, start.elapsed()));
        Ok((function, None))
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
