//! Adding trials to a file, each as soon as it is taken.

use std::{
    fs::File,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::{FORMULA_STARTS, Trial};

/// Begins every file that we wrote and nobody has saved in another form since.
const HEADER: &str = "version,workload,family,input,size,variant,backend,simulated,same_card,run,seconds,\
    kernel_seconds,setup_seconds,iterations,bytes_touched,launches,waits,copies,bytes_to_device,bytes_to_host,\
    bytes_peer,bytes_within_device,launch_seconds,gpu,split,cuda,cpu,threads,host_bytes";
/// A file that lacks these columns gets rows without them.
const LATER_COLUMNS: &str = ",estimate,timers";

/// A trial file that is open for appending.
pub struct TrialFile {
    path: PathBuf,
    /// The header or line break that must precede the next row.
    lead: String,
    file: Option<File>,
    has_later_columns: bool,
}

impl TrialFile {
    /// Earlier trials in the file are kept. Any other file is refused, and left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        let (lead, has_later_columns) =
            Self::lead(path).with_context(|| format!("cannot add trials to {}", path.display()))?;
        Ok(Self {
            path: path.into(),
            lead,
            file: None,
            has_later_columns,
        })
    }

    fn lead(path: &Path) -> Result<(String, bool)> {
        let mut present = Vec::new();
        if path.is_file() {
            File::open(path)?.read_to_end(&mut present)?;
        }
        if present.is_empty() {
            return Ok((format!("{HEADER}{LATER_COLUMNS}\n"), true));
        }
        let rest = present.strip_prefix(HEADER.as_bytes());
        let after_later = rest.and_then(|rest| rest.strip_prefix(LATER_COLUMNS.as_bytes()));
        ensure!(
            after_later
                .or(rest)
                .is_some_and(|rest| matches!(rest.first(), None | Some(b'\r' | b'\n'))),
            "its first line is not the header of a trial file; name another with --output"
        );
        let lead = if present.ends_with(b"\n") { "" } else { "\n" };
        Ok((lead.into(), after_later.is_some()))
    }

    /// Appends a row at once.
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
            estimate: trial.estimate.filter(|_| self.has_later_columns),
            timers: trial.timers.filter(|_| self.has_later_columns),
            ..trial
        })?;
        let mut row = row.into_inner()?;
        if !self.has_later_columns {
            row.splice(row.len() - ",,\n".len().., *b"\n");
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(File::options().append(true).create(true).open(&self.path)?),
        };
        // One write for the whole row, so that an interrupt leaves no half of one.
        Ok(file.write_all(&row)?)
    }
}

/// Keeps a spreadsheet from taking a file's name for a formula.
fn as_text(name: &str) -> String {
    let guard = if name.starts_with(FORMULA_STARTS) {
        "'"
    } else {
        ""
    };
    format!("{guard}{name}")
}
