//! `copycost compare`: every backend on the same input, side by side.

mod race;
mod report;
mod sizes;
mod splits;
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
use copycost_common::{
    Backend, Bytes, DeviceList, Handler, Split, Variant, Workload, WorkloadArgs,
};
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

    /// Cards (0,1), slices by SM count (0:88,0:44) or simulated cards (sim,sim) [default: 0, or simulated if there is no GPU]
    #[arg(long, global = true, value_name = "LIST")]
    devices: Option<DeviceList>,

    /// Each device's share of the work in per cent (60,40), or auto [default: even]
    #[arg(long, global = true, value_name = "SHARES")]
    split: Option<Split>,

    /// Sweep the first device's share from 100 to 0, in steps of this many per cent; --split adds one more
    #[arg(long, global = true, value_name = "STEP", value_parser = clap::value_parser!(u8).range(1..=100))]
    split_step: Option<u8>,

    /// The most that arrays may take of each device's memory, such as 2GiB [default: all]
    #[arg(long, global = true, value_name = "SIZE")]
    device_memory: Option<Bytes>,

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
            Some(workload) => workload.hand_to(&self.options),
            None => Compared::parse_from(QUICK_RUN).hand_to(&self.options),
        }
    }
}

impl Handler for Options {
    /// Compares at each size. Whatever is found before a failure is still reported.
    fn handle<A: WorkloadArgs>(&self, args: &A) -> Result<()> {
        let resize = |sizes: &Sizes| {
            sizes
                .iter()
                .map(|size| args.resized(size))
                .collect::<Result<Vec<_>>>()
        };
        let resized = self.sizes.as_ref().map(resize).transpose()?;
        let inputs = resized.as_deref().unwrap_or(std::slice::from_ref(args));
        let mut trials = TrialFile::open(&self.output)?;
        let split = Split::either(args.split()?, self.split.as_ref())?;
        let (list, split) = DeviceList::for_ranks(args.ranks(), self.devices.as_ref(), split)?;
        let devices = list.as_ref().map(DeviceList::count).or(args.ranks());
        let mut splits = self
            .split_step
            .map(|step| splits::sweep(step, devices.unwrap_or(2)))
            .transpose()?
            .unwrap_or_default();
        splits.extend(split);
        let track = Track::open(list.as_ref(), splits.first(), self.device_memory)?;
        let mut tracks: Vec<_> = splits
            .iter()
            .map(|split| track.with_split(split))
            .collect::<Result<_>>()?;
        if tracks.is_empty() {
            tracks.push(track.clone());
        }

        let (mut comparisons, mut seen) = (Vec::new(), BTreeSet::new());
        let outcome = inputs.iter().try_for_each(|input| {
            let workload = input.load()?;
            // Two sizes can round to one input.
            if !seen.insert(workload.problem().input) {
                return Ok(());
            }
            for &variant in BTreeSet::from_iter(&self.variants) {
                let first = comparisons.len();
                for track in &tracks {
                    let race = Race::new(&workload, variant, track, &mut trials);
                    comparisons.push(race.run(&self.backends(), self.runs.map(NonZeroUsize::get))?);
                }
                let report = match &comparisons[first..] {
                    [one] => one.to_string(),
                    swept => splits::summary(&splits, swept),
                };
                if !self.json {
                    writeln!(
                        io::stdout(),
                        "{}{report}",
                        if first == 0 { "" } else { "\n" }
                    )?;
                }
            }
            Ok(())
        });
        self.conclude(&track, &comparisons)?;
        outcome
    }
}

impl Options {
    fn backends(&self) -> Vec<Backend> {
        // No split changes the CPU's time.
        let usual = |backend| backend != Backend::Cpu || self.split_step.is_none();
        let wanted = |&backend: &Backend| {
            if self.backends.is_empty() {
                usual(backend)
            } else {
                self.backends.contains(&backend)
            }
        };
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
