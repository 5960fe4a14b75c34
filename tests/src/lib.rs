//! What the end-to-end tests share. docs/testing.md lists the variables that redirect them.

mod folder;

use std::{
    collections::HashMap,
    env,
    path::{Path, PathBuf},
    process,
    sync::LazyLock,
};

use assert_cmd::Command;
use serde_json::Value;

pub use folder::Folder;

static PROGRAMS: LazyLock<PathBuf> = LazyLock::new(|| programs(""));

/// The folder of the programs under test, which are built first unless `COPYCOST_TEST_BIN` names one.
pub fn programs(features: &str) -> PathBuf {
    if let Some(folder) = env::var_os("COPYCOST_TEST_BIN") {
        return std::path::absolute(folder).expect("COPYCOST_TEST_BIN is a path");
    }
    // Cargo builds a test its own package's programs only, and not the stand-in driver.
    let profile = if cfg!(debug_assertions) {
        "dev"
    } else {
        "release"
    };
    let mut cargo = process::Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--workspace",
        "--profile",
        profile,
        "--features",
        features,
    ]);
    assert!(
        cargo.status().expect("cargo runs").success(),
        "the programs did not build"
    );
    let test = env::current_exe().expect("a test knows its path");
    test.ancestors()
        .nth(2)
        .expect("tests are built in deps/")
        .into()
}

/// One of the workspace's programs, shown no GPU, so that a test means the same on every machine.
pub fn program(name: &str) -> Command {
    let mut command = Command::new(PROGRAMS.join(name));
    command
        .env("CUDA_VISIBLE_DEVICES", "")
        // Nor a saved profile: this folder has none.
        .env("XDG_CONFIG_HOME", &*PROGRAMS)
        .env_remove("COPYCOST_SIM");
    command
}

/// The `copycost` program, shown no GPU.
pub fn copycost() -> Command {
    program("copycost")
}

/// The `copycost` program, shown the machine's GPUs.
pub fn copycost_on_gpu() -> Command {
    Command::new(PROGRAMS.join("copycost"))
}

/// Runs a command that must succeed, with `--json`.
pub fn json_of(command: &mut Command) -> Value {
    let success = command.arg("--json").assert().success();
    serde_json::from_slice(&success.get_output().stdout).expect("one JSON value")
}

/// Runs a command that must succeed, and returns its output and its notices.
pub fn text_of(command: &mut Command) -> (String, String) {
    let success = command.assert().success();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (
        text(&success.get_output().stdout),
        text(&success.get_output().stderr),
    )
}

/// Runs a command that must fail with one line besides its notices, and returns that line.
pub fn refusal_of(command: &mut Command) -> String {
    let failure = command.assert().code(1);
    let notices = String::from_utf8_lossy(&failure.get_output().stderr);
    let lines: Vec<_> = notices
        .lines()
        .filter(|line| !line.starts_with("note: "))
        .collect();
    assert!(
        matches!(lines[..], [line] if line.starts_with("error: ")),
        "{notices}"
    );
    lines[0].into()
}

/// A graph from `../shared/graphs`, or from the folder that `COPYCOST_TEST_GRAPHS` names.
pub fn shared_graph(name: &str) -> PathBuf {
    let usual = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/graphs");
    env::var_os("COPYCOST_TEST_GRAPHS")
        .map_or_else(usual, PathBuf::from)
        .join(name)
}

/// A file of the workspace.
pub fn tracked(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The text of a file of the workspace.
pub fn read_tracked(path: &str) -> String {
    std::fs::read_to_string(tracked(path)).unwrap()
}

/// `copycost` with these arguments, run in `folder`.
pub fn copycost_in(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = copycost();
    command.current_dir(folder).args(arguments.split(' '));
    command
}

/// Asserts that a JSON number is within a relative tolerance of another.
#[track_caller]
pub fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    let error = found.as_f64().expect("a number") / expected - 1.0;
    assert!(error.abs() < tolerance, "{found} is not {expected}");
}

/// The rows of a table of published answers, which lies among those graphs.
pub fn shared_table(name: &str) -> Vec<HashMap<String, String>> {
    let mut table = csv::Reader::from_path(shared_graph(name)).unwrap();
    let rows: Vec<_> = table.deserialize().map(Result::unwrap).collect();
    assert!(!rows.is_empty(), "{name} is empty");
    rows
}

/// Asserts that a text holds each of some others.
#[macro_export]
macro_rules! assert_mentions {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = &$text;
        $(assert!(text.contains($part), "no {:?} in: {text}", $part);)+
    }};
}
