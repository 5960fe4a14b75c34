//! The two ways to store a graph for searching, and what both offer.

use copycost_common::{Estimate, Memory, Result, Solver, Variant, WorkCounters};
use copycost_graph::Graph;
use serde::Serialize;

use crate::tree::{Query, Tree};

/// How the graph is stored.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// An adjacency matrix
    Dense,
    /// A list of arcs for each vertex
    Sparse,
}

impl Layout {
    /// From half full, a matrix is no larger than the lists, which hold a target beside each weight.
    pub(crate) fn suiting(graph: &Graph) -> Self {
        let vertices = u64::from(graph.vertices());
        if graph.arcs() >= vertices * (vertices - 1) / 2 {
            Self::Dense
        } else {
            Self::Sparse
        }
    }
}

pub type Searches<'a> = Solver<'a, Vec<Tree>>;

/// A graph in some layout, with weights of any type. A run makes every search, and uploads
/// the graph at most once for them all.
pub trait Searchable: Send + Sync {
    fn bytes(&self) -> u64;

    fn on_cpu<'a>(&'a self, variant: Variant, queries: &'a [Query]) -> Searches<'a>;

    fn estimate_on_cpu(&self, variant: Variant, queries: &[Query], estimate: &mut Estimate);

    fn estimate_on_device(&self, variant: Variant, queries: &[Query], estimate: &mut Estimate);

    fn on_devices<'a>(
        &'a self,
        variant: Variant,
        queries: &'a [Query],
        memory: &Memory,
    ) -> Result<Searches<'a>>;
}

/// Runs `search` for each query in turn. The trees are moved out after the run, and `poison` then
/// overwrites whatever `state` still holds of them in host memory.
pub fn one_by_one<'a, State: 'a>(
    queries: &'a [Query],
    state: State,
    search: impl Fn(&mut State, Query) -> Result<(Tree, WorkCounters)> + 'a,
    poison: fn(&mut State) -> Result<()>,
) -> Searches<'a> {
    let run = move |(state, trees): &mut (State, Vec<Tree>)| {
        let mut total = WorkCounters::default();
        trees.clear();
        for &query in queries {
            let (tree, counters) = search(state, query)?;
            trees.push(tree);
            total += counters;
        }
        Ok(total)
    };
    Solver::in_place((state, Vec::new()), run, move |(state, trees)| {
        poison(state)?;
        Ok(std::mem::take(trees))
    })
}

/// For a search on the CPU, which keeps nothing from one query to the next and so has nothing to poison.
pub fn on_cpu<'a, G>(
    queries: &'a [Query],
    graph: &'a G,
    search: fn(&G, Query) -> (Tree, WorkCounters),
) -> Searches<'a> {
    let search = move |_: &mut (), query| Ok(search(graph, query));
    one_by_one(queries, (), search, |_| Ok(()))
}
