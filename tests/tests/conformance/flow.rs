//! Maximum flow, against a walk through every cut and against flows that are known.

use clap::Parser;
use copycost_common::{Backend, Runner, Variant, Workload, WorkloadArgs};
use copycost_graph::flow::{Args, Flow, Solution};
use copycost_tests::{assert_mentions, shared_graph, shared_table};
use proptest::prelude::*;

use crate::graphs::{COPY, CPU, on, written};
use crate::setups::{Setup, VARIANTS, every_setup, has_real_cards, seeded};

/// Ids from 1, and a capacity.
type Arc<Capacity = u64> = (usize, usize, Capacity);

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    args: Args,
}

fn load<'a>(flags: impl IntoIterator<Item = &'a str>) -> Flow {
    let flags = Flags::parse_from(["flow"].into_iter().chain(flags));
    flags.args.load().unwrap()
}

/// The flow from 1 to 2.
fn network<C: std::fmt::Debug>(vertices: usize, arcs: &[Arc<C>], undirected: bool) -> Flow {
    let line = |(from, to, capacity): &Arc<C>| format!("a {from} {to} {capacity:?}\n");
    let lines: String = arcs.iter().map(line).collect();
    let text = format!("p max {vertices} {}\nn 1 s\nn 2 t\n{lines}", arcs.len());
    let (_, file) = written(&text);
    let flags = [file.path().to_str(), undirected.then_some("--undirected")];
    load(flags.into_iter().flatten())
}

/// A certified solution.
fn solve(flow: &Flow, variant: Variant, setup: Setup, seed: u64) -> Solution {
    setup.with_devices(seed, |devices| {
        let mut runner = Runner::set_up(flow, variant, setup.backend, Some(devices)).unwrap();
        let outcome = runner.run();
        outcome.unwrap_or_else(|error| panic!("{variant} {setup}: {error:#}"));
        runner.answer().unwrap().clone()
    })
}

/// The least capacity of any cut between 1 and 2, and the smallest sink side that has it.
fn best_cut(vertices: usize, arcs: &[Arc], undirected: bool) -> (u128, Vec<bool>) {
    let capacity_of = |side: u32| {
        let inside = |id: usize| side >> (id - 1) & 1 == 1;
        let crosses = |from, to| inside(from) != inside(to) && (undirected || inside(to));
        let cut = arcs.iter().filter(|&&(from, to, _)| crosses(from, to));
        cut.map(|arc| u128::from(arc.2)).sum::<u128>()
    };
    let sides = (0..1u32 << vertices).filter(|side| side & 0b11 == 0b10);
    let best = sides.min_by_key(|&side| (capacity_of(side), side.count_ones()));
    let best = best.unwrap();
    let side = (0..vertices).map(|bit| best >> bit & 1 == 1);
    (capacity_of(best), side.collect())
}

fn assert_best_cut(vertices: usize, arcs: &[Arc], undirected: bool, setups: &[Setup], seed: u64) {
    let flow = network(vertices, arcs, undirected);
    let expected = best_cut(vertices, arcs, undirected);
    for &setup in setups {
        for variant in VARIANTS {
            let found = solve(&flow, variant, setup, seed);
            let found = (found.value.into(), found.on_sink_side);
            assert_eq!(found, expected, "{variant} {setup}");
        }
    }
}

/// `tuned` finds the cut that Edmonds-Karp does on the CPU.
fn assert_tuned_agrees(flow: &Flow, seed: u64) -> u64 {
    let expected = solve(flow, Variant::Textbook, CPU, 0);
    for setup in [CPU, COPY] {
        let found = solve(flow, Variant::Tuned, setup, seed);
        assert_eq!(found.value, expected.value, "{setup}");
        assert!(found.on_sink_side == expected.on_sink_side, "{setup}");
    }
    expected.value
}

