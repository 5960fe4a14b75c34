//! Sorting trials into the series that are fitted, and their repeats into points.

use std::fmt;

use copycost_common::{Backend, Variant};
use serde::Serialize;

use crate::trials::{Trial, group, median};

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Machine {
    pub gpu: String,
    pub split: Option<String>,
    pub cuda: Option<String>,
    pub cpu: String,
    pub threads: usize,
}

/// What backends must share in order to be compared.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Setting {
    pub machine: Machine,
    pub workload: String,
    pub family: String,
    pub variant: Variant,
}

impl Setting {
    fn of(trial: &Trial) -> Self {
        Self {
            machine: Machine {
                gpu: trial.gpu.clone(),
                split: trial.split.clone(),
                cuda: trial.cuda.clone(),
                cpu: trial.cpu.clone(),
                threads: trial.threads,
            },
            workload: trial.workload.clone(),
            family: trial.family.clone(),
            variant: trial.variant,
        }
    }
}

/// One backend's trials in one setting.
pub struct Series {
    pub backend: Backend,
    /// α, which each comparison measures anew: the median of them all.
    pub launch_seconds: Option<f64>,
    /// By size.
    pub points: Vec<Point>,
}

impl Series {
    fn of(backend: Backend, trials: Vec<&Trial>) -> Self {
        let launching = trials.iter().filter(|trial| trial.launches > 0);
        Self {
            backend,
            launch_seconds: median(launching.filter_map(|trial| trial.launch_seconds)),
            points: group(trials, |trial| (trial.size, trial.input.clone()))
                .filter_map(|(_, repeats)| Point::of(&repeats))
                .collect(),
        }
    }

    /// How many different sizes it has.
    pub fn sizes(&self) -> usize {
        self.points.chunk_by(|a, b| a.size == b.size).count()
    }
}

/// The medians of one input's runs. Repeats sharpen a point, but are no further test of a model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Point {
    pub input: String,
    pub size: u64,
    pub runs: usize,
    pub launches: f64,
    pub iterations: f64,
    pub bytes: f64,
    pub measured_seconds: f64,
}

impl Point {
    fn of(repeats: &[&Trial]) -> Option<Self> {
        let count =
            |counter: fn(&Trial) -> u64| median(repeats.iter().map(|trial| counter(trial) as f64));
        let first = repeats.first()?;
        Some(Self {
            input: first.input.clone(),
            size: first.size,
            runs: repeats.len(),
            launches: count(|trial| trial.launches)?,
            iterations: count(|trial| trial.iterations)?,
            bytes: count(bytes_moved)?,
            measured_seconds: median(repeats.iter().filter_map(|trial| trial.seconds))?,
        })
    }
}

/// The model's B.
fn bytes_moved(trial: &Trial) -> u64 {
    match trial.backend {
        Backend::ZeroCopy | Backend::Cpu => trial.bytes_touched,
        _ => trial
            .bytes_to_device
            .saturating_add(trial.bytes_to_host)
            .saturating_add(trial.bytes_peer),
    }
}

/// Every setting, with a series for each of its backends.
pub fn by_setting(trials: Vec<&Trial>) -> impl Iterator<Item = (Setting, Vec<Series>)> {
    group(trials, Setting::of).map(|(setting, trials)| {
        let series = group(trials, |trial| trial.backend)
            .map(|(backend, trials)| Series::of(backend, trials));
        (setting, series.collect())
    })
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}, {}", self.workload, self.family, self.variant)
    }
}
