//! A user's own kernels, with a TOML description of their buffers and launches, as a workload.

mod args;
mod buffer;
mod element;
mod launch;
mod ptx_file;
mod solver;

use std::{collections::BTreeMap, io::Write, num::NonZeroU32, path::Path, sync::OnceLock};

use anyhow::{Context, Result, bail, ensure};
use copycost_common::{Error, Memory, Problem, Solver, Variant, Workload, note, read_toml};
use serde::Deserialize;
use serde_json::{Value, json};

pub use args::JobArgs;
use buffer::Buffer;
use launch::Launch;

/// In one run. Each is queued, and timed by events of its own, before any is waited for.
const MOST_LAUNCHES: u64 = 1_000_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    repeat: Option<NonZeroU32>,
    #[serde(default)]
    buffers: BTreeMap<String, buffer::Description>,
    launches: Vec<launch::Description>,
}

/// Nothing knows what its kernels should compute, so an answer counts as right if it agrees with the first.
pub struct Job {
    name: String,
    buffers: Vec<Buffer>,
    launches: Vec<Launch>,
    repeat: u32,
    first_answer: OnceLock<Vec<Vec<u8>>>,
}

impl Job {
    /// As [`new`](Self::new), with the same obligations on the caller.
    #[deprecated = "it lets safe code launch any PTX; use the unsafe `Job::new`"]
    pub fn load(ptx_path: &Path, path: &Path) -> Result<Self> {
        // SAFETY: nothing assures it, which is why this is deprecated.
        unsafe { Self::new(ptx_path, path) }
    }

    /// Reads both files, checks them against each other, and fills the buffers.
    ///
    /// # Safety
    /// The kernels stay within the buffers that they are given. On a real card nothing can check that,
    /// and a stray write can reach any of this process's pinned memory.
    pub unsafe fn new(ptx_path: &Path, path: &Path) -> Result<Self> {
        let (name, description) = (path.display().to_string(), read_toml::<Description>(path)?);
        let repeat = description.repeat.map_or(1, NonZeroU32::get);
        let launch_count = u64::from(repeat) * description.launches.len() as u64;
        ensure!(
            launch_count <= MOST_LAUNCHES,
            "{name}: `repeat = {repeat}` makes {launch_count} launches in a run, and the most is {MOST_LAUNCHES}"
        );
        // Devices keep modules and the names of arrays for as long as they are open.
        let ptx: &str = ptx_file::read(ptx_path)?.leak();
        let kernels = copycost_ptx::kernels(ptx)
            .with_context(|| format!("cannot read {}", ptx_path.display()))?;
        ensure!(!description.launches.is_empty(), "{name} has no launches");

        let folder = path.parent().unwrap_or(path);
        let buffer = |(buffer, description): (String, _)| {
            let buffer = &*buffer.leak();
            Buffer::new(buffer, description, folder)
                .with_context(|| format!("{name}: buffer {buffer}"))
        };
        let buffers: Vec<_> = description
            .buffers
            .into_iter()
            .map(buffer)
            .collect::<Result<_>>()?;
        let launch = |(number, description)| {
            Launch::new(description, ptx, &kernels, &buffers)
                .with_context(|| format!("{name}: launch {number}"))
        };
        let launches: Vec<_> = (1..)
            .zip(description.launches)
            .map(launch)
            .collect::<Result<_>>()?;
        for (index, buffer) in buffers.iter().enumerate() {
            ensure!(
                launches.iter().any(|launch| launch.uses(index)),
                "{name}: no launch uses the buffer {}",
                buffer.name
            );
        }
        if !buffers.iter().any(|buffer| buffer.is_output) {
            note!("no buffer of {name} has `output = true`, so nothing is downloaded or checked");
        }
        Ok(Self {
            name,
            buffers,
            launches,
            repeat,
            first_answer: OnceLock::new(),
        })
    }

    /// With every buffer on the device, where a trace sees it.
    pub fn unplaced(mut self) -> Self {
        self.buffers
            .iter_mut()
            .for_each(|buffer| buffer.place = None);
        self
    }

    /// The files that its buffers were filled from.
    pub fn data_files(&self) -> impl Iterator<Item = &Path> {
        self.buffers
            .iter()
            .filter_map(|buffer| buffer.file.as_deref())
    }

    fn outputs(&self) -> impl Iterator<Item = &Buffer> {
        self.buffers.iter().filter(|buffer| buffer.is_output)
    }
}

impl Workload for Job {
    const NAME: &'static str = "job";

    /// The bytes of each output, in the order of their names.
    type Answer = Vec<Vec<u8>>;

    fn problem(&self) -> Problem {
        let bytes = self
            .buffers
            .iter()
            .map(|buffer| buffer.bytes as u64)
            .fold(0, u64::saturating_add);
        Problem::new(self.name.clone(), self.name.clone(), bytes, bytes)
    }

    fn on_cpu(&self, _: Variant) -> Result<Solver<'_, Self::Answer>> {
        bail!(Error::Unsupported("a job has only kernels".into()))
    }

    fn on_devices(&self, _: Variant, memory: &Memory) -> Result<Solver<'_, Self::Answer>> {
        ensure!(
            memory.gpus().len() == 1,
            Error::Unsupported("a job runs on one device".into())
        );
        solver::solver(self, memory)
    }

    fn verify(&self, answer: &Self::Answer) -> Result<()> {
        let pairs = self
            .first_answer
            .get_or_init(|| answer.clone())
            .iter()
            .zip(answer);
        self.outputs()
            .zip(pairs)
            .try_for_each(|(buffer, (first, later))| buffer.check_against(first, later))
    }

    fn result(&self, answer: &Self::Answer) -> Value {
        let output = |(buffer, contents): (&Buffer, &Vec<u8>)| json!({ "name": buffer.name, "sum": buffer.sum(contents), "crc32": crc32fast::hash(contents) });
        json!({ "outputs": self.outputs().zip(answer).map(output).collect::<Value>() })
    }

    fn describe(&self, answer: &Self::Answer) -> String {
        let sum = |(buffer, contents): (&Buffer, &Vec<u8>)| {
            format!("; {} sums to {}", buffer.name, buffer.sum(contents))
        };
        self.name.clone() + &self.outputs().zip(answer).map(sum).collect::<String>()
    }

    fn write(&self, answer: &Self::Answer, file: &mut dyn Write) -> Result<()> {
        Ok(answer
            .iter()
            .try_for_each(|contents| file.write_all(contents))?)
    }
}
