//! The kinds of graph file, and the names that stand for them.

use std::fmt;
use std::path::Path;

use clap::ValueEnum;
use copycost_common::input;

/// A reader takes `Gr` and `Max` alike, and `Snap` and `Csv` alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    /// DIMACS shortest paths, and GTgraph
    #[value(alias = "dimacs", alias = "gtgraph")]
    Gr,
    /// DIMACS maximum flow
    Max,
    /// Matrix Market
    #[value(alias = "mm")]
    Mtx,
    /// METIS adjacency lists
    #[value(alias = "graph", alias = "chaco")]
    Metis,
    /// An edge list with tabs or spaces
    #[value(aliases = ["edges", "edgelist", "el", "tsv"])]
    Snap,
    /// An edge list with commas or semicolons
    Csv,
    /// ECL's binary rows
    Egr,
}

impl Format {
    /// The format that a file's extension names, under any of compression.
    pub fn named_by(path: &Path) -> Option<Self> {
        Self::from_str(&input::extension(path)?, true).ok()
    }

    /// As [`named_by`](Self::named_by), and `.txt`, which says too little to read a file by.
    pub fn to_write(path: &Path) -> Option<Self> {
        let is_text = input::extension(path)? == "txt";
        Self::named_by(path).or(is_text.then_some(Self::Snap))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gr => "a DIMACS .gr file",
            Self::Max => "a DIMACS .max file",
            Self::Mtx => "a Matrix Market file",
            Self::Metis => "a METIS file",
            Self::Snap | Self::Csv => "an edge list",
            Self::Egr => "an .egr file",
        })
    }
}

pub(crate) fn is_gzipped(path: &Path) -> bool {
    input::compression(path) == Some("gz")
}
