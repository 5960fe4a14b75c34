//! The kernel times that a user has measured.

use std::str::FromStr;

use anyhow::{Error, Result};
use copycost_common::Seconds;

/// The measured time of all launches of a kernel.
#[derive(Clone)]
pub struct KernelTime {
    /// `None` stands for all kernels that have no time of their own.
    pub kernel: Option<String>,
    pub seconds: f64,
}

/// `TIME` or `KERNEL=TIME`.
impl FromStr for KernelTime {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kernel, time) = text.rsplit_once('=').unzip();
        Ok(Self {
            kernel: kernel.map(|name| name.trim().into()),
            seconds: time.unwrap_or(text).parse::<Seconds>()?.0,
        })
    }
}

impl KernelTime {
    /// For a program whose kernels were timed only together.
    pub fn of_all(seconds: f64) -> Self {
        Self {
            kernel: None,
            seconds,
        }
    }
}
