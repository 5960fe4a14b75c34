//! `copycost trace`, as a user runs it.

use std::fs;

use copycost_tests::{
    Folder, assert_mentions, assert_near, copycost_in, json_of, program, read_tracked, refusal_of,
    tracked,
};
use serde_json::{Value, json};

const STENCIL: &str = include_str!("../../examples/stencil.ptx");

const JOB: &str = r#"repeat = 2
buffers.cells = { type = "f32", count = 1024, fill = "random", output = true }
buffers.spare = { type = "f32", count = 1024 }
launches = [
    { kernel = "stencil", grid = [4, 4], block = [8, 8], arguments = ["cells", "spare", 32] },
    { kernel = "stencil", grid = [4, 4], block = [8, 8], arguments = ["spare", "cells", 32] },
]
"#;

fn with_job(ptx: &str, job: &str) -> Folder {
    let folder = Folder::with("job.ptx", ptx);
    folder.write("job.toml", job);
    folder
}

#[test]
fn the_report_names_the_best_mapping_and_draws_the_matrix() {
    let (text, notices) =
        with_job(STENCIL, JOB).text("trace --kernel job.ptx job.toml --partitions 4");
    assert_mentions!(notices, "simulating one");
    assert_mentions!(
        text,
        "traced on simulated GPU",
        "   0 · ████·\n   1 ██· · ██\n",
        "the best mapping is Z order: 1.5 KiB would cross, against 2.2 KiB under lexicographic",
    );
}

/// Of 32 × 32 words, with a thread for each word of `c`.
const PRODUCT: &str = "
.version 7.0
.target sm_70
.address_size 64
.visible .entry product(.param .u64 a, .param .u64 b, .param .u64 c) {
    .reg .pred %more;
    .reg .u32 %x, %y, %block, %k, %left, %right, %sum;
    .reg .u64 %a, %b, %c;
    mov.u32 %x, %tid.x;
    mov.u32 %block, %ctaid.x;
    mad.lo.u32 %x, %block, 8, %x;
    mov.u32 %y, %tid.y;
    mov.u32 %block, %ctaid.y;
    mad.lo.u32 %y, %block, 8, %y;
    ld.param.u64 %a, [a];
    ld.param.u64 %b, [b];
    ld.param.u64 %c, [c];
    mad.wide.u32 %a, %y, 128, %a;
    mad.wide.u32 %b, %x, 4, %b;
    mad.wide.u32 %c, %y, 128, %c;
    mad.wide.u32 %c, %x, 4, %c;
    mov.u32 %k, 0;
    mov.u32 %sum, 0;
NEXT:
    ld.global.u32 %left, [%a];
    ld.global.u32 %right, [%b];
    mad.lo.u32 %sum, %left, %right, %sum;
    add.u64 %a, %a, 4;
    add.u64 %b, %b, 128;
    add.u32 %k, %k, 1;
    setp.lt.u32 %more, %k, 32;
    @%more bra NEXT;
    st.global.u32 [%c], %sum;
    ret;
}
";

const MATRIX_BYTES: u64 = 32 * 32 * 4;

/// A folder with the trace of a matrix product in `kept`.
fn with_product() -> Folder {
    let job = r#"
        buffers.a = { type = "u32", count = 1024, fill = "index" }
        buffers.b = { type = "u32", count = 1024, fill = "index" }
        buffers.c = { type = "u32", count = 1024, output = true }
        launches = [{ kernel = "product", grid = [4, 4], block = [8, 8], arguments = ["a", "b", "c"] }]
    "#;
    let folder = with_job(PRODUCT, job);
    folder.json("trace job.toml --output kept");
    folder
}

