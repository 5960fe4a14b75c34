//! Files that load, and what they hold.

use copycost_graph::Weight::{Integer, Real};

use crate::support::*;

const DIMACS: &str = "c Città\np sp 3 2\na 1 2 7\na 3 1 9\n";
const MATRIX: &str =
    "%%MatrixMarket matrix coordinate integer general\n% Città\n3 3 2\n1 2 7\n3 1 9\n";
const ARCS: [(u64, u64, u64); 2] = [(1, 2, 7), (3, 1, 9)];
const SYMMETRIC: &str =
    "%%MatrixMarket matrix coordinate integer symmetric / 3 3 3 / 2 1 4 / 2 2 9 / 3 2 5";

#[test]
fn files_read_the_same_however_they_are_saved() {
    let lists = [
        "# Città\n1 2 7\n3 1 9\n",
        "Città, other, km\n1, 2, 7\n3, 1, 9\n",
    ];
    for text in [DIMACS, MATRIX].into_iter().chain(lists) {
        let marked = format!("\u{feff}{text}");
        let savings: [(&str, Vec<u8>); 12] = [
            ("plain", text.into()),
            ("CRLF", text.replace('\n', "\r\n").into()),
            ("no final line break", text.trim_end().into()),
            ("tabs", text.replace(' ', "\t").into()),
            (
                "padding",
                text.replace(' ', "   ").replace('\n', " \n ").into(),
            ),
            (
                "empty rows",
                format!("\n{}", text.replace('\n', "\n\n\t\t\n")).into(),
            ),
            ("a title", format!("Roads of 2024\n\n{text}").into()),
            ("upper case", text.to_uppercase().into()),
            ("Latin-1", text.chars().map(|letter| letter as u8).collect()),
            ("UTF-8 with a mark", marked.clone().into()),
            (
                "UTF-16LE",
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            ),
            (
                "UTF-16BE",
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            ),
        ];
        for (how, bytes) in savings {
            for (name, bytes) in [("input.gz", gzip(&bytes)), ("input", bytes)] {
                let graph =
                    load_file(name, bytes, &[]).unwrap_or_else(|error| panic!("{how}: {error}"));
                assert_eq!(sorted_arcs(&graph), ARCS, "{how}");
            }
        }
    }
}

#[test]
fn the_header_decides_the_format_whatever_the_extension() {
    for (name, text) in [("input.mtx", DIMACS), ("input.gr", MATRIX)] {
        assert_eq!(sorted_arcs(&load_file(name, text, &[]).unwrap()), ARCS);
    }
}

#[test]
fn a_banner_may_have_one_percent_sign() {
    assert_eq!(sorted_arcs(&load(&MATRIX[1..])), ARCS);
}

#[test]
fn every_gzip_member_is_read() {
    let (first, second) = DIMACS.split_at(20);
    let graph = load_file("INPUT.GR.GZ", [gzip(first), gzip(second)].concat(), &[]).unwrap();
    assert_eq!(sorted_arcs(&graph), ARCS);
}

#[test]
fn other_compressions_are_read_to_their_end() {
    let files: [(_, &[u8]); 3] = [
        (
            "a.csv.bz2",
            include_bytes!("compressed/two-streams.csv.bz2"),
        ),
        ("a.csv.xz", include_bytes!("compressed/two-streams.csv.xz")),
        (
            "a.csv.ZST",
            include_bytes!("compressed/two-streams.csv.zst"),
        ),
    ];
    for (name, bytes) in files {
        assert_eq!(sorted_arcs(&load_file(name, bytes, &[]).unwrap()), ARCS);
        let cut_short = load_file(name, &bytes[..bytes.len() - 3], &[]).unwrap_err();
        assert!(cut_short.to_string().starts_with("cannot read"), "{name}");
    }
    for name in ["a.zip", "a.tar.gz", "a.tar.bz2"] {
        let error = load_file(name, gzip(DIMACS), &[]).unwrap_err();
        assert!(error.to_string().contains("unpack it"), "{error}");
    }
}

#[test]
fn parallel_arcs_are_kept() {
    let graph = load("p max 3 4 / n 1 s / n 3 t / a 1 2 8 / a 1 2 3 / a 1 2 5 / a 2 3 20");
    assert_eq!(graph.arcs(), 4);
    assert_eq!(
        sorted_arcs(&graph),
        [(1, 2, 3), (1, 2, 5), (1, 2, 8), (2, 3, 20)]
    );
}

#[test]
fn a_stored_zero_is_an_arc() {
    let graph = load("p sp 3 2 / a 1 2 0 / a 2 3 -0");
    assert_eq!(sorted_arcs(&graph), [(1, 2, 0), (2, 3, 0)]);
}

#[test]
fn no_weight_means_one() {
    for text in [
        "p sp 2 1 / a 1 2",
        "%%MatrixMarket matrix coordinate pattern general / 2 2 1 / 1 2",
    ] {
        assert_eq!(sorted_arcs(&load(text)), [(1, 2, 1)]);
    }
}

