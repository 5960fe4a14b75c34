//! METIS adjacency lists.

use copycost_graph::Graph;

use crate::support::*;

fn load_metis(text: &str) -> Graph {
    load_file("input.graph", text.replace(" / ", "\n"), &[]).unwrap()
}

#[test]
fn an_empty_line_is_an_isolated_vertex() {
    for ending in ["", "\n", "\n\n \n% end\n"] {
        let text = format!("5 1 /  / 3 / 2 /  / {ending}");
        for graph in [load_metis(&text), load(&text)] {
            assert_eq!(graph.vertices(), 5);
            assert_eq!(sorted_arcs(&graph), [(2, 3, 1), (3, 2, 1)]);
        }
    }
}

#[test]
fn the_format_field_says_which_numbers_are_weights() {
    for (text, weight) in [
        ("2 1 0 / 2 / 1", 1),
        ("% first /  / 2 1 1\r / 2\t7 \r / % between\r / 1 7\r", 7),
        ("2 1 10 / 9 2 / 8 1", 1),
        ("2 1 011 / 9 2 7 / 8 1 7", 7),
        ("2 1 100 / 9 2 / 8 1", 1),
        ("2 1 111 2 / 9 9 9 2 7 / 8 8 8 1 7", 7),
    ] {
        let graph = load_metis(text);
        assert!(graph.is_mirrored());
        assert_eq!(sorted_arcs(&graph), mirrored(&[(1, 2, weight)]), "{text}");
    }
}

#[test]
fn undirected_adds_nothing_and_a_loop_counts_once() {
    let graph = load_file("input.metis", "2 2\n1 2\n1\n", &["--undirected"]).unwrap();
    assert_eq!(sorted_arcs(&graph), [(1, 1, 1), (1, 2, 1), (2, 1, 1)]);
}

#[test]
fn a_hub_may_have_a_very_long_line() {
    let leaves: String = (2..=200_000).map(|leaf| format!("{leaf} ")).collect();
    let graph = load_metis(&format!(
        "200000 199999\n{leaves}\n{}",
        "1\n".repeat(199_999)
    ));
    assert_eq!(arcs_from(&graph, 0).len(), 199_999);
    assert_eq!(sorted_arcs(&graph).last(), Some(&(200_000, 1, 1)));
}

#[test]
fn an_inconsistent_file_is_refused() {
    let long = format!("300000 0{}1", "\n".repeat(300_001));
    for (text, line, cause) in [
        ("5 1 / 2 / 1", 3, "after 2 of the 5 vertices"),
        ("4000000000 1 / 2 / 1", 3, "after 2 of the 4000000000"),
        ("2 1 /  / 2 / 1", 4, "more lines than the 2 vertices"),
        (&long, 300_002, "more lines than the 300000"),
        ("3 2 / 2 / 1 /  / ", 4, "after 2 of the 4 arcs"),
        ("3 1 / 2 3 / 1 / 1", 3, "more arcs than the 2"),
        ("2 1 / 1 / 0", 3, "no vertex 0"),
        ("2 1 1 / 2 5 / 1", 3, "before the weight"),
        ("2 1 2 / 2 / 1", 1, "as the format, found 2"),
        ("2 1 1 3 / 2 1 / 1 1", 1, "no vertex weights"),
        (
            "4 2 / 2 / % / 1 / % / 4 / % / 1",
            6,
            "3 lists 4, but 4 does not",
        ),
        ("2 1 1 / 2 5 / 1 6", 2, "does not list 1 with that weight"),
        ("10 20 / 20 30", 2, "--format snap"),
    ] {
        assert_refused_as("input.graph", text, line, cause);
    }
}

#[test]
fn a_file_that_is_an_edge_list_as_well_needs_the_flag() {
    let both = "2 1 11 / 9 2 5 / 9 1 5";
    assert_refused(both, 1, "--format metis");
    let arcs = |format| try_load(both, &["--format", format]).unwrap().arcs();
    assert_eq!((arcs("metis"), arcs("snap")), (2, 3));
}
