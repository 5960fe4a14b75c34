//! Shortest paths, against Bellman and Ford's method on the arcs as they were written.

use std::{fmt::Display, ops::Add, str::FromStr};

use copycost_common::{Backend, Variant};
use copycost_dijkstra::Dijkstra;
use copycost_graph::{GraphArgs, Weight};
use copycost_tests::shared_graph;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::setups::{Setup, every_setup, gpu_setups, seeded};

const VARIANTS: [Variant; 2] = [Variant::Textbook, Variant::Tuned];

trait Length:
    Copy + Default + PartialOrd + Add<Output = Self> + FromStr + Display + std::fmt::Debug
{
}
impl Length for u64 {}
impl Length for f64 {}

/// From, to and weight, with ids from 1.
type Arc<L> = (usize, usize, L);

fn bellman_ford<L: Length>(vertices: usize, arcs: &[Arc<L>], source: usize) -> Vec<Option<L>> {
    let mut distances = vec![None; vertices];
    distances[source - 1] = Some(L::default());
    loop {
        let before = distances.clone();
        for &(from, to, weight) in arcs {
            let offer = distances[from - 1].map(|distance| distance + weight);
            if offer.is_some() && (distances[to - 1].is_none() || offer < distances[to - 1]) {
                distances[to - 1] = offer;
            }
        }
        if distances == before {
            return distances;
        }
    }
}

fn load_text(lines: &str, source: usize, target: Option<usize>) -> Dijkstra {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, lines.replace(" / ", "\n")).unwrap();
    Dijkstra::load(
        &GraphArgs::file(file.path()),
        &[source as u64],
        target.map(|id| id as u64),
    )
    .unwrap()
}

fn generated(spec: &str, sources: &[u64], target: Option<u64>) -> Dijkstra {
    Dijkstra::load(&GraphArgs::generated(spec, 1).unwrap(), sources, target).unwrap()
}

fn assert_distances<L: Length>(
    workload: &Dijkstra,
    setups: &[Setup],
    variants: &[Variant],
    seed: u64,
    expected: &[Option<L>],
) {
    for setup in setups {
        for &variant in variants {
            let (_, csv) = setup.run(workload, variant, seed);
            let distance = |row: &str| row.split(',').nth(1).unwrap().parse().ok();
            let distances: Vec<Option<L>> = csv.lines().skip(1).map(distance).collect();
            assert_eq!(distances, expected, "{variant} {setup}");
        }
    }
}

#[test]
fn inputs_that_break_other_tools() {
    let symmetric =
        "%%MatrixMarket matrix coordinate integer symmetric / 3 3 3 / 2 1 4 / 2 2 9 / 3 2 5";
    let cases: [(&str, &[Option<u64>]); 7] = [
        (
            "p sp 6 5 / a 1 2 2000000001 / a 2 3 2000000001 / a 3 4 2000000001 / a 5 6 1 / a 6 2 1",
            &[
                Some(0),
                Some(2000000001),
                Some(4000000002),
                Some(6000000003),
                None,
                None,
            ],
        ),
        (
            "p sp 4 5 / a 1 2 0 / a 2 3 0 / a 3 2 0 / a 3 4 6 / a 1 4 9",
            &[0, 0, 0, 6].map(Some),
        ),
        (
            "p max 3 4 / n 1 s / n 3 t / a 1 2 8 / a 1 2 3 / a 1 2 5 / a 2 3 20",
            &[0, 3, 23].map(Some),
        ),
        (symmetric, &[0, 4, 9].map(Some)),
        (
            &symmetric.replace("symmetric", "general"),
            &[Some(0), None, None],
        ),
        ("p sp 1 0", &[Some(0)]),
        // The weight that a narrow cell would take for "no arc".
        ("p sp 2 1 / a 1 2 4294967295", &[0, 4294967295].map(Some)),
    ];
    for (lines, expected) in cases {
        assert_distances(
            &load_text(lines, 1, None),
            &every_setup(),
            &VARIANTS,
            0,
            expected,
        );
    }
}

/// A graph of an awkward size, its source, and perhaps a target.
fn searches<L: Length>(
    weight: impl Strategy<Value = L> + Clone,
) -> impl Strategy<Value = (usize, Vec<Arc<L>>, usize, Option<usize>)> {
    prop::sample::select(vec![2, 3, 15, 17, 31, 32, 33, 63, 65, 127, 129]).prop_flat_map(
        move |vertices| {
            let id = || 1..=vertices;
            let arcs = prop::collection::vec((id(), id(), weight.clone()), vertices..5 * vertices);
            (Just(vertices), arcs, id(), prop::option::of(id()))
        },
    )
}

fn assert_search<L: Length>(
    field: &str,
    (vertices, arcs, source, target): (usize, Vec<Arc<L>>, usize, Option<usize>),
    seed: u64,
) {
    let header = format!(
        "%%MatrixMarket matrix coordinate {field} general / {vertices} {vertices} {}",
        arcs.len()
    );
    let lines = arcs.iter().fold(header, |lines, (from, to, weight)| {
        format!("{lines} / {from} {to} {weight:?}")
    });
    let mut expected = bellman_ford(vertices, &arcs, source);
    if let Some(radius) = target.and_then(|target| expected[target - 1]) {
        expected
            .iter_mut()
            .for_each(|distance| *distance = distance.filter(|&distance| distance <= radius));
    }
    assert_distances(
        &load_text(&lines, source, target),
        &every_setup(),
        &VARIANTS,
        seed,
        &expected,
    );
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn small_weights_with_many_ties(search in searches(0..4u64), seed: u64) {
        assert_search("integer", search, seed);
    }

    #[test]
    fn weights_of_every_magnitude(search in searches((0..56u32, any::<u64>()).prop_map(|(bits, any)| any % (1 << bits))), seed: u64) {
        assert_search("integer", search, seed);
    }

    // Exactly: a distance is a chain of correctly rounded sums, whichever method finds it.
    #[test]
    fn real_weights(search in searches((-20..20, 0.0..1.0).prop_map(|(power, digits)| digits * 10f64.powi(power))), seed: u64) {
        assert_search("real", search, seed);
    }
}

