//! `copycost study`: a paper's experiments or a user's sweeps, as a list of cases that survives an interrupt.

mod figure;
mod outcome;
mod plan;

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use copycost_common::{Error, Output, Survey, note, print, read_text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use outcome::{Outcome, Status};
use plan::Plan;

const VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// A paper (dijkstra, multi-gpu, min-plus, integer-sort, tracing), the cost model's trials (model, held-out), or your own TOML file
    #[arg(value_name = "NAME")]
    name: PathBuf,

    /// The paper's own sizes, in place of quick ones
    #[arg(long)]
    full: bool,

    /// Keep the trials, traces and results here, and resume from them [default: study-NAME]
    #[arg(long, value_name = "FOLDER")]
    output: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The cases that are done.
#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    /// By the machine's first card, and then by the command line.
    results: BTreeMap<String, BTreeMap<String, Value>>,
}

impl Journal {
    fn open(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self {
                version: VERSION,
                results: BTreeMap::new(),
            });
        }
        let journal = serde_json::from_str(&read_text(path)?)
            .ok()
            .filter(|journal: &Self| journal.version == VERSION);
        journal.with_context(|| {
            format!(
                "{} is no study's results of version {VERSION}; name another --output",
                path.display()
            )
        })
    }
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let plan = Plan::find(&self.name)?;
        let name = self
            .name
            .file_stem()
            .unwrap_or_default()
            .display()
            .to_string();
        let folder = self
            .output
            .clone()
            .unwrap_or_else(|| format!("study-{name}").into());
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let path = folder.join("results.json");
        let (mut journal, output) = (Journal::open(&path)?, Output::check(&path, None)?);
        let card = Survey::take().map_or("no GPU".into(), |mut survey| {
            survey.cards.swap_remove(0).name
        });

        let mut statuses = Vec::new();
        for (number, case) in (1..).zip(&plan.cases) {
            let (line, done) = (
                case.line(self.full),
                journal.results.entry(card.clone()).or_default(),
            );
            let earlier = done.get(&line).cloned();
            note!(
                "case {number} of {}{}: {line}",
                plan.cases.len(),
                if earlier.is_some() {
                    ", done before"
                } else {
                    ""
                }
            );
            statuses.push(
                match earlier.map_or_else(|| case.task(self.full, &folder)?.run(&folder), Ok) {
                    Ok(result) => {
                        if done.insert(line, result.clone()).is_none() {
                            output.write(|file| Ok(serde_json::to_writer(file, &journal)?))?;
                        }
                        Status::Done(result)
                    }
                    Err(error) if cannot_run(&error) => Status::Skipped(format!("{error:#}")),
                    Err(error) => Status::Failed(format!("{error:#}")),
                },
            );
        }
        let failures = statuses
            .iter()
            .filter(|status| matches!(status, Status::Failed(_)))
            .count();
        print(
            &Outcome::new(plan, statuses, name, card, self.full),
            self.json,
        )?;
        note!("`copycost report {}` draws it", folder.display());
        ensure!(failures == 0, "{failures} case(s) failed");
        Ok(())
    }
}

/// Whether this machine lacks something. A wrong answer or a faulty kernel is no such thing.
fn cannot_run(error: &anyhow::Error) -> bool {
    let lacks = |cause: &(dyn std::error::Error + 'static)| {
        let of_file = match cause.downcast_ref() {
            Some(copycost_graph::Error::Unreadable { cause, .. }) => Some(cause),
            _ => cause.downcast_ref::<io::Error>(),
        };
        of_file.is_some_and(|error| error.kind() == io::ErrorKind::NotFound)
            || cause
                .downcast_ref()
                .is_some_and(|error| !matches!(error, Error::Device(_)))
    };
    error.chain().any(lacks)
}
