//! `copycost sort` on real MPI ranks. The programs are built with the `mpi` feature first.

use std::{path::PathBuf, sync::LazyLock, time::Duration};

use assert_cmd::Command;
use copycost_tests::{Folder, assert_mentions, json_of, programs, text_of};
use serde_json::json;

static SORT: LazyLock<PathBuf> = LazyLock::new(|| programs("copycost/mpi").join("copycost-sort"));

/// A job that hangs fails its test.
const PATIENCE: Duration = Duration::from_secs(300);

/// `launch` is what follows `mpirun`, with `sort` for the program.
fn mpirun(folder: &Folder, launch: &str) -> Command {
    let words = launch.split(' ').map(|word| match word {
        "sort" => SORT.as_os_str(),
        word => word.as_ref(),
    });
    let mut command = Command::new("mpirun");
    command
        .args(["--oversubscribe", "--allow-run-as-root"])
        .args(words);
    command
        .env("CUDA_VISIBLE_DEVICES", "")
        // Jobs that start together race to make Open MPI's folder.
        .env("TMPDIR", folder.path())
        .current_dir(folder)
        .timeout(PATIENCE);
    command
}

fn failure_of(launch: &str) -> String {
    let folder = Folder::empty();
    let failure = mpirun(&folder, launch).assert().code(1);
    String::from_utf8_lossy(&failure.get_output().stderr).into()
}

#[test]
#[ignore = "needs MPI"]
fn classes_s_and_w_verify_on_one_three_and_four_ranks() {
    let folder = Folder::empty();
    for class in ["S", "W"] {
        for ranks in [1, 3, 4] {
            for variant in ["textbook", "tuned"] {
                let launch = format!("-n {ranks} sort --class {class} --variant {variant}");
                let record = json_of(&mut mpirun(&folder, &launch));
                let result = &record["result"];
                assert_eq!(
                    json!([
                        record["verified"],
                        result["ranks"],
                        result["partial_checks_passed"]
                    ]),
                    json!([true, ranks, 50]),
                    "{launch}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs MPI"]
fn processes_with_devices_write_what_one_process_does() {
    let folder = Folder::empty();
    let read = |name| folder.read(name);
    text_of(
        Command::new(&*SORT)
            .current_dir(&folder)
            .args("--class S --backend cpu --output alone".split(' ')),
    );
    for (variant, backend) in [
        ("textbook", "copy"),
        ("tuned", "zero-copy"),
        ("tuned", "peer"),
    ] {
        let flags = format!("--variant {variant} --backend {backend} --output together");
        let record = json_of(&mut mpirun(
            &folder,
            &format!("-n 3 sort --class S --devices sim {flags}"),
        ));
        assert!(read("together") == read("alone"), "{flags}");
        assert_eq!(record["devices"], json!(["sim", "sim", "sim"]));
        // No library takes a simulated card's memory, so `peer` is staged.
        assert_eq!(record["backend"], backend.replace("peer", "copy"));
        let uploaded = record["traffic"]["bytes_to_device"].as_u64().unwrap();
        assert_eq!(
            uploaded >= 4 << 16,
            backend != "zero-copy",
            "every rank's traffic counts"
        );
    }
}

#[test]
#[ignore = "needs MPI"]
fn a_file_is_sorted_by_more_ranks_than_it_has_keys() {
    let folder = Folder::with("keys", "4294967295 7 0");
    for place in ["--backend cpu", "--devices sim"] {
        text_of(&mut mpirun(
            &folder,
            &format!("-n 4 sort keys {place} --output sorted"),
        ));
        let sorted = folder.read("sorted");
        assert_eq!(sorted, "0\n7\n4294967295\n");
    }
}

#[test]
#[ignore = "needs MPI"]
fn bytes_past_the_limit_on_counts_travel_in_pieces() {
    let folder = Folder::empty();
    let mut command = mpirun(&folder, "-n 3 sort --class S --variant textbook");
    let record = json_of(command.env("COPYCOST_TEST_MPI_LIMIT", "1001"));
    assert_eq!(record["result"]["partial_checks_passed"], 50);
}

#[test]
#[ignore = "needs MPI"]
fn one_failing_rank_ends_the_job_with_its_message() {
    let sort = "sort --class S --devices sim";
    let launch = format!("-n 2 {sort} : -n 1 env COPYCOST_SIM=failing-launch=20 {sort}");
    assert_mentions!(failure_of(&launch), "error: rank 2: ", "CUDA error 719");
}

#[test]
#[ignore = "needs MPI"]
fn ranks_that_would_wait_for_ever_are_refused() {
    let unlike = "-n 1 sort --class S : -n 1 sort --class S --variant textbook";
    assert_mentions!(failure_of(unlike), "but rank");
    assert_mentions!(failure_of("-n 2 sort --ranks 3"), "the launcher started 2");
    assert_mentions!(failure_of("-n 2 sort --split 60,40"), "even shares");
}

#[test]
#[ignore = "needs MPI"]
fn a_launcher_that_the_library_does_not_know_is_refused() {
    let folder = Folder::empty();
    for variable in ["PMI_SIZE", "SLURM_STEP_NUM_TASKS"] {
        let mut lone = Command::new(&*SORT);
        lone.args(["--class", "S"])
            .env(variable, "4")
            .env("TMPDIR", folder.path());
        let failure = lone.timeout(PATIENCE).assert().failure();
        let message = String::from_utf8_lossy(&failure.get_output().stderr);
        assert_mentions!(message, "started 4 processes, but MPI joined 1");
    }
}
