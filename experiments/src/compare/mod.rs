//! `copycost compare`: every backend on the same input, side by side.

mod race;
mod report;
mod sizes;
mod track;
mod verdict;

use std::{
    collections::BTreeSet,
    io::{self, Write},
    num::NonZeroUsize,
    path::PathBuf,
};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use copycost_common::{Backend, DeviceList, Split, Variant, Workload, WorkloadArgs};
use serde_json::json;

use crate::{trials::TrialFile, workloads::Compared};
use race::Race;
use report::Comparison;
use sizes::Sizes;
use track::Track;
pub use verdict::LEAST_LEAD;

/// Seconds on a GPU or on the simulator.
const QUICK_RUN: [&str; 4] = ["compare", "dijkstra", "--generate", "complete:2048"];

#[derive(clap::Args)]
#[command(
    subcommand_value_name = "WORKLOAD",
    subcommand_help_heading = "Workloads [default: a quick dijkstra]"
)]
pub struct Args {
    #[command(subcommand)]
    workload: Option<Compared>,

    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
pub struct Options {
    /// The backends to compare [default: all]
    #[arg(
        long = "backend",
        global = true,
        ignore_case = true,
        value_delimiter = ',',
        value_name = "LIST"
    )]
    backends: Vec<Backend>,

    /// The forms of the algorithm, each compared apart
    #[arg(
        long = "variant",
        global = true,
        ignore_case = true,
        value_delimiter = ',',
        value_name = "LIST",
        default_value = "tuned"
    )]
    variants: Vec<Variant>,

    /// Cards by number (0,1) or simulated ones (sim,sim) [default: 0, or simulated if there is no GPU]
    #[arg(long, global = true, value_name = "LIST")]
    devices: Option<DeviceList>,

    /// Each device's share of the work (60,40) [default: even]
    #[arg(long, global = true, value_name = "SHARES")]
    split: Option<Split>,

    /// Timed runs of each backend [default: 20, or fewer where runs are long]
    #[arg(long, global = true)]
    runs: Option<NonZeroUsize>,

    /// Sweep a generated input over sizes: a list (256,1000), or doublings (256..65536)
    #[arg(long, global = true)]
    sizes: Option<Sizes>,

    /// Add every sample to this CSV file
    #[arg(long, global = true, value_name = "FILE", default_value = "trials.csv")]
    output: PathBuf,

    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        match &self.workload {
            Some(workload) => workload.compare(&self.options),
            None => Compared::parse_from(QUICK_RUN).compare(&self.options),
        }
    }
}

impl Options {
    /// Compares at each size. Whatever is found before a failure is still reported.
    pub fn sweep<A: WorkloadArgs>(&self, args: &A) -> Result<()> {
        let resize = |sizes: &Sizes| {
            sizes
                .iter()
                .map(|size| args.resized(size))
                .collect::<Result<Vec<_>>>()
        };
        let resized = self.sizes.as_ref().map(resize).transpose()?;
        let inputs = resized.as_deref().unwrap_or(std::slice::from_ref(args));
        let mut trials = TrialFile::open(&self.output)?;
        let track = Track::open(self.devices.as_ref(), self.split.as_ref())?;

        let (mut comparisons, mut seen) = (Vec::new(), BTreeSet::new());
        let outcome = inputs.iter().try_for_each(|input| {
            let workload = input.load()?;
            // Two sizes can round to one input.
            if !seen.insert(workload.problem().input) {
                return Ok(());
            }
            for &variant in BTreeSet::from_iter(&self.variants) {
                let race = Race::new(&workload, variant, &track, &mut trials);
                let comparison = race.run(&self.backends(), self.runs.map(NonZeroUsize::get))?;
                if !self.json {
                    let gap = if comparisons.is_empty() { "" } else { "\n" };
                    writeln!(io::stdout(), "{gap}{comparison}")?;
                }
                comparisons.push(comparison);
            }
            Ok(())
        });
        self.conclude(&track, &comparisons)?;
        outcome
    }

    fn backends(&self) -> Vec<Backend> {
        let wanted =
            |backend: &Backend| self.backends.is_empty() || self.backends.contains(backend);
        Backend::value_variants()
            .iter()
            .copied()
            .filter(wanted)
            .collect()
    }

    fn conclude(&self, track: &Track, comparisons: &[Comparison]) -> Result<()> {
        if comparisons.is_empty() {
            return Ok(());
        }
        if self.json {
            let report =
                json!({ "version": 1, "machine": track.machine, "comparisons": comparisons });
            writeln!(io::stdout(), "{report:#}")?;
        }
        eprintln!("note: every sample is in {}", self.output.display());
        Ok(())
    }
}
