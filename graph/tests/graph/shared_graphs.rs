//! Published graphs, which lie beside the repository, against answers from scipy and networkx.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use copycost_graph::{Graph, GraphArgs, Weight};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/graphs");
const FORMATS: [&str; 4] = ["dimacs-gr", "dimacs-max", "gtgraph", "mtx"];

/// The finite distances from the default source, by Bellman and Ford's method with a queue.
fn distances(graph: &Graph) -> Vec<f64> {
    let mut distances = vec![f64::INFINITY; graph.vertices() as usize];
    let mut queued = vec![false; distances.len()];
    let mut queue = VecDeque::from([graph.default_source() as usize]);
    distances[queue[0]] = 0.0;
    while let Some(from) = queue.pop_front() {
        queued[from] = false;
        graph.for_each_arc(from as u32, |to, weight| {
            let to = to as usize;
            let length = match weight {
                Weight::Integer(length) => length as f64,
                Weight::Real(length) => length,
            };
            if distances[from] + length < distances[to] {
                distances[to] = distances[from] + length;
                if !std::mem::replace(&mut queued[to], true) {
                    queue.push_back(to);
                }
            }
        });
    }
    distances.retain(|distance| distance.is_finite());
    distances
}

#[test]
#[ignore = "needs ../shared/graphs"]
fn shared_graphs_have_the_expected_sizes_and_distances() {
    let folder = Path::new(FOLDER);
    let rows: Vec<HashMap<String, String>> = csv::Reader::from_path(folder.join("expected.csv"))
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect();
    for format in FORMATS {
        assert!(
            rows.iter().any(|row| row["format"] == format),
            "no {format} file"
        );
    }
    for row in rows.iter().filter(|row| FORMATS.contains(&&*row["format"])) {
        let graph = GraphArgs::file(folder.join(&row["file"])).load().unwrap();
        let distances = distances(&graph);
        for (column, found) in [
            ("vertices", f64::from(graph.vertices())),
            ("arcs", graph.arcs() as f64),
            ("source", graph.id_of(graph.default_source()) as f64),
            ("reached", distances.len() as f64),
            (
                "max_distance",
                distances.iter().copied().fold(0.0, f64::max),
            ),
            ("distance_sum", distances.iter().sum()),
        ] {
            let expected: f64 = row[column].parse().unwrap();
            assert!(
                (found - expected).abs() < 1e-9,
                "{}: {column} is {found}, not {expected}",
                row["file"]
            );
        }
    }
}
