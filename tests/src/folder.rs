//! A temporary folder for the program to run in.

use std::{fs, path::Path};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// The folder, and the words that begin every command in it.
pub struct Folder(pub TempDir, &'static str);

impl Folder {
    /// With no file.
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap(), "")
    }

    /// With one file.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = Self::empty();
        folder.write(name, contents);
        folder
    }

    /// For `subcommand`, with one file whose `lines` are written with ` / ` between them.
    pub fn new(subcommand: &'static str, file: &str, lines: &str) -> Self {
        Self(Self::with(file, lines.replace(" / ", "\n")).0, subcommand)
    }

    /// Makes or replaces a file.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), contents).unwrap();
    }

    /// The text of a file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// `copycost` with the subcommand, if there is one, and these arguments.
    pub fn run(&self, arguments: &str) -> Command {
        crate::copycost_in(self, format!("{} {arguments}", self.1).trim())
    }

    /// As [`json_of`](crate::json_of), for `copycost` run here.
    pub fn json(&self, arguments: &str) -> Value {
        crate::json_of(&mut self.run(arguments))
    }

    /// As [`text_of`](crate::text_of), for `copycost` run here.
    pub fn text(&self, arguments: &str) -> (String, String) {
        crate::text_of(&mut self.run(arguments))
    }

    /// As [`refusal_of`](crate::refusal_of), for `copycost` run here.
    pub fn refusal(&self, arguments: &str) -> String {
        crate::refusal_of(&mut self.run(arguments))
    }
}

impl AsRef<Path> for Folder {
    fn as_ref(&self) -> &Path {
        self.path()
    }
}
