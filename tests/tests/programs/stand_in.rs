//! A machine whose only driver is the stand-in.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process,
    sync::LazyLock,
    time::Duration,
};

use assert_cmd::Command;
use copycost_tests::{programs, tracked};
use tempfile::TempDir;

pub static BUILT: LazyLock<PathBuf> = LazyLock::new(|| programs(""));

pub struct StandIn(TempDir);

impl StandIn {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        symlink(
            BUILT.join("libcopycost_stand_in_driver.so"),
            folder.path().join("libcuda.so.1"),
        )
        .unwrap();
        symlink(
            BUILT.join("cuda-program"),
            folder.path().join("cuda-program"),
        )
        .unwrap();
        Self(folder)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// A line of shell, in which `copycost` and `cuda-program` are the programs under test.
    pub fn shell(&self, line: &str) -> process::Command {
        let mut command = process::Command::new("sh");
        command.args(["-c", line]).current_dir(&self.0);
        command.env(
            "PATH",
            format!("{}:{}", BUILT.display(), std::env::var("PATH").unwrap()),
        );
        for variable in ["LD_LIBRARY_PATH", "XDG_CACHE_HOME", "TMPDIR"] {
            command.env(variable, self.0.path());
        }
        command
            .env("COPYCOST_STAGING_THREADS", "3")
            .env("STAND_IN_LOG", self.path("calls"));
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::from_std(self.shell(line));
        command.timeout(Duration::from_secs(300));
        command
    }

    /// How often the stand-in has been given calls whose names begin so.
    pub fn calls(&self, name: &str) -> usize {
        fs::read_to_string(self.path("calls"))
            .unwrap()
            .lines()
            .filter(|line| line.starts_with(name))
            .count()
    }
}

/// The end of the site of the line in waste.rs that has this comment.
pub fn marked(comment: &str) -> String {
    let source = fs::read_to_string(tracked("tests/driver/src/bin/cuda-program/waste.rs")).unwrap();
    let line = source
        .lines()
        .position(|line| line.ends_with(&format!("// {comment}")))
        .unwrap();
    format!("waste.rs:{}", line + 1)
}
