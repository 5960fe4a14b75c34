//! Ways to make a graph, and to see what is in it.

use std::io::Write;

use copycost_graph::{Error, Graph, GraphArgs, Weight};
use flate2::{Compression, write::GzEncoder};

/// The ids at both ends, and the weight.
pub type Arc = (u64, u64, Weight);

fn parse_as<A: clap::Args>(arguments: &[&str]) -> Result<A, clap::Error> {
    let command = A::augment_args(clap::Command::new("test").no_binary_name(true));
    A::from_arg_matches(&command.try_get_matches_from(arguments)?)
}

/// Parses `arguments` as a command that takes a graph would.
pub fn parse(arguments: &[&str]) -> Result<GraphArgs, clap::Error> {
    parse_as(arguments)
}

pub fn load_file(name: &str, bytes: impl AsRef<[u8]>, flags: &[&str]) -> Result<Graph, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    parse(&[&[path.to_str().unwrap()], flags].concat())
        .unwrap()
        .load()
}

/// Loads a file whose lines are written with ` / ` between them.
pub fn try_load(text: &str, flags: &[&str]) -> Result<Graph, Error> {
    load_file("input", text.replace(" / ", "\n"), flags)
}

pub fn load(text: &str) -> Graph {
    try_load(text, &[]).unwrap()
}

pub fn generate_undirected(spec: &str) -> Graph {
    let args = parse(&["--generate", spec, "--undirected"]).unwrap();
    args.load().unwrap()
}

pub fn generate(spec: &str, seed: u64) -> Graph {
    GraphArgs::generated(spec, seed).unwrap().load().unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn arcs_from(graph: &Graph, from: u32) -> Vec<Arc> {
    let mut arcs = Vec::new();
    graph.for_each_arc(from, |to, weight| {
        arcs.push((graph.id_of(from), graph.id_of(to), weight))
    });
    arcs
}

pub fn arcs(graph: &Graph) -> Vec<Arc> {
    (0..graph.vertices())
        .flat_map(|from| arcs_from(graph, from))
        .collect()
}

/// The arcs of a graph with integer weights, in ascending order.
pub fn sorted_arcs(graph: &Graph) -> Vec<(u64, u64, u64)> {
    let exact = |(from, to, weight)| match weight {
        Weight::Integer(weight) => (from, to, weight),
        Weight::Real(weight) => panic!("the weight {weight} is real"),
    };
    let mut arcs: Vec<_> = arcs(graph).into_iter().map(exact).collect();
    arcs.sort_unstable();
    arcs
}

/// The arcs and their reverses, loops once, in ascending order.
pub fn mirrored(arcs: &[(u64, u64, u64)]) -> Vec<(u64, u64, u64)> {
    let reverses = arcs
        .iter()
        .filter(|(from, to, _)| from != to)
        .map(|&(from, to, weight)| (to, from, weight));
    let mut both: Vec<_> = reverses.chain(arcs.iter().copied()).collect();
    both.sort_unstable();
    both
}

/// Asserts that a file is refused in one line, which gives the place and the cause.
#[track_caller]
pub fn assert_refused_as(name: &str, text: &str, line: u64, cause: &str) {
    let outcome = load_file(name, text.replace(" / ", "\n"), &[]);
    let message = outcome.unwrap_err().to_string();
    assert!(
        message.contains(&format!("{name}, line {line}: ")),
        "{message}"
    );
    assert!(message.contains(cause), "{message}");
    assert!(!message.contains(char::is_control), "{message:?}");
}

#[track_caller]
pub fn assert_refused(text: &str, line: u64, cause: &str) {
    assert_refused_as("input", text, line, cause);
}

/// Runs a subcommand of `graph`.
pub fn run(arguments: &[&str]) -> anyhow::Result<()> {
    parse_as::<copycost_graph::Commands>(arguments)?.run()
}
