//! `copycost fit`: the cost model, fitted to saved trials. docs/model.md derives it.

mod contest;
mod curve;
mod growth;
mod least_squares;
mod model;
mod report;
mod series;
mod text;

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};

use crate::trials::Trials;
use report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// A file that `compare` wrote, with three or more sizes
    #[arg(value_name = "TRIALS.csv")]
    trials: PathBuf,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let trials = Trials::read(&self.trials)?;
        let report = Report::of(&trials).with_context(|| self.trials.display().to_string())?;
        let shown = if self.json {
            serde_json::to_string_pretty(&report)?
        } else {
            report.to_string()
        };
        Ok(writeln!(io::stdout(), "{}", shown.trim_end())?)
    }
}
