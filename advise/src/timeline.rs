//! A run's calls and device work on tracks, for drawing and for Perfetto.

use std::{collections::BTreeMap, io::Write, ops::Range};

use anyhow::Result;
use copycost_recording::{Action, Direction};
use serde_json::json;

use crate::{
    analysis::{Cost, Evidence},
    site::function_name,
    stored::Recording,
};

/// The run that the advice's figures come from.
pub struct Timeline {
    /// How long it took.
    pub seconds: f64,
    /// Each process's threads, and then its streams.
    pub tracks: Vec<Track>,
}

/// A host thread, or a stream on a device.
pub struct Track {
    /// The process's id.
    pub pid: u32,
    /// The program, with its rank if it has one.
    pub process: String,
    /// Such as `thread 0`.
    pub name: String,
    /// In the order in which their calls returned.
    pub spans: Vec<Span>,
}

/// A call on the host, or its work on the device.
pub struct Span {
    /// The driver function or the kernel.
    pub name: String,
    /// What it does.
    pub category: Category,
    /// From the start of the run.
    pub nanoseconds: Range<u64>,
    /// What it copies, allocates or fills.
    pub bytes: u64,
    /// The user's line, for a copy or an allocation.
    pub site: Option<String>,
}

/// What a span does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, reason = "`name` says")]
pub enum Category {
    Setup,
    Memory,
    Upload,
    Download,
    Kernel,
    Wait,
}

impl Category {
    /// For a legend.
    pub fn name(self) -> &'static str {
        ["set-up", "memory", "upload", "download", "kernel", "wait"][self as usize]
    }

    fn of(action: Action) -> Self {
        match action {
            Action::Setup | Action::Captured => Self::Setup,
            Action::Copy(copy) if copy.direction == Direction::Upload => Self::Upload,
            Action::Copy(copy) if copy.direction == Direction::Download => Self::Download,
            Action::Launch { .. } => Self::Kernel,
            Action::Synchronize => Self::Wait,
            _ => Self::Memory,
        }
    }
}

impl Timeline {
    /// Device tracks have only the work that was timed: no small copies, and a sample of short kernels.
    pub fn of(recording: &Recording) -> Self {
        let evidence = Evidence::of(recording);
        let run = evidence.timing.run;
        let mut tracks = BTreeMap::<_, Vec<_>>::new();
        for cost @ Cost { call, process, .. } in &evidence.timing.costs {
            let span = |name, category, nanoseconds| Span {
                name,
                category,
                nanoseconds,
                bytes: cost.bytes(),
                site: (call.stack != 0).then(|| evidence.site(call.stack).place.clone()),
            };
            let category = Category::of(call.action);
            let on_host = [
                (Category::Wait, cost.waiting()),
                (category, cost.own.clone()),
            ];
            let on_host = on_host.into_iter().filter(|(_, time)| !time.is_empty());
            let thread = tracks.entry((*process, None, call.thread)).or_default();
            thread.extend(
                on_host.map(|(category, time)| span(call.function.to_string(), category, time)),
            );
            if let Some(time) = cost.on_device.clone() {
                let kernel = call
                    .kernel()
                    .and_then(|id| run.processes[*process].kernels.get(&id));
                let name =
                    kernel.map_or_else(|| call.function.to_string(), |name| function_name(name));
                // Each thread's own default stream has the same handle.
                let owner = if call.stream == 2 { call.thread } else { 0 };
                tracks
                    .entry((*process, Some((call.device, call.stream)), owner))
                    .or_default()
                    .push(span(name, category, time));
            }
        }
        let mut streams = BTreeMap::<_, u32>::new();
        let tracks = tracks.into_iter().map(|((index, stream, thread), spans)| {
            let name = match stream {
                None => format!("thread {thread}"),
                Some((device, 1)) => format!("GPU {device} default stream"),
                Some((device, 2)) => format!("GPU {device} stream of thread {thread}"),
                Some((device, _)) => format!(
                    "GPU {device} stream {}",
                    streams
                        .entry(index)
                        .and_modify(|count| *count += 1)
                        .or_insert(1)
                ),
            };
            let process = &run.processes[index].process;
            let rank = process
                .rank
                .map(|rank| format!(" rank {rank}"))
                .unwrap_or_default();
            Track {
                pid: process.pid,
                process: format!("{}{rank}", process.program),
                name,
                spans,
            }
        });
        Self {
            seconds: run.seconds(),
            tracks: tracks.collect(),
        }
    }

    /// Writes Chrome's trace event format, which Perfetto opens.
    pub fn write_perfetto(&self, file: &mut dyn Write) -> Result<()> {
        write!(file, "{{\"traceEvents\":[")?;
        let mut separator = "\n";
        for (
            tid,
            Track {
                pid,
                process,
                name,
                spans,
            },
        ) in (1..).zip(&self.tracks)
        {
            let label = |what, name| json!({"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}});
            let spans = spans.iter().map(|Span { name, category, nanoseconds, bytes, site }| {
                let [start, duration] = [nanoseconds.start, nanoseconds.end - nanoseconds.start].map(|time| time as f64 / 1e3);
                json!({
                    "ph": "X", "name": name, "cat": category.name(), "pid": pid, "tid": tid, "ts": start, "dur": duration,
                    "args": {"bytes": bytes, "site": site},
                })
            });
            for event in [label("process_name", process), label("thread_name", name)]
                .into_iter()
                .chain(spans)
            {
                write!(file, "{}{event}", std::mem::replace(&mut separator, ",\n"))?;
            }
        }
        Ok(writeln!(file, "\n]}}")?)
    }
}
