//! The lines of a text file, numbered so that an error can point at one.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::fields::Fields;
use crate::Error;

const BUFFER_BYTES: usize = 1 << 16;

/// A file with no line breaks is not a graph, and must not be read into memory to find that out.
const LONGEST_LINE_BYTES: usize = 1 << 20;

/// A cursor over a file's lines.
pub(super) struct Lines<'a> {
    path: &'a Path,
    reader: BufReader<DecodeReaderBytes<Box<dyn Read>, Vec<u8>>>,
    bytes: Vec<u8>,
    text: String,
    number: u64,
}

impl<'a> Lines<'a> {
    pub fn new(path: &'a Path, bytes: Box<dyn Read>) -> Self {
        let reader = BufReader::with_capacity(BUFFER_BYTES, DecodeReaderBytes::new(bytes));
        Self {
            path,
            reader,
            bytes: Vec::new(),
            text: String::new(),
            number: 0,
        }
    }

    /// Moves to the next line that is not blank. Returns false at the end of the file.
    pub fn advance(&mut self) -> Result<bool, Error> {
        while self.read_line()? {
            if !self.text().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The current line, without the white space around it.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    /// Parses the current line, and gives any complaint its place in the file.
    pub fn parse<T>(&self, parse: impl FnOnce(Fields) -> Result<T, String>) -> Result<T, Error> {
        parse(Fields::new(self.text())).map_err(|problem| self.error(problem))
    }

    /// An error at the current line, which at the end of the file is the last.
    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::Malformed {
            path: self.path.to_owned(),
            line: self.number.max(1),
            problem: problem.into(),
        }
    }

    fn read_line(&mut self) -> Result<bool, Error> {
        self.bytes.clear();
        self.text.clear();
        let length = (&mut self.reader)
            .take(LONGEST_LINE_BYTES as u64 + 1)
            .read_until(b'\n', &mut self.bytes)
            .map_err(|cause| Error::Unreadable {
                path: self.path.to_owned(),
                cause,
            })?;
        if length == 0 {
            return Ok(false);
        }
        self.number += 1;
        self.text
            .push_str(String::from_utf8_lossy(&self.bytes).trim());
        if self.text.contains('\r') {
            return Err(self.error("a line ends in a bare CR; save the file with LF or CRLF"));
        }
        if length > LONGEST_LINE_BYTES {
            return Err(self.error(format!(
                "the line is longer than {LONGEST_LINE_BYTES} bytes"
            )));
        }
        Ok(true)
    }
}