#[test]
fn a_matrix_product_replicates_its_inputs() {
    let folder = with_product();
    let replicas = |parts: &Value| -> Vec<[u64; 2]> {
        let of = |part: &Value| {
            ["replicated_bytes", "extra_upload_bytes"].map(|key| part[key].as_u64().unwrap())
        };
        parts.as_array().unwrap().iter().map(of).collect()
    };
    let matrices = |counts: [[u64; 2]; 3]| counts.map(|pair| pair.map(|n| n * MATRIX_BYTES));
    for (mapping, buffers) in [
        ("lexicographic", [[0, 0], [1, 3], [0, 0]]),
        ("colexicographic", [[1, 3], [0, 0], [0, 0]]),
        ("z-order", [[1, 1], [1, 1], [0, 0]]),
    ] {
        let analysis = folder.json(&format!("trace kept --partitions 4 --mapping {mapping}"));
        assert_eq!(replicas(&analysis["buffers"]), matrices(buffers));
        assert_eq!(
            replicas(&analysis["mappings"]),
            matrices([[1, 3], [1, 3], [2, 2]])
        );
        assert_eq!(analysis["best_mapping"], "z-order");
    }
    for (partitions, verdict) in [
        (1, "At 1 partition, nothing would cross under any mapping."),
        (
            4,
            "At 4 partitions, nothing that kernels write would cross under any mapping. \
             Several partitions must each hold 8 KiB of the input under Z order, which takes 8 KiB of extra uploads, \
             against 12 KiB under lexicographic and 12 KiB under colexicographic.",
        ),
        (
            16,
            "At 16 partitions, nothing that kernels write would cross under any mapping. \
             Several partitions must each hold 8 KiB of the input, which takes 24 KiB of extra uploads.",
        ),
    ] {
        let (text, _) = folder.text(&format!("trace kept --partitions {partitions}"));
        assert_eq!(text.lines().last(), Some(verdict));
    }
}

#[test]
fn each_device_uploads_and_holds_the_inputs_that_it_shares() {
    let folder = with_product();
    folder.write(
        "profile",
        read_tracked("tests/stored/version-2-profile.json"),
    );
    let line = "predict --profile profile --trace kept --devices 4";
    let extra = folder.json(line)["program"]["extra_upload_bytes"].as_f64();
    assert_eq!(extra, Some(2.0 * MATRIX_BYTES as f64));
    assert_mentions!(
        folder.text(line).0,
        "uploads 4 KiB to each, and 16 KiB in all"
    );

    // Each device needs half of both inputs, and a copy moves 50 GB/s.
    let within = |memory| folder.json(&format!("{line} --data 20GB --device-memory {memory}"));
    let copy = &within("11GB")["backends"][1];
    assert_eq!(copy["backend"], "copy");
    assert_near(&copy["repeated_runs"]["seconds"], 0.2, 0.005);
    assert_eq!(within("9GB")["exceeds_device_memory"], true);
}

#[test]
fn a_stored_trace_gives_the_same_analysis_and_others() {
    let folder = with_job(STENCIL, JOB);
    let fresh = folder.json("trace job.toml --output kept");
    assert_eq!(
        json_of(program("copycost-trace").current_dir(&folder).arg("kept")),
        fresh
    );
    let other = folder.json("trace kept --partitions 2 --mapping colexicographic");
    assert_eq!(other["mappings"][1]["matrix"], json!([[0, 384], [384, 0]]));

    let whole = fs::read(folder.path().join("kept")).unwrap();
    folder.write("cut", &whole[..whole.len() / 2]);
    assert_mentions!(
        folder.refusal("trace cut"),
        "cannot read cut: it is cut off"
    );
}

#[test]
fn a_trace_of_the_first_version_still_opens() {
    let line = "trace tests/stored/version-1.trace --partitions 4";
    let analysis = json_of(&mut copycost_in(tracked(""), line));
    assert_eq!(analysis["mappings"][2]["communication_bytes"], 1536);
    assert_eq!(analysis["accesses"], 4 * 6 * 1024);
}

/// Of `cuda-program variables unfinished`, with `--sample 8`.
#[test]
fn a_trace_of_the_second_version_still_opens() {
    let analysis = json_of(&mut copycost_in(
        tracked(""),
        "trace tests/stored/version-2.trace",
    ));
    assert_eq!(analysis["accesses"], 2 * 3 * 8 * 32);
    assert_eq!(analysis["sampled_launches"], 2);
    assert_eq!(analysis["untraced"][0]["launches"], 2);
    assert_mentions!(analysis["omissions"].to_string(), "stops early");
}

