//! `copycost trace -- PROGRAM`, which must see what a program does and change none of it.

use std::time::Duration;

use assert_cmd::Command;
use copycost_tests::{assert_mentions, json_of, refusal_of, text_of};
use serde_json::{Value, json};

use crate::stand_in::{BUILT, StandIn, marked};

/// Of the buffers in modules.rs, which 2,048 threads share.
const BYTES: u64 = 8192;

/// The analysis, once the programs have given their usual output.
fn traced(machine: &StandIn, flags: &str, programs: &str) -> Value {
    let expected = text_of(&mut StandIn::new().command(&format!("cuda-program {programs}"))).0;
    let line = format!("copycost trace --json {flags} -- cuda-program {programs}");
    let (analysis, output) = text_of(&mut machine.command(&line));
    assert_eq!(output, expected);
    serde_json::from_str(&analysis).unwrap()
}

/// Each buffer's bytes that were uploaded, read, written and downloaded.
fn moved(analysis: &Value) -> Value {
    let keys = [
        "bytes_uploaded",
        "bytes_read",
        "bytes_written",
        "bytes_downloaded",
    ];
    let buffers = analysis["buffers"].as_array().unwrap().iter();
    buffers
        .map(|buffer| json!(keys.map(|key| &buffer[key])))
        .collect()
}

#[test]
fn buffers_are_named_by_their_lines_and_have_their_copies_however_the_driver_is_reached() {
    let expected = text_of(&mut StandIn::new().command("cuda-program lookup")).0;
    for lookup in ["symbols", "proc-address", "per-thread"] {
        let machine = StandIn::new();
        let line = format!(
            "CUDA_PROGRAM_LOOKUP={lookup} copycost trace --output kept -- cuda-program lookup"
        );
        assert!(
            text_of(&mut machine.command(&line))
                .0
                .starts_with(&expected)
        );
        let analysis: Value =
            serde_json::from_str(&text_of(&mut machine.command("copycost trace kept --json")).0)
                .unwrap();
        assert_eq!(
            moved(&analysis),
            json!([[16 << 23, 16 * 128, 0, 0], [0, 0, 16 * 128, 16 * 128]])
        );
        assert!(
            analysis["buffers"][0]["name"]
                .as_str()
                .unwrap()
                .ends_with(&marked("zero-copy"))
        );
        assert_eq!(
            json!([
                analysis["launches"],
                analysis["untraced"],
                analysis["omissions"]
            ]),
            json!([16, [], []])
        );
    }
}

#[test]
fn a_traced_kernel_has_its_modules_variables_or_else_runs_untraced() {
    let analysis = traced(&StandIn::new(), "--queue 2KiB", "variables");
    assert_eq!(
        moved(&analysis),
        json!([[BYTES, 2 * BYTES, 0, 0], [0, 0, 2 * BYTES, BYTES]])
    );
    assert_eq!(analysis["accesses_elsewhere"], 2 * 2048);
    assert_eq!(
        analysis["untraced"],
        json!([{ "kernel": "count", "launches": 2, "reason": "its variable `hidden` cannot be found" }])
    );
}

#[test]
fn a_kernel_is_traced_only_with_the_ptx_that_it_was_compiled_from() {
    let analysis = traced(
        &StandIn::new(),
        "",
        "library-without-ptx library library-with-other-ptx",
    );
    let untraced = [BYTES, 0, 0, BYTES];
    assert_eq!(
        moved(&analysis),
        json!([untraced, [BYTES, BYTES, BYTES, BYTES], untraced])
    );
    assert_eq!(
        analysis["untraced"],
        json!([
            { "kernel": "scale", "launches": 1, "reason": "it has no PTX" },
            { "kernel": "scale", "launches": 1, "reason": "it was compiled for compute_70, and has PTX only for others" },
        ])
    );
}

#[test]
fn a_sample_leaves_the_other_blocks_running() {
    let analysis = traced(&StandIn::new(), "--sample 8", "variables");
    // Every ninth of 64 blocks, in two launches.
    assert_eq!(analysis["buffers"][0]["bytes_read"], 2 * 8 * 128);
    assert_eq!(analysis["sampled_launches"], 2);
}

#[test]
fn launches_on_two_streams_keep_their_own_records_and_one_compiled_copy() {
    let machine = StandIn::new();
    let analysis = traced(&machine, "--partitions 1 --output kept", "streams");
    assert_eq!(
        moved(&analysis),
        json!([[BYTES, BYTES, BYTES, 0], [0, BYTES, BYTES, 0]])
    );
    // The program loads `add`, `scale` and the module that it unloads.
    assert_eq!(machine.calls("cuModuleLoadData"), 3 + 1);
}

#[test]
fn ordering_captures_and_held_streams_give_their_usual_output() {
    let analysis = traced(&StandIn::new(), "", "ordering held-stream capture");
    assert_eq!(analysis["launches"], 8);
    assert_eq!(analysis["untraced"][0]["kernel"], "a graph");
}

#[test]
fn a_trace_says_what_it_lacks() {
    for (programs, omission) in [
        ("tidy unfinished", "stops early"),
        ("reuse", "Of the 2 contexts that launched kernels"),
    ] {
        let line = format!("copycost trace -- cuda-program {programs}");
        assert_mentions!(text_of(&mut StandIn::new().command(&line)).0, omission);
    }
}

#[test]
fn a_program_that_fails_has_its_trace_and_its_status_is_named() {
    let machine = StandIn::new();
    let line = "copycost trace --output kept -- sh -c 'cuda-program tidy; exit 7'";
    assert_eq!(
        refusal_of(&mut machine.command(line)),
        "error: the program exited with status 7"
    );
    let stored = json_of(
        copycost_tests::copycost()
            .arg("trace")
            .arg(machine.path("kept")),
    );
    assert_eq!(stored["launches"], 8);
}

#[test]
fn what_cannot_be_traced_is_said_plainly() {
    for (line, cause) in [
        ("copycost trace -- true", "made no CUDA calls"),
        ("copycost trace -- cuda-program", "launched no kernel"),
        (
            "copycost trace -- no-such-program",
            "cannot run no-such-program",
        ),
        (
            "copycost trace --devices sim -- true",
            "CUDA_VISIBLE_DEVICES",
        ),
        ("copycost trace job.toml -- true", "name only one"),
        (
            "CUDA_PROGRAM_DRIVER=$PWD/libcuda.so.1 copycost trace -- cuda-program tidy",
            "by its full path",
        ),
    ] {
        assert_mentions!(refusal_of(&mut StandIn::new().command(line)), cause);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_that_overruns_its_buffer_leaves_the_queue_whole() {
    let mut command = Command::new(BUILT.join("copycost"));
    command.args(["trace", "--json", "--queue", "2KiB", "--"]);
    command.arg(BUILT.join("cuda-program")).arg("overrun");
    let (analysis, _) = text_of(command.timeout(Duration::from_secs(20)));
    let analysis: Value = serde_json::from_str(&analysis).unwrap();
    assert_eq!(
        moved(&analysis),
        json!([[BYTES, 4 * BYTES, 0, 0], [0, 0, 4 * (BYTES - 4), BYTES - 4]])
    );
}
