//! What can go wrong, each worded as one line for the user.

use std::io;
use std::path::PathBuf;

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
