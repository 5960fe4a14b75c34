//! What a header claims. It is checked against the file, and never used to allocate.

use super::fields::Problem;
use super::text::Text;
use crate::Error;

pub(super) struct Header {
    pub vertices: u32,
    pub entries: u64,
    pub line: u64,
}

impl Header {
    /// The claims made by the current line.
    pub fn new(text: &Text, vertices: u64, entries: u64) -> Result<Self, Error> {
        match u32::try_from(vertices) {
            Ok(vertices @ 1..) => Ok(Self {
                vertices,
                entries,
                line: text.lines,
            }),
            _ => Err(text.error(format!(
                "a graph has 1 to {} vertices, not {vertices}",
                u32::MAX
            ))),
        }
    }

    #[cold]
    pub fn too_many(&self) -> Problem {
        format!(
            "more arcs than the {} that line {} declares",
            self.entries, self.line
        )
    }

    /// Fails if the file has ended too soon.
    pub fn check_complete(&self, text: &Text, found: usize) -> Result<(), Error> {
        if found as u64 >= self.entries {
            return Ok(());
        }
        Err(text.error(format!(
            "the file ends after {found} of the {} arcs that line {} declares",
            self.entries, self.line
        )))
    }
}
