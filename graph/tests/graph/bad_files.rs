//! Files that are refused, and what the user is told.

use copycost_graph::GraphArgs;

use crate::support::*;

/// For a Matrix Market file, given by what follows `coordinate` in its banner.
#[track_caller]
fn assert_bad_matrix(rest: &str, line: u64, cause: &str) {
    let text = format!("%%MatrixMarket matrix coordinate {rest}");
    assert_refused(&text, line, cause);
}

#[test]
fn a_file_without_a_known_header_is_refused() {
    assert_refused("", 1, "empty");
    assert_refused(
        "alice,bob / carol,dave",
        1,
        "two whole numbers, found \"alice,bob",
    );
    assert_refused(&"alice bob / ".repeat(1000), 1, "two whole numbers");
    assert_refused("\u{1b}[0m\0\0", 1, "not text");
    assert_refused("c only / c comments", 2, "ends before");
    assert_refused("c no header / a 1 2 3", 2, "DIMACS header");
    assert_refused(&"0".repeat(2 << 20), 1, "longer than");
    assert_refused(
        &format!("1,2 / 2,3,,{}", "x".repeat(2 << 20)),
        2,
        "longer than",
    );
}

#[test]
fn a_name_or_a_flag_that_promises_a_header_is_held_to_it() {
    let refusal = |name, flags| load_file(name, "1 2\n", flags).unwrap_err().to_string();
    assert!(refusal("a.gr", &[]).contains("DIMACS header"));
    assert!(refusal("a.mtx", &[]).contains("%%MatrixMarket"));
    assert!(refusal("a.txt", &["--format", "DIMACS"]).contains("DIMACS header"));
}

#[test]
fn bad_terminals_are_refused() {
    assert_refused("p max 3 0 / n 1 s / n 4 t", 3, "no vertex 4");
    assert_refused("p max 3 0 / n 1 x", 2, "found \"x\"");
    assert_refused("p max 3 1 / n 1 s / a 1 2 3 / n 2 s", 4, "a second source");
}

#[test]
fn a_fault_deep_in_a_long_file_gets_its_line() {
    let arcs = "a 1 2 30000\nc\n".repeat(100_000);
    assert_refused(
        &format!("p sp 2 100001\n{arcs}a 1 3 1"),
        200_002,
        "no vertex 3",
    );
    assert_refused(&format!("p sp 2 70000\n{arcs}x"), 140_002, "more arcs");
}

#[test]
fn bare_carriage_returns_are_named_as_the_cause() {
    assert_refused("c saved on an old Mac\rp sp 2 1\ra 1 2 3\r", 1, "bare CR");
    assert_refused("1 2 3 / 2 3 4 x\r3 4 5", 2, "bare CR");
}

#[test]
fn a_bad_dimacs_header_is_refused() {
    assert_refused("p edge 3 2", 1, "found \"edge\"");
    assert_refused("p sp 3", 1, "the number of arcs");
    assert_refused("p sp -3 0", 1, "the number of vertices");
    assert_refused("p sp 0 0", 1, "not 0");
    assert_refused("p sp 4294967296 0", 1, "not 4294967296");
    assert_refused("p sp 2 0 / p sp 2 0", 2, "second");
}

#[test]
fn a_matrix_that_is_no_graph_is_refused() {
    assert_refused(
        "%%MatrixMarket matrix array real general",
        1,
        "found \"array\"",
    );
    assert_bad_matrix("complex general", 1, "found \"complex\"");
    assert_bad_matrix("real skew-symmetric", 1, "found \"skew-symmetric\"");
    assert_bad_matrix("real general / % nothing", 2, "ends before");
    assert_bad_matrix("real general / 3 4 0", 2, "3 by 4");
}

#[test]
fn a_header_that_lies_is_refused() {
    assert_refused(
        "p sp 4000000000 2147483648 / a 1 2 1 / a 2 3 1",
        3,
        "after 2 of the 2147483648 arcs that line 1",
    );
    assert_refused(
        "p sp 2 1 / a 1 2 1 / a 2 1 1 / c end",
        3,
        "more arcs than the 1",
    );
    assert_bad_matrix(
        "pattern general / 9 9 18446744073709551615 / 1 2",
        3,
        "after 1 of",
    );
    assert_bad_matrix("pattern general / 9 9 0 / 1 2", 3, "that line 2 declares");
}

#[test]
fn an_id_out_of_range_is_refused() {
    assert_bad_matrix("pattern general / 3 3 2 / 0 1 / 1 2", 3, "no vertex 0");
    assert_refused("p sp 3 1 /  / c counted too / a 1 4 1", 4, "no vertex 4");
    assert_refused("p sp 3 1 / a 4294967297 1 1", 2, "no vertex 4294967297");
}

#[test]
fn a_weight_that_cannot_be_held_is_refused() {
    for weight in [
        "18446744073709551615",
        "99999999999999999999999",
        "nan",
        "inf",
        "1e999",
        "1,5",
    ] {
        assert_refused(&format!("p sp 2 1 / a 1 2 {weight}"), 2, weight);
    }
    assert_bad_matrix("real general / 2 2 1 / 1 2 NaN", 3, "NaN");
    assert_bad_matrix("integer general / 2 2 1 / 1 2 1.5", 3, "1.5");
}

#[test]
fn a_line_with_too_few_or_too_many_fields_is_refused() {
    assert_refused("p sp 2 1 / a 1", 2, "the arc's target");
    assert_refused("p sp 2 2 / a 1 2 5 / a 2 1", 3, "has no weight");
    assert_refused("p sp 2 2 / a 1 2 / a 2 1 5", 3, "has a weight");
    assert_refused("p sp 2 1 / a 1 2 1 000", 2, "found \"000\"");
    assert_refused("p sp 2 1 / e 1 2", 2, "found \"e\"");
    assert_bad_matrix("real general / 2 2 1 / 1 2", 3, "the weight");
    assert_bad_matrix("pattern general / 2 2 1 / 1 2 7", 3, "found \"7\"");
}

#[test]
fn a_damaged_gzip_file_is_refused() {
    let text = "p sp 2 1\na 1 2 3\n";
    let whole = gzip(text);
    for bytes in [&whole[..whole.len() - 4], text.as_bytes()] {
        let message = load_file("input.gz", bytes, &[]).unwrap_err().to_string();
        assert!(
            message.starts_with("cannot read") && message.contains("input.gz"),
            "{message}"
        );
    }
    let long = gzip(format!("p sp 2 99999\n{}", "a 1 2 3\n".repeat(99999)));
    let error = load_file("input.gz", &long[..long.len() / 2], &[]).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("cut short or damaged somewhere after line"),
        "{error}"
    );
}

#[test]
fn a_path_that_is_no_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("missing.gr"), folder.path().to_owned()] {
        let message = GraphArgs::file(&path).load().unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("cannot read {}: ", path.display())),
            "{message}"
        );
    }
}
