//! What can go wrong, each worded as one line for the user.

use std::io;
use std::path::{Path, PathBuf};

/// Why a graph cannot be named or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file cannot be opened, read or decompressed.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// The file, as the user gave it.
        path: PathBuf,
        /// What the system or the decompressor said.
        cause: io::Error,
    },

    /// The file breaks the rules of its format.
    #[error("{}, line {line}: {problem}", path.display())]
    Malformed {
        /// The file, as the user gave it.
        path: PathBuf,
        /// Counted from 1, comments and empty lines included.
        line: u64,
        /// What is wrong there.
        problem: String,
    },

    /// A binary file breaks the rules of its format.
    #[error("{}, byte {byte}: {problem}", path.display())]
    Damaged {
        /// The file, as the user gave it.
        path: PathBuf,
        /// Counted from 0, after decompression.
        byte: u64,
        /// What is wrong there.
        problem: String,
    },

    /// The text describes no graph that a generator can make.
    #[error("cannot generate {spec:?}: {problem}")]
    BadSpec {
        /// The generator and its sizes.
        spec: String,
        /// What is wrong with them.
        problem: String,
    },

    /// The graph would exhaust the host's memory.
    #[error(transparent)]
    TooLarge(#[from] copycost_common::Error),

    /// A file was asked for at another size.
    #[error("{} has a fixed size; to sweep sizes, use --generate", path.display())]
    FixedSize {
        /// The file, as the user gave it.
        path: PathBuf,
    },
}

impl Error {
    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Self {
        Self::Unreadable {
            path: path.to_owned(),
            cause,
        }
    }

    pub(crate) fn malformed(path: &Path, line: u64, problem: impl Into<String>) -> Self {
        Self::Malformed {
            path: path.to_owned(),
            line,
            problem: problem.into(),
        }
    }

    /// Adds to a failure to read how far reading had got.
    pub(crate) fn after_line(mut self, line: u64) -> Self {
        if let Self::Unreadable { cause, .. } = &mut self {
            let place = format!("it is cut short or damaged somewhere after line {line}: {cause}");
            *cause = io::Error::new(cause.kind(), place);
        }
        self
    }

    /// Adds to a complaint about a file what may lie behind it.
    pub(crate) fn with_hint(mut self, hint: &str) -> Self {
        if let Self::Malformed { problem, .. } = &mut self {
            *problem = format!("{problem} ({hint})");
        }
        self
    }
}
