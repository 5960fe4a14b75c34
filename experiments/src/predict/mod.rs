//! `copycost predict`: the cost model, for a program that is not ours.

mod buffers;
mod kernel_times;
mod text;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use copycost_common::{Bytes, ProfileArgs, Topology, print};
use copycost_model::{
    placement::{AccessCosts, KernelTime},
    predict::{Costs, Forecast, Link, Pattern, Program},
};
use copycost_trace::{Analysis, traffic::Traffic};

use crate::Text;

#[derive(clap::Args)]
pub struct Args {
    /// The input, which starts in host memory
    #[arg(long, value_name = "SIZE", required_unless_present = "trace")]
    data: Option<Bytes>,

    /// How much of it a pass reads: a share in per cent, or a size with its unit [default: 100]
    #[arg(long, value_name = "PERCENT|SIZE", value_parser = touched)]
    touched: Option<Touched>,

    /// How many times kernels read that share [default: 1]
    #[arg(long, value_name = "N", value_parser = amount)]
    passes: Option<f64>,

    /// The order of their reads and writes [default: streaming]
    #[arg(long, ignore_case = true)]
    pattern: Option<Pattern>,

    /// The adjacent bytes that a warp asks for at once [default: 128 if streaming, 4 if random]
    #[arg(long, value_name = "SIZE")]
    request: Option<Bytes>,

    /// Kernels launched in a run [default: 1]
    #[arg(long, value_name = "N")]
    launches: Option<u32>,

    /// Times that the host waits for the device in a run
    #[arg(long, value_name = "N", default_value_t = 1)]
    waits: u32,

    /// The result that goes back to the host [default: 0]
    #[arg(long, value_name = "SIZE")]
    written: Option<Bytes>,

    /// All kernels' time in a run, on one device with the data resident [default: 0s]. With --trace, repeat it as KERNEL=TIME to give each its own, and a bare TIME is then the others'
    #[arg(long, value_name = "[KERNEL=]TIME")]
    kernel_time: Vec<KernelTime>,

    /// How many devices share the work evenly
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    devices: u16,

    /// What they send each other in a run [default: 0]
    #[arg(long, value_name = "SIZE")]
    exchange: Option<Bytes>,

    /// A stored trace, from which each buffer gets a place. With a flag that describes another program, only the trace's totals are used
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,

    /// Predict for another link to the host: pcie3, pcie4, pcie5, c2c, or a rate such as 25GB/s [default: the profile's]
    #[arg(long, value_name = "NAME|RATE")]
    link: Option<Link>,

    /// What a link between devices carries in a second [default: as measured, or else as the host's link]
    #[arg(long, value_name = "SIZE", value_parser = rate)]
    peer_link: Option<Bytes>,

    /// Each device's memory [default: the profile's]
    #[arg(long, value_name = "SIZE")]
    device_memory: Option<Bytes>,

    /// The host's memory, which is the most that can be pinned or mapped [default: the profile's]
    #[arg(long, value_name = "SIZE")]
    host_memory: Option<Bytes>,

    /// The data is in huge pages, which are far quicker to pin
    #[arg(long)]
    huge_pages: bool,

    #[command(flatten)]
    profile: ProfileArgs,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy)]
enum Touched {
    Share(f64),
    Size(Bytes),
}

impl Touched {
    fn share_of(self, data_bytes: f64) -> Result<f64> {
        match self {
            Self::Share(share) => Ok(share),
            Self::Size(size) => {
                ensure!(
                    size.count() as f64 <= data_bytes,
                    "--touched {size} is more than the {} of data; --passes counts reading it again",
                    Bytes::from(data_bytes as u64)
                );
                Ok(size.count() as f64 / data_bytes.max(1.0))
            }
        }
    }
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let number = text
        .trim()
        .parse()
        .ok()
        .filter(|number| (0.0..=1e12).contains(number));
    number.ok_or("expected a number from 0 to 10^12")
}

/// A bare number is a share, so a size needs its unit.
fn touched(text: &str) -> Result<Touched, &'static str> {
    let touched = if text.trim().ends_with(char::is_alphabetic) {
        text.parse().ok().map(Touched::Size)
    } else {
        let percent = amount(text.trim_end_matches('%')).ok();
        (percent.filter(|&percent| percent <= 100.0)).map(|percent| Touched::Share(percent / 100.0))
    };
    touched.ok_or("expected a share from 0 to 100, or a size with its unit, such as 64MiB")
}

