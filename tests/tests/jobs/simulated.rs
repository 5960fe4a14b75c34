//! Jobs on the simulator.

use copycost_common::npy;
use copycost_tests::{Folder, assert_mentions};

use crate::{CONSTANTS, HALVES, PTX, with_halves, with_job};

const MULTIPLES: &str = "buffers.out = { type = 'i32', count = 3, output = true }
launches = [{ kernel = 'Multiples<32>', grid = 1, block = 3, arguments = ['out'] }]";

fn write_npy(folder: &Folder, name: &str, descr: &str, count: usize, items: &[u8]) {
    folder.write(name, [&npy::header(descr, count), items].concat());
}

/// The kernels' outputs are the expected ones.
#[track_caller]
fn assert_verified(folder: &Folder) -> String {
    let (text, notices) = folder.text("compare job.toml");
    assert_mentions!(text, "every answer verified");
    notices
}

#[test]
fn constants_reach_the_kernels_traced_or_not() {
    let folder = with_job(CONSTANTS);
    assert!(!assert_verified(&folder).contains("constant"));
    assert_eq!(folder.json("trace job.toml")["accesses"], 7);
    let folder = with_job(&CONSTANTS.replace("[constants]", "[constants]\noffset = -1"));
    for command in ["compare job.toml", "trace job.toml"] {
        assert_mentions!(
            folder.refusal(command),
            "weighed[0] is 0, but 8 is expected"
        );
    }
}

#[test]
fn a_constant_takes_a_file_a_fill_or_only_its_start() {
    let with_taps = |taps, weighed| {
        with_job(
            &CONSTANTS
                .replace("{ f32 = [2, 4, -6, 1] }", taps)
                .replace("[8, 9, 4, 7.5]", weighed),
        )
    };
    let folder = with_taps("{ type = 'f32', file = 'taps.npy' }", "[8, 9, 7, 7]");
    write_npy(
        &folder,
        "taps.npy",
        "<f4",
        2,
        &[2f32, 4.0].map(f32::to_le_bytes).concat(),
    );
    assert_mentions!(assert_verified(&folder), "taps is given 8 of its 16 bytes");
    assert_mentions!(
        folder.refusal("trace job.toml --output taps.npy"),
        "it is the input"
    );
    assert_verified(&with_taps(
        "{ type = 'f32', fill = 'index' }",
        "[7, 7.5, 8, 8.5]",
    ));
}

#[test]
fn only_a_constant_with_no_value_at_all_gets_a_warning() {
    let job = CONSTANTS
        .replace("scale = 0.5", "")
        .replace("[8, 9, 4, 7.5]", "[7, 7, 7, 7]");
    let notices = assert_verified(&with_job(&job));
    assert_mentions!(notices, "the __constant__ scale has no value");
    assert_eq!(notices.matches("__constant__").count(), 1, "{notices}");
}

#[test]
fn a_bad_constant_or_expected_output_is_refused_with_the_cause() {
    for (from, to, cause) in [
        ("0.5", "'scale.npy'", "is text; write a number"),
        (
            "scale =",
            "scales =",
            "no one constant named scales; it has [",
        ),
        (
            "0.5",
            "{ f64 = 0.5 }",
            "constant scale: it has 4 bytes, and is given 8",
        ),
        ("0.5", "{ f16 = 0.5 }", "it has 4 bytes, and is given 2"),
        ("0.5", "0.5\nline = { u8 = 1 }", "given under two names"),
        ("-6, 1]", "-6, 1, 0]", "it has 16 bytes, and is given 20"),
        (
            "{ f32 = [2, 4, -6, 1] }",
            "2",
            "its numbers need their type",
        ),
        (
            "{ f32 = [2, 4, -6, 1] }",
            "['points']",
            "cannot hold a buffer's address",
        ),
        (
            "f32 = [2, 4, -6, 1]",
            "file = 'taps'",
            "missing field `type`",
        ),
        (
            "f32 = [2, 4, -6, 1]",
            "type = 'u8', count = 9_000_000_000_000, fill = 0",
            "is given 9000000000000",
        ),
        ("\"f32\",", "'f32', count = 5,", "it lists 4 items"),
        ("\"f32\",", "'f32', output = false,", "only an output"),
        (
            "\"f32\",",
            "'f32', absolute_tolerance = nan,",
            "must be finite",
        ),
        ("[8, 9, 4, 7.5]", "[]", "it is empty"),
        (
            "[8, 9, 4, 7.5]",
            "'missing.npy'",
            "its expected output: cannot read missing.npy",
        ),
        ("7.5]", "7.75]", "weighed[3] is 7.5, but 7.75 is expected"),
    ] {
        let folder = with_job(&CONSTANTS.replacen(from, to, 1));
        assert_mentions!(folder.refusal("compare job.toml"), cause);
    }
}

