//! The command that every workload offers: load, run on one backend, verify, report.

use std::{
    io::{self, Write},
    num::NonZeroU32,
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;

use crate::{
    Backend, Bytes, Contender, DeviceList, Devices, Error, Split, Variant, Workload, WorkloadArgs,
    output::Output,
};

/// A workload's own flags, and those that all workloads share.
#[derive(clap::Args, Debug)]
#[command(about = None, long_about = None)]
pub struct Command<A: WorkloadArgs> {
    #[command(flatten)]
    workload: A,

    /// Where the data lives [default: copy, or cpu if there is no GPU]
    #[arg(long, ignore_case = true)]
    backend: Option<Backend>,

    /// Which form of the algorithm runs
    #[arg(long, ignore_case = true, default_value_t)]
    variant: Variant,

    /// Cards (0,1), slices by SM count (0:88,0:44) or simulated cards (sim,sim) [default: 0]
    #[arg(long, value_name = "LIST")]
    devices: Option<DeviceList>,

    /// Each device's share of the work in per cent (60,40), or auto [default: even]
    #[arg(long, value_name = "SHARES")]
    split: Option<Split>,

    /// The most that arrays may take of each device's memory, such as 2GiB [default: all]
    #[arg(long, value_name = "SIZE")]
    device_memory: Option<Bytes>,

    /// Timed runs, after a warm-up
    #[arg(long, default_value = "1")]
    runs: NonZeroU32,

    /// Write the whole answer to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl<A: WorkloadArgs> Command<A> {
    /// Runs the workload and prints what it found.
    pub fn run(&self) -> Result<()> {
        // Whatever can be refused at once is, before a large input is loaded.
        let check = |path| Output::check(path, self.workload.input_file());
        let output = self.output.as_deref().map(check).transpose()?;
        let split = Split::either(self.workload.split()?, self.split.as_ref())?;
        let (backend, devices) = self.choose_backend(split.as_ref())?;
        if let Some(devices) = &devices {
            devices.limit_memory(self.device_memory);
        }
        let workload = self.workload.load()?;

        let mut contender = Contender::set_up(&workload, self.variant, backend, devices.as_ref())?;
        contender.warm_up()?;
        for _ in 0..self.runs.get() {
            contender.run()?;
        }
        let (record, answer) = contender
            .record()
            .zip(contender.answer())
            .expect("there was a run");

        if let Some(output) = output {
            output.write(|file| workload.write(answer, file))?;
        }
        let report = if self.json {
            serde_json::to_string_pretty(&record)?
        } else {
            format!("{}\n\n{record}", workload.describe(answer))
        };
        Ok(writeln!(io::stdout(), "{report}")?)
    }

    fn choose_backend(&self, split: Option<&Split>) -> Result<(Backend, Option<Devices>)> {
        if self.backend == Some(Backend::Cpu) {
            if self.devices.is_some() || split.is_some() {
                eprintln!("note: cpu uses neither --devices nor --split");
            }
            return Ok((Backend::Cpu, None));
        }
        match Devices::choose(self.devices.as_ref(), split) {
            Ok(devices) => Ok((self.backend.unwrap_or(Backend::Copy), Some(devices))),
            Err(why @ Error::NoGpu(_)) if self.backend.is_none() && self.devices.is_none() => {
                eprintln!("note: {why}; running on cpu");
                Ok((Backend::Cpu, None))
            }
            Err(why @ Error::NoGpu(_)) => {
                anyhow::bail!("{why}; use --backend cpu, or --devices sim to simulate one")
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// Ends a program: a failure becomes one line on standard error.
pub fn exit_status(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    // A reader that has seen enough, such as `head`, needs no message.
    if error.downcast_ref().map(io::Error::kind) != Some(io::ErrorKind::BrokenPipe) {
        eprintln!("error: {error:#}");
    }
    ExitCode::FAILURE
}
