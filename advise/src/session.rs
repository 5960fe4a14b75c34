//! Decides which runs of the program to make, and makes them.

use std::{
    collections::hash_map::RandomState,
    ffi::OsString,
    fs,
    hash::BuildHasher,
    io::{self, BufWriter, Seek},
    num::NonZeroU32,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use copycost_common::Profile;
use copycost_model::placement::{AccessCosts, BufferPlace, KernelTime, Placement, Room};
use copycost_recording::{
    self as recording, Event, MOST_CALLS, Plan, Process, Tracing, monotonic_nanoseconds,
};
use copycost_trace::traffic::Traffic;

use crate::{
    analysis::{Evidence, Verdict},
    launch::{Injection, Supervisor, command},
    rates::Rates,
    site::Symbolizer,
    stored::{Conditions, Ending, Line, Outcome, Prediction, Recording, Writer, for_each_line},
    tracing::TracedRun,
};

const MOST_TRIALS: usize = 4;
/// The latency of a small copy differs by a tenth or more from one process to the next. So where that is what a trial
/// measures, and the program is short, the quickest of several runs counts.
const TRIAL_REPEATS: usize = 3;
/// A program that takes longer than this runs each trial once.
pub const SHORT_SECONDS: f64 = 10.0;
/// Two timing runs, one that hashes, one with the remedies, one that traces, the zero-copy trials, and two that check those.
pub const MOST_RUNS: usize = 7 + MOST_TRIALS;
/// With the trials' repeats, and a third timing run.
pub const MOST_SHORT_RUNS: usize = 8 + TRIAL_REPEATS * MOST_TRIALS;

/// A rerun may take this many times as long as the first run, and `EXTRA_TIME` more.
const MOST_SLOWDOWN: f64 = 5.0;
const EXTRA_TIME: Duration = Duration::from_secs(10);

const TRACING: Tracing = Tracing {
    queue_bytes: 16 << 20,
    most_blocks: NonZeroU32::new(256),
};

/// How to record a program.
pub struct Session<'a> {
    /// The program and its arguments.
    pub command: &'a [OsString],
    /// The machine that zero-copy is predicted for, to choose which trials to run.
    pub profile: &'a Profile,
    /// Run it only once.
    pub once: bool,
    /// Send its standard output to standard error.
    pub divert_output: bool,
    /// Is told of each rerun before it starts: its number, the most that there can be, and what it is for.
    pub progress: &'a dyn Fn(usize, usize, &str),
}

struct Runs<'a> {
    session: &'a Session<'a>,
    injection: Injection,
    supervisor: Supervisor,
    symbolizer: Symbolizer,
    writer: Writer,
    /// For the processes' own files.
    scratch: PathBuf,
    hash_seed: u64,
    reruns: usize,
}

impl Session<'_> {
    /// Runs the program, and streams its recording to a file. A program that fails still gives a recording.
    pub fn record(&self, injection: Injection, file: &Path) -> Result<Recording> {
        let scratch = tempfile::tempdir()?;
        let command = self
            .command
            .iter()
            .map(|word| word.to_string_lossy().into());
        let mut runs = Runs {
            session: self,
            injection,
            supervisor: Supervisor::new(),
            symbolizer: Symbolizer::default(),
            writer: Writer::create(file, command.collect())?,
            scratch: std::path::absolute(scratch.path())?,
            hash_seed: RandomState::new().hash_one(0),
            reruns: 0,
        };
        runs.run(Conditions {
            hashed: self.once,
            ..Conditions::default()
        })?;
        if runs.evidence().may_have_findings() {
            runs.measure_rates()?;
            if !self.once
                && runs.writer.recording.fault().is_none()
                && let Err(error) = runs.reruns()
            {
                runs.writer
                    .add(Line::Note(format!("The reruns stopped early: {error:#}.")))?;
            }
        }
        runs.writer.finish()
    }
}

