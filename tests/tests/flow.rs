//! `copycost graph flow`, as a user runs it.

use copycost_tests::{Folder, assert_mentions, copycost_in, json_of, refusal_of, text_of};
use serde_json::json;

const PIPES: &str = "p max 4 5\nn 1 s\nn 4 t\na 1 2 9\na 2 3 4\na 2 3 1\na 3 4 7\na 4 3 2\n";

fn flow(text: &str) -> Folder {
    Folder::new("graph flow", "in.max", text)
}

#[test]
fn a_files_own_terminals_give_the_flow_and_the_cut() {
    let record = json_of(&mut flow(PIPES).run("in.max"));
    assert_eq!(record["workload"], "flow");
    assert_eq!(record["verified"], true);
    let expected = json!({
        "vertices": 4, "arcs": 5, "source": 1, "sink": 4,
        "max_flow": 5, "cut_capacity": 5, "cut_arcs": 2, "source_side": 2, "sink_side": 2,
    });
    assert_eq!(record["result"], expected);
}

#[test]
fn every_arc_is_written_with_its_flow_and_its_sides() {
    let folder = flow(PIPES);
    let mut command = folder.run("in.max --devices sim --output arcs.csv");
    assert_mentions!(text_of(&mut command).0, "from 1 to 4: 5", "verified");
    let written = folder.read("arcs.csv");
    let mut lines: Vec<_> = written.lines().collect();
    lines[1..].sort_unstable();
    let expected = [
        "from,to,capacity,flow,in_cut,from_side,to_side",
        "1,2,9,5,0,source,source",
        "2,3,1,1,1,source,sink",
        "2,3,4,4,1,source,sink",
        "3,4,7,5,0,sink,sink",
        "4,3,2,0,0,sink,sink",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_real_flow_is_written_within_its_capacity() {
    let text = "p max 2 2\nn 1 s\nn 2 t\na 1 2 0.0001\na 1 2 1000.5\n";
    let folder = flow(text);
    let mut command = folder.run("in.max --output arcs.csv");
    command.assert().success();
    let written = folder.read("arcs.csv");
    assert_mentions!(written, "1,2,0.0001,0.0001,1,", "1,2,1000.5,1000.5,1,");
}

#[test]
fn flags_choose_other_terminals() {
    for (flags, expected) in [
        ("in.max --sink 2", [1, 2, 9]),
        ("in.max --source 4 --target 3", [4, 3, 2]),
        ("in.max --source 4 --sink 1", [4, 1, 0]),
        ("in.max --source 4 --sink 3 --undirected", [4, 3, 9]),
        ("in.max --hubs", [3, 2, 0]),
    ] {
        let result = &json_of(&mut flow(PIPES).run(flags))["result"];
        let found = ["source", "sink", "max_flow"].map(|key| &result[key]);
        assert_eq!(found, expected, "{flags}");
    }
    let result = &json_of(&mut flow("").run("--generate grid:3"))["result"];
    assert_eq!([&result["source"], &result["sink"]], [5, 2]);
}

#[test]
fn what_has_no_answer_is_refused_with_the_cause() {
    let between = |arcs: [&str; 2]| format!("p max 2 2\nn 1 s\nn 2 t\na {}\n", arcs.join("\na "));
    let too_great = between(["1 2 9223372036854775806", "1 2 1"]);
    for (text, flags, reason) in [
        (PIPES, "--sink 1", "vertex 1 cannot be both"),
        (PIPES, "--source 5", "the source 5 is not a vertex"),
        ("p sp 2 1\na 1 2 3\n", "--source 1", "names no sink"),
        ("p sp 1 0\n", "--hubs", "two vertices"),
        (
            &between(["1 2 3", "2 1 -4"]),
            "",
            "from 2 to 1 has the negative capacity -4",
        ),
        (&between(["1 2 1e308", "1 2 1e308"]), "", "below 2^1024"),
    ] {
        let refusal = refusal_of(&mut flow(text).run(&format!("in.max {flags}")));
        assert_mentions!(refusal, reason);
    }
    for flags in ["", "--devices sim", "--devices sim --variant textbook"] {
        let refusal = refusal_of(&mut flow(&too_great).run(&format!("in.max {flags}")));
        assert_mentions!(refusal, "below 2^63 - 1");
    }
    let huge = refusal_of(&mut flow("").run("--generate complete:50000"));
    assert_mentions!(huge, "2000000000 arcs");
    flow(PIPES).run("in.max --hubs --sink 2").assert().code(2);
}

#[test]
fn a_sweep_finds_the_hubs_of_each_size() {
    let folder = tempfile::tempdir().unwrap();

    let flags = "compare graph flow --generate rmat:4 --sizes 16,64 --runs 2";
    let (output, _) = text_of(&mut copycost_in(&folder, flags));
    assert_mentions!(
        output,
        "rmat:4 between hubs",
        "rmat:6 between hubs",
        "zero-copy"
    );
}
