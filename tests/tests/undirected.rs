//! `copycost graph components` and `copycost graph mis`, as a user runs them.

use copycost_tests::{Folder, assert_mentions, copycost_in, json_of, text_of};
use serde_json::{Value, json};

const LOOPS: &str = "10 20\n20 20\n20 30\n40 40\n";

/// The result and the output, which the CPU and two simulated cards must agree on.
fn solve(workload: &str, name: &str, text: &str) -> (Value, String) {
    let folder = Folder::new("graph", name, text);
    let [on_cpu, on_cards] = ["--backend cpu", "--backend peer --devices sim,sim"].map(|flags| {
        let words = format!("{workload} {name} {flags} --output out.csv");
        let mut record = json_of(&mut folder.run(&words));
        assert_eq!(record["verified"], true);
        (record["result"].take(), folder.read("out.csv"))
    });
    assert_eq!(on_cpu, on_cards);
    on_cpu
}

#[test]
fn components_are_named_by_their_least_id() {
    let (result, output) = solve("components", "in.txt", LOOPS);
    let expected = json!({ "vertices": 4, "arcs": 4, "components": 2, "largest_component": 3 });
    assert_eq!(result, expected);
    assert_eq!(output, "vertex,component\n10,10\n20,10\n30,10\n40,40\n");
}

#[test]
fn a_loop_keeps_no_vertex_out_of_the_set() {
    let (result, output) = solve("mis", "in.txt", LOOPS);
    assert_eq!(result["size"], 3);
    assert_eq!(output, "vertex\n10\n30\n40\n");
}

#[test]
fn isolated_vertices_count() {
    for (name, text, components, size) in [
        ("in.graph", "5 1\n\n3\n2\n\n\n", 4, 4),
        ("in.gr", "p sp 1 0\n", 1, 1),
    ] {
        assert_eq!(solve("components", name, text).0["components"], components);
        assert_eq!(solve("mis", name, text).0["size"], size);
    }
}

#[test]
fn a_negative_weight_does_not_matter() {
    let text = "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 4.0\n1 3 2.0\n2 3 -3.0\n";
    assert_eq!(solve("components", "in.mtx", text).0["components"], 1);
}

#[test]
fn compare_sweeps_their_splits() {
    let folder = tempfile::tempdir().unwrap();
    for workload in ["components", "mis"] {
        let words = format!("compare graph {workload} --generate grid:9 --split-step 50");
        let (table, _) = text_of(&mut copycost_in(&folder, &words));
        assert_mentions!(table, workload, "50,50", "peer", "verified");
    }
}
