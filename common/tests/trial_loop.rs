//! The trial loop, driven by a workload that answers from a script.

use std::{cell::Cell, io};

use anyhow::{Result, ensure};
use copycost_common::{
    Backend, Devices, HostBuffer, Kernel, Memory, Problem, Runner, Solver, TRANSFER, Variant,
    WorkCounters, Workload,
};

const RIGHT: f64 = 42.0;

struct Scripted {
    answers: Vec<f64>,
    input: HostBuffer<u32>,
    kernels: Vec<Kernel>,
    checks: Cell<usize>,
}

impl Scripted {
    /// The last answer repeats.
    fn answering(answers: &[f64]) -> Self {
        let input = HostBuffer::new("input", 100, |items| items.fill(1)).unwrap();
        Self {
            answers: answers.to_vec(),
            input,
            kernels: Vec::new(),
            checks: Cell::new(0),
        }
    }

    fn script(&self) -> impl Iterator<Item = (f64, WorkCounters)> {
        let last = std::iter::repeat(self.answers.last().unwrap());
        self.answers
            .iter()
            .chain(last)
            .map(|&answer| (answer, WorkCounters::default()))
    }
}

impl Workload for Scripted {
    const NAME: &'static str = "scripted";

    type Answer = f64;

    fn problem(&self) -> Problem {
        Problem::new("script".into(), "script".into(), 100, 400)
    }

    fn on_cpu(&self, _: Variant) -> Result<Solver<'_, f64>> {
        let mut script = self.script();
        Ok(Solver::new(move || Ok(script.next().unwrap())))
    }

    fn on_devices(&self, _: Variant, memory: &Memory) -> Result<Solver<'_, f64>> {
        let absent = Kernel::new("unavailable", TRANSFER.ptx());
        assert!(
            memory.load(&absent).is_err(),
            "a workload could not fall back"
        );
        memory.load_all(&self.kernels)?;
        let (mut input, gpu) = (
            memory.input_on(&self.input, &memory.gpus()[0], 0..100)?,
            memory.gpus()[0].clone(),
        );
        let mut script = self.script();
        Ok(Solver::new(move || {
            input.read(&gpu, ..)?;
            Ok(script.next().unwrap())
        }))
    }

    fn verify(&self, answer: &f64) -> Result<()> {
        self.checks.set(self.checks.get() + 1);
        ensure!(*answer == RIGHT, "{answer} is wrong");
        Ok(())
    }

    fn result(&self, answer: &f64) -> serde_json::Value {
        (*answer).into()
    }

    fn describe(&self, answer: &f64) -> String {
        answer.to_string()
    }

    fn write(&self, answer: &f64, file: &mut dyn io::Write) -> Result<()> {
        Ok(write!(file, "{answer}")?)
    }
}

#[test]
fn a_wrong_answer_fails_even_after_right_ones() {
    for wrong in [41.0, f64::NAN] {
        let workload = Scripted::answering(&[RIGHT, RIGHT, wrong]);
        let mut runner = Runner::set_up(&workload, Variant::Tuned, Backend::Cpu, None).unwrap();
        assert!(runner.run().is_ok() && runner.run().is_ok());
        let failure = format!("{:#}", runner.run().unwrap_err());
        assert_eq!(
            failure,
            format!("the answer of tuned cpu cannot be certified: {wrong} is wrong")
        );
        assert!(runner.record().is_none());
    }
}

#[test]
fn warm_ups_are_verified_but_not_counted() {
    let workload = Scripted::answering(&[RIGHT]);
    let mut runner = Runner::set_up(&workload, Variant::Tuned, Backend::Cpu, None).unwrap();
    runner.warm_up().unwrap();
    assert_eq!(
        (workload.checks.get(), runner.record().is_none()),
        (1, true)
    );

    let times: Vec<_> = (0..3)
        .map(|_| runner.run().unwrap().seconds.unwrap())
        .collect();
    assert_eq!(runner.record().unwrap().seconds.unwrap().samples, times);
}

#[test]
fn every_run_pays_for_its_own_upload_and_a_simulated_one_has_no_time() {
    let (workload, devices) = (
        Scripted::answering(&[RIGHT]),
        Devices::simulated(1, "").unwrap(),
    );
    let mut runner =
        Runner::set_up(&workload, Variant::Tuned, Backend::Copy, Some(&devices)).unwrap();
    for _ in 0..2 {
        assert_eq!(runner.run().unwrap().traffic.bytes_to_device, 400);
    }
    let record = runner.record().unwrap();
    assert!(record.simulated);
    assert_eq!(
        (record.seconds, record.kernel_seconds, record.setup_seconds),
        (None, None, None)
    );
}

#[test]
fn tearing_down_frees_everything_and_keeps_the_samples() {
    let (workload, devices) = (
        Scripted::answering(&[RIGHT]),
        Devices::simulated(1, "").unwrap(),
    );
    let mut runner =
        Runner::set_up(&workload, Variant::Tuned, Backend::Copy, Some(&devices)).unwrap();
    runner.run().unwrap();
    assert!(devices.simulated_bytes_in_use() >= Some(800));
    runner.tear_down();
    assert_eq!(devices.simulated_bytes_in_use(), Some(0));
    runner.run().unwrap();
    assert_eq!(runner.record().unwrap().runs, 2);
}

#[test]
fn a_kernel_that_cannot_load_fails_its_own_set_up_only() {
    let (devices, mut workload) = (
        Devices::simulated(2, "").unwrap(),
        Scripted::answering(&[RIGHT]),
    );
    let set_up = |workload: &Scripted| {
        Runner::set_up(workload, Variant::Tuned, Backend::Copy, Some(&devices)).map(drop)
    };
    workload.kernels = vec![TRANSFER, Kernel::new("absent", TRANSFER.ptx())];
    let failure = set_up(&workload).unwrap_err().to_string();
    assert!(failure.contains("absent"), "{failure}");
    workload.kernels.pop();
    set_up(&workload).unwrap();
}