#[test]
fn a_sample_has_evenly_spread_blocks_and_says_so() {
    let folder = with_job(STENCIL, JOB);
    let whole = folder.json("trace job.toml --sample 16");
    assert_eq!(whole, folder.json("trace job.toml"));
    // The period is 5, which visits every row and column of the grid.
    let sampled = folder.json("trace job.toml --sample 4 --output kept");
    assert_eq!(
        json!([sampled["sampled_launches"], sampled["accesses"]]),
        json!([4, 4 * 6 * 1024 / 4])
    );
    assert_mentions!(folder.text("trace kept").0, "SAMPLED: 4 of the launches");
    assert_mentions!(folder.refusal("trace kept --sample 2"), "comes too late");
    assert_mentions!(
        folder.refusal("predict --trace kept --devices 2"),
        "without --sample"
    );
}

/// A kernel that could call a function with a bulk copy, through a table.
const UNTRACEABLE: &str = "
.func prefetch() { .reg .b64 %from; cp.async.bulk.prefetch.L2.global [%from], 16; ret; }
.global .u64 handlers[1] = {prefetch};
.visible .entry mark(.param .u64 to) {
    .reg .b64 %to, %handler;
    ld.param.u64 %to, [to];
    ld.global.u64 %handler, [handlers];
    st.global.u32 [%to], 7;
    ret;
}
";

