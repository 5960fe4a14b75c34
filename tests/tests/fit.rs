//! `copycost fit`, on trials made from known coefficients.

use assert_cmd::Command;
use copycost_tests::{Folder, assert_mentions, assert_near, json_of, refusal_of, text_of};
use serde_json::{Value, json};

const HEADER: &str = "version,workload,family,input,size,variant,backend,simulated,same_card,run,seconds,\
    kernel_seconds,setup_seconds,iterations,bytes_touched,launches,waits,copies,bytes_to_device,bytes_to_host,\
    bytes_peer,bytes_within_device,launch_seconds,gpu,split,cuda,cpu,threads,host_bytes\n";
const SIZES: [u64; 5] = [256, 512, 1024, 2048, 4096];
const ALPHA: f64 = 5e-6;
/// Backend, Te and λ. Each takes N iterations and moves 4N² bytes, and a GPU launches 2N kernels.
const TRUTH: [(&str, f64, f64); 3] = [
    ("zero-copy", 2e-6, 1e9),
    ("copy", 6.5e-6, 4e9),
    ("cpu", 2e-6, 0.2e9),
];

/// Three runs of each backend at each size. The middle one takes the model's time.
fn rows(sizes: &[u64]) -> String {
    let mut rows = String::new();
    for (backend, te, lambda) in TRUTH {
        for &n in sizes {
            let (bytes, launches) = (4 * n * n, if backend == "cpu" { 0 } else { 2 * n });
            let (touched, up, down) = match backend {
                "copy" => (n, bytes - 8 * n, 8 * n),
                _ => (bytes, 0, 0),
            };
            let median = ALPHA * launches as f64 + te * n as f64 + bytes as f64 / lambda;
            for (run, seconds) in (1..).zip([9.0 * median, median, 0.9 * median]) {
                rows += &format!(
                    "1,dijkstra,complete,complete:{n},{n},textbook,{backend},false,false,{run},{seconds},,0.25,\
                    {n},{touched},{launches},0,0,{up},{down},0,{n},{ALPHA},Big Card,,13.0,Chip,8,137439000000\n"
                );
            }
        }
    }
    rows
}

fn clean() -> String {
    format!("{HEADER}{}", rows(&SIZES))
}

/// What `run` makes of the command that fits `file`.
fn fit<T>(file: impl AsRef<[u8]>, run: fn(&mut Command) -> T) -> T {
    run(&mut Folder::with("trials.csv", file).run("fit trials.csv"))
}

fn report(file: impl AsRef<[u8]>) -> Value {
    fit(file, json_of)
}

fn assert_refused(file: impl AsRef<[u8]>, phrases: &[&str]) {
    let message = fit(file, refusal_of);
    for phrase in phrases {
        assert_mentions!(message, "trials.csv", phrase);
    }
}

fn each_line(file: &str, change: impl Fn(&str) -> String) -> String {
    file.lines().map(|line| change(line) + "\n").collect()
}

/// The file with `column` set to `value` in each line that holds `mark`.
fn with_field(file: &str, mark: &str, column: &str, value: &str) -> String {
    let index = HEADER.split(',').position(|name| name == column).unwrap();
    each_line(file, |line| {
        let mut fields: Vec<_> = line.split(',').collect();
        if line.contains(mark) {
            fields[index] = value;
        }
        fields.join(",")
    })
}

#[test]
fn known_coefficients_are_recovered_from_the_medians() {
    let report = report(clean());
    for (index, (backend, te, lambda)) in TRUTH.into_iter().enumerate() {
        let series = &report["groups"][0]["series"][index];
        assert_eq!(series["backend"], backend);
        assert_near(&series["iteration_seconds"]["fitted"], te, 1e-9);
        assert_near(&series["bytes_per_second"]["fitted"], lambda, 1e-9);
        assert_eq!(series["bytes"]["coefficients"], json!([4.0, 0.0, 0.0]));
        assert_eq!(series["iterations"]["coefficients"], json!([0.0, 1.0, 0.0]));
    }
}

