//! A loaded kernel.

use std::fmt;
use std::sync::Arc;

use crate::error::{Result, bail};

/// One entry point of a PTX module, ready to launch on any card. Clones are cheap.
#[derive(Clone)]
pub struct Kernel(Arc<Program>);

pub(crate) struct Program {
    pub name: String,
    pub shared_bytes: u64,
    pub max_threads: u64,
    pub module: Module,
}

pub(crate) struct Module {
    pub fingerprint: u64,
    pub initial_bytes: Vec<u8>,
}

impl Program {
    pub fn pack(&self, arguments: &[&[u8]]) -> Result<Vec<u8>> {
        Ok(arguments.concat())
    }
}

impl Kernel {
    pub(crate) fn load(_ptx: &str, entry: &str) -> Result<Self> {
        bail!(
            INVALID_PTX,
            "cannot load `{entry}`: the simulator has no instructions yet"
        )
    }

    pub(crate) fn program(&self) -> &Program {
        &self.0
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}`", self.0.name)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
