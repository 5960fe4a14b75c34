//! A user's own kernels, with a TOML description of their buffers and launches, as a workload.

mod args;
mod argument;
mod buffer;
mod constants;
mod element;
mod launch;
mod names;
mod plan;
mod ptx_file;
mod solver;
mod source;

use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Result, bail, ensure};
use copycost_common::{Error, Memory, Problem, Solver, Variant, Verification, Workload};
use serde_json::{Value, json};

pub use args::JobArgs;
use buffer::Buffer;
use launch::Launch;
#[doc(hidden)]
pub use names::find as find_symbol;
pub use plan::Plan;

/// An output is right if it is the expected one. Where none is given, it must agree with the first run's.
pub struct Job {
    name: String,
    buffers: Vec<Buffer>,
    launches: Vec<Launch>,
    repeat: u32,
    constant_files: Vec<PathBuf>,
    /// Of the description, and of the PTX with its constants' values.
    text_checksum: crc32fast::Hasher,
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
        // SAFETY: by the caller's contract.
        unsafe { Plan::new(ptx_path, path) }?.fill(1)
    }

    /// With every buffer on the device, where a trace sees it.
    pub fn unplaced(mut self) -> Self {
        self.buffers
            .iter_mut()
            .for_each(|buffer| buffer.place = None);
        self
    }

    /// The name and size of each buffer that the backend places: neither scratch nor with a `place`.
    pub fn placeable_buffers(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let placeable = |buffer: &&Buffer| buffer.place.is_none() && !buffer.is_scratch();
        let buffers = self.buffers.iter().filter(placeable);
        buffers.map(|buffer| (buffer.name, buffer.bytes))
    }

    /// The files that its buffers, expected outputs and constants were read from.
    pub fn data_files(&self) -> impl Iterator<Item = &Path> {
        let data = self.buffers.iter().flat_map(Buffer::data);
        let of_constants = self.constant_files.iter().map(PathBuf::as_path);
        data.filter_map(|data| data.source.path())
            .chain(of_constants)
    }

    /// The CRC-32 of its description, its PTX and the items of its files. The description's comments and layout do not count.
    pub fn checksum(&self) -> u32 {
        let mut checksum = self.text_checksum.clone();
        let data = self.buffers.iter().flat_map(Buffer::data);
        for data in data.filter(|data| data.source.path().is_some()) {
            checksum.update(data.items());
        }
        checksum.finalize()
    }

    fn bytes_of(&self, counts: impl Fn(&Buffer) -> bool) -> u64 {
        let counted = self.buffers.iter().filter(|buffer| counts(buffer));
        counted
            .map(|buffer| buffer.bytes as u64)
            .fold(0, u64::saturating_add)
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
        let bytes = self.bytes_of(|_| true);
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
            .try_for_each(|(buffer, (first, later))| buffer.check(first, later))
    }

    fn verification(&self) -> Verification {
        if self.outputs().next().is_none() {
            Verification::None
        } else if self.outputs().all(|buffer| buffer.expected.is_some()) {
            Verification::Independent
        } else {
            Verification::Agreement
        }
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
