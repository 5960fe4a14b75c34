//! `copycost predict`, on a profile of round numbers: copies at 50 GB/s, streaming in place at 40 and
//! pageable copies at 10; a launch with its wait takes 10 µs, a far request 10 ns and pinning 0.5 s a GB.

use std::fs;

use assert_cmd::Command;
use copycost_common::Profile;
use copycost_tests::{
    Folder, assert_mentions, assert_near, copycost, copycost_in, json_of, read_tracked, refusal_of,
    text_of, tracked,
};
use serde_json::{Value, json};

const PROFILE: &str = "tests/stored/version-2-profile.json";

fn predict(flags: &str) -> Command {
    copycost_in(tracked(""), &format!("predict --profile {PROFILE} {flags}"))
}

fn row<'a>(forecast: &'a Value, backend: &str) -> &'a Value {
    let rows = forecast["backends"].as_array().unwrap();
    rows.iter()
        .find(|row| row["backend"] == backend)
        .unwrap_or(&Value::Null)
}

#[track_caller]
fn assert_repeats_in(forecast: &Value, backend: &str, seconds: f64) {
    assert_near(
        &row(forecast, backend)["repeated_runs"]["seconds"],
        seconds,
        0.005,
    );
}

#[test]
fn a_small_share_is_read_in_place_and_the_break_even_is_the_ratio_of_the_rates() {
    let forecast = json_of(&mut predict("--data 10GB --touched 10%"));
    for (backend, seconds) in [("zero-copy", 0.025), ("copy", 0.2), ("pageable", 1.0)] {
        assert_repeats_in(&forecast, backend, seconds);
    }
    let once = &row(&forecast, "zero-copy")["single_run"];
    assert_near(&once["seconds"], 5.025, 0.001);
    assert_near(&once["interval"][1], 10.05, 0.001);
    assert_near(&forecast["break_even"]["touched"], 0.8, 0.001);
    assert_near(&forecast["break_even"]["passes"], 8.0, 0.001);
    assert_eq!(
        json!([
            forecast["repeated_runs_winner"],
            forecast["single_run_winner"],
            forecast["break_even"]["runs"]
        ]),
        json!(["zero-copy", "pageable", 6.0])
    );
}

#[test]
fn random_reads_cost_by_the_request_and_rule_out_chunks() {
    let forecast = json_of(&mut predict("--data 4GB --touched 10 --pattern RANDOM"));
    assert_repeats_in(&forecast, "zero-copy", 1.0);
    assert_eq!(
        json!([forecast["repeated_runs_winner"], row(&forecast, "chunked")]),
        json!(["copy", null])
    );
}

#[test]
fn chunks_and_zero_copy_hide_traffic_behind_kernels() {
    let forecast = json_of(&mut predict("--data 10GB --kernel-time 200ms"));
    assert_repeats_in(&forecast, "copy", 0.4);
    assert_repeats_in(&forecast, "zero-copy", 0.25);
    assert_near(
        &row(&forecast, "chunked")["repeated_runs"]["seconds"],
        0.2,
        0.02,
    );
    assert_eq!(forecast["repeated_runs_winner"], "chunked");
}

#[test]
fn streams_in_place_share_the_link_as_copies_both_ways_do() {
    let folder = Folder::empty();
    let copy = |what, seconds| json!({ "what": what, "size": 1e9 as u64, "count": 1, "buffer_bytes": 0, "seconds": seconds });
    let mut profile: Value = serde_json::from_str(&read_tracked(PROFILE)).unwrap();
    profile["measurements"] = json!([copy("pinned upload", 0.02), copy("pinned both ways", 0.025)]);
    folder.write("profile", profile.to_string());
    for (flags, seconds) in [
        ("--data 8GB --written 4GB", 0.2 + 0.1 / 4.0),
        ("--data 4GB --written 8GB", 0.2 + 0.1 / 4.0),
        ("--data 4GB --written 4GB --pattern random", 20.0),
    ] {
        let line = format!("predict --profile profile {flags}");
        assert_repeats_in(&folder.json(&line), "zero-copy", seconds);
    }
}

#[test]
fn zero_copy_that_wins_by_using_both_directions_says_so() {
    let folder = Folder::empty();
    let line = "predict --data 1MiB --written 1MiB --request 512";
    let forecast = json_of(folder.run(line).env("XDG_CONFIG_HOME", folder.path()));
    assert_eq!(forecast["repeated_runs_winner"], "zero-copy");
    assert_mentions!(forecast["reason"].to_string(), "both directions at once");
}

