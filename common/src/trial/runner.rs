//! One backend, set up for one workload and ready to be timed.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{
    Record, Summary,
    balance::{Attempt, balance},
};
use crate::{
    device::{Devices, Shares},
    driver::Traffic,
    error::Error,
    memory::{Backend, Memory, Placement},
    workload::{Solver, Timers, Variant, WorkCounters, Workload},
};

/// The most that `--runs` takes, since every sample stays in memory.
pub const MOST_RUNS: u32 = 1_000_000;

/// Warming up lasts this long or this many runs, whichever ends first, and at least one run.
const WARM_UP: (Duration, usize) = (Duration::from_millis(100), 10);

/// About what timing one launch on the device adds to a run.
const KERNEL_CLOCK_SECONDS: f64 = 5e-6;

/// What one verified run measured.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// Wall time, every transfer included; `None` if simulated.
    pub seconds: Option<f64>,
    /// The busiest device's time in kernels, if this run took it.
    pub kernel_seconds: Option<f64>,
    /// What the backend did.
    pub traffic: Traffic,
    /// What the algorithm did.
    pub effort: WorkCounters,
}

/// Runs a workload on one backend, and keeps every sample.
pub struct Runner<'a, W: Workload> {
    workload: &'a W,
    variant: Variant,
    backend: Backend,
    places: Vec<(String, Backend)>,
    devices: Option<Devices>,
    resources: Option<Resources<'a, W>>,
    setup: Duration,
    placement: Vec<Placement>,
    is_warm: bool,
    clocks_kernels: bool,
    warm_ups: Vec<Sample>,
    samples: Vec<Sample>,
    /// Each device's time in kernels, in the last run that took it.
    busy_seconds: Option<Vec<f64>>,
    verified: Option<W::Answer>,
}

/// What a runner holds while it is set up.
struct Resources<'a, W: Workload> {
    solver: Solver<'a, W::Answer>,
    memory: Option<Memory>,
}

impl<'a, W: Workload> Resources<'a, W> {
    fn new(
        workload: &'a W,
        variant: Variant,
        backend: Backend,
        places: &[(String, Backend)],
        devices: Option<&Devices>,
    ) -> Result<Self> {
        if backend == Backend::Cpu {
            return Ok(Self {
                solver: workload.on_cpu(variant)?,
                memory: None,
            });
        }
        ensure!(
            backend != Backend::Hybrid || W::SPLITS_INPUT,
            Error::Unsupported(format!(
                "hybrid is for dijkstra, and {} cannot split its input; --place maps whole arrays",
                W::NAME
            ))
        );
        let devices =
            devices.ok_or_else(|| Error::Unsupported(format!("{backend} needs a GPU")))?;
        let mut memory = Memory::new(backend, devices)?;
        memory.places = places.into();
        Ok(Self {
            solver: workload.on_devices(variant, &memory)?,
            memory: Some(memory),
        })
    }
}

impl<'a, W: Workload> Runner<'a, W> {
    /// Allocates, pins and loads kernels. Every backend but `cpu` needs devices.
    pub fn set_up(
        workload: &'a W,
        variant: Variant,
        backend: Backend,
        devices: Option<&Devices>,
    ) -> Result<Self> {
        Self::set_up_placing(workload, variant, backend, Vec::new(), devices)
    }

    /// As [`set_up`](Self::set_up), but each array that `places` names gets the backend beside it.
    pub fn set_up_placing(
        workload: &'a W,
        variant: Variant,
        backend: Backend,
        places: Vec<(String, Backend)>,
        devices: Option<&Devices>,
    ) -> Result<Self> {
        let start = Instant::now();
        let resources = Resources::new(workload, variant, backend, &places, devices)?;
        let memory = resources.memory.as_ref();
        let mut runner = Self {
            workload,
            variant,
            backend,
            places,
            devices: memory.and(devices).cloned(),
            setup: start.elapsed() + memory.map(Memory::inherited_setup).unwrap_or_default(),
            placement: memory.map(Memory::placements).unwrap_or_default(),
            resources: Some(resources),
            is_warm: false,
            clocks_kernels: true,
            warm_ups: Vec::new(),
            samples: Vec::new(),
            busy_seconds: None,
            verified: None,
        };
        runner.balance()?;
        Ok(runner)
    }

