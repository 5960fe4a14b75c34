//! The flags of any workload whose input is a graph.

use std::path::Path;

use anyhow::Result;
use copycost_common::{Workload, WorkloadArgs};

use crate::GraphArgs;

/// A graph, and a workload's own flags.
#[derive(clap::Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct OnGraph<Flags: GraphFlags> {
    #[command(flatten)]
    graph: GraphArgs,

    #[command(flatten)]
    flags: Flags,
}

/// What a workload takes besides its graph.
pub trait GraphFlags: clap::Args + Clone {
    /// What they load.
    type Workload: Workload;

    /// Reads or generates the graph, and sets the workload on it.
    fn load(&self, graph: &GraphArgs) -> Result<Self::Workload>;
}

impl<Flags: GraphFlags> WorkloadArgs for OnGraph<Flags> {
    type Workload = Flags::Workload;

    fn load(&self) -> Result<Self::Workload> {
        self.flags.load(&self.graph)
    }

    fn input_file(&self) -> Option<&Path> {
        self.graph.path()
    }

    fn resized(&self, vertices: u64) -> Result<Self> {
        Ok(Self {
            graph: self.graph.resized(vertices)?,
            flags: self.flags.clone(),
        })
    }
}
