//! `copycost study`, `diff` and `report`.

use std::fs;

use copycost_common::Backend;
use copycost_model::trials::{Trials, median};
use copycost_tests::{
    Folder, assert_mentions, assert_near, copycost_in, read_tracked, text_of, tracked,
};
use serde_json::json;

const STUDY: &str = r#"
cases = [
    { name = "cpu", run = "compare subsets --runs 2", quick = "--sizes 256,1024", full = "--sizes 4096" },
    { run = "compare subsets --devices 0,1" },
    { name = "file", run = "compare dijkstra 'my roads.gr' --runs 2" },
    { name = "trace", run = "trace nbody --bodies 512 --steps 1 --variant textbook --partitions 2" },
]
figures = [
    { what = "cases", published = "many", value = { case = "cpu", backend = "cpu", key = "/effort/iterations" } },
    { what = "vertices", value = { case = "file", key = "/result/vertices" } },
    { what = "bytes", value = { case = "trace", key = "/mappings/0/communication_bytes" }, over = { case = "trace", key = "/partitions" } },
]
"#;

fn samples(trials: &Trials, size: u64, backend: Backend) -> impl Iterator<Item = f64> {
    let rows = trials.rows.iter();
    let rows = rows.filter(move |row| row.size == size && row.backend == backend);
    rows.filter_map(|row| row.seconds)
}

#[test]
fn a_study_skips_what_cannot_run_and_later_does_only_what_is_left() {
    let folder = Folder::with("mine.toml", STUDY);
    let ours = |flags: &str| {
        let outcome = folder.json(&format!("study mine.toml{flags}"));
        assert_mentions!(outcome["cases"][1]["skipped"].as_str().unwrap(), "no GPU");
        let rows = folder.read("study-mine/trials.csv").lines().count() - 1;
        (
            json!([0, 1, 2].map(|figure| outcome["figures"][figure]["ours"].clone())),
            rows,
        )
    };
    assert_eq!(ours(""), (json!([1024.0, null, 4096.0]), 4));
    folder.write("my roads.gr", "p sp 3 1\na 1 2 5\n");
    assert_eq!(ours(""), (json!([1024.0, 3.0, 4096.0]), 6));
    assert_eq!(ours(" --full"), (json!([4096.0, 3.0, 4096.0]), 8));

    folder.text("report study-mine");
    assert_mentions!(
        folder.read("report.html"),
        "Time against size",
        "nbody plummer:512"
    );
}

#[test]
fn a_study_says_when_its_sizes_are_not_the_published_ones() {
    let folder = Folder::with("mine.toml", STUDY);
    for (line, is_said) in [("study mine.toml", true), ("study mine.toml --full", false)] {
        let (text, _) = folder.text(line);
        assert_eq!(text.contains("smaller inputs"), is_said);
    }
}

#[test]
fn with_no_gpu_a_paper_shows_the_figures_of_the_stored_trials() {
    let folder = Folder::empty();
    let (text, _) = folder.text("study dijkstra");
    assert_mentions!(text, "× (stored)", "at full size with NVIDIA H200");
    assert!(!text.contains("not run"), "{text}");

    let trials = Trials::read(&tracked("results/dijkstra-textbook.csv")).unwrap();
    let seconds = |backend| median(samples(&trials, 65536, backend)).unwrap();
    let figure = &folder.json("study dijkstra")["figures"][0];
    assert!(figure["ours"].is_null());
    assert_near(
        &figure["stored"],
        seconds(Backend::Cpu) / seconds(Backend::Copy),
        1e-3,
    );
}

#[test]
fn a_study_with_no_results_suggests_no_report() {
    let folder = Folder::empty();
    let (_, notes) = folder.text("study multi-gpu");
    assert!(!notes.contains("report"), "{notes}");
}

