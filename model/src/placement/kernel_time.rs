//! The kernel times that a user has measured.

use std::{collections::BTreeSet, str::FromStr};

use anyhow::{Error, Result, bail, ensure};
use copycost_common::{Seconds, joined};
use copycost_trace::traffic::LaunchTraffic;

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

    /// Once a kernel is named, each of those `launched` needs exactly one time, and each time a kernel.
    pub fn check(times: &[Self], launched: &[LaunchTraffic]) -> Result<()> {
        let mut named = BTreeSet::new();
        for Self { kernel, .. } in times {
            let name = kernel.as_deref().unwrap_or("all kernels");
            ensure!(
                named.insert(kernel.as_ref()),
                "--kernel-time is given twice for {name}"
            );
        }
        let has_bare_time = named.remove(&None);
        if named.is_empty() {
            return Ok(());
        }
        ensure!(
            !launched.is_empty(),
            "--kernel-time names a kernel, which needs a --trace of it, on one device and with no flag that describes another program"
        );
        ensure!(
            times.iter().all(|time| time.seconds > 0.0),
            "each --kernel-time must be above zero"
        );
        let launched = BTreeSet::from_iter(launched.iter().map(|launch| &launch.kernel));
        let named = BTreeSet::from_iter(named.into_iter().flatten());
        let [unknown, others] = [(&named, &launched), (&launched, &named)]
            .map(|(these, those)| joined(these.difference(those), ", "));
        ensure!(
            named.is_subset(&launched),
            "--kernel-time names {unknown}, but the traced kernels are {}",
            joined(&launched, ", ")
        );
        match (named == launched, has_bare_time) {
            (true, true) => {
                bail!("--kernel-time names every kernel, so none is left for the bare time")
            }
            (false, false) => {
                bail!("--kernel-time is missing for {others}; one bare TIME can stand for them all")
            }
            _ => Ok(()),
        }
    }
}