#[test]
fn integer_weights_are_exact_up_to_the_limit() {
    let graph = load("p sp 2 2 / a 1 2 18446744073709551614 / a 2 1 9007199254740993");
    assert_eq!(
        sorted_arcs(&graph),
        [(1, 2, u64::MAX - 1), (2, 1, (1 << 53) + 1)]
    );
    assert_eq!(graph.heaviest(), Integer(u64::MAX - 1));
}

#[test]
fn one_real_weight_makes_all_of_them_real() {
    let graph =
        load("p sp 3 4 / a 1 2 3 / a 1 3 .5 / a 2 3 20 / a 3 1 100000000000000000000.0e-19");
    assert_eq!(
        arcs(&graph),
        [
            (1, 2, Real(3.0)),
            (1, 3, Real(0.5)),
            (2, 3, Real(20.0)),
            (3, 1, Real(10.0))
        ]
    );
    assert_eq!(graph.heaviest(), Real(20.0));
}

#[test]
fn a_real_matrix_is_real_whatever_it_holds() {
    let banner = "%%MatrixMarket matrix coordinate real general";
    assert_eq!(
        load(&format!("{banner} / 2 2 1 / 1 2 4")).heaviest(),
        Real(4.0)
    );
    assert_eq!(load(&format!("{banner} / 2 2 0")).heaviest(), Real(0.0));
}

#[test]
fn a_negative_zero_loses_its_sign() {
    let graph = load("p sp 2 1 / a 1 2 -0.0");
    assert_eq!(graph.first_negative(), None);
    assert!(matches!(arcs(&graph)[..], [(1, 2, Real(weight))] if weight.to_bits() == 0));
}

#[test]
fn negative_weights_load_and_the_first_is_named() {
    for text in [
        "%%MatrixMarket matrix coordinate real general / 3 3 3 / 1 2 4.0 / 1 3 2.0 / 2 3 -3.0",
        "%%MatrixMarket matrix coordinate integer symmetric / 3 3 2 / 2 3 -3 / 1 2 4",
        "p sp 3 3 / a 1 2 4 / a 2 3 -3 / a 1 3 -8",
    ] {
        let graph = load(text);
        assert_eq!(graph.first_negative(), Some((2, 3, -3.0)), "{text}");
        assert_eq!(graph.heaviest(), Real(4.0), "{text}");
    }
}

#[test]
fn a_symmetric_matrix_is_mirrored_with_its_diagonal_once() {
    let graph = load(SYMMETRIC);
    assert_eq!(graph.arcs(), 5);
    assert_eq!(
        sorted_arcs(&graph),
        [(1, 2, 4), (2, 1, 4), (2, 2, 9), (2, 3, 5), (3, 2, 5)]
    );
    assert_eq!(graph.default_source(), 0);
}

#[test]
fn a_general_matrix_is_directed_from_row_to_column() {
    let graph = load(&SYMMETRIC.replace("symmetric", "general"));
    assert_eq!(sorted_arcs(&graph), [(2, 1, 4), (2, 2, 9), (3, 2, 5)]);
    assert_eq!(graph.id_of(graph.default_source()), 2);
}

#[test]
fn a_symmetric_matrix_is_not_mirrored_twice() {
    let undirected = try_load(SYMMETRIC, &["--undirected"]).unwrap();
    assert_eq!(arcs(&undirected), arcs(&load(SYMMETRIC)));
}

#[test]
fn a_graph_may_have_no_arcs() {
    let graph = load("p sp 1 0");
    assert_eq!(
        (graph.vertices(), graph.arcs(), graph.default_source()),
        (1, 0, 0)
    );
    assert_eq!(graph.heaviest(), Integer(0));
    assert_eq!(arcs(&graph), []);
}

#[test]
fn ids_outside_the_graph_have_no_index() {
    let graph = load(DIMACS);
    let indices = [0, 1, 3, 4, (1 << 32) + 1].map(|id| graph.index_of(id));
    assert_eq!(indices, [None, Some(0), Some(2), None, None]);
}

#[test]
fn billions_of_isolated_vertices_cost_nothing() {
    let graph = load("p sp 4294967295 2 / a 4294967295 46340 7 / a 46340 1 2");
    assert_eq!(graph.vertices(), u32::MAX);
    assert_eq!(graph.id_of(graph.default_source()), 46340);
    assert_eq!(
        arcs_from(&graph, u32::MAX - 1),
        [(4294967295, 46340, Integer(7))]
    );
    assert_eq!(arcs_from(&graph, 0), []);
}

#[test]
fn a_late_weight_widens_all_those_before_it() {
    let early = "a 1 2 30000\n".repeat(100_000);
    for (late, first, last) in [
        ("4294967296", Integer(30000), Integer(1 << 32)),
        ("0.5", Real(30000.0), Real(0.5)),
    ] {
        let arcs = arcs(&load(&format!(
            "p sp 2 200001\n{early}a 2 1 {late}\n{early}"
        )));
        assert!(arcs[..200_000].iter().all(|&arc| arc == (1, 2, first)));
        assert_eq!(arcs[200_000..], [(2, 1, last)]);
    }
}