#[test]
fn a_kernel_that_cannot_be_traced_runs_and_is_counted_beside_its_modules_others() {
    let job = JOB.replace(
        "launches = [",
        r#"buffers.marked = { type = "u32", count = 1, expected = 7 }
        launches = [{ kernel = "mark", grid = 1, block = 1, arguments = ["marked"] },"#,
    );
    let folder = with_job(&[STENCIL, UNTRACEABLE].concat(), &job);
    let analysis = folder.json("trace job.toml --output kept");
    assert_eq!(
        analysis["kernels"],
        with_job(STENCIL, JOB).json("trace job.toml")["kernels"]
    );
    assert_mentions!(
        folder.text("trace kept").0,
        "UNTRACED: mark ran 2 times",
        "`cp.async.bulk.prefetch.L2.global` cannot be traced"
    );
    let cells = &folder.json("predict --trace kept")["buffers"][0];
    assert_eq!(
        json!([cells["place"], cells["reason"]]),
        json!(["copy", "mark ran untraced, and may use it"])
    );
}

#[test]
fn a_workload_takes_flags_before_or_after_its_name() {
    let folder = Folder::empty();
    let analysis =
        folder.json("trace --partitions 2 nbody --bodies 512 --steps 1 --variant textbook");
    assert_eq!(analysis["mappings"][0]["communication_bytes"], 512 * 16);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn files_as_editors_and_other_compilers_save_them_give_the_same() {
    let clean = with_job(STENCIL, JOB).json("trace job.toml");
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let older = STENCIL
        .replace("sm_70", "sm_52")
        .replace(".version 8.4", ".version 6.0");
    let mangled = older.replace("entry stencil", "entry _Z7stencilPKfPfi") + "\0";
    assert_eq!(
        with_job(&saved(&mangled), &saved(JOB)).json("trace job.toml")["mappings"],
        clean["mappings"]
    );
}

#[test]
fn a_bad_job_is_refused_with_the_cause() {
    for (from, to, cause) in [
        (
            "\"stencil\"",
            "\"blur\"",
            "no one kernel named blur; it has [stencil]",
        ),
        (", 32]", "]", "launch 1: stencil takes 3 arguments, not 2"),
        (
            ", 32]",
            ", 1.5]",
            "argument 3 of stencil: 1.5 is not a valid u32",
        ),
        (", 32]", ", 5000000000]", "5000000000 is not a valid u32"),
        (
            ", 32]",
            ", \"spare\"]",
            "has 8 bytes, and the kernel takes 4",
        ),
        ("[\"cells\"", "[\"cell\"", "no buffer named \"cell\""),
        ("[4, 4]", "[4, 0]", "its grid: [4, 0] is not"),
        ("[8, 8]", "[64, 64]", "4096 threads"),
        (
            "count = 1024 }",
            "size = 1024 }",
            "job.toml, line 3: unknown field `size`",
        ),
        ("count = 1024 }", "count = 100 }", "out of bounds"),
        (
            "count = 1024,",
            "count = 9000000000000000,",
            "32.0 PiB of device memory",
        ),
        ("\"random\"", "\"noise\"", "buffer cells: its fill is"),
        ("fill = \"random\"", "file = \"job.ptx\"", "job.ptx has"),
    ] {
        let folder = with_job(STENCIL, &JOB.replacen(from, to, 1));
        let refusal = folder.refusal("trace job.toml --output kept");
        assert!(!refusal.contains("cannot write"), "{refusal}");
        assert_mentions!(refusal, cause);
        assert!(!folder.path().join("kept").exists());
    }
}

#[test]
fn what_cannot_be_traced_is_refused() {
    for (ptx, arguments, cause) in [
        (&STENCIL[..STENCIL.len() / 2], "job.toml", "has no end"),
        ("__global__ void stencil() {}", "job.toml", "it is not PTX"),
        (STENCIL, "job.ptx", "--kernel job.ptx JOB.toml"),
        (STENCIL, "job.toml --output job.ptx", "it is the input"),
        (STENCIL, "job.toml --queue 1KiB", "from 2 KiB"),
        (STENCIL, "job.toml --devices sim,sim", "--partitions"),
        (STENCIL, "sort --ranks 2", "--partitions"),
    ] {
        assert_mentions!(
            with_job(ptx, JOB).refusal(&format!("trace {arguments}")),
            cause
        );
    }
}

#[test]
fn a_failing_launch_ends_the_trace() {
    let folder = with_job(STENCIL, JOB);
    for launch in 0..6 {
        let mut command = folder.run("trace job.toml --queue 2KiB");
        assert_mentions!(
            refusal_of(command.env("COPYCOST_SIM", format!("failing-launch={launch}"))),
            "CUDA error 719"
        );
    }
}

#[test]
fn compare_places_each_buffer_of_a_job_and_checks_its_outputs() {
    let compared = |job: &str| {
        let folder = with_job(STENCIL, job);
        let report = folder.json("compare --kernel job.ptx job.toml --runs 2");
        report["comparisons"][0]["records"]
            .as_array()
            .unwrap()
            .clone()
    };
    let records = compared(JOB);
    let places = |record: &Value| [0, 1].map(|buffer| record["placement"][buffer]["place"].clone());
    assert_eq!(
        json!(records.iter().map(places).collect::<Vec<_>>()),
        json!([
            ["mapped", "device"],
            ["pinned+device", "device"],
            ["pageable+device", "device"],
            ["staged+device", "device"]
        ])
    );
    assert!(
        records
            .iter()
            .all(|record| record["result"] == records[0]["result"])
    );

    let fixed = compared(&JOB.replace("1024 }", "1024, place = \"zero-copy\" }"));
    assert_eq!(json!(places(&fixed[1])), json!(["pinned+device", "mapped"]));
    assert_eq!(fixed[1]["result"], records[0]["result"]);
}

#[test]
fn outputs_that_differ_between_runs_are_a_failure() {
    // With no fill, the first run under zero-copy starts from zeros, and the second from poison.
    let counting = STENCIL.replace("0f3E4CCCCD;", "0f3E4CCCCD; add.f32 %f10, %f10, 0f3F800000;");
    assert_ne!(counting, STENCIL);
    let folder = with_job(&counting, &JOB.replace("fill = \"random\", ", ""));
    let mut command = folder.run("compare job.toml --backend zero-copy --runs 2");
    assert_mentions!(
        refusal_of(&mut command),
        "cells[0] is -",
        "but was 4 in the first run"
    );
}

#[test]
fn a_trace_sees_a_placed_buffer_and_spares_a_buffers_file() {
    let job = JOB.replace(
        "fill = \"random\"",
        "file = \"cells\", place = \"zero-copy\"",
    );
    let folder = with_job(STENCIL, &job);
    folder.write("cells", [0; 4096]);
    assert_eq!(folder.json("trace job.toml")["working_set_bytes"], 8192);
    assert_mentions!(
        folder.refusal("trace job.toml --output cells"),
        "it is the input"
    );
}

#[test]
fn what_the_simulator_lacks_is_not_blamed_on_a_driver() {
    let folder = with_job(&STENCIL.replace("ret;", "pmevent 1; ret;"), JOB);
    let line = folder.refusal("trace job.toml");
    assert!(
        line.starts_with("error: kernel `stencil`: PTX line") && !line.contains("driver"),
        "{line}"
    );
}
