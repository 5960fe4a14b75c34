//! Writing a trace.

use std::io::{self, Write};

use copycost_common::Event;
use serde::Serialize;

use super::*;
use crate::access::{Access, Tally};

/// It keeps its first failure for the end, since the device cannot finish unless its records are taken.
pub struct Writer<'a> {
    file: &'a mut (dyn Write + Send),
    outcome: io::Result<()>,
    accesses: Vec<u8>,
    last: Access,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a mut (dyn Write + Send), heading: &Heading) -> Self {
        let outcome = writeln!(file, "{SIGNATURE}{VERSION}");
        let mut writer = Self {
            file,
            outcome,
            accesses: Vec::new(),
            last: Access::default(),
        };
        writer.json(HEADING, heading);
        writer
    }

    pub fn event(&mut self, event: &Event) {
        self.json(EVENT, event);
    }

    #[inline]
    pub fn access(&mut self, access: Access) {
        let last = std::mem::replace(&mut self.last, access);
        packing::pack(access, last, &mut self.accesses);
        if self.accesses.len() > MOST_FRAME_BYTES / 2 {
            self.flush_accesses();
        }
    }

    /// Ends a launch.
    pub fn tally(&mut self, tally: &Tally) {
        self.flush_accesses();
        self.json(TALLY, tally);
    }

    pub fn finish(mut self, ending: &Ending) -> io::Result<()> {
        self.json(ENDING, ending);
        self.outcome.and_then(|()| self.file.flush())
    }

    fn flush_accesses(&mut self) {
        let mut accesses = std::mem::take(&mut self.accesses);
        self.frame(ACCESSES, &accesses);
        accesses.clear();
        (self.accesses, self.last) = (accesses, Access::default());
    }

    fn json(&mut self, tag: u8, value: &impl Serialize) {
        self.frame(tag, &serde_json::to_vec(value).expect("plain data"));
    }

    fn frame(&mut self, tag: u8, payload: &[u8]) {
        let [length, checksum] =
            [payload.len() as u32, crc32fast::hash(payload)].map(u32::to_le_bytes);
        if self.outcome.is_ok() {
            let parts = [&[tag][..], &length, &checksum, payload];
            self.outcome = parts
                .into_iter()
                .try_for_each(|part| self.file.write_all(part));
        }
    }
}
