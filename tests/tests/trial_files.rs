//! Trial files that `compare` adds to after a failed write, a spreadsheet or a change of input.

use copycost_tests::{Folder, assert_mentions, read_tracked, text_of};
use serde_json::Value;

/// The comma makes its cells quoted.
const GRAPH: &str = "a,b.gr";

/// Adds two rows, and returns the notices.
fn compare(folder: &Folder) -> String {
    folder
        .text(&format!("compare dijkstra {GRAPH} --backend cpu --runs 2"))
        .1
}

fn with_two_rows() -> Folder {
    let folder = Folder::with(GRAPH, "p sp 2 1\na 1 2 5\n");
    compare(&folder);
    folder
}

/// The rows that `report` reads, and its notices.
fn measured_runs(folder: &Folder) -> (usize, String) {
    let notices = folder.text("report").1;
    let page = folder.read("report.html");
    let (before, _) = page.split_once(" measured run").unwrap();
    (before.rsplit('>').next().unwrap().parse().unwrap(), notices)
}

#[test]
fn a_torn_row_costs_only_itself_and_every_reader_names_it() {
    let folder = with_two_rows();
    let whole = folder.read("trials.csv");
    for end in ["1,dijk", "\"a,", "tuned,cpu,", "crc32:"] {
        folder.write(
            "trials.csv",
            &whole[..whole.rfind(end).unwrap() + end.len()],
        );
        compare(&folder);
        assert_eq!(measured_runs(&folder).0, 3, "{end}");
    }
    folder.text("compare subsets --sizes 256..1024 --backend cpu --runs 1");
    for reader in ["report", "fit trials.csv", "diff trials.csv trials.csv"] {
        assert_mentions!(folder.text(reader).1, "trials.csv", "cut off, at line 3");
    }
}

#[test]
fn a_row_torn_just_before_its_content_is_named_too() {
    let folder = with_two_rows();
    let whole = folder.read("trials.csv");
    folder.write("trials.csv", &whole[..whole.rfind("crc32:").unwrap()]);
    for rows in [1, 3] {
        let (found, notices) = measured_runs(&folder);
        assert_eq!(found, rows);
        assert_mentions!(notices, "cut off, at line 3");
        compare(&folder);
    }
}

#[test]
fn a_whole_row_needs_no_content_and_no_line_break() {
    let folder = Folder::empty();
    folder.text("compare subsets --sizes 256 --backend cpu --runs 2");
    folder.write("trials.csv", folder.read("trials.csv").trim_end());
    assert_eq!(measured_runs(&folder).0, 2);
    folder.write(
        "trials.csv",
        folder.read("trials.csv").replace(",cpu,", ",abacus,"),
    );
    assert_mentions!(folder.refusal("report"), "line 2: `backend`");
}

#[test]
fn other_columns_and_other_piped_bytes_are_other_inputs() {
    let (table, other) = (
        "m,x,y,z,key\n1,0,0,0,5\n2,1,0,0,4\n",
        "m,x,y,z,key\n1,0,0,0,6\n2,1,0,0,4\n",
    );
    for runs in [
        [("sort in --column m", ""), ("sort in --column x", "")],
        [("nbody in", ""), ("nbody in --columns key,x,y,z", "")],
        [("sort -", table), ("sort -", other)],
        [("nbody /dev/stdin", table), ("nbody /dev/stdin", other)],
        [("dijkstra -", "1 2 5\n"), ("dijkstra -", "1 2 6\n")],
    ] {
        let folder = Folder::with("in", table);
        for (input, piped) in [runs[0], runs[1], runs[0]] {
            let mut command = folder.run(&format!("compare {input} --backend cpu --runs 1"));
            text_of(command.write_stdin(piped));
        }
        let diff = folder.json("diff trials.csv trials.csv");
        assert_eq!(diff["rows"].as_array().unwrap().len(), 2, "{runs:?}");
    }
}