#[test]
fn halves_have_their_own_bits_as_scalars_and_fills() {
    for (element, bits) in HALVES {
        assert_verified(&with_halves(element, bits));
    }
    for (from, to, cause) in [
        (
            "{ f16 = -1.5 }",
            "-1.5",
            "write { f16 = -1.5 } or { bf16 = -1.5 }",
        ),
        ("-1.5", "70000", "70000 is not a valid f16"),
        ("count = 3", "count = 70000", "its last index does not fit"),
    ] {
        let folder = with_halves("f16", HALVES[0].1);
        folder.write("job.toml", folder.read("job.toml").replace(from, to));
        assert_mentions!(folder.refusal("compare job.toml"), cause);
    }
}

#[test]
fn halves_from_numpy_are_compared_as_numbers_within_their_tolerances() {
    let with_tolerances = |tolerances: &str| {
        let folder = with_job(&format!(
            "buffers.rest = {{ type = 'f16', file = 'rest.npy' }}
             buffers.out = {{ type = 'f16', expected = [0.001, 1.01, 2], {tolerances} }}
             launches = [{{ kernel = 'prepend', grid = 1, block = 3, arguments = [{{ f16 = 0 }}, 'rest', 'out'] }}]"
        ));
        write_npy(&folder, "rest.npy", ">f2", 2, &[0x3c, 0, 0x40, 0]);
        folder
    };
    assert_verified(&with_tolerances(
        "tolerance = 0.01, absolute_tolerance = 0.002",
    ));
    for (tolerance, cause) in [
        ("tolerance = 0.01", "out[0] is 0,"),
        ("absolute_tolerance = 0.002", "out[1] is 1,"),
    ] {
        assert_mentions!(
            with_tolerances(tolerance).refusal("compare job.toml"),
            cause
        );
    }
}

#[test]
fn a_templates_arguments_choose_its_kernel() {
    for (name, expected) in [
        ("Multiples<16>", "[0, 16, 32]"),
        ("Multiples< 32 >", "[0, 32, 64]"),
    ] {
        let job = MULTIPLES.replace("Multiples<32>", name);
        assert_verified(&with_job(
            &job.replace("output = true", &format!("expected = {expected}")),
        ));
    }
    assert_mentions!(
        with_job(&MULTIPLES.replace("<32>", "")).refusal("compare job.toml"),
        "Multiples is ambiguous",
        "Multiples<16>(int*)",
        "Multiples<32>(int*)"
    );
}

#[test]
fn nothing_is_called_verified_unless_every_output_is_expected() {
    let partly_expected =
        CONSTANTS.replace("expected = [8, 9, 4, 7.5]", "count = 4, output = true");
    for (job, flags, words, verification) in [
        (MULTIPLES, "", "backends agree", "agreement"),
        (&partly_expected, "", "backends agree", "agreement"),
        (
            MULTIPLES,
            " --backend copy",
            "no other backend to agree with",
            "agreement",
        ),
        (
            &MULTIPLES.replace("true", "false"),
            "",
            "no output to check",
            "none",
        ),
        (CONSTANTS, "", "verified", "independent"),
    ] {
        let (folder, command) = (with_job(job), format!("compare job.toml{flags}"));
        let (text, _) = folder.text(&command);
        assert_mentions!(text, words);
        assert_eq!(text.contains("verified"), words == "verified");
        let record = &folder.json(&command)["comparisons"][0]["records"][0];
        assert_eq!(record["verification"], verification);
        assert_eq!(record["verified"], true);
    }
}

