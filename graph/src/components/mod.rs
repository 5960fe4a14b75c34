//! Connected components, whichever way the arcs point. Each is labelled with its least vertex.

mod certificate;
mod cpu;
mod estimate;
mod kernels;
mod tuned;

use std::io;

use anyhow::Result;
use copycost_common::{Estimate, Memory, Problem, Solver, Variant, WorkCounters, Workload};

use crate::{
    GraphArgs, GraphFlags, OnGraph,
    parts::{merging::Merging, undirected::Undirected},
};
use kernels::textbook::Hooking;
use tuned::Tuned;

/// The flags of `copycost graph components`.
pub type Args = OnGraph<OwnFlags>;

/// Connected components, whichever way the arcs point
#[derive(clap::Args, Clone, Debug)]
#[command(after_help = "Example:\n  copycost graph components edges.csv --output components.csv")]
pub struct OwnFlags;

impl GraphFlags for OwnFlags {
    type Workload = Components;

    fn load(&self, graph: &GraphArgs) -> Result<Components> {
        Components::load(graph)
    }
}

/// A graph whose components are to be found.
pub struct Components(Undirected);

impl Components {
    /// Reads or generates the graph.
    pub fn load(graph: &GraphArgs) -> Result<Self> {
        Undirected::load(graph).map(Self)
    }
}

/// The number of components, and the size of the largest.
fn count_and_largest(labels: &[u32]) -> (usize, u32) {
    let mut sizes = vec![0; labels.len()];
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let count = sizes.iter().filter(|&&size| size > 0).count();
    (count, sizes.into_iter().fold(0, u32::max))
}

impl Workload for Components {
    const NAME: &'static str = "components";

    /// For each vertex, the least of its component.
    type Answer = Vec<u32>;

    fn problem(&self) -> Problem {
        self.0.problem.clone()
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, Vec<u32>>> {
        let method = match variant {
            Variant::Textbook => cpu::Forest::textbook,
            _ => cpu::Forest::tuned,
        };
        Ok(Solver::in_place(
            cpu::Forest::new(&self.0.neighbours),
            move |forest| Ok(WorkCounters::new(method(forest), 0)),
            |forest| Ok(forest.take_labels()),
        ))
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Vec<u32>>> {
        let neighbours = &self.0.neighbours;
        Ok(if variant == Variant::Textbook {
            Solver::in_place(
                Merging::new(Hooking, neighbours, memory)?,
                |merging| Ok(merging.run()?),
                |merging| Ok(merging.take_statuses().collect()),
            )
        } else {
            Solver::in_place(
                Tuned::new(neighbours, memory)?,
                |tuned| Ok(tuned.run()?),
                |tuned| Ok(tuned.labels.take(<[u32]>::to_vec)?),
            )
        })
    }

    fn estimate_on_cpu(&self, variant: Variant, estimate: &mut Estimate) {
        estimate::on_cpu(&self.0.statistics(), variant, estimate);
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        estimate::on_device(&self.0.statistics(), variant, estimate);
    }

    fn verify(&self, labels: &Vec<u32>) -> Result<()> {
        certificate::check(&self.0, labels)
    }

    fn result(&self, labels: &Vec<u32>) -> serde_json::Value {
        let (count, largest) = count_and_largest(labels);
        serde_json::json!({
            "vertices": labels.len(),
            "arcs": self.0.graph.arcs(),
            "components": count,
            "largest_component": largest,
        })
    }

    fn describe(&self, labels: &Vec<u32>) -> String {
        let (vertices, arcs) = (labels.len(), self.0.graph.arcs());
        let (count, largest) = count_and_largest(labels);
        format!(
            "vertices   {vertices}\narcs       {arcs}\ncomponents {count}\nlargest    {largest}"
        )
    }

    fn write(&self, labels: &Vec<u32>, file: &mut dyn io::Write) -> Result<()> {
        let cell = |vertex| self.0.graph.label_of(vertex).in_cell();
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(["vertex", "component"])?;
        for (vertex, &label) in (0..).zip(labels) {
            csv.serialize((cell(vertex), cell(label)))?;
        }
        Ok(csv.flush()?)
    }
}