#[test]
fn data_that_does_not_fit_is_flagged_and_travels_in_every_pass() {
    let forecast = json_of(&mut predict("--data 100GB --passes 3"));
    assert_eq!(
        json!([forecast["exceeds_device_memory"], row(&forecast, "copy")]),
        json!([true, null])
    );
    assert_repeats_in(&forecast, "chunked", 6.0);
    for (pattern, rival) in [
        ("streaming", "a chunked copy"),
        ("random", "no copy can run"),
    ] {
        let (text, _) = text_of(&mut predict(&format!("--data 100GB --pattern {pattern}")));
        assert_mentions!(text.lines().last().unwrap(), "Break-even", rival);
    }
}

#[test]
fn an_unmeasured_peer_link_is_said_to_be_assumed() {
    let flags = "--data 4GB --passes 9 --devices 4 --exchange 40GB";
    assert_mentions!(
        text_of(&mut predict(flags)).0,
        "PREDICTED",
        "peer ASSUMES a link of 50 GB/s",
        "peer wins"
    );
    let forecast = json_of(&mut predict(&format!("{flags} --peer-link 500GB/s")));
    assert_repeats_in(&forecast, "peer", 0.04);
    assert_repeats_in(&forecast, "copy", 0.42);
}

#[test]
fn the_reason_names_what_decides() {
    for (flags, reason) in [
        (
            "--data 1MB --written 1GB --request 32",
            "move 954.6 MiB over the link, 32 B at a time",
        ),
        (
            "--data 4GB --kernel-time 10s --passes 200",
            "would move 745.1 GiB",
        ),
        ("--data 4GB --kernel-time 100s", "hardly matters"),
        ("--data 1TB --passes 3", "the copy engine"),
        ("--data 1TB --pattern random", "no copy fits"),
        (
            "--data 1TB --passes 10 --touched 0.01",
            "only 953.7 MiB of the 9.1 TiB",
        ),
    ] {
        assert_mentions!(json_of(&mut predict(flags))["reason"].to_string(), reason);
    }
    assert_mentions!(
        text_of(&mut predict("--data 1TB --touched 0.01")).0,
        "0.01% is read",
        "below 81.6% touched"
    );
}

#[test]
fn a_trace_describes_the_program() {
    let forecast = json_of(&mut predict(
        "--trace tests/stored/version-1.trace --devices 4 --launches 7",
    ));
    let program = &forecast["program"];
    let found = [
        "data_bytes",
        "touched",
        "written_bytes",
        "exchanged_bytes",
        "launches",
    ]
    .map(|key| program[key].as_f64());
    assert_eq!(found, [4096.0, 1.0, 4096.0, 1536.0, 7.0].map(Some));
}

#[test]
fn the_saved_profile_is_used_and_one_of_another_machine_gets_a_notice() {
    let settings = Folder::empty();
    let run = || {
        text_of(
            copycost()
                .env("XDG_CONFIG_HOME", settings.path())
                .args(["predict", "--data", "1GB"]),
        )
    };
    assert_mentions!(run().0, "NVIDIA H200");
    fs::create_dir(settings.path().join("copycost")).unwrap();
    settings.write("copycost/profile.json", read_tracked(PROFILE));
    assert_mentions!(
        run().1,
        "the profile is of Round Card",
        "this machine has no GPU"
    );
}

#[test]
fn a_profile_of_the_first_version_is_migrated() {
    let [old, new] = ["tests/stored/version-1-profile.json", PROFILE]
        .map(|path| json!(Profile::read(&tracked(path)).unwrap()));
    assert_eq!(old, new);
}

#[test]
fn nonsense_is_refused() {
    let whole = read_tracked(PROFILE);
    for (profile, cause) in [
        (
            whole.replace("\"version\": 2", "\"version\": 3"),
            "version 3",
        ),
        (whole.replace("4e-06", "-4e-06"), "`launch` costs"),
        (whole[..300].into(), "EOF"),
    ] {
        let folder = Folder::with("profile", profile);
        assert_mentions!(
            folder.refusal("predict --data 1GB --profile profile"),
            cause
        );
    }
    assert_mentions!(
        refusal_of(&mut predict("--data 1GB --exchange 1GB")),
        "two or more"
    );
    assert_mentions!(
        Folder::empty().refusal("calibrate --devices sim"),
        "keeps no time"
    );
    assert_mentions!(
        refusal_of(&mut predict("--trace examples/stencil.toml")),
        "copycost trace --output"
    );
    for flags in ["--touched 101", "--passes NaN", "--kernel-time 5"] {
        predict(&format!("--data 1GB {flags}")).assert().code(2);
    }
}
