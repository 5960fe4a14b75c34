//! A case that scores the placement model: it traces a job or a workload, takes the advice of `predict --trace`, and times
//! that beside other placements.

use std::{
    collections::BTreeSet,
    fmt,
    io::{BufWriter, Seek},
    num::NonZeroU32,
};

use anyhow::{Context, Result};
use copycost_common::{
    Backend, Devices, Handler, ProfileArgs, Runner, Seconds, Summary, Variant, Workload,
    WorkloadArgs, joined,
};
use copycost_job::JobArgs;
use copycost_model::placement::{AccessCosts, KernelTime, Placement, Room};
use copycost_trace::{record_sample, traffic::Traffic};
use serde::{Deserialize, Serialize};

use crate::workloads::Compared;

const QUEUE_BYTES: u64 = 16 << 20;
const RUNS: usize = 9;
/// A placement that takes this many times as long as copying everything is timed only once.
const HOPELESS: f64 = 3.0;

#[derive(clap::Parser)]
pub struct Args {
    #[command(subcommand)]
    workload: Option<Compared>,

    #[command(flatten)]
    job: JobArgs,

    #[arg(long, global = true, ignore_case = true, default_value_t)]
    variant: Variant,

    #[arg(long, global = true, default_value = "1024")]
    sample: NonZeroU32,

    #[command(flatten)]
    profile: ProfileArgs,
}

/// Times are measured, from input in pinned memory to result in pinned memory, unless their names say otherwise.
#[derive(Serialize, Deserialize)]
pub struct Score {
    advised: Timed,
    copy: Timed,
    zero_copy: Timed,
    /// Of those three, and of the advised one with each buffer in turn in the other place.
    best: Timed,
    /// All of those.
    timed: Vec<Timed>,
    /// With every buffer mapped, given the kernels' time under `copy`.
    predicted_kernel_seconds: f64,
    /// From the trace alone.
    #[serde(skip_deserializing)]
    predicted: Option<Placement>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Timed {
    mapped: BTreeSet<String>,
    seconds: f64,
    kernel_seconds: f64,
}

impl Args {
    pub fn score(&self) -> Result<Score> {
        match &self.workload {
            Some(workload) => workload.hand_to(self),
            None => self.score_of(&self.job.load()?.unplaced()),
        }
    }

    fn score_of(&self, workload: &impl Workload) -> Result<Score> {
        let (devices, profile) = (Devices::choose(None, None)?, self.profile.load()?);
        let mut file = tempfile::tempfile()?;
        let (variant, sample) = (Some(self.variant), Some(self.sample));
        record_sample(
            workload,
            variant,
            &devices,
            QUEUE_BYTES.into(),
            sample,
            &mut BufWriter::new(&file),
        )?;
        file.rewind()?;
        let costs = AccessCosts::of(&profile)?;
        let traffic = Traffic::of(file, costs.caches)?;
        let predict =
            |measured: &[KernelTime]| Placement::of(&traffic, &costs, measured, Room::UNLIMITED);

        // The advice comes from the trace alone.
        let placement = predict(&[]);
        let places: Vec<_> = placement
            .copied()
            .map(|buffer| (buffer.name.clone(), buffer.place == Backend::ZeroCopy))
            .collect();
        let mapping = |is_mapped: &dyn Fn(&str, bool) -> bool| {
            let mapped = places
                .iter()
                .filter(|(name, is_advised)| is_mapped(name, *is_advised));
            mapped
                .map(|(name, _)| name.clone())
                .collect::<BTreeSet<_>>()
        };
        let named = [
            mapping(&|_, _| false),
            mapping(&|_, is_advised| is_advised),
            mapping(&|_, _| true),
        ];
        let moved = places
            .iter()
            .map(|(moved, _)| mapping(&|name, is_advised| is_advised != (name == moved)));
        let mut timed = Vec::<Timed>::new();
        for mapped in named.iter().cloned().chain(moved) {
            if timed.iter().all(|known| known.mapped != mapped) {
                let limit = timed
                    .first()
                    .map_or(f64::INFINITY, |copy| HOPELESS * copy.seconds);
                timed.push(self.time(workload, &devices, mapped, limit)?);
            }
        }
        let [copy, advised, zero_copy] = named.map(|mapped| {
            timed
                .iter()
                .find(|known| known.mapped == mapped)
                .expect("it was timed")
                .clone()
        });
        let predicted = predict(&[KernelTime::of_all(copy.kernel_seconds)]).kernels;
        Ok(Score {
            predicted_kernel_seconds: predicted
                .iter()
                .map(|kernel| kernel.zero_copy_seconds)
                .sum(),
            best: timed
                .iter()
                .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
                .expect("some were timed")
                .clone(),
            timed,
            advised,
            copy,
            zero_copy,
            predicted: Some(placement),
        })
    }