#[test]
fn a_line_break_within_a_field_tears_no_row() {
    let folder = with_two_rows();
    let whole = folder.read("trials.csv");
    let estimate = whole.split(',').find(|field| field.contains('|')).unwrap();
    let save = |field: String| {
        folder.write(
            "trials.csv",
            whole.replacen(estimate, &format!("\"{field}\""), 1),
        )
    };
    save(estimate.replacen(' ', "\n", 1));
    assert_eq!(measured_runs(&folder).0, 2);
    save(format!("a remark\n{estimate}"));
    assert_mentions!(folder.refusal("report"), "line 2: `estimate` is");
}

#[test]
fn a_torn_header_is_completed() {
    let folder = with_two_rows();
    folder.write("trials.csv", "version,workl");
    compare(&folder);
    assert_eq!(measured_runs(&folder).0, 2);
}

#[test]
fn compare_adds_to_a_file_that_a_spreadsheet_saved_again() {
    let folder = with_two_rows();
    let whole = folder.read("trials.csv");
    for delimiter in [b',', b';', b'\t'] {
        let mut saved = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .quote_style(csv::QuoteStyle::Always)
            .terminator(csv::Terminator::CRLF)
            .from_writer(Vec::from("\u{feff}"));
        let mut rows = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(whole.as_bytes());
        for row in rows.records() {
            saved
                .write_record(row.unwrap().iter().rev().chain(["remark"]))
                .unwrap();
        }
        let saved = String::from_utf8(saved.into_inner().unwrap()).unwrap();
        folder.write("trials.csv", &saved);
        compare(&folder);
        let added = folder.read("trials.csv");
        assert!(added.starts_with(&saved) && added.ends_with("\r\n"));
        assert_eq!(measured_runs(&folder).0, 4);
    }
    let marked = format!("\u{feff}{whole}");
    folder.write(
        "trials.csv",
        Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    assert_mentions!(folder.refusal("compare"), "UTF-16", "--output");
}

#[test]
fn a_file_with_no_content_column_is_added_to_with_a_notice() {
    let folder = with_two_rows();
    let stored = read_tracked("tests/stored/version-1-sort.csv");
    folder.write("trials.csv", &stored);
    let (before, _) = measured_runs(&folder);
    assert_mentions!(compare(&folder), "no column `content`");
    let (after, notices) = measured_runs(&folder);
    assert_eq!((after, notices.contains("cut off")), (before + 2, false));
}

#[test]
fn two_graphs_of_one_name_are_never_pooled() {
    let folder = with_two_rows();
    let inputs = |files: &str| -> Vec<Value> {
        let diff = folder.json(&format!("diff {files}"));
        diff["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["input"].clone())
            .collect()
    };
    compare(&folder);
    folder.write("first.csv", folder.read("trials.csv"));
    assert_eq!(inputs("first.csv trials.csv"), [GRAPH]);

    folder.write(GRAPH, "p sp 2 1\na 1 2 6\n");
    compare(&folder);
    let both = inputs("trials.csv trials.csv");
    assert_eq!(both.len(), 2);
    assert_mentions!(both[0].as_str().unwrap(), "a,b.gr #");
    assert_eq!(inputs("first.csv trials.csv").len(), 1);
}

#[test]
fn diff_pairs_two_versions_of_a_job_but_not_of_a_graph() {
    let folder = with_two_rows();
    let first = folder.read("trials.csv");
    std::fs::remove_file(folder.path().join("trials.csv")).unwrap();
    folder.write(GRAPH, "p sp 2 1\na 1 2 6\n");
    compare(&folder);
    folder.write("first.csv", &first);
    assert_mentions!(folder.refusal("diff first.csv trials.csv"), "in common");

    for name in ["first.csv", "trials.csv"] {
        folder.write(name, folder.read(name).replace("dijkstra,", "job,"));
    }
    let diff = folder.json("diff first.csv trials.csv");
    assert_eq!(diff["rows"][0]["input"], GRAPH);
}

#[test]
fn characters_that_xml_forbids_stay_out_of_figures() {
    let stored = read_tracked("tests/stored/version-1-sort.csv");
    let folder = Folder::with(
        "trials.csv",
        stored.replace("NVIDIA", "odd\u{1}\u{fffe}\u{ffff}name"),
    );
    folder.text("report");
    let page = folder.read("report.html");
    assert_mentions!(page, "odd   name");
    assert!(!page.contains(['\u{1}', '\u{fffe}', '\u{ffff}']));
}
