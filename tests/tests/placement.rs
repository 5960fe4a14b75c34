//! `predict --trace` gives each buffer its place, where the right one is plain. The profile is the bundled one.

use copycost_tests::{Folder, assert_mentions, copycost_in, json_of, read_tracked, tracked};
use serde_json::Value;

/// Has the trace of a job that launches examples/patterns/patterns.cu.
fn traced(job: &str, flags: &str) -> Folder {
    let folder = Folder::with("job.ptx", read_tracked("examples/patterns/patterns.ptx"));
    folder.write("job.toml", job);
    folder.json(format!("trace job.toml --partitions 1 --output kept {flags}").trim());
    folder
}

fn forecast(job: &str, flags: &str) -> Value {
    traced(job, flags).json("predict --trace kept")
}

/// Asserts its place and a part of its reason, and gives its saving over the time of its copies.
#[track_caller]
fn placed(forecast: &Value, name: &str, place: &str, reason: &str) -> f64 {
    let mut buffers = forecast["buffers"].as_array().unwrap().iter();
    let buffer = buffers.find(|buffer| buffer["name"] == name).unwrap();
    assert_eq!(buffer["place"], place, "{buffer:#}");
    assert_mentions!(buffer["reason"].as_str().unwrap(), reason);
    buffer["saving_seconds"].as_f64().unwrap() / buffer["copy_seconds"].as_f64().unwrap()
}

fn stream(repeat: u32) -> String {
    format!(
        r#"repeat = {repeat}
        buffers.x = {{ type = "f32", count = 262_144, fill = "random" }}
        buffers.y = {{ type = "f32", count = 262_144, fill = "random", output = true }}
        launches = [{{ kernel = "saxpy", grid = 1024, block = 256, arguments = ["x", "y"] }}]"#
    )
}

fn mapping_over_copying(forecast: &Value) -> f64 {
    let x = &forecast["buffers"][0];
    x["mapping_seconds"].as_f64().unwrap() / x["copy_seconds"].as_f64().unwrap()
}

#[test]
fn a_stream_read_once_costs_about_its_copy_and_a_sample_tells_the_same() {
    let [whole, sampled] = ["", "--sample 64"].map(|flags| forecast(&stream(1), flags));
    assert_eq!(whole["buffers"][0]["accesses"]["sectors_read"], 32_768.0);
    assert_mentions!(sampled["doubts"][0].as_str().unwrap(), "is a sample");
    let [whole, sampled] = [&whole, &sampled].map(mapping_over_copying);
    assert!((0.5..2.0).contains(&whole), "{whole}");
    assert!((sampled / whole - 1.0).abs() < 0.1, "{sampled} {whole}");
}

#[test]
fn a_table_that_is_read_many_times_is_copied_and_gains_more_with_each_pass() {
    let savings = [4, 8].map(|repeat| {
        let forecast = forecast(&stream(repeat), "--sample 64");
        placed(
            &forecast,
            "x",
            "copy",
            "over the link, against 1 MiB in copies",
        )
    });
    assert!(0.0 < savings[0] && savings[0] < savings[1], "{savings:?}");
}

#[test]
fn a_big_table_of_which_few_rows_are_gathered_is_mapped() {
    let job = r#"
        buffers.table = { type = "u32", count = 4_194_304, fill = "index" }
        buffers.rows = { type = "u32", count = 256, fill = "random", below = 131_072 }
        buffers.found = { type = "u32", count = 8192 }
        launches = [{ kernel = "gather", grid = 32, block = 256, arguments = ["table", "rows", 32, "found"] }]
    "#;
    let forecast = forecast(job, "");
    // `found` is never uploaded, so `resident` has nothing to leave out for it.
    let resident = forecast["backends"].as_array().unwrap().last().unwrap();
    assert!(
        resident["repeated_runs"]["seconds"].as_f64() > Some(0.0),
        "{resident}"
    );
    let saving = placed(
        &forecast,
        "table",
        "zero-copy",
        "need only 32 KiB of the 16 MiB",
    );
    assert!((0.9..=1.0).contains(&saving), "{saving}");
    placed(&forecast, "found", "copy", "stays on the device");
}