    /// Finds the shares for `--split auto`, as a part of setting up. The simulator keeps no time to go by.
    fn balance(&mut self) -> Result<()> {
        let seeks = |devices: &Devices| {
            devices.seeks_balance && devices.gpus().len() > 1 && !devices.are_simulated()
        };
        let Some(devices) = self.devices.clone().filter(seeks) else {
            return Ok(());
        };
        let found = balance(devices.shares.clone(), |shares| {
            self.set_up_again(&devices, shares)?;
            // The first run on new arrays is cold.
            let [cold, warm] =
                [self.measure()?, self.measure()?].map(|run| run.seconds.unwrap_or_default());
            self.setup += Duration::from_secs_f64(cold + warm);
            Ok(Attempt {
                seconds: warm,
                busy_seconds: self.busy_seconds.clone().unwrap_or_default(),
            })
        })?;
        self.set_up_again(&devices, &found)
    }

    fn set_up_again(&mut self, devices: &Devices, shares: &Shares) -> Result<()> {
        let start = Instant::now();
        self.tear_down();
        let devices = self.devices.insert(devices.clone());
        devices.shares = shares.clone();
        let resources = self.resources.insert(Resources::new(
            self.workload,
            self.variant,
            self.backend,
            &self.places,
            Some(devices),
        )?);
        self.placement = resources
            .memory
            .as_ref()
            .map(Memory::placements)
            .unwrap_or_default();
        self.setup += start.elapsed();
        Ok(())
    }

    /// Frees its memory and pins for others, and keeps its samples. The next run sets up again, off the clock.
    pub fn tear_down(&mut self) {
        (self.resources, self.is_warm) = (None, false);
    }

