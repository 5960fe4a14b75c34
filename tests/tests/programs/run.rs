//! `copycost run` must never change what a program does.

use std::os::unix::process::ExitStatusExt;

use assert_cmd::Command;
use copycost_tests::{assert_mentions, text_of};

use crate::stand_in::{BUILT, StandIn};

/// The output alone and under `run`, and the machine of the second.
fn both_ways(settings: &str, programs: &str) -> ([String; 2], StandIn) {
    let [alone, injected] = [StandIn::new(), StandIn::new()];
    let expected = text_of(&mut alone.command(&format!("{settings} cuda-program {programs}"))).0;
    let found = injected
        .command(&format!(
            "{settings} copycost run -- cuda-program {programs}"
        ))
        .output()
        .unwrap();
    (
        [expected, String::from_utf8(found.stdout).unwrap()],
        injected,
    )
}

#[test]
fn staged_copies_keep_their_order_however_the_driver_is_reached() {
    for lookup in ["symbols", "proc-address", "per-thread"] {
        let ([expected, found], machine) =
            both_ways(&format!("CUDA_PROGRAM_LOOKUP={lookup}"), "ordering");
        assert_eq!(found, expected, "{lookup}");
        // Only staging makes this call: eleven times in each of the copies that no other thread competes with.
        assert!(machine.calls("cuEventSynchronize") >= 66, "{lookup}");
    }
}

#[test]
fn a_stream_that_waits_for_the_host_does_not_deadlock_and_a_capture_is_left_alone() {
    let ([expected, found], _) = both_ways("", "held-stream capture");
    assert_eq!(found, expected);
}

#[test]
fn reused_allocations_cannot_be_told_from_new_ones() {
    let ([expected, found], machine) = both_ways("", "reuse");
    assert_eq!(found, expected);
    assert_mentions!(
        found,
        "freeing twice gives 1",
        "\n0 blocks are missing",
        "taking all gives 0"
    );
    // The program makes 14. In each of its halves, two of the loop's come from the driver, and the last is tried twice.
    assert_eq!(machine.calls("cuMemAlloc"), 8);
}

#[test]
fn a_missing_wait_would_be_caught() {
    // The programs never make these calls themselves, so skipping one takes a wait out of the injected library alone.
    for (wait, program) in [
        ("cuEventSynchronize", "ordering"),
        ("cuEventQuery", "held-stream"),
        ("cuCtxSynchronize", "reuse"),
    ] {
        let ([expected, found], _) = both_ways(&format!("STAND_IN_SKIP={wait}"), program);
        assert_ne!(found, expected, "{wait}");
    }
}

#[test]
fn staging_steps_aside_with_one_core_or_integrated_memory() {
    for prefix in ["taskset --cpu-list 0", "env STAND_IN_INTEGRATED=1"] {
        let machine = StandIn::new();
        let line = format!(
            "env --unset COPYCOST_STAGING_THREADS {prefix} copycost run -- cuda-program ordering"
        );
        text_of(&mut machine.command(&line));
        assert!(
            machine.calls("cuDeviceGetAttribute") > 0,
            "staging was not considered"
        );
        assert_eq!(machine.calls("cuMemHostRegister"), 0);
    }
}

#[test]
fn the_streams_exit_status_and_signals_are_the_programs_own() {
    let machine = StandIn::new();
    let mut echo = machine.command("copycost run -- sh -c 'cat; echo \"$0\" >&2; exit 7' --json");
    echo.write_stdin("typed")
        .assert()
        .code(7)
        .stdout("typed")
        .stderr("--json\n");
    let aborted = machine
        .shell("exec copycost run -- cuda-program abort")
        .status()
        .unwrap();
    assert_eq!(aborted.signal(), Some(6));
    let ignored = |prefix| {
        text_of(&mut machine.command(&format!(
            "trap '' PIPE; {prefix} grep SigIgn /proc/self/status"
        )))
        .0
    };
    assert_eq!(ignored("copycost run --"), ignored(""));
    machine
        .command("copycost run -- no-such-program")
        .assert()
        .code(127);
}

#[test]
fn a_program_runs_as_it_is_where_the_library_cannot_be_installed() {
    let (output, notes) = text_of(
        &mut StandIn::new().command("XDG_CACHE_HOME=/dev/null copycost run -- cuda-program tidy"),
    );
    assert!(!output.is_empty());
    assert_mentions!(notes, "runs as it is", "XDG_CACHE_HOME");
}

#[test]
fn a_function_that_the_driver_lacks_is_not_offered() {
    let ([expected, found], _) = both_ways("", "versions");
    assert_eq!([expected, found], ["[true, false]\n"; 2]);
}

#[test]
fn one_copycost_can_start_another() {
    let ([expected, _], machine) = both_ways("", "tidy");
    assert_eq!(
        text_of(&mut machine.command("copycost run -- copycost run -- cuda-program tidy")).0,
        expected
    );
}

#[test]
#[ignore = "needs a GPU"]
fn the_same_programs_agree_on_a_real_driver() {
    let program = BUILT.join("cuda-program");
    for lookup in ["symbols", "proc-address", "per-thread"] {
        let output = |command: &mut Command| {
            command
                .env("CUDA_PROGRAM_LOOKUP", lookup)
                .env("COPYCOST_STAGING_THREADS", "4");
            text_of(command.args(["ordering", "capture", "reuse"])).0
        };
        let under = |arguments: &[&str]| {
            output(
                Command::new(BUILT.join("copycost"))
                    .args(arguments)
                    .arg(&program),
            )
        };
        let expected = output(&mut Command::new(&program));
        assert_eq!(under(&["run", "--"]), expected);
        assert!(under(&["advise", "--once", "--"]).starts_with(&expected));
    }
}
