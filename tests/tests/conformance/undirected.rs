//! Components against a plain flood, and independent sets against their definition.

use std::collections::BTreeSet;

use copycost_common::{Backend, Devices, Record, Runner, Variant, Workload};
use copycost_graph::{Components, Graph, GraphArgs, IndependentSet};
use copycost_tests::{assert_mentions, shared_graph, shared_table};
use proptest::prelude::*;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::graphs::{COPY, CPU, ZERO_COPY, generated, on, written};
use crate::setups::{Setup, VARIANTS, a_few_setups, every_setup, gpu_setups, seeded};

/// The ends are indices. The file lasts as long as the second value.
fn listed(vertices: u32, arcs: &[(u32, u32)]) -> (GraphArgs, NamedTempFile) {
    let line = |(from, to): &(u32, u32)| format!("a {} {} 1\n", from + 1, to + 1);
    let lines: String = arcs.iter().map(line).collect();
    written(&format!("p sp {vertices} {}\n{lines}", arcs.len()))
}

fn neighbours_of(graph: &Graph) -> Vec<BTreeSet<u32>> {
    let mut rows = vec![BTreeSet::new(); graph.vertices() as usize];
    for from in 0..graph.vertices() {
        graph.for_each_arc(from, |to, _| {
            if to != from {
                rows[from as usize].insert(to);
                rows[to as usize].insert(from);
            }
        });
    }
    rows
}

/// As `--output` writes it.
fn flood(graph: &Graph) -> String {
    let rows = neighbours_of(graph);
    let mut labels = vec![None; rows.len()];
    for least in 0..graph.vertices() {
        let mut stack = vec![least];
        while let Some(vertex) = stack.pop() {
            if labels[vertex as usize].is_none() {
                labels[vertex as usize] = Some(graph.id_of(least));
                stack.extend(&rows[vertex as usize]);
            }
        }
    }
    let row = |(vertex, label): (u32, Option<u64>)| {
        format!("{},{}\n", graph.id_of(vertex), label.unwrap())
    };
    "vertex,component\n".to_owned() + &(0..).zip(labels).map(row).collect::<String>()
}

fn assert_maximal_and_independent(graph: &Graph, csv: &str) {
    let index = |id: &str| graph.index_of(id.parse().unwrap()).unwrap();
    let set: BTreeSet<_> = csv.lines().skip(1).map(index).collect();
    for (vertex, row) in (0..).zip(neighbours_of(graph)) {
        assert_eq!(set.contains(&vertex), row.is_disjoint(&set), "{vertex}");
    }
}

fn assert_solved(input: &GraphArgs, setups: &[Setup], seed: u64) {
    let graph = input.load().unwrap();
    let (components, labels) = (Components::load(input).unwrap(), flood(&graph));
    let mis = IndependentSet::load(input).unwrap();
    let (_, set) = CPU.run(&mis, Variant::Textbook, 0);
    assert_maximal_and_independent(&graph, &set);
    for setup in setups {
        for variant in VARIANTS {
            let case = format!("{input}, {variant} {setup}");
            assert!(setup.run(&components, variant, seed).1 == labels, "{case}");
            assert!(setup.run(&mis, variant, seed).1 == set, "{case}");
        }
    }
}

#[test]
fn every_setup_finds_the_same() {
    for spec in ["grid:23", "rmat:9", "random:700:450", "complete:1"] {
        assert_solved(&generated(spec), &every_setup(), 0);
    }
}

#[test]
fn rows_longer_than_a_warps_batch() {
    // Two cliques that only a late arc joins, and a third apart: long rows outside the giant.
    let clique = |ids: std::ops::Range<u32>| {
        let ends = ids.clone();
        ids.flat_map(move |from| (ends.start..from).map(move |to| (from, to)))
    };
    let cliques = [0..170, 170..310, 310..350].into_iter().flat_map(clique);
    let arcs: Vec<_> = cliques.chain([(169, 309)]).collect();
    assert_solved(&listed(350, &arcs).0, &a_few_setups(), 1);
}

#[test]
fn a_path_that_crosses_between_devices_at_every_arc() {
    let place = |step: u32| step % 2 * 1500 + (step / 2 * 7) % 1500;
    let arcs: Vec<_> = (1..3000)
        .map(|step| (place(step - 1), place(step)))
        .collect();
    let several = [Backend::Copy, Backend::ZeroCopy].map(|backend| on(backend, "34,33,33"));
    assert_solved(&listed(3000, &arcs).0, &several, 2);
}

#[test]
fn the_seed_chooses_the_set() {
    let set = |seed| {
        let mis = IndependentSet::load(&GraphArgs::generated("grid:20", seed).unwrap()).unwrap();
        COPY.run(&mis, Variant::Tuned, 0).1
    };
    assert!(set(1) == set(1) && set(1) != set(2));
}

#[test]
fn low_degrees_come_first() {
    let spokes: Vec<_> = (1..100).map(|leaf| (0, leaf)).collect();
    let mis = IndependentSet::load(&listed(100, &spokes).0).unwrap();
    let (record, _) = COPY.run(&mis, Variant::Tuned, 0);
    assert_eq!(record.result["size"], 99);
}

fn exchanged(record: &Record) -> u64 {
    record.effort.bytes_exchanged.unwrap()
}

fn assert_a_tenth<W: Workload>(workload: &W) {
    let bytes = |variant| exchanged(&on(Backend::Copy, "70,30").run(workload, variant, 0).0);
    let [textbook, tuned] = VARIANTS.map(bytes);
    assert!(0 < tuned && tuned <= textbook / 10, "{tuned} of {textbook}");
}