#[test]
fn the_winner_changes_where_the_true_times_cross() {
    let report = report(clean());
    // 4.5 µs·N = 3 ns·N² between the GPU backends, and 10 µs·N = 16 ns·N² against the CPU.
    let expected = [("zero-copy", 1500.0, "copy"), ("cpu", 625.0, "gpu")];
    for (index, (first, size, then)) in expected.into_iter().enumerate() {
        let contest = &report["groups"][0]["contests"][index];
        let changes = contest["fitted_changes"].as_array().unwrap();
        assert_eq!(contest["fitted_winner"], first);
        assert_eq!((changes.len(), &changes[0]["winner"]), (1, &json!(then)));
        // Interpolating across a doubling costs a few per cent.
        assert_near(&changes[0]["size"], size, 0.05);
        assert_eq!(contest["disagreements"], json!([]));
    }
}

#[test]
fn a_crossing_beyond_the_measured_sizes_is_not_predicted() {
    let (text, _) = fit(HEADER.to_owned() + &rows(&SIZES[..3]), text_of);
    let verdict = "zero-copy and copy, N = 256 to 1024: zero-copy; it never changes.";
    assert_mentions!(text, verdict);
}

#[test]
fn medians_that_contradict_the_fitted_winner_are_named() {
    let slowed = with_field(&clean(), ",512,textbook,zero-copy", "seconds", "0.0095");
    let (text, _) = fit(slowed, text_of);
    assert_mentions!(text, "disagree at N = 512: copy wins by 1.09×");
}

#[test]
fn times_that_ignore_the_bytes_give_no_bandwidth() {
    let flat = with_field(&clean(), ",cpu,false", "seconds", "0.5");
    let (text, _) = fit(flat, text_of);
    assert_mentions!(
        text,
        "cpu: λ is not determined",
        "cpu: the model fits poorly"
    );
}

#[test]
fn too_few_sizes_name_the_series_and_the_remedy() {
    let advice = ["needs 3 sizes and it has 2", "--sizes 256..4096"];
    let short = rows(&SIZES[..2]);
    assert_refused(HEADER.to_owned() + &short, &advice);
    assert_refused(HEADER.to_owned() + &short, &["textbook, zero-copy"]);
    assert_refused(HEADER, &["no measured trials"]);

    let (text, _) = fit(clean() + &short.replace("textbook", "tuned"), text_of);
    assert_mentions!(text, advice[0], advice[1]);
    assert_mentions!(text, "Not fitted: zero-copy, copy and cpu", "fitted λ");
}

#[test]
fn simulated_and_same_card_rows_are_counted_but_never_fitted() {
    let others = |sizes, column| with_field(&rows(sizes), "", column, "true");
    let simulated = with_field(&others(&[8, 16], "simulated"), "", "seconds", "");
    let mixed = report(clean() + &simulated + &others(&[32], "same_card"));
    assert_eq!(mixed["groups"], report(clean())["groups"]);
    assert_eq!(
        mixed["left_out"],
        json!({ "simulated": 18, "same_card": 9, "cut_off_line": null })
    );
    assert_refused(HEADER.to_owned() + &simulated, &["18 simulated rows"]);
}

#[test]
fn machines_are_never_pooled() {
    for column in ["gpu", "split", "cuda", "cpu", "threads"] {
        let other = with_field(&rows(&SIZES), "", column, "2");
        let groups = &report(clean() + &other)["groups"];
        assert_eq!(groups.as_array().unwrap().len(), 2, "{column}");
    }
}

#[test]
fn each_input_of_a_size_is_a_point_but_no_further_size() {
    let reseeded = |sizes| with_field(&rows(sizes), "", "input", "reseeded");
    let report = report(clean() + &reseeded(&[256]));
    let points = report["groups"][0]["series"][0]["points"].as_array();
    assert_eq!(points.unwrap().len(), SIZES.len() + 1);

    let two_sizes = HEADER.to_owned() + &rows(&[256, 512]) + &reseeded(&[256, 512]);
    assert_refused(two_sizes, &["it has 2"]);
}

#[test]
fn what_compare_writes_can_be_fitted() {
    let folder = Folder::empty();
    let sweep = "compare dijkstra --generate complete:32 --sizes 32..128 --devices sim \
        --variant textbook --backend copy,cpu";
    folder.text(sweep);

    let report = report(folder.read("trials.csv"));
    let series = &report["groups"][0]["series"][0];
    assert_eq!(report["left_out"]["simulated"], 3);
    assert_eq!(series["backend"], "cpu");
    assert_eq!(series["bytes"]["coefficients"], json!([4.0, 0.0, 0.0]));
}