#[test]
fn a_fault_fails_the_study_but_not_its_other_cases() {
    let folder = Folder::with(
        "s.toml",
        r#"cases = [{ run = "compare subsets --powers 9 --devices sim" }, { run = "compare subsets --powers 9" }]"#,
    );
    let failure = folder
        .run("study s.toml")
        .env("COPYCOST_SIM", "failing-launch=0")
        .assert()
        .code(1);
    assert_mentions!(
        String::from_utf8_lossy(&failure.get_output().stdout),
        "FAILED",
        "719",
        "subsets 1^5..9^5, tuned"
    );
}

#[test]
fn axes_give_a_case_for_every_choice() {
    let study = |fields: &str| {
        let text =
            format!(r#"cases = [{{ run = "compare subsets", quick = "--runs 1", {fields} }}]"#);
        Folder::with("s.toml", text)
    };
    let folder = study(r#"axes = [["--powers 8", "--powers 9"], ["", "--variant textbook"]]"#);
    let outcome = folder.json("study s.toml");
    let ran = |case: &serde_json::Value| {
        let record = &case["result"]["comparisons"][0]["records"][0];
        format!("{} {}", record["input"], record["variant"]).replace('"', "")
    };
    assert_eq!(
        Vec::from_iter(outcome["cases"].as_array().unwrap().iter().map(ran)),
        [
            "1^5..8^5 tuned",
            "1^5..8^5 textbook",
            "1^5..9^5 tuned",
            "1^5..9^5 textbook"
        ]
    );

    let too_many = format!("axes = [{}]", r#"["", ""],"#.repeat(40));
    for (fields, cause) in [
        ("axes = [[]]", "case 1: an axis is empty"),
        (r#"axes = [["--powers 8", "--pow"]]"#, "--pow --runs 1`"),
        (r#"name = "a", axes = [[""]]"#, "can have no name"),
        (&too_many, "more than 1000 cases"),
    ] {
        let folder = study(fields);
        let refusal = folder.refusal("study s.toml");
        assert_mentions!(refusal, cause);
    }
}

#[test]
fn a_bad_study_is_refused_before_anything_runs() {
    for (from, to, cause) in [
        (
            "--sizes 4096",
            "--size 4096",
            "case 1: `compare subsets --runs 2 --size 4096` is not a valid",
        ),
        ("case = \"file\"", "case = \"files\"", "\"files\""),
        ("quick =", "small =", "line 3: unknown field `small`"),
        ("compare subsets --devices 0,1", "", "requires a subcommand"),
        ("--devices 0,1", "--output x.csv", "leave out --output"),
    ] {
        let folder = Folder::with("s.toml", STUDY.replace(from, to));
        assert_mentions!(folder.refusal("study s.toml"), cause);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
    assert_mentions!(Folder::empty().refusal("study no-such-paper"), "min-plus");
}

/// The stored trials of `subsets`, with each backend's times multiplied.
fn scaled(factor: fn(&str) -> f64) -> String {
    let stored = read_tracked("results/subsets.csv");
    let scale = |line: &str| {
        let mut fields: Vec<_> = line.split(',').map(String::from).collect();
        if let Ok(seconds) = fields[10].parse::<f64>() {
            fields[10] = (seconds * factor(&fields[6])).to_string();
        }
        fields.join(",") + "\n"
    };
    stored.lines().map(scale).collect()
}

#[test]
fn diff_calls_only_a_clear_change_one() {
    let folder = Folder::with("before.csv", scaled(|_| 1.0));
    let after = scaled(|backend| match backend {
        "copy" => 1.5,
        "zero-copy" => 0.5,
        _ => 1.001,
    });
    folder.write("after.csv", after);
    let diff = folder.json("diff before.csv after.csv");
    let tuned = diff["rows"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["variant"] == "tuned");
    let verdicts: Vec<_> = tuned.map(|row| &row["verdict"]).collect();
    assert_eq!(
        verdicts,
        ["faster", "slower", "no clear change", "no clear change"]
    );

    folder.write("other.csv", read_tracked("results/fractal.csv"));
    assert_mentions!(folder.refusal("diff before.csv other.csv"), "in common");
}

#[test]
fn a_report_has_every_kind_of_figure_and_needs_no_other_file() {
    let folder = Folder::empty();
    let files = [
        "results/held-out.csv",
        "results/nbody-slices.csv",
        "tests/stored/version-1-sort.csv",
        "tests/stored/version-1.trace",
    ];
    text_of(folder.run("report --svg plots").args(files.map(tracked)));
    let page = folder.read("report.html");
    let plots: Vec<_> = fs::read_dir(folder.path().join("plots"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    for kind in [
        "winners",
        "crossover",
        "model",
        "time",
        "split",
        "breakdown",
        "communication",
    ] {
        assert!(
            plots
                .iter()
                .any(|name| name.to_string_lossy().starts_with(kind)),
            "{kind}"
        );
    }
    assert_eq!(page.matches("<svg").count(), plots.len());
    assert_eq!(page.matches("<table").count(), plots.len());
    assert_mentions!(page, " more</summary>");
    assert!(
        ["<script", "src=", "NaN", "href=\"http"]
            .iter()
            .all(|part| !page.contains(part))
    );
}

#[test]
fn a_reports_tables_are_saved_as_csv_and_markdown() {
    let folder = Folder::empty();
    let mut report = folder.run("report --csv tables --markdown report.md");
    text_of(report.arg(tracked("results/dijkstra-tuned.csv")));

    let table = folder.read("tables/time-1-dijkstra-complete-tuned-nvidia.csv");
    let rows = Vec::from_iter(table.lines().map(|row| Vec::from_iter(row.split(','))));
    assert_eq!(
        rows[0][..4],
        ["size", "zero-copy (s)", "zero-copy ± (%)", "copy (s)"]
    );
    let trials = Trials::read(&tracked("results/dijkstra-tuned.csv")).unwrap();
    let samples = Vec::from_iter(samples(&trials, rows[1][0].parse().unwrap(), Backend::Copy));
    let mean = samples.iter().sum::<f64>() / samples.len() as f64;
    assert_near(&json!(rows[1][3].parse::<f64>().unwrap()), mean, 1e-9);
    assert_mentions!(
        folder.read("report.md"),
        "## Time against size",
        &format!("| {:.1} µs |", mean * 1e6)
    );
}

#[test]
fn a_study_saves_its_figures_or_else_its_verdicts() {
    let folder = Folder::with("mine.toml", STUDY);
    folder.text("study mine.toml --csv figures.csv --markdown figures.md");
    assert_mentions!(
        folder.read("figures.csv"),
        "figure,published,ours,source\ncases,many,1024,measured at quick size with no GPU\nvertices,,,not run\n"
    );
    assert_mentions!(folder.read("figures.md"), "| bytes |  | 4096.00× |");
    assert_mentions!(
        folder.refusal("study mine.toml --csv mine.toml"),
        "it is the input"
    );

    folder.write("mine.toml", STUDY.split("figures").next().unwrap());
    folder.text("study mine.toml --csv verdicts.csv");
    assert_mentions!(folder.read("verdicts.csv"), "case,verdict\n", "skipped: ");
}

#[test]
fn users_text_stays_text_in_a_report_and_inputs_are_never_replaced() {
    let folder = Folder::with(
        "trials.csv",
        scaled(|_| 1.0).replace("1^5..30^5", "<b>R&D</b>"),
    );
    folder.text("report");
    let page = folder.read("report.html");
    assert!(page.contains("&lt;b&gt;R&amp;D") && !page.contains("<b>"));
    assert_mentions!(
        folder.refusal("report --output trials.csv"),
        "it is the input"
    );
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    assert_mentions!(
        text_of(&mut copycost_in(tracked(""), "completions bash")).0,
        "calibrate",
        "--kernel-time"
    );
}
