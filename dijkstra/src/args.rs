//! The flags of `copycost dijkstra`.

use anyhow::{Context, Result};
use copycost_graph::{GraphArgs, GraphFlags, OnGraph};

use crate::{Dijkstra, Layout};

/// The flags of `copycost dijkstra`.
pub type Args = OnGraph<OwnFlags>;

/// Shortest paths from one or more sources
#[derive(clap::Args, Clone, Debug)]
#[command(after_help = "Example:\n  copycost dijkstra roads.gr --source 1 --target 99")]
pub struct OwnFlags {
    /// Where paths start; several (1,41) share one upload [default: the first vertex with an arc]
    #[arg(long = "source", value_name = "ID", value_delimiter = ',')]
    sources: Vec<u64>,

    /// Stop at this vertex, and show the path to it
    #[arg(long, value_name = "ID")]
    target: Option<u64>,

    /// How the graph is stored [default: dense if at least half of all pairs have an arc]
    #[arg(long, value_enum, ignore_case = true)]
    layout: Option<Layout>,
}

impl GraphFlags for OwnFlags {
    type Workload = Dijkstra;

    fn load(&self, graph: &GraphArgs) -> Result<Dijkstra> {
        let loaded = Dijkstra::load(graph, self.layout, &self.sources, self.target);
        naming_the_graph(graph, loaded)
    }
}

/// Puts the graph's name before an error, unless it is one of the graph's own, which have it already.
pub fn naming_the_graph<T>(graph: &GraphArgs, outcome: Result<T>) -> Result<T> {
    outcome.or_else(|error| match error.is::<copycost_graph::Error>() {
        true => Err(error),
        false => Err(error).context(graph.to_string()),
    })
}