impl Runs<'_> {
    fn evidence(&self) -> Evidence<'_> {
        Evidence::of(&self.writer.recording)
    }

    fn is_short(&self) -> bool {
        self.writer.recording.runs[0].seconds() < SHORT_SECONDS
    }

    fn has_clearly_lost(&self) -> bool {
        let runs = &self.writer.recording.runs;
        runs[runs.len() - 1].seconds() > 1.5 * runs[0].seconds()
    }

    fn measure_rates(&mut self) -> Result<()> {
        let first = &self.writer.recording.runs[0];
        let device = first
            .processes
            .iter()
            .find_map(|process| process.devices.first());
        let largest_copy = first.transfers().map(|copy| copy.bytes).max().unwrap_or(0);
        let rates = device
            .context("no device was used")
            .and_then(|device| Rates::measure(&self.injection.driver, &device.pci, largest_copy));
        self.writer.add(match rates {
            Ok(rates) => Line::Rates(rates),
            Err(error) => Line::Note(format!("Pinning and zero-copy were not judged, since the link could not be timed: {error:#}.")),
        })
    }

    fn reruns(&mut self) -> Result<()> {
        let calls = self.writer.recording.runs[0].calls().count();
        ensure!(
            calls <= MOST_CALLS as usize,
            "a program that makes over {MOST_CALLS} calls is run only once"
        );
        let hashed = Conditions::hashing();
        let repeats = self.rerun(hashed.clone(), "hashing the copies")?;
        // Hashing may be what made it too slow. Any other failure would only come again.
        let was_too_slow = self
            .writer
            .recording
            .runs
            .iter()
            .any(|run| run.outcome.ending == Ending::TimedOut);
        if !repeats && !was_too_slow {
            return Ok(());
        }
        if self.evidence().has_remediable_calls() {
            self.rerun(Conditions::with_remedies(), "as under `copycost run`")?;
        }
        if !self.evidence().zero_copy_candidates().is_empty()
            && self.announce("tracing the kernels")
        {
            // A program that cannot be traced only gets more trials.
            for prediction in self.predictions().unwrap_or_default() {
                self.writer.add(Line::Prediction(prediction))?;
            }
        }
        let mapped = self.zero_copy_trials()?;
        if !mapped.is_empty() {
            self.rerun(
                Conditions { mapped, ..hashed },
                "checking the results under zero-copy",
            )?;
            if self.evidence().has_changed_downloads() {
                self.rerun(
                    Conditions::hashing(),
                    "checking whether the results repeat at all",
                )?;
            }
        }
        // Last, so that the files that the program leaves are from a run in which nothing was changed.
        self.rerun(Conditions::default(), "timing it again")
            .map(drop)
    }

    /// Each trial keeps the buffers that have gained so far, so that their savings add up.
    fn zero_copy_trials(&mut self) -> Result<Vec<u64>> {
        let (mut mapped, mut has_baseline) = (Vec::new(), false);
        for buffer in self
            .evidence()
            .zero_copy_candidates()
            .into_iter()
            .take(MOST_TRIALS)
        {
            let purpose = format!(
                "mapping the buffer from {}",
                self.evidence().site(buffer).place
            );
            let is_repeated = self.is_short() && self.evidence().is_bound_by_latency(buffer);
            if is_repeated && !std::mem::replace(&mut has_baseline, true) {
                self.rerun(Conditions::default(), "timing it again")?;
            }
            mapped.push(buffer);
            for _ in 0..if is_repeated { TRIAL_REPEATS } else { 1 } {
                let conditions = Conditions::mapping(&mapped);
                if !self.rerun(conditions, &purpose)? || self.has_clearly_lost() {
                    break;
                }
            }
            let trials = self.evidence().zero_copy_trials();
            if !trials
                .iter()
                .any(|trial| trial.buffer == buffer && trial.verdict == Verdict::Gains)
            {
                mapped.pop();
            }
        }
        Ok(mapped)
    }

    fn predictions(&mut self) -> Result<Vec<Prediction>> {
        let (mut command, limit) = (
            self.command()?,
            self.time_limit().context("there is no first run")?,
        );
        let run = TracedRun::prepare(&self.injection, &mut command, TRACING)?;
        let ending = self.supervisor.rerun(&mut command, limit)?;
        ensure!(ending == Ending::Exited(0), "the program {ending}");
        let mut file = tempfile::tempfile()?;
        let stacks = run.write(
            self.session.command,
            &mut self.symbolizer,
            BufWriter::new(&file),
        )?;
        file.rewind()?;

        let costs = AccessCosts::of(self.session.profile)?;
        let traffic = Traffic::of(file, costs.caches)?;
        let measured = [KernelTime::of_all(self.evidence().timing.kernel_seconds())];
        let placement = Placement::of(&traffic, &costs, &measured, Room::UNLIMITED);
        let buffers = placement.buffers.iter().zip(&traffic.buffers);
        let known = buffers.filter(|(_, buffer)| buffer.may_be_mapped());
        let prediction = |(place, _): (&BufferPlace, _)| Prediction {
            stack: stacks[&place.name],
            mapping_seconds: place.mapping_seconds,
            copy_seconds: place.copy_seconds,
        };
        Ok(known.map(prediction).collect())
    }

    /// Whether the program did as it did the first time.
    fn rerun(&mut self, conditions: Conditions, purpose: &str) -> Result<bool> {
        if !self.announce(purpose) {
            return Ok(false);
        }
        self.run(conditions)?;
        let runs = &self.writer.recording.runs;
        Ok(runs[runs.len() - 1].repeats(&runs[0]))
    }

    /// Whether another rerun may start.
    fn announce(&mut self, purpose: &str) -> bool {
        if self.supervisor.is_interrupted() {
            return false;
        }
        let most = if self.is_short() {
            MOST_SHORT_RUNS
        } else {
            MOST_RUNS
        };
        self.reruns += 1;
        (self.session.progress)(1 + self.reruns, most, purpose);
        true
    }

    fn command(&self) -> Result<Command> {
        let (program, arguments) = self
            .session
            .command
            .split_first()
            .context("no program is named")?;
        Ok(command(program, arguments))
    }

    /// `None` for the first run.
    fn time_limit(&self) -> Option<Duration> {
        let first = self.writer.recording.runs.first()?;
        Some(Duration::from_secs_f64(MOST_SLOWDOWN * first.seconds()) + EXTRA_TIME)
    }

    fn run(&mut self, conditions: Conditions) -> Result<()> {
        let folder = tempfile::tempdir_in(&self.scratch)?;
        let epoch = monotonic_nanoseconds();
        let plan = Plan {
            recording: Some(recording::Recording {
                folder: folder.path().into(),
                epoch,
                hash_seed: conditions.hashed.then_some(self.hash_seed),
                mapped: conditions.mapped.clone(),
                tracing: None,
            }),
            remedies: conditions.remedies.then_some(self.injection.remedies),
        };
        let mut command = self.command()?;
        self.injection.apply(&mut command, &plan);
        if self.session.divert_output {
            command.stdout(io::stderr());
        }
        let ending = match self.time_limit() {
            Some(limit) => self.supervisor.rerun(&mut command, limit),
            None => self.supervisor.run(&mut command, !self.session.once),
        };
        let ending =
            ending.with_context(|| format!("cannot run {}", command.get_program().display()))?;
        let nanoseconds = monotonic_nanoseconds() - epoch;
        self.writer.add(Line::Run(Outcome {
            conditions,
            nanoseconds,
            ending,
        }))?;
        self.collect(folder.path())
    }

    /// Moves the processes' events into the recording, with each call stack reduced to its site.
    fn collect(&mut self, folder: &Path) -> Result<()> {
        let mut files: Vec<_> = fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<_>>()?;
        files.sort();
        for file in files {
            let mut is_empty = true;
            for_each_line(&file, |line| {
                is_empty = false;
                match serde_json::from_slice(line) {
                    Ok(Event::Stack(stack))
                        if self.writer.recording.sites.contains_key(&stack.id) =>
                    {
                        Ok(())
                    }
                    Ok(Event::Stack(stack)) => {
                        self.writer.add(Line::Site(self.symbolizer.site(&stack)))
                    }
                    Ok(event) => self.writer.add(Line::Event(event)),
                    // The process died as it wrote this line.
                    Err(_) => self.writer.add(Line::Event(Event::Truncated)),
                }
            })?;
            // There was no room even for its first event.
            if is_empty {
                self.writer
                    .add(Line::Event(Event::Process(Process::default())))?;
                self.writer.add(Line::Event(Event::Truncated))?;
            }
        }
        Ok(())
    }
}
