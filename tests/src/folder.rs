//! A temporary folder with an input file, in which a subcommand runs.

use std::fs;

use assert_cmd::Command;
use tempfile::TempDir;

/// The folder, and the words that begin every command in it.
pub struct Folder(pub TempDir, &'static str);

impl Folder {
    /// For `subcommand`, with one file whose `lines` are written with ` / ` between them.
    pub fn new(subcommand: &'static str, file: &str, lines: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(file), lines.replace(" / ", "\n")).unwrap();
        Self(folder, subcommand)
    }

    /// `copycost`, with the subcommand and these further arguments.
    pub fn run(&self, arguments: &str) -> Command {
        crate::copycost_in(&self.0, format!("{} {arguments}", self.1).trim())
    }

    /// The text of one of its files.
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }
}
