//! A loaded kernel.

use std::fmt;
use std::sync::Arc;

use crate::compile::compile;
use crate::error::Result;
use crate::program::Program;

/// One entry point of a PTX module, ready to launch on any card. Clones are cheap.
#[derive(Clone)]
pub struct Kernel(Arc<Program>);

impl Kernel {
    pub(crate) fn load(ptx: &str, entry: &str) -> Result<Self> {
        match compile(ptx, entry) {
            Ok(program) => Ok(Self(Arc::new(program))),
            Err(error) => Err(error.within(format_args!("kernel `{entry}`"))),
        }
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
