//! `min-plus` and `all-pairs`, against paths extended an arc at a time from the arcs as they were written.

use std::collections::BTreeMap;

use copycost_common::{Variant, Workload};
use copycost_dijkstra::{
    all_pairs::AllPairs,
    min_plus::{Level, MinPlus},
};
use copycost_graph::GraphArgs;
use proptest::prelude::*;
use tempfile::NamedTempFile;

use crate::graphs::{COPY, CPU, THREE_PEERS, generated, integer_arcs, written};
use crate::setups::{Setup, VARIANTS, every_setup, gpu_setups, seeded};

const GPU_LEVELS: [Level; 4] = [
    Level::Naive,
    Level::Coalesced,
    Level::Registers,
    Level::SharedMemory,
];

const CPU_LEVELS: [Level; 8] = [
    Level::Naive,
    Level::LinearReads,
    Level::IndependentOperations,
    Level::Vectors,
    Level::Registers,
    Level::MoreRegisters,
    Level::Prefetch,
    Level::CacheBlocking,
];

/// From, to and weight, with ids from 1. Every length here is exact in a double.
type Arc = (usize, usize, f64);

type Distances = BTreeMap<(usize, usize), f64>;

struct Case {
    vertices: usize,
    arcs: Vec<Arc>,
    input: GraphArgs,
    _file: Option<NamedTempFile>,
}

impl Case {
    fn written(vertices: usize, arcs: &[Arc]) -> Self {
        let line = |(from, to, weight): &Arc| format!("a {from} {to} {weight}\n");
        let lines: String = arcs.iter().map(line).collect();
        let (input, file) = written(&format!("p sp {vertices} {}\n{lines}", arcs.len()));
        Self {
            vertices,
            arcs: arcs.to_vec(),
            input,
            _file: Some(file),
        }
    }

    fn generated(spec: &str) -> Self {
        let input = generated(spec);
        let graph = input.load().unwrap();
        let as_real = |(from, to, weight)| (from, to, weight as f64);
        Self {
            vertices: graph.vertices() as usize,
            arcs: integer_arcs(&graph).into_iter().map(as_real).collect(),
            input,
            _file: None,
        }
    }

    fn scaled(&self, factor: f64) -> Self {
        let scale = |&(from, to, weight): &Arc| (from, to, weight * factor);
        Self::written(self.vertices, &Vec::from_iter(self.arcs.iter().map(scale)))
    }

    /// The cheapest paths of at most `most_arcs` arcs.
    fn distances(&self, most_arcs: usize) -> Distances {
        let from_source = |source: usize| {
            let mut best = vec![f64::INFINITY; self.vertices + 1];
            best[source] = 0.0;
            for _ in 0..most_arcs {
                let before = best.clone();
                for &(from, to, weight) in &self.arcs {
                    best[to] = best[to].min(before[from] + weight);
                }
                if best == before {
                    break;
                }
            }
            let reached = best
                .into_iter()
                .enumerate()
                .filter(|(_, length)| length.is_finite());
            reached.map(move |(to, length)| ((source, to), length))
        };
        (1..=self.vertices).flat_map(from_source).collect()
    }

    fn assert_two_hops(&self, levels: &[Level], setups: &[Setup], seed: u64) {
        let expected = self.distances(2);
        for &level in levels {
            let workload = MinPlus::load(&self.input, Some(level)).unwrap();
            for setup in setups {
                let (record, csv) = setup.run(&workload, Variant::Tuned, seed);
                assert_eq!(record.result["rung"], level.to_string());
                assert!(distances_in(&csv) == expected, "{level} {setup}");
            }
        }
    }

    fn assert_all_pairs(&self, variants: &[Variant], setups: &[Setup], seed: u64) {
        let expected = self.distances(self.vertices);
        let workload = AllPairs::load(&self.input, None, false).unwrap();
        for setup in setups {
            for &variant in variants {
                let (_, csv) = setup.run(&workload, variant, seed);
                assert!(distances_in(&csv) == expected, "{variant} {setup}");
            }
        }
    }

    /// Following predecessors leads home along real arcs, whose weights add up to the distance.
    fn assert_paths(&self) {
        let workload = AllPairs::load(&self.input, None, false).unwrap();
        let (_, csv) = CPU.run(&workload, Variant::Tuned, 0);
        let (distances, predecessors) = (distances_in(&csv), column_of::<usize>(&csv, 3));
        for (&(source, target), &distance) in &distances {
            let (mut at, mut length) = (target, 0.0);
            for _ in 0..self.vertices {
                let Some(&before) = predecessors.get(&(source, at)) else {
                    break;
                };
                let arcs = self
                    .arcs
                    .iter()
                    .filter(|arc| (arc.0, arc.1) == (before, at));
                length += arcs.map(|arc| arc.2).fold(f64::INFINITY, f64::min);
                at = before;
            }
            assert_eq!((at, length), (source, distance), "to {target}");
        }
    }
}

fn column_of<T: std::str::FromStr>(csv: &str, column: usize) -> BTreeMap<(usize, usize), T> {
    let entry = |row: &str| {
        let fields: Vec<_> = row.split(',').collect();
        let pair = (fields[0].parse().unwrap(), fields[1].parse().unwrap());
        Some((pair, fields[column].parse().ok()?))
    };
    csv.lines().skip(1).filter_map(entry).collect()
}

fn distances_in(csv: &str) -> Distances {
    column_of(csv, 2)
}

