//! The shape, the weights and the repeatability of generated graphs.

use copycost_graph::Weight::Integer;
use copycost_graph::{Error, GraphArgs};

use crate::support::*;

/// All but the complete graph are large enough to draw from several random streams.
const SPECS: [&str; 4] = ["complete:150", "random:500:40000", "rmat:11", "grid:100"];

fn ends(spec: &str) -> Vec<(u64, u64)> {
    sorted_arcs(&generate(spec, 1))
        .into_iter()
        .map(|(from, to, _)| (from, to))
        .collect()
}

#[test]
fn the_seed_alone_decides_the_graph() {
    let on_threads = |threads, spec, seed| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| arcs(&generate(spec, seed)))
    };
    for spec in SPECS {
        assert!(on_threads(1, spec, 7) == on_threads(3, spec, 7), "{spec}");
        assert!(
            on_threads(1, spec, 7) != on_threads(1, spec, 7 + (1 << 32)),
            "{spec}"
        );
    }
}

/// Saved trials name a graph by its spec and seed, so these must outlast a new version of `rand`.
#[test]
fn seeds_keep_their_meaning() {
    let checksum = |spec| -> u64 {
        sorted_arcs(&generate(spec, 1))
            .iter()
            .map(|(from, to, weight)| from * weight + to)
            .sum()
    };
    assert_eq!(
        SPECS.map(checksum),
        [845803317697, 5044591777320, 5734719007, 25673707429]
    );
}

#[test]
fn summaries_agree_with_the_arcs() {
    let smallest = [
        "complete:1",
        "complete:2",
        "random:1:0",
        "random:1:3",
        "random:90:2",
        "rmat:0",
        "grid:1",
    ];
    for spec in SPECS.into_iter().chain(smallest) {
        let graph = generate(spec, 1);
        let arcs = sorted_arcs(&graph);
        let heaviest = arcs.iter().map(|arc| arc.2).max().unwrap_or(0);
        assert_eq!(graph.arcs(), arcs.len() as u64, "{spec}");
        assert_eq!(graph.heaviest(), Integer(heaviest), "{spec}");
        assert_eq!(
            graph.id_of(graph.default_source()),
            arcs.first().map_or(1, |arc| arc.0),
            "{spec}"
        );
    }
}

#[test]
fn weights_spread_evenly_over_their_range() {
    for (spec, heaviest) in SPECS.into_iter().zip([1_000_000, 1_000_000, 255, 255]) {
        let arcs = sorted_arcs(&generate(spec, 1));
        let mut fifths = [0; 5];
        for &(_, _, weight) in &arcs {
            assert!((1..=heaviest).contains(&weight), "{spec}: {weight}");
            fifths[((weight - 1) * 5 / heaviest) as usize] += 1;
        }
        for count in fifths {
            assert!(
                (0.19..0.21).contains(&(count as f64 / arcs.len() as f64)),
                "{spec}: {fifths:?}"
            );
        }
    }
}

#[test]
fn complete_joins_every_pair_both_ways() {
    assert_eq!(
        ends("complete:3"),
        [(1, 2), (1, 3), (2, 1), (2, 3), (3, 1), (3, 2)]
    );
}

#[test]
fn complete_is_never_stored() {
    let graph = generate("complete:65536", 1);
    assert_eq!(graph.arcs(), 65536 * 65535);
    assert_eq!(graph.heaviest(), Integer(1_000_000));
    assert_eq!(arcs_from(&graph, 65535).len(), 65535);
    assert_eq!(
        generate_undirected("complete:2147483648").arcs(),
        (1 << 63) - (1 << 32)
    );
}

#[test]
fn random_has_exactly_the_sizes_asked_for() {
    let graph = generate("random:2000000000:1234", 1);
    assert_eq!((graph.vertices(), graph.arcs()), (2_000_000_000, 1234));
}

#[test]
fn grid_joins_neighbours_without_wrapping() {
    assert_eq!(
        ends("grid:2"),
        [
            (1, 2),
            (1, 3),
            (2, 1),
            (2, 4),
            (3, 1),
            (3, 4),
            (4, 2),
            (4, 3)
        ]
    );
    assert_eq!(generate("grid:100", 1).arcs(), 4 * 100 * 99);
}

#[test]
fn rmat_has_no_loops_or_duplicates() {
    let ends = ends("rmat:11");
    assert!(ends.iter().all(|(from, to)| from != to));
    assert!(ends.windows(2).all(|pair| pair[0] != pair[1]));
    assert!((16 << 11..32 << 11).contains(&ends.len()));
}

#[test]
fn rmat_has_a_hub_under_a_shuffled_id() {
    let graph = generate("rmat:11", 1);
    let degree = |&vertex: &u32| arcs_from(&graph, vertex).len() as u64;
    let hub = (0..graph.vertices()).max_by_key(degree).unwrap();
    assert!(degree(&hub) > 20 * graph.arcs() / u64::from(graph.vertices()));
    assert_ne!(hub, 0);
}

#[test]
fn rmat_and_grid_are_undirected_already() {
    for spec in ["rmat:6", "grid:5"] {
        let arcs = sorted_arcs(&generate(spec, 1));
        let upward: Vec<_> = arcs
            .iter()
            .copied()
            .filter(|(from, to, _)| from < to)
            .collect();
        assert_eq!(arcs, mirrored(&upward));
        assert_eq!(arcs, sorted_arcs(&generate_undirected(spec)));
    }
}

#[test]
fn undirected_mirrors_complete_and_random() {
    for spec in ["complete:9", "random:9:40"] {
        let graph = generate_undirected(spec);
        let expected = mirrored(&sorted_arcs(&generate(spec, 1)));
        assert_eq!(graph.arcs(), expected.len() as u64);
        assert_eq!(sorted_arcs(&graph), expected);
    }
}

#[test]
fn a_graph_beyond_memory_is_refused_with_its_size() {
    let error = GraphArgs::generated("random:9:1125899906842624", 1)
        .unwrap()
        .load()
        .unwrap_err();
    assert!(matches!(error, Error::TooLarge(_)));
    assert!(error.to_string().contains("needs 22.0 PiB"), "{error}");
}