#[test]
fn compare_says_why_it_does_not_search() {
    for (job, flags, reason) in [
        (MULTIPLES, "", "a simulated GPU keeps no time"),
        (
            MULTIPLES,
            " --backend copy,pageable",
            "both zero-copy and copy",
        ),
        (
            &MULTIPLES.replace("true", "true, place = 'copy'"),
            "",
            "its own `place`",
        ),
    ] {
        let (folder, command) = (with_job(job), format!("compare job.toml{flags}"));
        assert_mentions!(folder.text(&command).0, "Placement: not searched", reason);
        let search = &folder.json(&command)["comparisons"][0]["placement_search"];
        assert_mentions!(search["verdict"].as_str().unwrap(), reason);
    }
}

#[test]
fn a_job_that_cannot_fit_is_refused_before_any_buffer_is_filled() {
    // Only reading its items shows that this file cannot be used, and it is filled first.
    let mut unreadable = npy::header("<u4", 4);
    let (at, fields) = (
        10,
        b"{'descr': '<u4', 'fortran_order': True, 'shape': (2, 2), }",
    );
    unreadable[at..][..fields.len()].copy_from_slice(fields);
    unreadable.extend([0; 16]);
    let refusal = |count: u64, flags: &str| {
        let folder = with_job(&format!(
            "buffers.often = {{ type = 'u32', file = 'often.npy' }}
             buffers.out = {{ type = 'u32', count = 1, output = true }}
             buffers.table = {{ type = 'u32', count = {count}, fill = 0 }}
             launches = [{{ kernel = 'sample', grid = 1, block = 1, arguments = ['table', 1, 'often', 4, 'out'] }}]"
        ));
        folder.write("often.npy", &unreadable);
        folder.refusal(&format!("compare job.toml {flags}"))
    };
    assert_mentions!(refusal(1 << 50, "--devices sim"), "of host memory");
    assert_mentions!(
        refusal(1 << 30, "--runs 1"),
        "simulated only with --devices sim"
    );
    assert_mentions!(
        refusal(1 << 10, "--device-memory 2KiB --backend copy,pageable"),
        "needs 4.0 KiB of device memory under copy, and can have 2 KiB"
    );
    // Zero-copy needs no room on the device.
    assert_mentions!(refusal(1 << 10, "--device-memory 2KiB"), "Fortran order");
}

#[test]
fn a_trial_file_tells_jobs_apart_by_description_ptx_and_data() {
    let folder = with_halves("f16", HALVES[0].1);
    let job = folder
        .read("job.toml")
        .replace("expected", "output = true, file");
    let content_after = |name: &str, contents: &[u8]| {
        folder.write(name, contents);
        folder.text("compare job.toml --backend copy");
        folder
            .read("trials.csv")
            .trim_end()
            .rsplit(',')
            .next()
            .unwrap()
            .to_owned()
    };
    let first = content_after("job.toml", job.as_bytes());
    assert_mentions!(first, "crc32:");
    assert_eq!(
        content_after("job.toml", format!("# A remark\n{job}").as_bytes()),
        first
    );
    let contents = std::collections::BTreeSet::from([
        first,
        content_after("job.toml", job.replace("-1.5", "2").as_bytes()),
        content_after("job.ptx", PTX.replace("sm_70", "sm_75").as_bytes()),
        content_after("bits", &[0; 8]),
    ]);
    assert_eq!(contents.len(), 4);
}

#[test]
fn a_kernel_time_takes_the_name_that_the_job_uses() {
    let folder = with_job(CONSTANTS);
    folder.json("trace job.toml --output kept");
    let predict = "predict --trace kept --kernel-time ns::evaluate=30ms --kernel-time";
    let kernels = &folder.json(&format!("{predict} weigh=2ms"))["kernels"];
    let milliseconds =
        [0, 1].map(|index| (1e3 * kernels[index]["resident_seconds"].as_f64().unwrap()).round());
    assert_eq!(milliseconds, [2.0, 30.0]);
    assert_mentions!(folder.refusal(&format!("{predict} evaluate=1ms")), "twice");
}
