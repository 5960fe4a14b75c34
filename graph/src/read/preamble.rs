//! The comments and titles above a file's first real line, which shows what kind of file it is.

use copycost_common::spreadsheet;

use super::fields::{BLANKS, Fields, is_number, quoted};
use super::header::Header;
use super::text::Text;
use super::{columns, matrix_market};
use crate::Error;
use crate::format::Format;

/// A file with more lines of words than this is something else, and is refused without reading on.
const MOST_TITLES: usize = 32;

/// The kinds of line that a graph can begin with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Opening {
    Dimacs,
    Banner,
    Numbers,
}

impl Opening {
    pub fn of(format: Format) -> Self {
        match format {
            Format::Gr | Format::Max => Self::Dimacs,
            Format::Mtx => Self::Banner,
            Format::Metis | Format::Snap | Format::Csv | Format::Egr => Self::Numbers,
        }
    }
}

/// A line of words that is no comment.
#[derive(Clone)]
pub(super) struct Title {
    pub line: u64,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Preamble {
    first: Option<Title>,
    /// The row that names an edge list's columns, if any does.
    pub last: Option<Title>,
    /// From a comment such as SNAP's `# Nodes: 5242 Edges: 28980`.
    pub declared: Option<Header>,
}

impl Preamble {
    /// Moves to the first line that opens a graph, which must be of the `wanted` kind if one is.
    pub fn skip(text: &mut Text, wanted: Option<Opening>) -> Result<(Self, Opening), Error> {
        let mut preamble = Self::default();
        let mut titles = 0;
        while titles <= MOST_TITLES && text.advance()? {
            let line = text.line().trim_ascii();
            let opening = preamble.opening(line);
            if let Some(opening) = opening.filter(|&found| found == wanted.unwrap_or(found)) {
                return Ok((preamble, opening));
            }
            if is_comment(line) || tokens(line).next().is_none() {
                preamble.declared = declared_sizes(text).or(preamble.declared);
            } else if line.iter().any(is_binary) {
                return Err(text.error(
                    "this is not text; a gzipped file's name ends in .gz, and an ECL file's in .egr",
                ));
            } else {
                // DIMACS allows any number of these.
                titles += usize::from(!matches!(line, [b'c' | b'C', ..]));
                let title = Title {
                    line: text.lines,
                    bytes: text.line().to_vec(),
                };
                preamble.first.get_or_insert_with(|| title.clone());
                preamble.last = Some(title);
            }
        }
        Err(preamble.nothing_found(text, wanted))
    }

    /// Says so if more than a header row was skipped, in case those lines were meant as arcs.
    pub fn notice(&self) -> Option<String> {
        let (first, last) = (self.first.as_ref()?.line, self.last.as_ref()?.line);
        (first < last).then(|| format!("lines {first} to {last} are taken as a title and a header"))
    }

    fn opening(&self, line: &[u8]) -> Option<Opening> {
        if matrix_market::is_banner(line) {
            return Some(Opening::Banner);
        }
        let names_ends = |title: &Title| {
            !is_dimacs_comment(&title.bytes) && columns::names_both_ends(tokens(&title.bytes))
        };
        let numbers = || tokens(line).filter(|token| is_number(token)).count();
        // A header can put the ends anywhere, even after a column of words.
        let fits_header = self.last.as_ref().is_some_and(names_ends) && numbers() >= 2;
        // Such a word can look like a comment, or like the start of a DIMACS line.
        if fits_header && line.iter().any(|byte| b",;".contains(byte)) && !line.contains(&b' ') {
            return Some(Opening::Numbers);
        }
        if is_comment(line) {
            return None;
        }
        match *tokens(line).take(3).collect::<Vec<_>>() {
            [b"p" | b"P", problem, ..] if problem.eq_ignore_ascii_case(b"sp") => {
                Some(Opening::Dimacs)
            }
            [b"p" | b"P" | b"a" | b"A", _, count] if is_number(count) => Some(Opening::Dimacs),
            [one] if is_number(one) => Some(Opening::Numbers),
            [one, other, ..] if is_number(one) && is_number(other) => Some(Opening::Numbers),
            _ if fits_header && !is_dimacs_comment(line) => Some(Opening::Numbers),
            _ => None,
        }
    }

    fn nothing_found(&self, text: &Text, wanted: Option<Opening>) -> Error {
        let expected = match wanted {
            Some(Opening::Dimacs) => "a DIMACS header (\"p sp\", \"p max\")",
            Some(Opening::Banner) => "a \"%%MatrixMarket\" banner",
            Some(Opening::Numbers) => "rows that begin with two whole numbers",
            None => "a DIMACS or Matrix Market header, or rows that begin with two whole numbers",
        };
        match &self.last {
            None if text.lines == 0 => text.error("the file is empty"),
            Some(title) if !is_dimacs_comment(&title.bytes) => {
                let found = quoted(title.bytes.trim_ascii());
                let problem = format!("expected {expected}, found {found}");
                Error::malformed(text.path, title.line, problem)
            }
            _ => text.error(format!("the file ends before {expected}")),
        }
    }
}

/// The words of a line whose separator is not known yet.
pub(super) fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| b" \t\r\n,;|\"".contains(byte))
        .filter(|token| !token.is_empty())
}

fn is_comment(line: &[u8]) -> bool {
    matches!(line, [b'#' | b'%', ..] | [b'/', b'/', ..])
        && !tokens(line).next().is_some_and(spreadsheet::is_error)
}

fn is_dimacs_comment(line: &[u8]) -> bool {
    matches!(Fields::new(line, BLANKS).next(), Some(b"c" | b"C"))
}

fn is_binary(byte: &u8) -> bool {
    matches!(byte, 0..=8 | 0x1f)
}

fn declared_sizes(text: &Text) -> Option<Header> {
    let fields = &mut Fields::new(text.line().trim_ascii().strip_prefix(b"#")?, BLANKS);
    let mut size = |name| {
        fields.choice(name, &[(name, ())]).ok()?;
        fields.whole(name).ok()
    };
    Header::new(text, size("nodes:")?, size("edges:")?).ok()
}
