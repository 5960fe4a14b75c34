//! Adding trials to a file, each as soon as it is taken.

use std::{
    fs::File,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::Trial;

/// Begins every file that we wrote and nobody has saved in another form since.
const HEADER: &str = "version,workload,family,input,size,variant,backend,simulated,same_card,run,seconds,\
    kernel_seconds,setup_seconds,iterations,bytes_touched,launches,waits,copies,bytes_to_device,bytes_to_host,\
    bytes_peer,bytes_within_device,launch_seconds,gpu,split,cuda,cpu,threads,host_bytes";

pub struct TrialFile {
    path: PathBuf,
    /// What must precede the next row, and the file once there has been one.
    lead: String,
    file: Option<File>,
}

impl TrialFile {
    /// Earlier trials in the file are kept. Any other file is refused, and left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        let lead =
            Self::lead(path).with_context(|| format!("cannot add trials to {}", path.display()))?;
        Ok(Self {
            path: path.into(),
            lead,
            file: None,
        })
    }

    fn lead(path: &Path) -> Result<String> {
        let mut present = Vec::new();
        if path.is_file() {
            File::open(path)?.read_to_end(&mut present)?;
        }
        if present.is_empty() {
            return Ok(format!("{HEADER}\n"));
        }
        let rest = present.strip_prefix(HEADER.as_bytes());
        ensure!(
            rest.is_some_and(|rest| matches!(rest.first(), None | Some(b'\r' | b'\n'))),
            "its first line is not the header of a trial file; name another with --output"
        );
        Ok(if present.ends_with(b"\n") { "" } else { "\n" }.into())
    }

    pub fn add(&mut self, trial: Trial) -> Result<()> {
        self.write(trial)
            .with_context(|| format!("cannot add trials to {}", self.path.display()))
    }

    fn write(&mut self, trial: Trial) -> Result<()> {
        let lead = std::mem::take(&mut self.lead).into_bytes();
        let mut row = csv::WriterBuilder::new()
            .has_headers(false)
            .from_writer(lead);
        row.serialize(Trial {
            family: as_text(&trial.family),
            input: as_text(&trial.input),
            ..trial
        })?;
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(File::options().append(true).create(true).open(&self.path)?),
        };
        // One write for the whole row, so that an interrupt leaves no half of one.
        Ok(file.write_all(&row.into_inner()?)?)
    }
}

/// Keeps a spreadsheet from taking a file's name for a formula.
fn as_text(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        "'"
    } else {
        ""
    };
    format!("{guard}{name}")
}
