//! `copycost dijkstra min-plus` and `copycost dijkstra all-pairs`, as a user runs them.

use copycost_tests::{Folder, assert_mentions, copycost, json_of, program, refusal_of, text_of};
use serde_json::json;

/// The path from 1 to 4 takes three arcs.
const DETOUR: &str = "p sp 5 4 / a 1 2 1 / a 2 3 2 / a 3 4 3 / a 1 4 10";

fn folder_with(lines: &str) -> Folder {
    Folder::new("", "graph.gr", lines)
}

#[test]
fn min_plus_stops_at_two_arcs() {
    let folder = folder_with(DETOUR);
    let mut command = folder.run("dijkstra min-plus graph.gr --output two.csv");
    let (text, _) = text_of(&mut command);
    assert_mentions!(
        text,
        "reached 11, farthest 10, sum 24",
        "cache-blocking",
        "verified"
    );
    let csv = folder.read("two.csv");
    assert!(
        csv.starts_with("from,to,distance\n1,1,0\n1,2,1\n1,3,3\n1,4,10\n2,2,0\n"),
        "{csv}"
    );
}

#[test]
fn all_pairs_shows_a_path_and_writes_every_predecessor() {
    let words = "dijkstra all-pairs graph.gr --source 1 --target 4 --devices sim --output all.csv";
    let folder = folder_with(DETOUR);
    let mut command = folder.run(words);
    assert_mentions!(text_of(&mut command).0, "distance 6, path 1 2 3 4");
    assert_eq!(json_of(&mut command)["result"]["path"], json!([1, 2, 3, 4]));
    let csv = folder.read("all.csv");
    assert_mentions!(csv, "from,to,distance,predecessor\n1,1,0,\n", "\n1,4,6,3\n");

    let mut backwards = folder.run("dijkstra all-pairs graph.gr --source 4 --target 1");
    assert_mentions!(text_of(&mut backwards).0, "no path");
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
fn a_variant_stands_for_the_lowest_or_the_highest_level() {
    for (flags, level) in [
        ("--devices sim", "shared-memory"),
        ("--devices sim --variant textbook", "naive"),
        ("--variant textbook", "naive"),
        ("--variant textbook --rung vectors", "vectors"),
        ("--level prefetch", "prefetch"),
    ] {
        let words = format!("dijkstra min-plus graph.gr {flags}");
        let record = json_of(&mut folder_with(DETOUR).run(&words));
        assert_eq!(record["result"]["rung"], level, "{flags}");
    }
}

#[test]
fn compare_skips_a_backend_that_lacks_the_level() {
    let words = "compare dijkstra min-plus graph.gr --rung coalesced --backend copy,cpu";
    let comparison = &json_of(&mut folder_with(DETOUR).run(words))["comparisons"][0];
    assert_eq!(comparison["records"][0]["backend"], "copy");
    assert_eq!(comparison["skipped"][0]["backend"], "cpu");
}

#[test]
fn wide_cells_give_the_same_integers() {
    for (flags, cells) in [("graph.gr", "u32"), ("graph.gr --wide", "f64")] {
        let words = format!("dijkstra all-pairs {flags}");
        let result = &json_of(&mut folder_with(DETOUR).run(&words))["result"];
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
        let folder = folder_with("");
        let mut command = folder.run(&words);
        assert_mentions!(
            text_of(&mut command).0,
            "complete:10",
            "complete:20",
            "zero-copy",
            "cpu"
        );
        assert_mentions!(folder.read("trials.csv"), workload);
    }
}

#[test]
fn what_cannot_be_done_exactly_is_refused() {
    let negative = "%%MatrixMarket matrix coordinate real general / 3 3 1 / 2 3 -3.0";
    let past_doubles = "p sp 3 2 / a 1 2 9007199254740991 / a 2 3 2";
    let past_infinity = "p sp 3 2 / a 1 2 1.5e308 / a 2 3 1.5e308";
    let refusal =
        |lines, words| refusal_of(&mut folder_with(lines).run(&format!("dijkstra {words}")));
    for (lines, of_min_plus, of_all_pairs) in [
        (negative, "negative weight", "negative weight"),
        (past_doubles, "2^52", "2^53"),
        (past_infinity, "overflow", "overflow"),
        ("p sp 70000 0", "the limit is 65000", "the limit is 65000"),
    ] {
        assert_mentions!(refusal(lines, "min-plus graph.gr"), of_min_plus);
        assert_mentions!(refusal(lines, "all-pairs graph.gr"), of_all_pairs);
    }
    let generated = refusal("", "all-pairs --generate rmat:24");
    assert_mentions!(generated, "the limit is 65000");
    let no_target = refusal(DETOUR, "all-pairs graph.gr --source 1 --target 6");
    assert_mentions!(no_target, "6 is not a vertex");
    let on_cpu = refusal(DETOUR, "min-plus graph.gr --rung coalesced");
    assert_mentions!(on_cpu, "cpu has no rung coalesced");
    let on_gpu = refusal(DETOUR, "min-plus graph.gr --rung vectors --devices sim");
    assert_mentions!(on_gpu, "a GPU has no rung vectors");
}
