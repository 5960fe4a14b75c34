//! `copycost dijkstra min-plus`: its flags, and the workload that they load.

use std::io;

use anyhow::{Result, ensure};
use copycost_common::{Estimate, Memory, Problem, Solver, Variant, WorkCounters, Workload};
use copycost_graph::{GraphArgs, GraphFlags, OnGraph, Weight};
use serde_json::{Value, json};

use super::{
    Level,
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
    after_help = "Example:\n  copycost dijkstra min-plus --generate complete:2000 --level registers"
)]
pub struct OwnFlags {
    /// Which optimisations apply [default: none for textbook, all for tuned]
    #[arg(long, visible_alias = "rung", ignore_case = true)]
    level: Option<Level>,
}

impl GraphFlags for OwnFlags {
    type Workload = MinPlus;

    fn load(&self, graph: &GraphArgs) -> Result<MinPlus> {
        naming_the_graph(graph, MinPlus::load(graph, self.level))
    }
}

/// A graph's matrix, to be squared.
pub struct MinPlus {
    input: Loaded,
    level: Option<Level>,
    problem: Problem,
}

/// The square, and the level that computed it.
#[derive(PartialEq)]
pub struct TwoHops {
    table: Table,
    level: Level,
}

impl MinPlus {
    /// With no level, `textbook` runs the lowest and `tuned` the highest.
    pub fn load(graph: &GraphArgs, level: Option<Level>) -> Result<Self> {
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
        let settings = level
            .map(|level| format!(" rung {level}"))
            .unwrap_or_default();
        Ok(Self {
            problem: input.problem(graph, &settings),
            input,
            level,
        })
    }
}

fn on_cpu<C: Cell>(square: &Square<C>, level: Level) -> Solver<'_, TwoHops> {
    let run = |state: &mut cpu::OnCpu<C>| {
        state.run();
        Ok(WorkCounters::new(1, 0))
    };
    Solver::in_place(cpu::OnCpu::new(square, level), run, move |state| {
        let table = Table::take(&mut state.result, square.shape);
        Ok(TwoHops { table, level })
    })
}

fn on_devices<'a, C: Cell>(
    square: &Square<C>,
    level: Level,
    memory: &Memory,
) -> Result<Solver<'a, TwoHops>> {
    let (state, shape) = (gpu::OnDevices::new(square, level, memory)?, square.shape);
    let run = |state: &mut gpu::OnDevices<C>| Ok(state.run()?);
    Ok(Solver::in_place(state, run, move |state| {
        let table = Table::take(state.result.host_mut(..)?, shape);
        Ok(TwoHops { table, level })
    }))
}

impl Workload for MinPlus {
    const NAME: &'static str = "min-plus";

    type Answer = TwoHops;

    fn problem(&self) -> Problem {
        self.problem.clone()
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, TwoHops>> {
        let level = Level::choose(self.level, variant, Cpu)?;
        Ok(match &self.input.square {
            Cells::Narrow(square) => on_cpu(square, level),
            Cells::Wide(square) => on_cpu(square, level),
        })
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, TwoHops>> {
        let level = Level::choose(self.level, variant, Gpu)?;
        match &self.input.square {
            Cells::Narrow(square) => on_devices(square, level, memory),
            Cells::Wide(square) => on_devices(square, level, memory),
        }
    }

    fn estimate_on_cpu(&self, variant: Variant, estimate: &mut Estimate) {
        if let Ok(level) = Level::choose(self.level, variant, Cpu) {
            super::estimate::on_cpu(&self.input, estimate.form(&level.to_string()));
        }
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        if let Ok(level) = Level::choose(self.level, variant, Gpu) {
            super::estimate::on_device(&self.input, level, estimate.form(&level.to_string()));
        }
    }

    fn verify(&self, answer: &TwoHops) -> Result<()> {
        check(&self.input.graph, &answer.table)
    }

    fn result(&self, answer: &TwoHops) -> Value {
        let mut result = json!(answer.table.totals(&self.input.graph));
        result["rung"] = answer.level.to_string().into();
        result
    }

    fn describe(&self, answer: &TwoHops) -> String {
        let totals = answer.table.totals(&self.input.graph);
        format!("{totals}\nrung     {}", answer.level)
    }

    /// A row for each pair that has a path.
    fn write(&self, answer: &TwoHops, file: &mut dyn io::Write) -> Result<()> {
        let (graph, mut csv) = (&self.input.graph, csv::Writer::from_writer(file));
        let cell = |vertex| graph.label_of(vertex).in_cell();
        csv.write_record(["from", "to", "distance"])?;
        for from in 0..graph.vertices() {
            let lengths = (0..).zip(answer.table.row(from as usize));
            for (to, length) in lengths.filter(|(_, length)| length.is_finite()) {
                csv.serialize((cell(from), cell(to), length_in(graph, length)))?;
            }
        }
        Ok(csv.flush()?)
    }
}
