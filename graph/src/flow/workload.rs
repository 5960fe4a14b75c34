//! Maximum flow as a workload: a loaded network, and the ways to solve it.

use std::io;

use anyhow::{Result, bail};
use copycost_common::{Estimate, Memory, Problem, Solver, Variant, Workload};

use super::{
    Terminals, certificate,
    cpu::OnCpu,
    gpu::OnDevices,
    network::{Network, Solution},
    report::Report,
};
use crate::{Graph, GraphArgs, Weights};

/// A graph whose weights are capacities, with a source and a sink.
pub struct Flow {
    graph: Graph,
    network: Network,
    problem: Problem,
}

impl Flow {
    /// Reads or generates the graph, and finds the terminals in it.
    pub fn load(input: &GraphArgs, terminals: Terminals) -> Result<Self> {
        let graph = input.load()?;
        if let Some((from, to, capacity)) = graph.first_negative() {
            bail!("the arc from {from} to {to} has the negative capacity {capacity}");
        }
        Network::check_size(graph.vertices().into(), graph.arcs())?;
        let rows = graph.rows()?;
        let ends = terminals.find(&graph, &rows)?;
        let network = Network::new(&graph, rows, ends);
        let problem = Problem::new(
            format!("{input}{terminals}"),
            format!("{}{terminals}", input.family()),
            graph.vertices().into(),
            network.rows.bytes(),
        );
        Ok(Self {
            graph,
            network,
            problem,
        })
    }

    fn report<'a>(&'a self, solution: &'a Solution) -> Report<'a> {
        Report {
            graph: &self.graph,
            network: &self.network,
            solution,
        }
    }
}

impl Workload for Flow {
    const NAME: &'static str = "flow";

    type Answer = Solution;

    fn problem(&self) -> Problem {
        self.problem.clone()
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, Solution>> {
        Ok(self.network.solver(OnCpu::new(&self.network, variant)?))
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Solution>> {
        let network = &self.network;
        Ok(match &network.rows.weights {
            Weights::Narrow(all) => network.solver(OnDevices::new(network, all, variant, memory)?),
            Weights::Wide(all) => network.solver(OnDevices::new(network, all, variant, memory)?),
            Weights::Real(all) => network.solver(OnDevices::new(network, all, variant, memory)?),
        })
    }

    fn estimate_on_cpu(&self, variant: Variant, estimate: &mut Estimate) {
        super::estimate::on_cpu(&self.network, variant, estimate);
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        super::estimate::on_device(&self.network, variant, estimate);
    }

    fn verify(&self, solution: &Solution) -> Result<()> {
        certificate::check(&self.graph, &self.network, solution)
    }

    fn result(&self, solution: &Solution) -> serde_json::Value {
        self.report(solution).json()
    }

    fn describe(&self, solution: &Solution) -> String {
        format!("{}: {}", self.problem.input, self.report(solution).text())
    }

    fn write(&self, solution: &Solution, file: &mut dyn io::Write) -> Result<()> {
        Ok(self.report(solution).write_csv(file)?)
    }
}