#[test]
fn contended_atomics_stay_on_the_device() {
    let job = r#"
        buffers.keys = { type = "u32", count = 16_384, fill = "random", below = 32 }
        buffers.bins = { type = "u32", count = 32, fill = 0, output = true }
        launches = [{ kernel = "count", grid = 64, block = 256, arguments = ["keys", "bins"] }]
    "#;
    let saving = placed(&forecast(job, ""), "bins", "copy", "atomics");
    assert!(saving > 10.0, "{saving}");
}

#[test]
fn each_kernel_can_be_given_its_own_time() {
    let folder = traced(
        &stream(2).replace(
            "}]",
            r#"}, { kernel = "add", grid = 64, block = 256, arguments = ["x", "x", "y"] }]"#,
        ),
        "--sample 64",
    );
    let milliseconds = |times: &str| {
        let forecast = folder.json(&format!("predict --trace kept {times}"));
        let seconds = [
            &forecast["kernels"][0]["resident_seconds"],
            &forecast["kernels"][1]["resident_seconds"],
        ];
        seconds.map(|seconds| (1e3 * seconds.as_f64().unwrap()).round())
    };
    for (times, expected) in [
        (
            "--kernel-time add=30ms --kernel-time saxpy=2ms",
            [2.0, 30.0],
        ),
        ("--kernel-time add=30ms --kernel-time 5ms", [5.0, 30.0]),
    ] {
        assert_eq!(milliseconds(times), expected, "{times}");
    }
    for (flags, reason) in [
        (
            "--trace kept --kernel-time sub=1ms",
            "traced kernels are add, saxpy",
        ),
        (
            "--trace kept --kernel-time add=1ms --kernel-time add=2ms",
            "twice for add",
        ),
        (
            "--data 1GB --kernel-time 1ms --kernel-time 2ms",
            "twice for all kernels",
        ),
        ("--trace kept --kernel-time add=1ms", "missing for saxpy"),
        (
            "--trace kept --kernel-time add=0s --kernel-time 1ms",
            "above zero",
        ),
        (
            "--trace kept --kernel-time add=1ms --kernel-time saxpy=1ms --kernel-time 1s",
            "none is left",
        ),
        ("--data 1GB --kernel-time add=1ms", "needs a --trace"),
    ] {
        assert_mentions!(folder.refusal(&format!("predict {flags}")), reason);
    }
}

#[test]
fn a_stored_trace_of_each_version_gets_its_places() {
    let [first, second] = [1, 2].map(|version| {
        let line = format!("predict --trace tests/stored/version-{version}.trace");
        json_of(&mut copycost_in(tracked(""), &line))
    });
    placed(&first, "spare", "copy", "stays on the device");
    assert_mentions!(second["doubts"].to_string(), "stops early", "such as count");
}

#[test]
fn the_places_fit_both_memories_and_waits_add_their_time() {
    let job = r#"
        buffers.hot = { type = "f32", count = 65_536, fill = "random" }
        buffers.rows = { type = "u32", count = 8, fill = "random", below = 2048 }
        buffers.scratch = { type = "f32", count = 65_536 }
        buffers.table = { type = "u32", count = 65_536, fill = "index" }
        [[launches]]
        kernel = "gather"
        grid = 1
        block = 256
        arguments = ["table", "rows", 32, "scratch"]
    "#;
    let again = r#"[[launches]]
        kernel = "add"
        grid = 64
        block = 256
        arguments = ["hot", "hot", "scratch"]
    "#;
    let folder = traced(&(job.to_owned() + &again.repeat(8)), "");
    let predict = |flags: &str| folder.json(&format!("predict --trace kept {flags}"));

    // `hot` comes first, but takes no room in the host.
    let small_host = predict("--host-memory 300KiB");
    placed(&small_host, "hot", "copy", "over the link");
    placed(&small_host, "table", "zero-copy", "need only");
    placed(
        &predict("--host-memory 100KiB"),
        "table",
        "copy",
        "host has too little",
    );

    let small_device = predict("--device-memory 300KiB");
    placed(&small_device, "hot", "zero-copy", "device has too little");
    assert_eq!(
        predict("--device-memory 600KiB")["exceeds_device_memory"],
        true
    );
    assert_mentions!(
        folder.refusal("predict --trace kept --device-memory 200KiB"),
        "256 KiB that the host never copies"
    );

    let seconds = |waits| predict(waits)["placed_seconds"].as_f64().unwrap();
    assert!(seconds("--waits 1001") > seconds("--waits 1") + 1e-3);
}
