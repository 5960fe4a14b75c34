//! Shortest paths, against Bellman and Ford's method on the arcs as they were written.

use std::{collections::HashMap, fmt::Display, ops::Add, str::FromStr};

use copycost_common::{Backend, Traffic, Variant};
use copycost_dijkstra::{Dijkstra, Layout};
use copycost_graph::GraphArgs;
use copycost_tests::{shared_graph, shared_table};
use proptest::prelude::*;

use crate::graphs::{self, COPY, CPU, THREE_PEERS, ZERO_COPY, integer_arcs, on, written};
use crate::setups::{Setup, VARIANTS, a_few_setups, every_setup, has_real_cards, seeded};

const LAYOUTS: [Layout; 2] = [Layout::Dense, Layout::Sparse];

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

fn load_text(
    lines: &str,
    layouts: &[Layout],
    source: usize,
    target: Option<usize>,
) -> Vec<Dijkstra> {
    let (input, _file) = written(&lines.replace(" / ", "\n"));
    let target = target.map(|id| id as u64);
    let load = |&layout| Dijkstra::load(&input, Some(layout), &[source as u64], target).unwrap();
    layouts.iter().map(load).collect()
}

/// In each layout.
fn generated(spec: &str, sources: &[u64], target: Option<u64>) -> [Dijkstra; 2] {
    let input = graphs::generated(spec);
    LAYOUTS.map(|layout| Dijkstra::load(&input, Some(layout), sources, target).unwrap())
}

fn traffic_of(workload: &Dijkstra, variant: Variant, setup: Setup) -> Traffic {
    setup.run(workload, variant, 0).0.traffic
}