#[test]
fn every_level_on_every_setup() {
    let case = Case::generated("complete:19");
    case.assert_two_hops(&GPU_LEVELS, &gpu_setups(), 0);
    case.assert_two_hops(&CPU_LEVELS, &[CPU], 0);
}

#[test]
fn both_variants_of_all_pairs_on_every_setup() {
    Case::generated("random:19:50").assert_all_pairs(&VARIANTS, &every_setup(), 0);
    Case::generated("random:131:500").assert_all_pairs(&[Variant::Tuned], &every_setup(), 1);
}

#[test]
fn sizes_around_tiles_and_blocks() {
    for spec in ["complete:128", "random:129:2000"] {
        let case = Case::generated(spec);
        case.assert_two_hops(&GPU_LEVELS, &[COPY], 2);
        case.assert_two_hops(&CPU_LEVELS, &[CPU], 0);
    }
    // The simulator has a multiprocessor for each tile across, so the rows go out in two bands.
    Case::generated("random:200:2000").assert_two_hops(&GPU_LEVELS[2..], &[COPY], 3);
    let textbook = [Variant::Textbook];
    Case::generated("random:129:400").assert_all_pairs(&textbook, &[THREE_PEERS], 3);

    let case = Case::generated("grid:17");
    case.assert_two_hops(&GPU_LEVELS[2..], &[THREE_PEERS], 4);
    case.assert_two_hops(&CPU_LEVELS, &[CPU], 0);
    case.assert_all_pairs(&[Variant::Tuned], &[THREE_PEERS], 5);
    case.assert_all_pairs(&VARIANTS, &[CPU], 0);
}

#[test]
fn wide_cells_hold_large_integers_and_reals() {
    let narrow = Case::generated("random:140:700");
    for case in [narrow.scaled(1_000_003.0), narrow.scaled(1.0 / 64.0)] {
        case.assert_two_hops(&GPU_LEVELS, &[THREE_PEERS], 6);
        case.assert_two_hops(&CPU_LEVELS, &[CPU], 0);
        case.assert_all_pairs(&[Variant::Tuned], &[THREE_PEERS], 7);
        case.assert_all_pairs(&VARIANTS, &[CPU], 0);
    }
}

#[test]
fn real_sums_that_round_do_not_depend_on_the_split() {
    let case = Case::generated("random:140:500").scaled(0.1);
    let workload = AllPairs::load(&case.input, None, false).unwrap();
    let run = |setup: Setup| setup.run(&workload, Variant::Tuned, 8).1;
    let alone = run(COPY);
    assert!(alone == run(THREE_PEERS));

    let (found, expected) = (distances_in(&alone), case.distances(case.vertices));
    assert!(found.keys().eq(expected.keys()));
    for (found, expected) in found.values().zip(expected.values()) {
        assert!((found - expected).abs() <= 1e-14 * expected);
    }
}

#[test]
fn inputs_that_break_other_tools() {
    let chain = |weights: &[f64]| {
        let arcs = weights
            .iter()
            .zip(1..)
            .map(|(&weight, from)| (from, from + 1, weight));
        Case::written(weights.len() + 1, &Vec::from_iter(arcs))
    };
    let zeros = [
        (1, 2, 0.0),
        (2, 3, 0.0),
        (3, 2, 0.0),
        (3, 4, 6.0),
        (1, 4, 9.0),
    ];
    let cases = [
        chain(&[]),
        chain(&[2000000001.0; 3]),
        // Past what a float holds, and on either side of what a narrow cell does.
        chain(&[16777217.0, 2.0]),
        chain(&[1073741823.0; 2]),
        chain(&[1073741823.0, 1073741824.0]),
        chain(&[2147483647.0]),
        Case::written(4, &zeros),
        Case::written(3, &[(1, 2, 8.0), (1, 2, 3.0), (2, 2, 5.0), (2, 3, 20.0)]),
    ];
    let setups = [THREE_PEERS, CPU];
    for case in cases {
        case.assert_two_hops(&[Level::Naive, Level::Registers], &setups, 9);
        case.assert_all_pairs(&VARIANTS, &setups, 9);
        case.assert_paths();
    }
}

#[test]
fn tuned_crosses_the_link_once_each_way() {
    fn assert_once_each_way(workload: &impl Workload) {
        let (record, _) = COPY.run(workload, Variant::Tuned, 0);
        let moved = [record.traffic.bytes_to_device, record.traffic.bytes_to_host];
        assert_eq!(record.effort.bytes_touched, moved[0] + moved[1]);
        assert_eq!(moved, [256 * 256 * 4; 2]);
    }
    assert_once_each_way(&MinPlus::load(&generated("grid:16"), None).unwrap());
    assert_once_each_way(&AllPairs::load(&generated("grid:16"), None, false).unwrap());
}

fn small_graphs() -> impl Strategy<Value = (usize, Vec<Arc>)> {
    (1_usize..40).prop_flat_map(|vertices| {
        let weight = prop_oneof![0_u32..3, 0_u32..1000].prop_map(f64::from);
        let arcs = prop::collection::vec((1..=vertices, 1..=vertices, weight), 0..4 * vertices);
        (Just(vertices), arcs)
    })
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn random_graphs(
        (vertices, arcs) in small_graphs(),
        setup in prop::sample::select(gpu_setups()),
        seed: u64,
    ) {
        let case = Case::written(vertices, &arcs);
        case.assert_two_hops(&GPU_LEVELS, &[setup], seed);
        case.assert_two_hops(&CPU_LEVELS, &[CPU], 0);
        case.assert_all_pairs(&VARIANTS, &[setup, CPU], seed);
        case.assert_paths();
    }
}