#[test]
fn tuned_exchanges_a_tenth_of_the_bytes_on_a_grid() {
    assert_a_tenth(&Components::load(&generated("grid:160")).unwrap());
    assert_a_tenth(&IndependentSet::load(&generated("grid:160")).unwrap());
}

#[test]
#[ignore = "needs ../shared/graphs"]
fn shared_graphs_new_york_takes_a_tenth_of_the_bytes() {
    let roads = GraphArgs::file(shared_graph("USA-road-d.NY.gr.gz"));
    assert_a_tenth(&Components::load(&roads).unwrap());
    assert_a_tenth(&IndependentSet::load(&roads).unwrap());
}

#[test]
fn the_bytes_exchanged_are_those_that_copy_moves_beyond_input_and_answer() {
    fn assert_counted<W: Workload>(workload: &W, answer_bytes: u64) {
        for (variant, answer_bytes) in VARIANTS.into_iter().zip([0, answer_bytes]) {
            let (record, _) = on(Backend::Copy, "70,30").run(workload, variant, 0);
            let moved = record.traffic.bytes_to_device + record.traffic.bytes_to_host;
            let beyond = moved - workload.problem().bytes - answer_bytes;
            // A shared offset, the tallies and the giant.
            assert!((beyond - exchanged(&record)) < 64, "{variant}: {beyond}");
        }
    }
    let input = generated("random:640:1000");
    assert_counted(&Components::load(&input).unwrap(), 640 * 4);
    assert_counted(&IndependentSet::load(&input).unwrap(), 640 / 8);
}

#[test]
fn under_peer_no_message_passes_through_the_host() {
    let components = Components::load(&generated("rmat:9")).unwrap();
    let peers = gpu_setups()
        .into_iter()
        .filter(|s| s.backend == Backend::Peer);
    for setup in peers {
        let traffic = setup.run(&components, Variant::Tuned, 0).0.traffic;
        assert!(traffic.bytes_to_host < 512 * 4 + 128, "{setup}");
        assert!(traffic.bytes_peer > 1000, "{setup}");
    }
}

#[test]
fn tuned_leaves_most_of_a_giants_arcs_unread() {
    let components = Components::load(&generated("rmat:11")).unwrap();
    let (record, _) = ZERO_COPY.run(&components, Variant::Tuned, 0);
    let (touched, whole) = (record.effort.bytes_touched, components.problem().bytes);
    assert!(
        (2048 * 12..whole / 3).contains(&touched),
        "{touched} of {whole}"
    );
}

#[test]
fn fewer_threads_link_as_much_of_a_mid_size_graph() {
    let components = Components::load(&generated("random:20000:60000")).unwrap();
    // Only the larger card holds all of its threads at once, and so is given fewer.
    let [all, fewer] = [2, 16].map(|count| {
        let devices = Devices::simulated(1, &format!("multiprocessors={count}")).unwrap();
        let mut runner =
            Runner::set_up(&components, Variant::Tuned, Backend::Copy, Some(&devices)).unwrap();
        runner.run().unwrap();
        runner.record().unwrap().effort.bytes_touched
    });
    assert_eq!(all, fewer);
}

#[test]
fn wrong_labels_are_not_certified() {
    let components = Components::load(&listed(5, &[(1, 0), (1, 2), (4, 3)]).0).unwrap();
    components.verify(&vec![0, 0, 0, 3, 3]).unwrap();
    for (labels, complaint) in [
        (vec![0, 0, 2, 3, 3], "2 and 3 have different labels"),
        (vec![0, 0, 0, 0, 0], "no path leads from vertex 4"),
        (vec![0, 0, 0, 4, 4], "vertex 4 is below its label"),
        (vec![0, 0, 0, 3], "another graph"),
    ] {
        assert_mentions!(
            components.verify(&labels).unwrap_err().to_string(),
            complaint
        );
    }
}

#[test]
fn wrong_sets_are_not_certified() {
    let mis = IndependentSet::load(&listed(4, &[(1, 0), (1, 2)]).0).unwrap();
    mis.verify(&vec![true, false, true, true]).unwrap();
    for (members, complaint) in [
        (vec![true, true, false, true], "1 and 2 are both in the set"),
        (vec![true, false, true, false], "vertex 4 could join"),
        (vec![false, true, false, true], "vertex 1 was passed over"),
        (vec![true, false, true], "another graph"),
    ] {
        assert_mentions!(mis.verify(&members).unwrap_err().to_string(), complaint);
    }
}

#[test]
#[ignore = "needs ../shared/graphs"]
fn shared_graphs_have_their_published_components() {
    for row in shared_table("expected.csv") {
        let input = GraphArgs::file(shared_graph(&row["file"]));
        assert_solved(&input, &a_few_setups(), 0);
        let components = Components::load(&input).unwrap();
        let (record, _) = CPU.run(&components, Variant::Tuned, 0);
        for key in ["vertices", "arcs", "components", "largest_component"] {
            let expected: u64 = row[key].parse().unwrap();
            assert_eq!(record.result[key], json!(expected), "{input} {key}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_graph_is_solved(
        (vertices, arcs) in prop_oneof![1..40u32, 250..520u32].prop_flat_map(|vertices| {
            let arc = (0..vertices, 0..vertices);
            (Just(vertices), prop::collection::vec(arc, 0..3 * vertices as usize))
        }),
        setup in prop::sample::select(every_setup()),
        seed: u64,
    ) {
        assert_solved(&listed(vertices, &arcs).0, &[setup], seed);
    }
}
