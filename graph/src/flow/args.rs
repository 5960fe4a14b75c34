//! The flags of `copycost graph flow`.

use std::path::Path;

use anyhow::Result;
use copycost_common::WorkloadArgs;

use super::{Flow, Terminals};
use crate::GraphArgs;

/// Maximum flow and the minimum cut, with weights as capacities
#[derive(clap::Args, Clone, Debug)]
#[command(after_help = "Example:\n  copycost graph flow edges.csv --source 1 --sink 99")]
pub struct Args {
    #[command(flatten)]
    graph: GraphArgs,

    /// Where the flow starts [default: the one that a DIMACS file names]
    #[arg(long, value_name = "ID")]
    source: Option<u64>,

    /// Where the flow ends [default: the one that a DIMACS file names]
    #[arg(long, value_name = "ID", visible_alias = "target")]
    sink: Option<u64>,

    /// From the vertex of highest degree to that of the next highest [default for a generated graph]
    #[arg(long, conflicts_with_all = ["source", "sink"])]
    hubs: bool,
}

impl WorkloadArgs for Args {
    type Workload = Flow;

    fn load(&self) -> Result<Flow> {
        let Self { source, sink, .. } = *self;
        let has_no_other_way = self.graph.path().is_none() && source.or(sink).is_none();
        let terminals = if self.hubs || has_no_other_way {
            Terminals::Hubs
        } else {
            Terminals::Named { source, sink }
        };
        Flow::load(&self.graph, terminals)
    }

    fn input_file(&self) -> Option<&Path> {
        self.graph.path()
    }

    fn resized(&self, vertices: u64) -> Result<Self> {
        Ok(Self {
            graph: self.graph.resized(vertices)?,
            ..*self
        })
    }
}
