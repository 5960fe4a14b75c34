//! A maximal independent set: the one that a greedy walk through the vertices in a seeded order takes.

mod certificate;
mod cpu;
mod estimate;
mod kernels;
mod order;
mod tuned;

use std::io;

use anyhow::Result;
use copycost_common::{Estimate, Memory, Problem, Solver, Variant, WorkCounters, Workload};

use crate::{
    GraphArgs, GraphFlags, OnGraph,
    parts::{merging::Merging, undirected::Undirected},
};
use kernels::textbook::Luby;
use order::{IN, Order};
use tuned::Tuned;

/// The flags of `copycost graph mis`.
pub type Args = OnGraph<OwnFlags>;

/// A maximal independent set, which --seed chooses
#[derive(clap::Args, Clone, Debug)]
#[command(after_help = "Example:\n  copycost graph mis --generate rmat:20 --seed 7")]
pub struct OwnFlags;

impl GraphFlags for OwnFlags {
    type Workload = IndependentSet;

    fn load(&self, graph: &GraphArgs) -> Result<IndependentSet> {
        IndependentSet::load(graph)
    }
}

/// A graph in which to find vertices of which no two are neighbours, and to which none can be added.
pub struct IndependentSet {
    input: Undirected,
    seed: u64,
}

impl IndependentSet {
    /// Reads or generates the graph. Its seed also orders the vertices.
    pub fn load(graph: &GraphArgs) -> Result<Self> {
        Ok(Self {
            input: Undirected::load(graph)?,
            seed: graph.seed(),
        })
    }
}

fn size(members: &[bool]) -> usize {
    members.iter().filter(|&&is_member| is_member).count()
}

impl Workload for IndependentSet {
    const NAME: &'static str = "mis";

    /// For each vertex, whether it is in the set.
    type Answer = Vec<bool>;

    fn problem(&self) -> Problem {
        self.input.problem.clone()
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, Vec<bool>>> {
        let method = match variant {
            Variant::Textbook => cpu::Statuses::textbook,
            _ => cpu::Statuses::tuned,
        };
        Ok(Solver::in_place(
            cpu::Statuses::new(&self.input.neighbours, Order::new(self.seed)),
            move |statuses| Ok(WorkCounters::new(method(statuses), 0)),
            |statuses| Ok(statuses.take_members()),
        ))
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Vec<bool>>> {
        let (neighbours, order) = (&self.input.neighbours, Order::new(self.seed));
        Ok(if variant == Variant::Textbook {
            Solver::in_place(
                Merging::new(Luby(neighbours, order), neighbours, memory)?,
                |merging| Ok(merging.run()?),
                |merging| Ok(merging.take_statuses().map(|status| status == IN).collect()),
            )
        } else {
            Solver::in_place(
                Tuned::new(neighbours, order, memory)?,
                |tuned| Ok(tuned.run()?),
                |tuned| Ok(tuned.take_members()?),
            )
        })
    }

    fn estimate_on_cpu(&self, _: Variant, estimate: &mut Estimate) {
        estimate::on_cpu(&self.input.statistics(), estimate);
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        estimate::on_device(&self.input.statistics(), variant, estimate);
    }

    fn verify(&self, members: &Vec<bool>) -> Result<()> {
        certificate::check(&self.input, Order::new(self.seed), members)
    }

    fn result(&self, members: &Vec<bool>) -> serde_json::Value {
        serde_json::json!({
            "vertices": members.len(),
            "arcs": self.input.graph.arcs(),
            "seed": self.seed,
            "size": size(members),
        })
    }

    fn describe(&self, members: &Vec<bool>) -> String {
        let (vertices, arcs, size) = (members.len(), self.input.graph.arcs(), size(members));
        let share = 100.0 * size as f64 / vertices as f64;
        format!("vertices {vertices}\narcs     {arcs}\nset      {size}, or {share:.1}%")
    }

    fn write(&self, members: &Vec<bool>, file: &mut dyn io::Write) -> Result<()> {
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(["vertex"])?;
        for (vertex, _) in (0..).zip(members).filter(|&(_, &is_member)| is_member) {
            csv.serialize([self.input.graph.label_of(vertex).in_cell()])?;
        }
        Ok(csv.flush()?)
    }
}
