//! Shortest paths as a workload: a loaded graph, its searches and the ways to run them.

use std::io;

use anyhow::{Context, Result, bail};
use copycost_common::{Effort, Memory, Problem, Solver, Variant, Workload};
use copycost_graph::{Graph, GraphArgs, Weight};

use crate::{
    cell::Cell,
    certificate, cpu,
    matrix::{Matrix, Shape},
    report::Report,
    textbook::Textbook,
    tree::{Query, Tree},
    tuned::{Tuned, batch_goal},
};

/// A graph, its adjacency matrix, and the searches to run on it.
pub struct Dijkstra {
    graph: Graph,
    matrix: Box<dyn Searchable>,
    queries: Vec<Query>,
    problem: Problem,
}

impl Dijkstra {
    /// `sources` and `target` are the graph's own ids. No source means the first vertex with an arc.
    pub fn load(input: &GraphArgs, sources: &[u64], target: Option<u64>) -> Result<Self> {
        if let Some(vertices) = input.known_vertices() {
            Matrix::<u32>::check_room(vertices)?;
        }
        let graph = input.load()?;
        refuse_negative_weights(&graph)?;
        let queries = queries(&graph, sources, target)?;
        // The narrowest cells that hold every weight exactly.
        let matrix: Box<dyn Searchable> = match graph.heaviest() {
            Weight::Integer(weight) if weight < u32::NO_ARC.into() => {
                Box::new(Matrix::<u32>::new(&graph)?)
            }
            Weight::Integer(_) => Box::new(Matrix::<u64>::new(&graph)?),
            Weight::Real(_) => Box::new(Matrix::<f64>::new(&graph)?),
        };

        // Other searches are other work, which one cost model does not cover.
        let mut searches = match sources {
            [] => String::new(),
            [source] => format!(" from {source}"),
            [first, others @ ..] => format!(" from {first} and {} more", others.len()),
        };
        searches.extend(target.map(|target| format!(" to {target}")));
        let Shape {
            vertices,
            row_bytes,
            ..
        } = matrix.shape();
        let (name, family) = (format!("{input}{searches}"), input.family() + &searches);
        let problem = Problem::new(name, family, vertices as u64, (vertices * row_bytes) as u64);
        Ok(Self {
            graph,
            matrix,
            queries,
            problem,
        })
    }

    /// One run: every search, with the matrix wherever the first left it.
    fn solver<'a>(&'a self, mut search: Search<'a>) -> Solver<'a, Vec<Tree>> {
        Solver::new(move || {
            let (mut trees, mut total) = (Vec::new(), Effort::default());
            for &query in &self.queries {
                let (tree, effort) = search(query)?;
                trees.push(tree);
                total += effort;
            }
            Ok((trees, total))
        })
    }
}

pub fn refuse_negative_weights(graph: &Graph) -> Result<()> {
    if let Some((from, to, weight)) = graph.first_negative() {
        bail!(
            "the arc from {from} to {to} has the negative weight {weight}, which shortest paths refuse"
        );
    }
    Ok(())
}

/// The index of the vertex that the user named for a `role`.
pub fn index_of(graph: &Graph, role: &str, id: u64) -> Result<u32> {
    let (first, last) = (graph.id_of(0), graph.id_of(graph.vertices() - 1));
    graph
        .index_of(id)
        .with_context(|| format!("the {role} {id} is not a vertex: ids run from {first} to {last}"))
}

fn queries(graph: &Graph, sources: &[u64], target: Option<u64>) -> Result<Vec<Query>> {
    let target = target.map(|id| index_of(graph, "target", id)).transpose()?;
    if sources.is_empty() {
        return Ok(vec![Query {
            source: graph.default_source(),
            target,
        }]);
    }
    sources
        .iter()
        .map(|&id| {
            Ok(Query {
                source: index_of(graph, "source", id)?,
                target,
            })
        })
        .collect()
}

impl Workload for Dijkstra {
    const NAME: &'static str = "dijkstra";

    type Answer = Vec<Tree>;

    fn problem(&self) -> Problem {
        self.problem.clone()
    }

    fn on_cpu(&self, variant: Variant) -> Solver<'_, Vec<Tree>> {
        self.solver(self.matrix.on_cpu(variant, batch_goal(&self.graph)))
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Vec<Tree>>> {
        Ok(self.solver(
            self.matrix
                .on_devices(variant, batch_goal(&self.graph), memory)?,
        ))
    }

    fn verify(&self, trees: &Vec<Tree>) -> Result<()> {
        anyhow::ensure!(
            trees.iter().map(|tree| &tree.query).eq(&self.queries),
            "other searches were run"
        );
        trees
            .iter()
            .try_for_each(|tree| certificate::check(&self.graph, tree))
    }

    fn result(&self, trees: &Vec<Tree>) -> serde_json::Value {
        Report::new(&self.graph, trees).json()
    }

    fn describe(&self, trees: &Vec<Tree>) -> String {
        Report::new(&self.graph, trees).text()
    }

    fn write(&self, trees: &Vec<Tree>, file: &mut dyn io::Write) -> Result<()> {
        Ok(Report::new(&self.graph, trees).write_csv(file)?)
    }
}

type Search<'a> = Box<dyn FnMut(Query) -> copycost_common::Result<(Tree, Effort)> + 'a>;

/// A matrix of any cell type.
trait Searchable {
    fn shape(&self) -> Shape;
    fn on_cpu(&self, variant: Variant, batch_goal: usize) -> Search<'_>;
    fn on_devices(
        &self,
        variant: Variant,
        batch_goal: usize,
        memory: &Memory,
    ) -> Result<Search<'_>>;
}

impl<C: Cell> Searchable for Matrix<C> {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn on_cpu(&self, variant: Variant, batch_goal: usize) -> Search<'_> {
        if variant == Variant::Textbook {
            Box::new(move |query| Ok(cpu::textbook::search(self, query)))
        } else {
            Box::new(move |query| Ok(cpu::tuned::search(self, query, batch_goal)))
        }
    }

    fn on_devices(
        &self,
        variant: Variant,
        batch_goal: usize,
        memory: &Memory,
    ) -> Result<Search<'_>> {
        Ok(if variant == Variant::Textbook {
            let mut textbook = Textbook::new(self, memory)?;
            Box::new(move |query| textbook.search(query))
        } else {
            let mut tuned = Tuned::new(self, memory)?;
            Box::new(move |query| tuned.search(query, batch_goal))
        })
    }
}
