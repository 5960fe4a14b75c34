//! Running a workload under the probe, while a thread drains its records to a file.

mod queue;

use std::{
    collections::HashMap,
    io::Write,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use copycost_common::{
    Backend, Bytes, Devices, Error, Event, Gpu, Kernel, Observer, Runner, Variant, Workload,
};
use copycost_ptx::rewrite;

use crate::file::{Ending, Heading, Writer, count_of};
use queue::{Drain, PROBE, Queue};

/// Runs a workload once under `copy`, checks its answer, and writes its trace to `file`.
pub fn record<W: Workload>(
    workload: &W,
    variant: Option<Variant>,
    devices: &Devices,
    queue: Bytes,
    file: &mut (dyn Write + Send),
) -> Result<()> {
    ensure!(
        devices.gpus().len() == 1,
        "a trace is of one device; --partitions says how many to predict for"
    );
    let heading = Heading {
        workload: W::NAME.into(),
        input: workload.problem().input,
        variant,
        hardware: devices.to_string(),
        simulated: devices.are_simulated(),
    };
    let (sender, events) = mpsc::channel();
    let tracer = Arc::new(Tracer {
        queue: Queue::new(devices, queue)?,
        modules: Mutex::default(),
        sender,
    });
    let (gpu, is_idle) = (&tracer.queue.gpu, &AtomicBool::new(false));
    let (drain, writer) = (tracer.queue.drain(), Writer::new(file, &heading));
    thread::scope(|scope| {
        let draining = scope.spawn(move || write_all(events, drain, is_idle, writer));
        let stop = Stop {
            gpu,
            is_idle,
            sender: &tracer.sender,
        };
        let traced = Devices::observed(gpu, tracer.clone());
        let outcome = Runner::set_up(
            workload,
            variant.unwrap_or_default(),
            Backend::Copy,
            Some(&traced),
        )
        .and_then(|mut runner| runner.run());
        drop(stop);
        let drained = draining.join().expect("draining does not panic");
        outcome?;
        let (writer, seconds) = drained.context("a launch ended without all its records")?;
        let tracing_seconds = (!heading.simulated).then_some(seconds);
        writer
            .finish(&Ending { tracing_seconds })
            .context("cannot write the trace")
    })
}

struct Tracer {
    queue: Queue,
    /// Rewritten modules, by the address of the original.
    modules: Mutex<HashMap<usize, &'static str>>,
    /// `None` is the last.
    sender: Sender<Option<Event>>,
}

// SAFETY: rewriting only adds instructions, which use their own registers and the queue.
unsafe impl Observer for Tracer {
    fn substitute(&self, kernel: &Kernel) -> copycost_common::Result<Kernel> {
        let (mut modules, key) = (self.modules.lock().unwrap(), kernel.ptx().as_ptr().addr());
        if let Some(ptx) = modules.get(&key) {
            return Ok(Kernel::new(kernel.entry(), ptx));
        }
        let rewritten = rewrite(kernel.ptx(), PROBE)
            .map_err(|error| Error::Unsupported(format!("{error:#}")))?;
        let gpu = &self.queue.gpu;
        if gpu.card().simulated {
            // What it cannot run should be said of the user's kernel, and not of the probe's.
            gpu.resident_blocks(kernel, 1)?;
        }
        // A device keeps a module for as long as it is open.
        let ptx = rewritten.leak();
        self.queue.attach(ptx)?;
        modules.insert(key, ptx);
        Ok(Kernel::new(kernel.entry(), ptx))
    }

    fn notice(&self, event: Event) -> copycost_common::Result<()> {
        match event {
            Event::Launched => return self.queue.end_launch(),
            Event::Launch { blocks, .. } if count_of(blocks).is_none() => {
                return Err(Error::Unsupported(
                    "a traced launch has 1 to 2^32 - 1 blocks".into(),
                ));
            }
            // If the thread has gone, so has the device, and the next wait says why.
            event => _ = self.sender.send(Some(event)),
        }
        Ok(())
    }
}

/// Ends the draining thread, even if the workload panics.
struct Stop<'a> {
    gpu: &'a Gpu,
    is_idle: &'a AtomicBool,
    sender: &'a Sender<Option<Event>>,
}

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        // The workload has had any failure already.
        _ = self.gpu.wait();
        self.is_idle.store(true, Ordering::Release);
        _ = self.sender.send(None);
    }
}

/// Also returns the time from the first launch to the last record.
fn write_all<'a>(
    events: Receiver<Option<Event>>,
    mut drain: Drain,
    is_idle: &AtomicBool,
    mut writer: Writer<'a>,
) -> Option<(Writer<'a>, f64)> {
    let (mut start, mut seconds) = (None, 0.0);
    while let Ok(Some(event)) = events.recv() {
        writer.event(&event);
        if let Event::Launch { .. } = event {
            let start = *start.get_or_insert_with(Instant::now);
            let tally = drain.launch(is_idle, |access| writer.access(access))?;
            writer.tally(&tally);
            seconds = start.elapsed().as_secs_f64();
        }
    }
    Some((writer, seconds))
}
