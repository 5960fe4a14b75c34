//! Trees in the graph's own ids and units: as JSON, as text and as CSV.

use std::io;

use copycost_common::joined;
use copycost_graph::{Graph, Label, Weight};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Layout, cell::Key, tree::Tree};

/// The length of a path, or a sum of them.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum Length {
    Integer(u128),
    Real(f64),
}

impl std::fmt::Display for Length {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Integer(length) => length.fmt(f),
            Self::Real(length) => write!(f, "{length:?}"),
        }
    }
}

#[derive(Serialize)]
struct Findings<'a> {
    source: Label<'a>,
    reached: usize,
    max_distance: Length,
    distance_sum: Length,
    #[serde(flatten)]
    route: Option<Route<'a>>,
}

#[derive(Serialize)]
pub struct Route<'a> {
    pub target: Label<'a>,
    pub distance: Option<Length>,
    pub path: Option<Vec<Label<'a>>>,
}

impl std::fmt::Display for Route<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "target   {}: ", self.target)?;
        let Some((distance, path)) = self.distance.zip(self.path.as_ref()) else {
            return write!(f, "no path");
        };
        // Names can have spaces in them.
        let gap = match self.target {
            Label::Id(_) => " ",
            Label::Name(_) => " > ",
        };
        write!(f, "distance {distance}, path {}", joined(path, gap))
    }
}

pub struct Report<'a> {
    pub graph: &'a Graph,
    pub trees: &'a [Tree],
}

impl Report<'_> {
    /// The first source's findings stand at the top level, and every source's under `sources`.
    pub fn json(&self, layout: Layout) -> Value {
        #[derive(Serialize)]
        struct All<'a> {
            layout: Layout,
            vertices: u32,
            arcs: u64,
            #[serde(flatten)]
            first: Option<&'a Findings<'a>>,
            sources: &'a [Findings<'a>],
        }
        let sources: Vec<_> = self.trees.iter().map(|tree| self.findings(tree)).collect();
        json!(All {
            layout,
            vertices: self.graph.vertices(),
            arcs: self.graph.arcs(),
            first: sources.first(),
            sources: &sources
        })
    }

    pub fn text(&self) -> String {
        let (vertices, arcs) = (self.graph.vertices(), self.graph.arcs());
        let mut lines = vec![format!("graph    vertices {vertices}, arcs {arcs}")];
        for found in self.trees.iter().map(|tree| self.findings(tree)) {
            lines.push(format!(
                "source   {}: reached {}, farthest {}, sum {}",
                found.source, found.reached, found.max_distance, found.distance_sum
            ));
            lines.extend(found.route.map(|route| route.to_string()));
        }
        lines.join("\n")
    }

    /// A row for each vertex and source. What was not reached has no distance.
    pub fn write_csv(&self, file: &mut dyn io::Write) -> csv::Result<()> {
        let mut csv = csv::Writer::from_writer(file);
        csv.write_record(["vertex", "distance", "predecessor", "source"])?;
        let id = |vertex| self.graph.label_of(vertex).in_cell();
        for tree in self.trees {
            for vertex in 0..self.graph.vertices() {
                let distance = tree.distance(vertex).map(|key| self.total([key]));
                csv.serialize((
                    id(vertex),
                    distance,
                    tree.predecessor(vertex).map(id),
                    id(tree.query.source),
                ))?;
            }
        }
        Ok(csv.flush()?)
    }

    fn findings(&self, tree: &Tree) -> Findings<'_> {
        let id = |vertex| self.graph.label_of(vertex);
        let reached = || (0..self.graph.vertices()).filter_map(|vertex| tree.distance(vertex));
        Findings {
            source: id(tree.query.source),
            reached: reached().count(),
            max_distance: self.total(reached().max()),
            distance_sum: self.total(reached()),
            route: tree.query.target.map(|target| Route {
                target: id(target),
                distance: tree.distance(target).map(|key| self.total([key])),
                path: tree
                    .path_to(target)
                    .map(|path| path.into_iter().map(id).collect()),
            }),
        }
    }

    fn total(&self, keys: impl IntoIterator<Item = Key>) -> Length {
        if let Weight::Real(_) = self.graph.heaviest() {
            Length::Real(keys.into_iter().map(f64::from_bits).sum())
        } else {
            Length::Integer(keys.into_iter().map(u128::from).sum())
        }
    }
}
