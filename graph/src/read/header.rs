//! What a header claims. It is checked against the file, and never used to allocate.

use super::lines::Lines;
use crate::Error;
use crate::arc_list::ArcList;

pub(super) struct Header {
    pub vertices: u32,
    entries: u64,
    line: u64,
}

impl Header {
    /// The claims made by the current line.
    pub fn new(lines: &Lines, vertices: u64, entries: u64) -> Result<Self, Error> {
        match u32::try_from(vertices) {
            Ok(vertices @ 1..) => Ok(Self {
                vertices,
                entries,
                line: lines.number(),
            }),
            _ => Err(lines.error(format!(
                "a graph has 1 to {} vertices, not {vertices}",
                u32::MAX
            ))),
        }
    }

    /// Fails at the first entry too many.
    pub fn check_room(&self, lines: &Lines, list: &ArcList) -> Result<(), Error> {
        if (list.ends.len() as u64) < self.entries {
            return Ok(());
        }
        Err(lines.error(format!(
            "more arcs than the {} that line {} declares",
            self.entries, self.line
        )))
    }

    /// Fails if the file has ended too soon.
    pub fn check_complete(&self, lines: &Lines, list: &ArcList) -> Result<(), Error> {
        let found = list.ends.len() as u64;
        if found == self.entries {
            return Ok(());
        }
        Err(lines.error(format!(
            "the file ends after {found} of the {} arcs that line {} declares",
            self.entries, self.line
        )))
    }
}
