//! The flags of `copycost graph flow`.

use anyhow::Result;

use super::{Flow, Terminals};
use crate::{GraphArgs, GraphFlags, OnGraph};

/// The flags of `copycost graph flow`.
pub type Args = OnGraph<OwnFlags>;

/// Maximum flow and the minimum cut, with weights as capacities
#[derive(clap::Args, Clone, Debug)]
#[command(after_help = "Example:\n  copycost graph flow edges.csv --source 1 --sink 99")]
pub struct OwnFlags {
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

impl GraphFlags for OwnFlags {
    type Workload = Flow;

    fn load(&self, graph: &GraphArgs) -> Result<Flow> {
        let Self { source, sink, hubs } = *self;
        let has_no_other_way = graph.path().is_none() && source.or(sink).is_none();
        let terminals = if hubs || has_no_other_way {
            Terminals::Hubs
        } else {
            Terminals::Named { source, sink }
        };
        Flow::load(graph, terminals)
    }
}
