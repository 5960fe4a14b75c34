//! The command that every workload offers: load, run on one backend, verify, report.

use std::{
    io::{self, Write},
    num::NonZeroU32,
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Result, bail, ensure};

use crate::{
    Backend, Bytes, Contender, DeviceList, Devices, Error, Problem, ProfileArgs, Split, Team,
    Variant, Workload, WorkloadArgs,
    choice::{Choice, set_up_quickest},
    note,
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
    backend: Option<Choice>,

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

    #[command(flatten)]
    profile: ProfileArgs,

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
        self.run_in(None)
    }

    /// Runs it as one of a team, whose first member prints and writes for all.
    pub fn run_in(&self, team: Option<&dyn Team>) -> Result<()> {
        let leads = team.is_none_or(|team| team.index() == 0);
        // Whatever can be refused at once is, before a large input is loaded.
        let check = |path| Output::check(path, self.workload.input_file());
        let output = self.output.as_deref().filter(|_| leads);
        let output = output.map(check).transpose()?;
        let (backend, devices) = self.choose_backend(team, leads)?;
        if let Some(devices) = &devices {
            devices.limit_memory(self.device_memory);
        }
        let is_auto = self.backend == Some(Choice::Auto);
        let profile = is_auto.then(|| self.profile.load()).transpose()?;
        let workload = self.workload.load()?;

        let (mut contender, predictions) = match profile.zip(devices.as_ref()) {
            Some((profile, devices)) => {
                // Whoever names devices wants them used.
                let may_use_cpu = self.devices.is_none() && devices.gpus().len() == 1;
                set_up_quickest(&workload, self.variant, devices, may_use_cpu, &profile)?
            }
            None => (
                Contender::set_up(&workload, self.variant, backend, devices.as_ref())?,
                Vec::new(),
            ),
        };
        if let Some(team) = team {
            let Problem { input, size, .. } = workload.problem();
            let (variant, runs) = (self.variant, self.runs);
            team.agree_on(&format!(
                "{runs} {variant} run(s) of {input} ({size}) on {backend}"
            ))?;
            // Its members cannot each go by their own clocks.
            contender.warm_up_within(1)?;
        } else {
            contender.warm_up()?;
        }
        for _ in 0..self.runs.get() {
            // No clock starts while another member is still checking its answer.
            team.map(|team| team.gather(&[]));
            contender.run()?;
        }
        let (mut record, answer) = contender
            .record()
            .zip(contender.answer())
            .expect("there was a run");
        record.predictions = predictions;
        team.map(|team| team.pool(&mut record)).transpose()?;

        match output {
            Some(output) => output.write(|file| workload.write(answer, file))?,
            // The leader needs the others' parts of the answer.
            None if self.output.is_some() => workload.write(answer, &mut io::sink())?,
            None => {}
        }
        if !leads {
            return Ok(());
        }
        let report = if self.json {
            serde_json::to_string_pretty(&record)?
        } else {
            let description = workload.timed_description(answer, record.timers.as_ref());
            format!("{description}\n\n{record}")
        };
        Ok(writeln!(io::stdout(), "{report}")?)
    }

    fn choose_backend(
        &self,
        team: Option<&dyn Team>,
        leads: bool,
    ) -> Result<(Backend, Option<Devices>)> {
        let split = Split::either(self.workload.split()?, self.split.as_ref())?;
        ensure!(
            team.is_none() || split.is_none(),
            "processes have even shares, so --split cannot be used"
        );
        let backend = match self.backend {
            Some(Choice::Named(backend)) => Some(backend),
            Some(Choice::Auto) if team.is_some() => {
                bail!("the model is of one process, so name a backend in place of auto")
            }
            _ => None,
        };
        if backend == Some(Backend::Cpu) {
            if leads && (self.devices.is_some() || split.is_some()) {
                note!("cpu uses neither --devices nor --split");
            }
            return Ok((Backend::Cpu, None));
        }
        let named = self.devices.as_ref();
        let opened = match team {
            Some(team) => {
                (team.open(named)).map(|devices| (team.backend(backend, &devices), devices))
            }
            None => DeviceList::for_ranks(self.workload.ranks(), named, split)
                .and_then(|(list, split)| Devices::choose(list.as_ref(), split.as_ref()))
                .map(|devices| (backend.unwrap_or(Backend::Copy), devices)),
        };
        match opened {
            Ok((backend, devices)) => Ok((backend, Some(devices))),
            Err(why @ Error::NoGpu(_)) if backend.is_none() && named.is_none() => {
                if leads {
                    note!("{why}; running on cpu");
                }
                Ok((Backend::Cpu, None))
            }
            Err(why @ Error::NoGpu(_)) => {
                bail!("{why}; use --backend cpu, or --devices sim to simulate one")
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
        _ = writeln!(io::stderr(), "error: {error:#}");
    }
    ExitCode::FAILURE
}