/// Has parallel and antiparallel arcs, a loop, an arc of no capacity, a dead end and three minimum cuts.
const TANGLE: [Arc; 13] = [
    (1, 3, 4),
    (1, 3, 5),
    (3, 1, 2),
    (1, 4, 9),
    (3, 3, 7),
    (3, 5, 3),
    (4, 5, 2),
    (5, 4, 6),
    (4, 7, 8),
    (4, 2, 0),
    (5, 6, 5),
    (6, 2, 5),
    (2, 1, 9),
];

#[test]
fn every_setup_finds_the_same_cut() {
    assert_best_cut(8, &TANGLE, false, &every_setup(), 0);
    assert_best_cut(8, &TANGLE, true, &every_setup(), 1);
}

#[test]
fn parallel_capacities_add_up() {
    let flow = network(3, &[(1, 3, 8), (1, 3, 3), (1, 3, 5), (3, 2, 20)], false);
    for setup in every_setup() {
        for variant in VARIANTS {
            let result = setup.run(&flow, variant, 0).0.result;
            assert_eq!([&result["max_flow"], &result["cut_capacity"]], [16, 16]);
        }
    }
}

#[test]
fn networks_at_the_limits() {
    let (narrow, boundless) = (u32::MAX.into(), u64::MAX - 1);
    let networks: [&[Arc]; 6] = [
        &[],
        &[(2, 1, 5), (1, 1, 5)],
        &[(1, 3, narrow), (1, 3, narrow), (3, 2, narrow), (3, 2, 7)],
        &[(1, 2, (1 << 63) - 2)],
        &[
            (1, 3, boundless),
            (1, 4, boundless),
            (3, 2, 1),
            (4, 2, 1 << 62),
        ],
        &[(1, 3, 3), (3, 4, boundless), (4, 3, boundless), (4, 2, 9)],
    ];
    for arcs in networks {
        for undirected in [false, true] {
            assert_best_cut(4, arcs, undirected, &[CPU, COPY], 0);
        }
    }
}

#[test]
fn real_capacities_keep_their_precision_beside_far_greater_ones() {
    let networks: [(&[Arc<f64>], f64); 4] = [
        (&[(1, 3, 0.7), (3, 2, 0.1), (3, 2, 0.25), (1, 2, 0.0)], 0.35),
        (&[(1, 3, 1e300), (3, 2, 1e-20), (1, 2, 3e-20)], 4e-20),
        (&[(1, 3, 1e300), (3, 2, 2e300), (1, 2, 1e-300)], 1e300),
        (&[(1, 3, 0.5), (2, 3, 0.5)], 0.0),
    ];
    for (arcs, expected) in networks {
        let flow = network(3, arcs, false);
        let results =
            [CPU, COPY].map(|setup| VARIANTS.map(|variant| setup.run(&flow, variant, 0).0.result));
        let results = results.as_flattened();
        assert!(results.iter().all(|result| *result == results[0]));
        for key in ["max_flow", "cut_capacity"] {
            let found = results[0][key].as_f64().unwrap();
            assert!((found - expected).abs() <= 1e-14 * expected, "{found}");
        }
    }
}

/// Rows of every length that has its own size of thread group, on both sides of each limit and over several trips.
#[test]
fn long_rows_share_out_an_excess_exactly() {
    for (seed, width) in [15, 16, 511, 512, 2100].into_iter().enumerate() {
        let spokes = (4..4 + width).flat_map(|id| [(3, id, 2 + id as u64 % 3), (id, 2, 3)]);
        let most: u64 = (4..4 + width).map(|id| 3.min(2 + id as u64 % 3)).sum();
        for (supply, undirected) in [(most - 5, true), (most + 5, false)] {
            let arcs: Vec<_> = spokes.clone().chain([(1, 3, supply)]).collect();
            let value = assert_tuned_agrees(&network(3 + width, &arcs, undirected), seed as u64);
            assert_eq!(value, supply.min(most));
        }
    }
}

#[test]
fn generated_graphs_give_one_cut() {
    let graphs = [
        "--generate rmat:10",
        "--generate grid:33 --source 1 --sink 1089",
        "--generate random:3000:24000",
        "--generate complete:40 --undirected",
    ];
    for (seed, flags) in graphs.into_iter().enumerate() {
        assert!(assert_tuned_agrees(&load(flags.split(' ')), seed as u64) > 0);
    }
}

