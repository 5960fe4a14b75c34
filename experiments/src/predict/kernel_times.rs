//! Matches each `--kernel-time` to a kernel of the trace.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use copycost_common::joined;
use copycost_job::find_symbol;
use copycost_model::placement::KernelTime;
use copycost_trace::traffic::Traffic;

/// Renames each kernel as the trace does. A job's trace has mangled names, and the flag may give C++ ones.
pub fn resolve(given: &[KernelTime], traffic: Option<&Traffic>) -> Result<Vec<KernelTime>> {
    let launches = traffic.iter().flat_map(|traffic| &traffic.launches);
    let launched = BTreeSet::from_iter(launches.map(|launch| &*launch.kernel));
    let symbols = Vec::from_iter(launched.iter().copied());
    let mut times = given.to_vec();
    for name in times.iter_mut().flat_map(|time| &mut time.kernel) {
        if let Ok(index) = find_symbol("kernel", name, &symbols) {
            *name = symbols[index].into();
        }
    }
    check(&times, &launched)?;
    Ok(times)
}

/// Once a kernel is named, each of those `launched` needs exactly one time, and each time a kernel.
fn check(times: &[KernelTime], launched: &BTreeSet<&str>) -> Result<()> {
    let mut named = BTreeSet::new();
    for kernel in times.iter().map(|time| time.kernel.as_deref()) {
        ensure!(
            named.insert(kernel),
            "--kernel-time is given twice for {}",
            kernel.unwrap_or("all kernels")
        );
    }
    let has_bare_time = named.contains(&None);
    let named = BTreeSet::from_iter(named.into_iter().flatten());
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
    ensure!(
        named.is_subset(launched),
        "--kernel-time names {}, but the traced kernels are {}",
        joined(named.difference(launched), ", "),
        joined(launched, ", ")
    );
    match (named == *launched, has_bare_time) {
        (true, true) => {
            bail!("--kernel-time names every kernel, so none is left for the bare time")
        }
        (false, false) => bail!(
            "--kernel-time is missing for {}; one bare TIME can stand for them all",
            joined(launched.difference(&named), ", ")
        ),
        _ => Ok(()),
    }
}
