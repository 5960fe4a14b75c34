//! `graph summary`: what a graph holds.

use std::io::{self, Write};

use anyhow::Result;
use serde_json::json;

use crate::GraphArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    graph: GraphArgs,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let graph = self.graph.load()?;
        let (vertices, arcs) = (graph.vertices(), graph.arcs());
        let report = if self.json {
            format!("{:#}", json!({ "vertices": vertices, "arcs": arcs }))
        } else {
            format!("{}: {vertices} vertices, {arcs} arcs", self.graph)
        };
        Ok(writeln!(io::stdout(), "{report}")?)
    }
}
