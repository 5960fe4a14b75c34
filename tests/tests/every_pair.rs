//! `copycost dijkstra min-plus` and `copycost dijkstra all-pairs`, as a user runs them.

use std::fs;

use assert_cmd::Command;
use copycost_tests::{assert_mentions, copycost, json_of, program, refusal_of, text_of};
use serde_json::json;
use tempfile::TempDir;

/// The path from 1 to 4 takes three arcs.
const DETOUR: &str = "p sp 5 4 / a 1 2 1 / a 2 3 2 / a 3 4 3 / a 1 4 10";

/// `copycost` with these words, in a folder where `graph.gr` holds these lines.
fn with_graph(lines: &str, words: &str) -> (Command, TempDir) {
    let (mut command, folder) = (copycost(), TempDir::new().unwrap());
    fs::write(folder.path().join("graph.gr"), lines.replace(" / ", "\n")).unwrap();
    command.current_dir(&folder).args(words.split(' '));
    (command, folder)
}

#[test]
fn min_plus_stops_at_two_arcs() {
    let (mut command, folder) = with_graph(DETOUR, "dijkstra min-plus graph.gr --output two.csv");
    let (text, _) = text_of(&mut command);
    assert_mentions!(
        text,
        "reached 11, farthest 10, sum 24",
        "cache-blocking",
        "verified"
    );
    let csv = fs::read_to_string(folder.path().join("two.csv")).unwrap();
    assert!(
        csv.starts_with("from,to,distance\n1,1,0\n1,2,1\n1,3,3\n1,4,10\n2,2,0\n"),
        "{csv}"
    );
}

#[test]
fn all_pairs_shows_a_path_and_writes_every_predecessor() {
    let words = "dijkstra all-pairs graph.gr --source 1 --target 4 --devices sim --output all.csv";
    let (mut command, folder) = with_graph(DETOUR, words);
    assert_mentions!(text_of(&mut command).0, "distance 6, path 1 2 3 4");
    assert_eq!(json_of(&mut command)["result"]["path"], json!([1, 2, 3, 4]));
    let csv = fs::read_to_string(folder.path().join("all.csv")).unwrap();
    assert_mentions!(csv, "from,to,distance,predecessor\n1,1,0,\n", "\n1,4,6,3\n");

    let (mut command, _folder) =
        with_graph(DETOUR, "dijkstra all-pairs graph.gr --source 4 --target 1");
    assert_mentions!(text_of(&mut command).0, "no path");
}

#[test]
fn both_programs_are_the_same_command() {
    for workload in ["min-plus", "all-pairs"] {
        let words = [workload, "--generate", "complete:30", "--devices", "sim"];
        let record = json_of(copycost().arg("dijkstra").args(words));
        assert_eq!(record["workload"], workload);
        assert_eq!(record, json_of(program("copycost-dijkstra").args(words)));
    }
}

#[test]
fn a_variant_stands_for_an_end_of_the_ladder() {
    for (flags, rung) in [
        ("--devices sim", "shared-memory"),
        ("--devices sim --variant textbook", "naive"),
        ("--variant textbook", "naive"),
        ("--variant textbook --rung vectors", "vectors"),
    ] {
        let (mut command, _folder) =
            with_graph(DETOUR, &format!("dijkstra min-plus graph.gr {flags}"));
        assert_eq!(json_of(&mut command)["result"]["rung"], rung, "{flags}");
    }
}

#[test]
fn compare_skips_a_backend_that_lacks_the_rung() {
    let words = "compare dijkstra min-plus graph.gr --rung coalesced --backend copy,cpu";
    let (mut command, _folder) = with_graph(DETOUR, words);
    let comparison = &json_of(&mut command)["comparisons"][0];
    assert_eq!(comparison["records"][0]["backend"], "copy");
    assert_eq!(comparison["skipped"][0]["backend"], "cpu");
}

#[test]
fn wide_cells_give_the_same_integers() {
    for (flags, cells) in [("graph.gr", "u32"), ("graph.gr --wide", "f64")] {
        let (mut command, _folder) = with_graph(DETOUR, &format!("dijkstra all-pairs {flags}"));
        let result = &json_of(&mut command)["result"];
        assert_eq!(
            [&result["cells"], &result["distance_sum"]],
            [&json!(cells), &json!(20)]
        );
    }
}

#[test]
fn compare_sweeps_both() {
    for workload in ["min-plus", "all-pairs"] {
        let words =
            format!("compare dijkstra {workload} --generate complete:8 --sizes 10,20 --runs 1");
        let (mut command, folder) = with_graph("", &words);
        assert_mentions!(
            text_of(&mut command).0,
            "complete:10",
            "complete:20",
            "zero-copy",
            "cpu"
        );
        assert_mentions!(
            fs::read_to_string(folder.path().join("trials.csv")).unwrap(),
            workload
        );
    }
}

#[test]
fn what_cannot_be_done_exactly_is_refused() {
    let negative = "%%MatrixMarket matrix coordinate real general / 3 3 1 / 2 3 -3.0";
    let past_doubles = "p sp 3 2 / a 1 2 9007199254740991 / a 2 3 2";
    let past_infinity = "p sp 3 2 / a 1 2 1.5e308 / a 2 3 1.5e308";
    for (lines, words, reason) in [
        (negative, "min-plus graph.gr", "negative weight"),
        (negative, "all-pairs graph.gr", "negative weight"),
        (past_doubles, "min-plus graph.gr", "2^52"),
        (past_doubles, "all-pairs graph.gr", "2^53"),
        (past_infinity, "min-plus graph.gr", "overflow"),
        (past_infinity, "all-pairs graph.gr", "overflow"),
        ("p sp 70000 0", "min-plus graph.gr", "the limit is 65000"),
        ("", "all-pairs --generate rmat:24", "the limit is 65000"),
        (
            DETOUR,
            "all-pairs graph.gr --source 1 --target 6",
            "6 is not a vertex",
        ),
        (
            DETOUR,
            "min-plus graph.gr --rung coalesced",
            "cpu has no rung coalesced",
        ),
        (
            DETOUR,
            "min-plus graph.gr --rung vectors --devices sim",
            "a GPU has no rung vectors",
        ),
    ] {
        let (mut command, _folder) = with_graph(lines, &format!("dijkstra {words}"));
        assert_mentions!(refusal_of(&mut command), reason);
    }
}