/// Large enough for several tiles to a block, batches that leave vertices waiting, and rows read twice.
#[test]
fn generated_graphs_of_many_steps() {
    let setups = [
        Setup::alone(Backend::ZeroCopy),
        Setup {
            backend: Backend::Peer,
            split: "70,30",
        },
        Setup::alone(Backend::Cpu),
    ];
    for spec in ["complete:1025", "random:2309:9000", "rmat:10", "grid:23"] {
        let graph = GraphArgs::generated(spec, 1).unwrap().load().unwrap();
        let mut arcs = Vec::new();
        for from in 0..graph.vertices() {
            graph.for_each_arc(from, |to, weight| {
                let Weight::Integer(weight) = weight else {
                    panic!("{spec} has a real weight")
                };
                arcs.push((from as usize + 1, to as usize + 1, weight));
            });
        }
        let expected = bellman_ford(
            graph.vertices() as usize,
            &arcs,
            graph.default_source() as usize + 1,
        );
        let workload = generated(spec, &[], None);
        assert_distances(&workload, &setups, &[Variant::Tuned], 3, &expected);
        assert_distances(&workload, &setups[2..], &[Variant::Textbook], 3, &expected);
    }
}

#[test]
fn textbook_traffic_matches_its_closed_form() {
    for n in [1u64, 33, 257] {
        let workload = generated(&format!("complete:{n}"), &[], None);
        let traffic = |backend| {
            Setup::alone(backend)
                .run(&workload, Variant::Textbook, 0)
                .0
                .traffic
        };
        for copied in [Backend::Copy, Backend::Pageable].map(traffic) {
            assert_eq!((copied.launches, copied.copies), (2 * n, 4 * n + 6));
            assert_eq!(
                copied.bytes_to_device,
                4 * n * n.next_multiple_of(32) + 12 * n + 8 * n * n
            );
            assert_eq!(copied.bytes_within_device, 8 * n * n);
            assert_eq!(copied.bytes_to_host, 16 * n * n.div_ceil(256) + 16 * n);
        }
        let mapped = traffic(Backend::ZeroCopy);
        assert_eq!(
            (mapped.launches, mapped.waits, mapped.copies),
            (2 * n, 2 * n, 0)
        );
    }
}

#[test]
fn tuned_uploads_the_matrix_once_for_all_sources_and_nothing_else() {
    let workload = generated("complete:96", &[1, 50, 96], None);
    let traffic = Setup::alone(Backend::Copy)
        .run(&workload, Variant::Tuned, 0)
        .0
        .traffic;
    assert_eq!((traffic.launches, traffic.waits, traffic.copies), (3, 3, 4));
    assert_eq!(
        (traffic.bytes_to_device, traffic.bytes_to_host),
        (96 * 96 * 4, 3 * 97 * 16)
    );

    let spread = Setup {
        backend: Backend::Peer,
        split: "34,33,33",
    }
    .run(&workload, Variant::Tuned, 0)
    .0
    .traffic;
    assert_eq!(spread.bytes_to_device, 96 * 96 * 4);
    assert!(spread.bytes_peer > 0);
}

#[test]
fn a_near_target_stops_the_search_early() {
    let (near, whole) = (
        generated("grid:12", &[1], Some(2)),
        generated("grid:12", &[1], None),
    );
    for setup in [
        Setup::alone(Backend::ZeroCopy),
        Setup {
            backend: Backend::Copy,
            split: "50,50",
        },
        Setup::alone(Backend::Cpu),
    ] {
        for variant in VARIANTS {
            let [near, whole] =
                [&near, &whole].map(|workload| setup.run(workload, variant, 0).0.effort);
            assert!(
                3 * near.bytes_touched < whole.bytes_touched,
                "{variant} {setup}: {near:?}, {whole:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared/graphs"]
fn shared_graphs_give_their_expected_distances() {
    let totals = |name, source, setup: Setup, variant| -> Value {
        let workload =
            Dijkstra::load(&GraphArgs::file(shared_graph(name)), &[source], None).unwrap();
        let result = setup.run(&workload, variant, 0).0.result;
        json!([
            result["reached"],
            result["max_distance"],
            result["distance_sum"]
        ])
    };
    for variant in VARIANTS {
        for setup in every_setup() {
            assert_eq!(
                totals("gtgraph-sample.gr", 1, setup, variant),
                json!([64, 159, 3931]),
                "{variant} {setup}"
            );
            assert_eq!(
                totals("gtgraph-sample.gr", 29, setup, variant),
                json!([64, 188, 5235]),
                "{variant} {setup}"
            );
        }
        let fewest_devices = |setup: &Setup| {
            setup.split
                == if setup.backend == Backend::Peer {
                    "70,30"
                } else {
                    "100"
                }
        };
        for setup in gpu_setups()
            .into_iter()
            .filter(fewest_devices)
            .chain([Setup::alone(Backend::Cpu)])
        {
            assert_eq!(
                totals("rome99.gr", 1, setup, variant),
                json!([3353, 69102, 116006476]),
                "{variant} {setup}"
            );
        }
    }
}
