//! Any graph survives being written and read, and any damage to its file is survived too.

use std::collections::BTreeMap;

use copycost_graph::Weight;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::*;

const EXTENSIONS: [&str; 6] = ["gr", "mtx", "txt", "csv", "graph", "egr"];

#[derive(Clone, Debug)]
struct Sample {
    vertices: u64,
    arcs: Vec<(u64, u64, u64)>,
}

impl Sample {
    fn files(&self) -> [String; 2] {
        let (vertices, count) = (self.vertices, self.arcs.len());
        let lines = |prefix| -> String {
            self.arcs
                .iter()
                .map(|(from, to, weight)| format!("{prefix}{from} {to} {weight}\n"))
                .collect()
        };
        let banner = "%%MatrixMarket matrix coordinate integer general";
        [
            format!("p sp {vertices} {count}\n{}", lines("a ")),
            format!("{banner}\n{vertices} {vertices} {count}\n{}", lines("")),
        ]
    }

    /// The nearest graph that every format can hold, which has an arc.
    fn simplified(&self) -> Self {
        let edges: BTreeMap<_, _> = (self.arcs.iter().chain(&[(1, self.vertices + 1, 0)]))
            .filter(|(from, to, _)| from != to)
            .map(|&(from, to, weight)| ((from.min(to), from.max(to)), 1 + weight % 1000))
            .collect();
        let edges: Vec<_> = edges
            .into_iter()
            .map(|((a, b), weight)| (a, b, weight))
            .collect();
        Self {
            vertices: self.vertices + 1,
            arcs: mirrored(&edges),
        }
    }

    /// The file that `convert` writes for each extension, except where it refuses.
    fn saved(&self) -> Vec<(&'static str, Vec<u8>)> {
        let [dimacs, _] = self.files();
        let save = |extension| Some((extension, converted(&dimacs, extension).ok()?));
        EXTENSIONS.into_iter().filter_map(save).collect()
    }
}

fn converted(text: &str, extension: &str) -> anyhow::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let [input, output] =
        ["in".into(), format!("out.{extension}")].map(|name| folder.path().join(name));
    std::fs::write(&input, text)?;
    run(&["convert", input.to_str().unwrap(), output.to_str().unwrap()])?;
    Ok(std::fs::read(output)?)
}

/// From crowded graphs, full of loops and parallel arcs, to ones that are mostly isolated vertices.
fn samples() -> impl Strategy<Value = Sample> {
    prop_oneof![1..6_u64, 6..300_u64].prop_flat_map(|vertices| {
        let arc = (
            1..=vertices,
            1..=vertices,
            prop_oneof![0..3_u64, 0..u64::MAX],
        );
        prop::collection::vec(arc, 0..40).prop_map(move |arcs| Sample { vertices, arcs })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_written_graph_reads_back(sample in samples()) {
        let mut expected = sample.arcs.clone();
        expected.sort_unstable();
        for text in sample.files() {
            let graph = load(&text);
            prop_assert_eq!(u64::from(graph.vertices()), sample.vertices);
            prop_assert_eq!(&sorted_arcs(&graph), &expected);
            let first_with_arcs = expected.first().map_or(1, |arc| arc.0);
            prop_assert_eq!(graph.id_of(graph.default_source()), first_with_arcs);
        }
    }

    #[test]
    fn a_converted_graph_reads_back(sample in samples()) {
        let simple = sample.simplified();
        prop_assert_eq!(simple.saved().len(), EXTENSIONS.len());
        for mut sample in [sample, simple] {
            sample.arcs.sort_unstable();
            for (extension, bytes) in sample.saved() {
                let graph = load_file(&format!("input.{extension}"), bytes, &[]).unwrap();
                let shift = u64::from(extension == "egr");
                let shifted = |(from, to, weight)| (from + shift, to + shift, weight);
                let arcs: Vec<_> = sorted_arcs(&graph).into_iter().map(shifted).collect();
                prop_assert_eq!(&arcs, &sample.arcs, "{}", extension);
                if !["txt", "csv"].contains(&extension) {
                    prop_assert_eq!(u64::from(graph.vertices()), sample.vertices);
                }
            }
        }
    }

    #[test]
    fn a_real_weight_keeps_every_bit(weight in prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL) {
        let text = format!("p sp 2 2\na 1 2 {weight:e}\na 2 1 0.5");
        for extension in ["gr", "mtx", "txt", "csv"] {
            let bytes = converted(&text, extension).unwrap();
            let graph = load_file("input", bytes, &[]).unwrap();
            prop_assert_eq!(arcs(&graph)[0], (1, 2, Weight::Real(weight)));
        }
    }

    #[test]
    fn undirected_adds_the_reverse_of_all_but_loops(sample in samples()) {
        for text in sample.files() {
            let graph = try_load(&text, &["--undirected"]).unwrap();
            prop_assert_eq!(sorted_arcs(&graph), mirrored(&sample.arcs));
        }
    }

    #[test]
    fn a_lost_line_is_noticed(sample in samples(), lost: Index) {
        for (text, name) in sample.files().iter().zip(["input.gr", "input.mtx"]) {
            let mut lines: Vec<_> = text.lines().collect();
            lines.remove(lost.index(lines.len()));
            prop_assert!(load_file(name, lines.join("\n"), &[]).is_err());
        }
    }

    #[test]
    fn a_changed_byte_gives_a_sound_graph_or_one_line(sample in samples(), at: Index, byte: u8) {
        for (extension, mut bytes) in sample.simplified().saved() {
            *at.get_mut(&mut bytes) = byte;
            match load_file(&format!("input.{extension}"), bytes, &[]) {
                Ok(graph) => prop_assert_eq!(graph.arcs(), arcs(&graph).len() as u64),
                Err(error) => {
                    let message = error.to_string();
                    prop_assert!(message.contains(", line ") || message.contains(", byte "));
                    prop_assert!(!message.contains(char::is_control));
                }
            }
        }
    }
}