    fn time(
        &self,
        workload: &impl Workload,
        devices: &Devices,
        mapped: BTreeSet<String>,
        limit: f64,
    ) -> Result<Timed> {
        let places = mapped
            .iter()
            .map(|array| (array.clone(), Backend::ZeroCopy))
            .collect();
        let mut runner =
            Runner::set_up_placing(workload, self.variant, Backend::Copy, places, Some(devices))?;
        let runs = if runner.warm_up()? > Some(limit) {
            1
        } else {
            RUNS
        };
        (0..runs).try_for_each(|_| runner.run().map(drop))?;
        let record = runner.record().expect("it has run");
        let (seconds, kernel_seconds) = record
            .seconds
            .zip(record.kernel_seconds)
            .context("the device keeps no time")?;
        Ok(Timed {
            mapped,
            seconds: seconds.median,
            kernel_seconds: kernel_seconds.median,
        })
    }
}

impl Handler for Args {
    type Output = Score;

    fn handle<A: WorkloadArgs>(&self, args: &A) -> Result<Score> {
        self.score_of(&args.load()?)
    }
}

impl Score {
    /// The prediction for zero-copy over its measurement.
    fn accuracy(&self) -> f64 {
        self.predicted_kernel_seconds / self.zero_copy.kernel_seconds
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mapped = |timed: &Timed| match timed.mapped.is_empty() {
            true => "nothing".into(),
            false => joined(&timed.mapped, ", "),
        };
        write!(
            f,
            "mapping {}, as advised, takes {:.2}× the best ({}, mapping {}), and copying everything {:.2}×. \
             Under zero-copy the kernels take {}, and the prediction is {:.2}× that.",
            mapped(&self.advised),
            self.advised.seconds / self.best.seconds,
            Seconds(self.best.seconds),
            mapped(&self.best),
            self.copy.seconds / self.best.seconds,
            Seconds(self.zero_copy.kernel_seconds),
            self.accuracy()
        )
    }
}

/// Over a study's scores. A pair is the geometric mean and the worst.
#[derive(Serialize)]
pub struct Totals {
    cases: usize,
    advised_over_best: [f64; 2],
    copy_over_best: [f64; 2],
    median_zero_copy_error: f64,
    /// As a factor, either way.
    worst_zero_copy_error: f64,
}

impl Totals {
    pub fn of(scores: &[Score]) -> Option<Self> {
        let mean_and_worst = |ratio: &dyn Fn(&Score) -> f64| {
            let logarithms = scores.iter().map(|score| ratio(score).ln().abs());
            Summary::of(logarithms).map(|all| [all.mean.exp(), all.max.exp()])
        };
        Some(Self {
            cases: scores.len(),
            advised_over_best: mean_and_worst(&|score| score.advised.seconds / score.best.seconds)?,
            copy_over_best: mean_and_worst(&|score| score.copy.seconds / score.best.seconds)?,
            median_zero_copy_error: Summary::of(
                scores.iter().map(|score| (score.accuracy() - 1.0).abs()),
            )?
            .median,
            worst_zero_copy_error: mean_and_worst(&Score::accuracy)?[1],
        })
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ([advised, worst_advised], [copy, worst_copy]) =
            (self.advised_over_best, self.copy_over_best);
        write!(
            f,
            "Over {} cases, the advice takes {advised:.3}× the best placement in the geometric mean, and {worst_advised:.2}× at worst.\n\
             \"Always copy\" takes {copy:.3}×, and {worst_copy:.2}× at worst.\n\
             The kernels' time under zero-copy is predicted with a median error of {:.1}%, and is off by {:.2}× at worst.",
            self.cases,
            100.0 * self.median_zero_copy_error,
            self.worst_zero_copy_error
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn totals_are_geometric_means_and_worst_cases() {
        let timed = |seconds| Timed {
            mapped: BTreeSet::new(),
            seconds,
            kernel_seconds: 1.0,
        };
        let score = |advised, copy, predicted_kernel_seconds| Score {
            advised: timed(advised),
            copy: timed(copy),
            zero_copy: timed(9.0),
            best: timed(2.0),
            timed: Vec::new(),
            predicted: None,
            predicted_kernel_seconds,
        };
        let totals = Totals::of(&[
            score(2.0, 2.0, 1.1),
            score(2.0, 4.0, 0.25),
            score(16.0, 8.0, 1.2),
        ])
        .unwrap();
        let text = totals.to_string();
        for part in [
            "2.000× the best",
            "8.00× at worst",
            "takes 2.000×, and 4.00×",
            "20.0%",
            "off by 4.00×",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
        assert!(Totals::of(&[]).is_none());
    }
}
