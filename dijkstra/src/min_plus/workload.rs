//! `copycost dijkstra min-plus`: its flags, and the workload that they load.

use std::io;

use anyhow::{Result, ensure};
use copycost_common::{Estimate, Memory, Problem, Solver, Variant, WorkCounters, Workload};
use copycost_graph::{GraphArgs, GraphFlags, OnGraph, Weight};
use serde_json::{Value, json};

use super::{
    Rung,
    cell::{Cell, Cells},
    check::check,
    cpu, gpu,
    level::Processor::{Cpu, Gpu},
    square::{Loaded, Square},
    table::{Table, length_in},
};
use crate::args::naming_the_graph;

/// The flags of `copycost dijkstra min-plus`.
pub type Args = OnGraph<OwnFlags>;

/// The cheapest path of at most two arcs between every pair of vertices
#[derive(clap::Args, Clone, Debug)]
#[command(
    after_help = "Example:\n  copycost dijkstra min-plus --generate complete:2000 --rung registers"
)]
pub struct OwnFlags {
    /// Which optimisations apply [default: none for textbook, all for tuned]
    #[arg(long, ignore_case = true)]
    rung: Option<Rung>,
}

impl GraphFlags for OwnFlags {
    type Workload = MinPlus;

    fn load(&self, graph: &GraphArgs) -> Result<MinPlus> {
        naming_the_graph(graph, MinPlus::load(graph, self.rung))
    }
}

/// A graph's matrix, to be squared.
pub struct MinPlus {
    input: Loaded,
    rung: Option<Rung>,
    problem: Problem,
}

/// The square, and the rung that computed it.
#[derive(PartialEq)]
pub struct TwoHops {
    table: Table,
    rung: Rung,
}

impl MinPlus {
    /// With no rung, `textbook` runs the lowest and `tuned` the highest.
    pub fn load(graph: &GraphArgs, rung: Option<Rung>) -> Result<Self> {
        let input = Loaded::new(graph, Some(2))?;
        match input.graph.heaviest() {
            Weight::Integer(weight) => ensure!(
                weight < f64::EXACT_BELOW / 2,
                "the weight {weight} is too heavy: sums are exact only for weights below 2^52"
            ),
            Weight::Real(weight) => ensure!(
                (2.0 * weight).is_finite(),
                "the weight {weight:e} is too heavy: two of it overflow a double"
            ),
        }
        let settings = rung.map(|rung| format!(" rung {rung}")).unwrap_or_default();
        Ok(Self {
            problem: input.problem(graph, &settings),
            input,
            rung,
        })
    }
}

fn on_cpu<C: Cell>(square: &Square<C>, rung: Rung) -> Solver<'_, TwoHops> {
    let run = |ladder: &mut cpu::Ladder<C>| {
        ladder.run();
        Ok(WorkCounters::new(1, 0))
    };
    Solver::in_place(cpu::Ladder::new(square, rung), run, move |ladder| {
        let table = Table::take(&mut ladder.result, square.shape);
        Ok(TwoHops { table, rung })
    })
}

fn on_devices<'a, C: Cell>(
    square: &Square<C>,
    rung: Rung,
    memory: &Memory,
) -> Result<Solver<'a, TwoHops>> {
    let (ladder, shape) = (gpu::Ladder::new(square, rung, memory)?, square.shape);
    let run = |ladder: &mut gpu::Ladder<C>| Ok(ladder.run()?);
    Ok(Solver::in_place(ladder, run, move |ladder| {
        let table = Table::take(ladder.result.host_mut(..)?, shape);
        Ok(TwoHops { table, rung })
    }))
}

impl Workload for MinPlus {
    const NAME: &'static str = "min-plus";

    type Answer = TwoHops;

    fn problem(&self) -> Problem {
        self.problem.clone()
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, TwoHops>> {
        let rung = Rung::choose(self.rung, variant, Cpu)?;
        Ok(match &self.input.square {
            Cells::Narrow(square) => on_cpu(square, rung),
            Cells::Wide(square) => on_cpu(square, rung),
        })
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, TwoHops>> {
        let rung = Rung::choose(self.rung, variant, Gpu)?;
        match &self.input.square {
            Cells::Narrow(square) => on_devices(square, rung, memory),
            Cells::Wide(square) => on_devices(square, rung, memory),
        }
    }

    fn estimate_on_cpu(&self, variant: Variant, estimate: &mut Estimate) {
        if let Ok(rung) = Rung::choose(self.rung, variant, Cpu) {
            super::estimate::on_cpu(&self.input, estimate.form(&rung.to_string()));
        }
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        if let Ok(rung) = Rung::choose(self.rung, variant, Gpu) {
            super::estimate::on_device(&self.input, rung, estimate.form(&rung.to_string()));
        }
    }

    fn verify(&self, answer: &TwoHops) -> Result<()> {
        check(&self.input.graph, &answer.table)
    }

    fn result(&self, answer: &TwoHops) -> Value {
        let mut result = json!(answer.table.totals(&self.input.graph));
        result["rung"] = answer.rung.to_string().into();
        result
    }

    fn describe(&self, answer: &TwoHops) -> String {
        let totals = answer.table.totals(&self.input.graph);
        format!("{totals}\nrung     {}", answer.rung)
    }

    /// A row for each pair that has a path.
    fn write(&self, answer: &TwoHops, file: &mut dyn io::Write) -> Result<()> {
        let (graph, mut csv) = (&self.input.graph, csv::Writer::from_writer(file));
        csv.write_record(["from", "to", "distance"])?;
        for from in 0..graph.vertices() {
            let lengths = (0..).zip(answer.table.row(from as usize));
            for (to, length) in lengths.filter(|(_, length)| length.is_finite()) {
                csv.serialize((graph.id_of(from), graph.id_of(to), length_in(graph, length)))?;
            }
        }
        Ok(csv.flush()?)
    }
}
