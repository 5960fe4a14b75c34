//! Requests that cannot work here, each of which is refused at once, and large ones that must finish.

use assert_cmd::Command;
use copycost_tests::{Folder, assert_mentions, programs, read_tracked, refusal_of, text_of};

fn stencil(repeat: u32) -> Folder {
    let job = format!(
        "repeat = {repeat}\nbuffers.cells = {{ type = 'f32', count = 1, fill = 0 }}\n\
         launches = [{{ kernel = 'stencil', grid = 1, block = 1, arguments = ['cells', 'cells', 1] }}]"
    );
    let folder = Folder::with("job.toml", job);
    folder.write("job.ptx", read_tracked("examples/stencil.ptx"));
    folder
}

#[test]
#[cfg(target_os = "linux")]
fn the_most_ranks_sort_in_little_more_memory_than_their_stacks() {
    let folder = Folder::with("keys", "7 0 9 3 5");
    let script = "ulimit -d 3000000; exec $0 keys --ranks 1024 --backend cpu --output sorted";
    let mut shell = Command::new("sh");
    text_of(
        shell
            .args(["-c", script])
            .arg(programs("").join("copycost-sort"))
            .current_dir(&folder),
    );
    assert_eq!(folder.read("sorted"), "0\n3\n5\n7\n9\n");
}

#[test]
fn too_many_runs_are_refused_with_the_limit() {
    for command in ["subsets", "compare subsets"] {
        let refusal = Folder::empty()
            .run(&format!("{command} --runs 100000000"))
            .assert()
            .code(2);
        assert_mentions!(
            String::from_utf8_lossy(&refusal.get_output().stderr),
            "--runs",
            "1..=1000000"
        );
    }
}

#[test]
fn too_many_launches_are_refused_with_the_limit() {
    let refusal = stencil(u32::MAX).refusal("compare job.toml");
    assert_mentions!(refusal, "repeat = 4294967295", "the most is 1000000");
}

#[test]
fn machine_code_in_place_of_ptx_is_named() {
    let folder = stencil(1);
    for (magic, kind) in [(b"\x7fELF", "cubin"), (b"\x50\xed\x55\xba", "fatbin")] {
        folder.write("job.ptx", magic);
        assert_mentions!(folder.refusal("compare job.toml"), kind, "nvcc -ptx");
    }
}

#[test]
fn ptx_that_is_too_new_is_quoted() {
    let folder = stencil(1);
    folder.write(
        "job.ptx",
        folder
            .read("job.ptx")
            .replace(".version 8.4", ".version 9.0"),
    );
    let mut command = folder.run("compare job.toml");
    let refusal = refusal_of(command.env("COPYCOST_SIM", "module-load-error=222"));
    assert_mentions!(
        refusal,
        ".version 9.0 and .target sm_70",
        "update the driver"
    );
}

#[test]
fn slurm_tasks_that_would_each_sort_alone_are_refused() {
    let folder = Folder::empty();
    let task = || {
        let mut command = folder.run("compare sort --class S --backend cpu --runs 1");
        command.env("SLURM_STEP_NUM_TASKS", "4");
        command
    };
    assert_mentions!(refusal_of(&mut task()), "a launcher started 4");
    text_of(task().env("SLURM_PTY_PORT", "1"));
}