#[test]
fn the_graph_is_uploaded_once_and_only_peer_spreads_it() {
    let flow = load(["--generate", "random:50:400"]);
    let arc_bytes = 400 * 8;
    for (backend, uploaded, from_peers) in [
        (Backend::ZeroCopy, 0, 0),
        (Backend::Copy, 51 * 8 + arc_bytes, 0),
        (Backend::Peer, 51 * 8 + arc_bytes, arc_bytes / 5),
    ] {
        let (record, _) = on(backend, "0,20,80").run(&flow, Variant::Tuned, 0);
        let moved = (record.traffic.bytes_to_device, record.traffic.bytes_peer);
        assert_eq!(moved, (uploaded, from_peers), "{backend}");
    }
}

#[test]
fn a_spoilt_solution_is_not_certified() {
    // In the order of the rows: 1→3, 3→4, 4→2.
    let flow = network(4, &[(1, 3, 9), (3, 4, 5), (4, 2, 7)], false);
    let right = solve(&flow, Variant::Tuned, CPU, 0);
    let refusal = |spoil: fn(&mut Solution)| {
        let mut solution = right.clone();
        spoil(&mut solution);
        flow.verify(&solution).unwrap_err().to_string()
    };
    assert_mentions!(refusal(|it| it.flows.fill(6)), "from 3 to 4", "capacity");
    assert_mentions!(refusal(|it| it.flows[0] = 9), "conserved at vertex 3");
    assert_mentions!(refusal(|it| it.value = 6), "the sink gets 5");
    assert_mentions!(refusal(|it| it.on_sink_side[3] = false), "capacity is 7");
    assert_mentions!(refusal(|it| it.on_sink_side.fill(true)), "does not part");
    assert_mentions!(refusal(|it| it.flows.truncate(2)), "another size");
    let feasible_but_less = |it: &mut Solution| (it.value, it.flows) = (4, vec![4; 3]);
    assert_mentions!(refusal(feasible_but_less), "the flow is 4");
}

/// Real cards run every setup. Only the CPU runs `textbook` on ak-4102.max, whose paths have 42 million arcs.
#[test]
#[ignore = "needs ../shared/graphs"]
fn shared_graphs_give_their_expected_flows() {
    let setups = match has_real_cards() {
        true => every_setup(),
        false => vec![CPU, COPY],
    };
    let mut checked = 0;
    for row in shared_table("expected.csv") {
        let Ok(expected) = row["max_flow"].parse::<u64>() else {
            continue;
        };
        let flow = load(shared_graph(&row["file"]).to_str());
        let reference = solve(&flow, Variant::Textbook, CPU, 0);
        let mut runs: Vec<_> = setups
            .iter()
            .map(|&setup| (Variant::Tuned, setup))
            .collect();
        if row["file"] != "ak-4102.max" {
            runs.push((Variant::Textbook, COPY));
        }
        assert_eq!(reference.value, expected, "{}", row["file"]);
        for (variant, setup) in runs {
            let found = solve(&flow, variant, setup, 0);
            assert_eq!(found.value, expected, "{} {variant} {setup}", row["file"]);
            assert!(found.on_sink_side == reference.on_sink_side);
        }
        checked += 1;
    }
    assert!(checked > 0);
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn any_network_gives_the_best_of_all_cuts(
        (vertices, arcs) in (2..11usize, 0..58u32).prop_flat_map(|(vertices, bits)| {
            let capacity = prop_oneof![0..4u64, 0..=1u64 << bits];
            (Just(vertices), prop::collection::vec((1..=vertices, 1..=vertices, capacity), 0..40))
        }),
        undirected: bool,
        setup in prop::sample::select(every_setup()),
        seed: u64,
    ) {
        assert_best_cut(vertices, &arcs, undirected, &[setup, CPU], seed);
    }
}
