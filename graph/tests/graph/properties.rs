//! Any graph survives being written and read, and any damage to its file is survived too.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::*;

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
        cases: 128,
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
    fn undirected_adds_the_reverse_of_all_but_loops(sample in samples()) {
        for text in sample.files() {
            let graph = try_load(&text, &["--undirected"]).unwrap();
            prop_assert_eq!(sorted_arcs(&graph), mirrored(&sample.arcs));
        }
    }

    #[test]
    fn a_lost_line_is_noticed(sample in samples(), lost: Index) {
        for text in sample.files() {
            let mut lines: Vec<_> = text.lines().collect();
            lines.remove(lost.index(lines.len()));
            prop_assert!(try_load(&lines.join("\n"), &[]).is_err());
        }
    }

    #[test]
    fn a_changed_byte_gives_a_sound_graph_or_one_line(sample in samples(), at: Index, byte: u8) {
        for text in sample.files() {
            let mut bytes = text.into_bytes();
            *at.get_mut(&mut bytes) = byte;
            match load_file("input", bytes, &[]) {
                Ok(graph) => prop_assert_eq!(graph.arcs(), arcs(&graph).len() as u64),
                Err(error) => {
                    let message = error.to_string();
                    prop_assert!(message.contains("input, line "));
                    prop_assert!(!message.contains(char::is_control));
                }
            }
        }
    }
}