fn rate(text: &str) -> copycost_common::Result<Bytes> {
    text.trim_end_matches("/s").parse()
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let (profile, program) = (self.profile.load()?, self.program()?);
        profile.warn_unless_of(
            Topology::query()
                .ok()
                .as_ref()
                .map(|topology| &topology.cards[0]),
        );
        let profile = match self.link {
            Some(link) => link.rescale(&profile)?,
            None => profile,
        };
        let mut costs = Costs::of(&profile);
        costs.link = self.link;
        costs.host_bytes = count(self.host_memory).unwrap_or(costs.host_bytes);
        costs.device_bytes = count(self.device_memory).unwrap_or(costs.device_bytes);
        (costs.peer_rate, costs.has_huge_pages) = (count(self.peer_link), self.huge_pages);
        ensure!(
            costs.peer_rate != Some(0.0),
            "--peer-link must be above zero"
        );
        let traffic = match self.trace.as_deref().filter(|_| self.is_as_traced()) {
            Some(path) => Some(Traffic::of_file(path, AccessCosts::of(&profile)?.caches)?),
            None => None,
        };
        let kernel_times = kernel_times::resolve(&self.kernel_time, traffic.as_ref())?;
        let forecast = match &traffic {
            Some(traffic) => Forecast::traced(program, traffic, &kernel_times, &costs),
            None => Forecast::of(program, &costs),
        };
        let forecast = forecast.map_err(|error| {
            anyhow!("{error}; --host-memory and --device-memory describe another machine")
        })?;
        print(&Text(&forecast), self.json)
    }

    /// Whether no flag describes another program than the trace's, on one device.
    fn is_as_traced(&self) -> bool {
        let sizes = [self.data, self.request, self.written, self.exchange];
        let has_others = self.touched.is_some()
            || self.passes.is_some()
            || self.pattern.is_some()
            || self.launches.is_some();
        self.devices == 1 && !has_others && sizes.iter().all(Option::is_none)
    }

    fn program(&self) -> Result<Program> {
        let devices = self.devices.into();
        let trace = self
            .trace
            .as_deref()
            .map(|path| Analysis::of_file(path, devices, None))
            .transpose()?;
        ensure!(
            self.is_as_traced()
                || trace
                    .as_ref()
                    .is_none_or(|trace| trace.sampled_launches == 0),
            "a sampled trace predicts only for one device and the program as it ran; trace it again without --sample"
        );
        let mut program = trace.as_ref().map(Program::traced).unwrap_or_default();
        program.pattern = self.pattern.unwrap_or(program.pattern);
        if trace.is_none() && program.pattern == Pattern::Random {
            program.request_bytes = 4.0;
        }
        // As much of other data is replicated as of the trace's.
        program.extra_upload_bytes *=
            count(self.data).map_or(1.0, |bytes| bytes / program.data_bytes.max(1.0));
        for (field, flag) in [
            (&mut program.data_bytes, count(self.data)),
            (&mut program.passes, self.passes),
            (&mut program.request_bytes, count(self.request)),
            (&mut program.launches, self.launches.map(f64::from)),
            (&mut program.written_bytes, count(self.written)),
            (&mut program.exchanged_bytes, count(self.exchange)),
        ] {
            *field = flag.unwrap_or(*field);
        }
        if let Some(touched) = self.touched {
            program.touched = touched.share_of(program.data_bytes)?;
        }
        (program.waits, program.devices) = (self.waits.into(), devices);
        program.kernel_seconds = self
            .kernel_time
            .iter()
            .fold(0.0, |sum, time| sum + time.seconds);
        ensure!(
            program.request_bytes > 0.0 && self.launches != Some(0),
            "--request and --launches must be above zero"
        );
        ensure!(
            devices > 1 || program.exchanged_bytes == 0.0,
            "--exchange needs two or more --devices"
        );
        Ok(program)
    }
}

fn count(bytes: Option<Bytes>) -> Option<f64> {
    bytes.map(|bytes| bytes.count() as f64)
}
