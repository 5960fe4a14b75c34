//! The stored recording in examples/, which every later release must open. It needs no driver.

use std::fs;

use copycost_tests::{assert_mentions, copycost_in, json_of, refusal_of, text_of, tracked};
use serde_json::Value;
use tempfile::TempDir;

fn stored() -> String {
    fs::read_to_string(tracked("examples/heat.recording")).unwrap()
}

fn folder_with(recording: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.recording"), recording).unwrap();
    folder
}

fn advice(recording: &str) -> Value {
    json_of(&mut copycost_in(
        folder_with(recording).path(),
        "advise a.recording",
    ))
}

#[test]
fn the_example_gives_its_findings_and_counts_no_time_twice() {
    let advice = advice(&stored());
    let findings = advice["findings"].as_array().unwrap();
    let mut found: Vec<_> = findings
        .iter()
        .map(|finding| format!("{} {}", finding["kind"], finding["site"]))
        .collect();
    found.sort();
    assert_eq!(
        found,
        [
            r#""duplicate-copy" "heat.cu:30""#,
            r#""pageable-copy" "heat.cu:33""#,
            r#""round-trip" "heat.cu:29""#
        ]
    );
    let copies = advice["activities"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|activity| activity["name"].as_str().unwrap().ends_with("loads"));
    let saved: f64 = findings
        .iter()
        .map(|finding| finding["saving_seconds"].as_f64().unwrap())
        .sum();
    assert!(
        saved
            < copies
                .map(|activity| activity["seconds"].as_f64().unwrap())
                .sum()
    );
}

#[test]
fn a_recording_that_an_editor_has_saved_reads_the_same() {
    let saved = format!("\u{feff}{}", stored().trim_end().replace('\n', "\r\n\r\n"));
    assert_eq!(advice(&saved), advice(&stored()));
}

#[test]
fn a_recording_that_is_cut_off_gives_what_it_has() {
    let advice = advice(&stored()[..stored().len() / 2]);
    assert_mentions!(advice["notes"].to_string(), "The recording is cut off");
    assert_mentions!(advice["findings"].to_string(), "round-trip");
}

#[test]
fn damage_and_a_later_version_are_refused() {
    let refusal = |recording: String| {
        refusal_of(&mut copycost_in(
            folder_with(&recording).path(),
            "advise a.recording",
        ))
    };
    assert_mentions!(
        refusal(stored().replacen("\"version\":1", "\"version\":2", 1)),
        "version 2"
    );
    assert_mentions!(
        refusal(stored().replacen("{\"process\"", "{process\"", 1)),
        "line 3",
        "damaged"
    );
    assert_mentions!(
        refusal(stored().replacen("\"start\":", "\"start\":99999", 1)),
        "impossible times"
    );
}

#[test]
fn the_timeline_is_drawn_and_exported_with_the_users_text_kept_as_text() {
    let folder = folder_with(
        &stored()
            .replace("heat.cu", "<b>heat.cu")
            .replace("./heat", "<i>heat"),
    );
    text_of(&mut copycost_in(&folder, "report a.recording"));
    text_of(&mut copycost_in(
        &folder,
        "advise a.recording --perfetto a.json",
    ));

    let page = fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert_mentions!(
        page,
        "round-trip at &lt;b&gt;heat.cu:29",
        "GPU 0 default stream"
    );
    assert!(!page.contains("<b>") && !page.contains("<i>"));
    let exported: Value =
        serde_json::from_slice(&fs::read(folder.path().join("a.json")).unwrap()).unwrap();
    let downloads = exported["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["cat"] == "download");
    // Each of the 30 is on its thread's track, and on its stream's.
    assert_eq!(
        downloads
            .filter(|event| event["args"]["site"] == "<b>heat.cu:33")
            .count(),
        60
    );
}