#[test]
fn a_file_saved_another_way_gives_the_same_report() {
    let file = clean();
    let reversed = |file: &str| each_line(file, |line| Vec::from_iter(line.rsplit(',')).join(","));
    let [small, large] = [&SIZES[..2], &SIZES[2..]].map(|sizes| HEADER.to_owned() + &rows(sizes));
    let variants = [
        file.replace('\n', "\r\n"),
        format!("\u{feff}{file}"),
        file.trim_end().into(),
        file.replace(',', "\t"),
        file.replace(',', ";").replace('.', ","),
        file.replace(',', " , "),
        file.replace(HEADER, &HEADER.to_uppercase()),
        file.replace("false", "FALSE").replace("copy", "Copy"),
        file.replace('\n', "\n\n,,,\n"),
        format!("Trials, by size; \"final\"\n\n{file}"),
        file.replace("137439000000", "1.37439E+11"),
        file.replace(",13.0,", ",13,"),
        file.replacen("Big Card", "Big\u{a0}Card", 1),
        reversed(&file),
        each_line(&file, |line| format!("note,{line},")),
        format!("{small}\u{feff}{}", reversed(&large)),
    ];
    let expected = report(&file);
    for variant in variants {
        assert_eq!(report(&variant), expected, "{variant}");
    }
    let marked = format!("\u{feff}{file}");
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(report(utf16), expected);
}

#[test]
fn a_last_row_that_is_cut_off_is_left_out_and_named() {
    let (file, extra) = (clean(), rows(&[8192]));
    for end in ["dijk", "zero-c", "Chip,8,"] {
        let cut = report(file.clone() + &extra[..extra.find(end).unwrap() + end.len()]);
        assert_eq!(cut["groups"], report(&file)["groups"]);
        assert_eq!(cut["left_out"]["cut_off_line"], 47);
    }
}

#[test]
fn rows_that_are_cut_off_cost_only_themselves_but_a_long_one_is_refused() {
    let (file, extra) = (clean(), rows(&[8192]));
    let padded = format!("1,dijkstra{}", ",".repeat(27));
    let torn = format!("{file}1,dijk\n1,dijkstra,\"a,\n\n{padded}\n{extra}");
    for torn in [torn.replace('\n', "\r\n"), torn] {
        let cut = report(torn);
        assert_eq!(cut["groups"], report(file.clone() + &extra)["groups"]);
        assert_eq!(cut["left_out"]["cut_off_lines"], json!([47, 48, 50]));
    }
    assert_refused(
        format!("{file}1,dijk\n1,{extra}"),
        &["line 48:", "29 fields and this row 30"],
    );
}

#[test]
fn a_bad_field_is_refused_with_its_line() {
    let cases = [
        ("seconds", "NaN"),
        ("seconds", "inf"),
        ("seconds", "1e308"),
        ("seconds", "0"),
        ("seconds", "-1"),
        ("seconds", ""),
        ("seconds", "\"1,250\""),
        ("launch_seconds", "NaN"),
        ("size", "0"),
        ("size", "1.000"),
        ("backend", "managed"),
        ("simulated", "maybe"),
    ];
    for (column, value) in cases {
        let file = with_field(&clean(), "zero-copy,false,false,2,", column, value);
        assert_refused(&file, &["line 3:", column]);
        assert_refused(file.replace('\n', "\r\n\r\n"), &["line 5:", column]);
    }
}

#[test]
fn a_file_of_another_kind_is_refused_by_name() {
    let newer = "version,workload,backend,nanoseconds\n2,dijkstra,copy,5\n";
    assert_refused(newer, &["line 2:", "version 2", "newer copycost"]);
    assert_refused(
        clean().replace("same_card", "x"),
        &["no column `same_card`"],
    );
    assert_refused(
        clean().replace(",waits,", ",size,"),
        &["two columns `size`"],
    );
    assert_refused("p sp 2 1\na 1 2 5\n", &["header of a trial file"]);
    assert_refused("", &["header of a trial file"]);
}