    /// The backend that it runs.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The names of the arrays that a backend places, which leaves out scratch.
    pub(crate) fn placeable_arrays(&self) -> BTreeSet<&'static str> {
        let placed = self.placement.iter().filter(|one| !one.is_scratch());
        placed.map(|one| Placement::short_name(one.array)).collect()
    }

    /// What setting up took, as if no other backend had pinned the input or loaded the kernels first.
    /// `None` if simulated.
    pub fn setup_seconds(&self) -> Option<f64> {
        (!self.is_simulated()).then_some(self.setup.as_secs_f64())
    }

    /// Runs until caches and clocks are warm, and returns what the last run took.
    /// Does nothing if it is warm already, or simulated and so keeps no time.
    pub fn warm_up(&mut self) -> Result<Option<f64>> {
        self.warm_up_within(WARM_UP.1)
    }

    pub(crate) fn warm_up_within(&mut self, most_runs: usize) -> Result<Option<f64>> {
        if self.is_warm || self.is_simulated() {
            return Ok(None);
        }
        self.clocks_kernels = true;
        let (start, mut runs) = (Instant::now(), Vec::new());
        while runs.is_empty() || (start.elapsed() < WARM_UP.0 && runs.len() < most_runs) {
            runs.push(self.measure()?);
        }
        let last = runs[runs.len() - 1];
        // Where the kernel clock would cost timed runs over 1%, the warm-up's kernel times stand for theirs.
        self.clocks_kernels =
            Some(100.0 * KERNEL_CLOCK_SECONDS * last.traffic.launches as f64) < last.seconds;
        self.is_warm = true;
        self.warm_ups.extend(&runs[runs.len() / 2..]);
        Ok(last.seconds)
    }

    /// Takes one sample. A wrong answer is an error.
    pub fn run(&mut self) -> Result<Sample> {
        let sample = self.measure()?;
        self.samples.push(sample);
        Ok(sample)
    }

    /// The kernels' median time in the warm-up, which stands in where timing them would slow the runs.
    pub fn warm_up_kernel_seconds(&self) -> Option<f64> {
        kernel_times(&self.warm_ups).map(|times| times.median)
    }

    /// The last verified answer.
    pub fn answer(&self) -> Option<&W::Answer> {
        self.verified.as_ref()
    }

    /// Everything measured so far; `None` before the first sample.
    pub fn record(&self) -> Option<Record> {
        let (last, problem) = (self.samples.last()?, self.workload.problem());
        let (kernel_seconds, kernel_seconds_from) =
            [(&self.samples, "timed-runs"), (&self.warm_ups, "warm-up")]
                .into_iter()
                .find_map(|(samples, origin)| Some((kernel_times(samples)?, origin)))
                .unzip();
        let devices = self.devices.as_ref();
        let same_card = devices.is_some_and(Devices::share_a_card);
        let timers = self.median_timers();
        Some(Record {
            version: Record::VERSION,
            workload: W::NAME,
            input: problem.input,
            variant: self.variant,
            backend: self.backend,
            places: self.places.iter().cloned().collect(),
            predictions: Vec::new(),
            devices: devices.map(Devices::names).unwrap_or_default(),
            hardware: devices.map(Devices::to_string),
            split: devices.map(|devices| devices.shares.rounded()),
            split_is_auto: devices.is_some_and(|devices| devices.seeks_balance),
            device_memory_budget: devices.and_then(|devices| devices.gpus()[0].budget()),
            simulated: self.is_simulated(),
            same_card,
            peer_route: (self.backend == Backend::Peer).then_some(if same_card {
                "same-card"
            } else {
                "direct"
            }),
            verified: self.verified.is_some(),
            verification: self.workload.verification(),
            runs: self.samples.len(),
            seconds: Summary::of(self.samples.iter().filter_map(|sample| sample.seconds)),
            kernel_seconds,
            kernel_seconds_from,
            busy_seconds: self.busy_seconds.clone(),
            setup_seconds: self.setup_seconds(),
            timers,
            traffic: last.traffic,
            effort: last.effort,
            placement: self.placement.clone(),
            result: (self.workload).timed_result(self.verified.as_ref()?, timers.as_ref()),
        })
    }

    /// The timers of the run with the median total, or of the slower of the middle two.
    fn median_timers(&self) -> Option<Timers> {
        let timed = self
            .samples
            .iter()
            .filter(|sample| sample.seconds.is_some());
        let mut timers: Vec<_> = timed.filter_map(|sample| sample.effort.timers).collect();
        timers.sort_by_key(|timers| timers.total);
        timers.get(timers.len() / 2).copied()
    }

    fn is_simulated(&self) -> bool {
        self.devices.as_ref().is_some_and(Devices::are_simulated)
    }

    fn measure(&mut self) -> Result<Sample> {
        let Resources { solver, memory } = match &mut self.resources {
            Some(resources) => resources,
            none => none.insert(Resources::new(
                self.workload,
                self.variant,
                self.backend,
                &self.places,
                self.devices.as_ref(),
            )?),
        };
        let memory = memory.as_ref();
        let gpus = memory.map(Memory::gpus).unwrap_or_default();
        let traffic = || memory.map(Memory::traffic).unwrap_or_default();
        memory.inspect(|memory| memory.begin_run());
        if self.clocks_kernels {
            gpus.iter()
                .for_each(|gpu| gpu.device().start_kernel_clock());
        }
        let before = traffic();

        let start = Instant::now();
        let outcome = solver.0.run();
        // Work that a solver leaves queued is still its own.
        let idle = gpus.iter().try_for_each(|gpu| gpu.wait());
        let seconds = start.elapsed().as_secs_f64();

        let busy: Vec<_> = gpus
            .iter()
            .filter_map(|gpu| gpu.device().stop_kernel_clock())
            .collect();
        let kernel_seconds = busy.iter().copied().reduce(f64::max);
        if kernel_seconds.is_some() {
            self.busy_seconds = Some(busy);
        }
        let after = traffic();
        let effort = outcome?;
        idle?;
        let answer = solver.0.take_answer()?;
        ensure!(
            traffic() == after,
            "the answer was not in host memory when the clock stopped"
        );
        memory.map(Memory::poison_device_memory).transpose()?;
        let traffic = after.since(before);
        if self.verified.as_ref() != Some(&answer) {
            self.verified = None;
            self.workload.verify(&answer).with_context(|| {
                format!(
                    "the answer of {} {} cannot be certified",
                    self.variant, self.backend
                )
            })?;
            self.verified = Some(answer);
        }
        Ok(Sample {
            seconds: (!self.is_simulated()).then_some(seconds),
            kernel_seconds,
            traffic,
            effort,
        })
    }
}

fn kernel_times(samples: &[Sample]) -> Option<Summary> {
    Summary::of(samples.iter().filter_map(|sample| sample.kernel_seconds))
}
