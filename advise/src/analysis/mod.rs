//! From a recording to advice: where the time went, and what to change.
//!
//! No saving is counted twice. Each copy or allocation belongs to the first of these that gives a finding for it:
//! zero-copy, which removes all of a buffer's copies; removing redundant copies; and making the rest faster.

mod activities;
mod allocations;
mod blind_spots;
mod changes;
mod costs;
mod download_check;
mod evidence;
mod finding;
mod intervals;
mod pageable;
mod redundant;
#[cfg(test)]
mod tests;
mod waste;
mod zero_copy;

use serde::Serialize;

pub use activities::{Activity, KernelTime};
pub use costs::Cost;
pub use evidence::Evidence;
pub use finding::{Finding, Kind, Remedy};
pub use zero_copy::Verdict;

use crate::stored::Recording;

/// What `advise` says of a program.
#[derive(Serialize)]
pub struct Advice {
    /// Of this JSON.
    pub version: u32,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The names of the GPUs that it used.
    pub gpus: Vec<String>,
    /// How often it was run.
    pub runs: usize,
    /// The processes that called CUDA.
    pub processes: usize,
    /// The wall time of the run that the figures come from.
    pub seconds: f64,
    /// Whether the figures come from a run that was slowed by hashing.
    pub estimated: bool,
    /// Where the host's time went.
    pub activities: Vec<Activity>,
    /// Where the device's time went, longest first.
    pub kernels: Vec<KernelTime>,
    /// Largest saving first.
    pub findings: Vec<Finding>,
    /// What `copycost run` took off the time in copies and allocations, if it was tried.
    pub run_saving_seconds: Option<f64>,
    /// What could not be seen or judged.
    pub notes: Vec<String>,
    /// Why the run does not stand for the whole program.
    pub fault: Option<String>,
}

impl Advice {
    /// Needs no GPU.
    pub fn of(recording: &Recording) -> Self {
        let evidence = Evidence::of(recording);
        let (run, trials) = (evidence.timing.run, evidence.zero_copy_trials());
        let (mut findings, mapped): (Vec<_>, Vec<_>) = trials
            .iter()
            .filter_map(|trial| Some((trial.finding(&evidence)?, trial.buffer)))
            .unzip();
        let unmapped = evidence
            .timing
            .costs
            .iter()
            .filter(|cost| cost.transfer().is_none() || !mapped.contains(&cost.buffer));
        findings.extend(waste::findings(&evidence, unmapped.collect()));
        findings.sort_by(|a, b| b.saving_seconds.total_cmp(&a.saving_seconds));

        let mut gpus: Vec<_> = run
            .processes
            .iter()
            .flat_map(|log| &log.devices)
            .map(|device| device.name.clone())
            .collect();
        gpus.sort();
        gpus.dedup();
        Self {
            version: 1,
            command: recording.command.clone(),
            gpus,
            runs: recording.runs.len(),
            processes: run
                .processes
                .iter()
                .filter(|log| !log.calls.is_empty())
                .count(),
            seconds: evidence.seconds,
            estimated: !evidence.is_measured(),
            activities: activities::on_host(&evidence),
            kernels: activities::kernels(&evidence.timing),
            findings,
            run_saving_seconds: evidence.run_saving(),
            notes: blind_spots::notes(&evidence, &trials),
            fault: recording.fault(),
        }
    }
}