fn assert_distances<L: Length>(
    workloads: &[Dijkstra],
    setups: &[Setup],
    variants: &[Variant],
    seed: u64,
    expected: &[Option<L>],
) {
    for workload in workloads {
        for setup in setups {
            for &variant in variants {
                let (record, csv) = setup.run(workload, variant, seed);
                let distance = |row: &str| row.split(',').nth(1).unwrap().parse().ok();
                let distances: Vec<Option<L>> = csv.lines().skip(1).map(distance).collect();
                assert_eq!(distances, expected, "{} {variant} {setup}", record.input);
            }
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
        let workloads = load_text(lines, &LAYOUTS, 1, None);
        assert_distances(&workloads, &every_setup(), &VARIANTS, 0, expected);
    }
}

/// A graph's vertices and arcs, the source, and perhaps a target.
type Search<L> = (usize, Vec<Arc<L>>, usize, Option<usize>);

/// In graphs of awkward sizes.
fn searches<L: Length>(
    weight: impl Strategy<Value = L> + Clone,
) -> impl Strategy<Value = Search<L>> {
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
    (vertices, arcs, source, target): Search<L>,
    layouts: &[Layout],
    setups: &[Setup],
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
    let workloads = load_text(&lines, layouts, source, target);
    assert_distances(&workloads, setups, &VARIANTS, seed, &expected);
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn small_weights_with_many_ties(search in searches(0..4u64), seed: u64) {
        assert_search("integer", search, &LAYOUTS, &every_setup(), seed);
    }

    #[test]
    fn weights_of_every_magnitude(search in searches((0..56u32, any::<u64>()).prop_map(|(bits, any)| any % (1 << bits))), seed: u64) {
        assert_search("integer", search, &LAYOUTS, &every_setup(), seed);
    }

    // Exactly: a distance is a chain of correctly rounded sums, whichever method finds it.
    #[test]
    fn real_weights(search in searches((-20..20, 0.0..1.0).prop_map(|(power, digits)| digits * 10f64.powi(power))), seed: u64) {
        assert_search("real", search, &LAYOUTS, &every_setup(), seed);
    }
}

/// Large enough for several tiles to a block, batches that leave vertices waiting, and rows read twice.
#[test]
fn generated_graphs_of_many_steps() {
    let setups = [ZERO_COPY, on(Backend::Peer, "70,30"), CPU];
    for spec in ["complete:1025", "random:2309:9000", "rmat:10", "grid:23"] {
        let graph = graphs::generated(spec).load().unwrap();
        let (arcs, source) = (integer_arcs(&graph), graph.default_source() as usize + 1);
        let expected = bellman_ford(graph.vertices() as usize, &arcs, source);
        let workload = generated(spec, &[], None);
        assert_distances(&workload, &setups, &[Variant::Tuned], 3, &expected);
        assert_distances(&workload, &setups[2..], &[Variant::Textbook], 3, &expected);
        assert_distances(&workload[1..], &setups, &[Variant::Textbook], 3, &expected);
    }
}

#[test]
fn textbook_traffic_matches_its_closed_form() {
    for n in [1u64, 33, 257] {
        let [workload, _] = generated(&format!("complete:{n}"), &[], None);
        let traffic = |backend| traffic_of(&workload, Variant::Textbook, Setup::alone(backend));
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
    let [workload, _] = generated("complete:96", &[1, 50, 96], None);
    let traffic = traffic_of(&workload, Variant::Tuned, COPY);
    assert_eq!((traffic.launches, traffic.waits, traffic.copies), (3, 3, 4));
    assert_eq!(
        (traffic.bytes_to_device, traffic.bytes_to_host),
        (96 * 96 * 4, 3 * 97 * 16)
    );

    let spread = traffic_of(&workload, Variant::Tuned, THREE_PEERS);
    assert_eq!(spread.bytes_to_device, 96 * 96 * 4);
    assert!(spread.bytes_peer > 0);
}

#[test]
fn a_near_target_stops_the_search_early() {
    let searches = [Some(2), None].map(|target| generated("grid:12", &[1], target));
    for setup in [ZERO_COPY, on(Backend::Copy, "50,50"), CPU] {
        for variant in VARIANTS {
            let efforts = |workloads: &[Dijkstra; 2]| {
                (workloads.each_ref()).map(|workload| setup.run(workload, variant, 0).0.effort)
            };
            let [near, whole] = searches.each_ref().map(efforts);
            // Much of the lists' bytes are those of the answer.
            assert!(
                3 * near[0].bytes_touched < whole[0].bytes_touched
                    && near[1].bytes_touched < whole[1].bytes_touched,
                "{variant} {setup}: {near:?}, {whole:?}"
            );
            // On a card, one block can finish so small a search in as few steps as it takes to the target.
            assert!(
                has_real_cards() || near[1].iterations < whole[1].iterations,
                "{variant} {setup}: {near:?}, {whole:?}"
            );
        }
    }
}

#[test]
fn sparse_sources_share_one_upload() {
    let uploaded = |sources: &[u64]| {
        let [_, sparse] = generated("random:200:900", sources, None);
        traffic_of(&sparse, Variant::Tuned, COPY).bytes_to_device
    };
    assert_eq!(
        [&[1][..], &[1, 7, 200]].map(uploaded),
        [201 * 8 + 900 * 8; 2]
    );
}

/// From vertex 1, with the weights as they are, too large to pack in a label, and real.
fn assert_sparse_search_with_each_kind_of_weight(vertices: usize, arcs: &[Arc<u64>]) {
    let (sparse, setups) = (&[Layout::Sparse], a_few_setups());
    for (scale, seed) in [(1, 1), (1 << 40, 2)] {
        let scaled = (arcs.iter()).map(|&(from, to, weight)| (from, to, weight * scale));
        let search = (vertices, scaled.collect(), 1, None);
        assert_search("integer", search, sparse, &setups, seed);
    }
    let reals = (arcs.iter()).map(|&(from, to, weight)| (from, to, weight as f64 / 7.0));
    let search = (vertices, reals.collect(), 1, None);
    assert_search("real", search, sparse, &setups, 3);
}

/// Rows on both sides of each length at which the kernel shares them out differently.
#[test]
fn sparse_rows_of_every_length() {
    let lengths = [64, 65, 256, 257, 1024, 2100];
    let vertices = 2200;
    let row = |(from, length)| (0..length).map(move |nth| (from, 1 + (from * 31 + nth) % vertices));
    let ends = (1..).zip(lengths).flat_map(row);
    let rows = ends.map(|(from, to)| (from, to, (from * to % 97) as u64));
    let arcs: Vec<_> = rows.chain((1..6).map(|from| (from, from + 1, 2))).collect();
    assert_sparse_search_with_each_kind_of_weight(vertices, &arcs);
}

/// The frontier grows sevenfold with each hop. Its rows take one slot or several, or are just too long for the queue.
#[test]
fn sparse_rows_that_overflow_a_local_queue() {
    let lengths = [15, 1, 4, 5, 16, 17, 9];
    let vertices = 3001;
    let row = |(from, length)| (0..length).map(move |nth| (from, 1 + (from * 17 + nth) % vertices));
    let ends = (1..=vertices)
        .zip(lengths.into_iter().cycle())
        .flat_map(row);
    let weigh = |(from, to)| (from, to, ((from + to) % 3) as u64);
    let arcs: Vec<_> = ends.map(weigh).collect();
    assert_sparse_search_with_each_kind_of_weight(vertices, &arcs);
}

/// With equal weights, most vertices of a ladder get two equal offers in one hop.
#[test]
fn a_step_takes_several_hops_and_only_one_of_equal_offers_goes_on() {
    let rungs = 300;
    let onwards = |from: u64| {
        [0, 1].map(|side| format!("a {from} {} 1", from.next_multiple_of(2) + 1 + side))
    };
    let arcs: Vec<_> = (1..=2 * rungs).flat_map(onwards).collect();
    let (vertices, count) = (2 * rungs + 2, arcs.len() as u64);
    let lines = format!("p sp {vertices} {count} / {}", arcs.join(" / "));
    let workload = &load_text(&lines, &[Layout::Sparse], 1, None)[0];
    let counters = COPY.run(workload, Variant::Tuned, 0).0.effort;
    assert!(counters.iterations < rungs / 8, "{counters:?}");
    assert!(
        counters.bytes_touched <= 20 * vertices + 8 * count,
        "{counters:?}"
    );
}

fn assert_totals(
    row: &HashMap<String, String>,
    layout: Layout,
    variant: Variant,
    setups: &[Setup],
) {
    let (input, source) = (
        GraphArgs::file(shared_graph(&row["file"])),
        row["source"].parse(),
    );
    let workload = Dijkstra::load(&input, Some(layout), &[source.unwrap()], None).unwrap();
    for setup in setups {
        let result = setup.run(&workload, variant, 0).0.result;
        for key in ["reached", "max_distance", "distance_sum"] {
            let (found, expected): (_, f64) = (result[key].as_f64(), row[key].parse().unwrap());
            assert!(
                (found.unwrap() - expected).abs() < 1e-9,
                "{input} {layout:?} {variant} {setup}: {key} is {found:?}, not {expected}"
            );
        }
    }
}

/// Real cards run every setup, and the simulator as many as it can quickly.
#[test]
#[ignore = "needs ../shared/graphs"]
fn shared_graphs_give_their_expected_distances() {
    let (every, few, cpu) = (every_setup(), a_few_setups(), [CPU]);
    for row in ["expected.csv", "expected_hub.csv"]
        .into_iter()
        .flat_map(shared_table)
    {
        let vertices: u32 = row["vertices"].parse().unwrap();
        let setups = if has_real_cards() || vertices < 100 {
            &every[..]
        } else {
            &few
        };
        assert_totals(&row, Layout::Sparse, Variant::Tuned, setups);
        if vertices < 4000 {
            assert_totals(&row, Layout::Dense, Variant::Tuned, setups);
            assert_totals(&row, Layout::Dense, Variant::Textbook, setups);
        }
        let setups = if has_real_cards() || vertices < 10_000 {
            &few[..]
        } else {
            &cpu
        };
        assert_totals(&row, Layout::Sparse, Variant::Textbook, setups);
    }
}
