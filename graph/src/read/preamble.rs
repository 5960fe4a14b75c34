//! The comments and titles above a file's first real line, which shows what kind of file it is.

use copycost_common::columns::{Choice, is_default_header};
use copycost_common::spreadsheet;

use super::fields::{BLANKS, Fields, is_number, quoted};
use super::flags::FileFlags;
use super::separator::{self, tokens};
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
    Row,
}

impl Opening {
    fn of(format: Format) -> Self {
        match format {
            Format::Gr | Format::Max => Self::Dimacs,
            Format::Mtx => Self::Banner,
            Format::Metis | Format::Snap | Format::Csv | Format::Egr => Self::Row,
        }
    }
}

pub(super) struct Line {
    pub number: u64,
    pub bytes: Vec<u8>,
}

impl Line {
    pub fn uncommented(&self) -> &[u8] {
        let line = self.bytes.trim_ascii_start();
        &line[line.iter().take_while(|byte| b"#%/".contains(byte)).count()..]
    }
}

#[derive(Default)]
pub(super) struct Preamble {
    pub comments: Vec<Line>,
    /// The lines of words that are no comments.
    pub titles: Vec<Line>,
    /// The last of the titles that names both ends.
    pub named_header: Option<usize>,
}

impl Preamble {
    /// Moves to the first line that opens a graph, which must be of the kind that any `--format` gives.
    pub fn skip(text: &mut Text, flags: &FileFlags) -> Result<(Self, Opening), Error> {
        let (mut preamble, wanted) = (Self::default(), flags.format.map(Opening::of));
        let mut titles = 0;
        while titles <= MOST_TITLES && text.advance()? {
            let (number, bytes) = (text.lines, text.line().to_vec());
            let opening = preamble.opening(&bytes, text, flags)?;
            if let Some(opening) = opening.filter(|&found| found == wanted.unwrap_or(found)) {
                return Ok((preamble, opening));
            }
            if is_comment(&bytes) {
                preamble.comments.push(Line { number, bytes });
            } else if bytes.iter().any(|byte| matches!(byte, 0..=8 | 0x1f)) {
                return Err(text.error(
                    "this is not text; a compressed file's name ends in .gz, .bz2, .xz or .zst, and an ECL file's in .egr",
                ));
            } else if tokens(&bytes).next().is_some() {
                // DIMACS allows any number of these.
                titles += usize::from(!matches!(*bytes, [b'c' | b'C', ..]));
                if !is_dimacs_comment(&bytes) && columns::is_header(&bytes, flags) {
                    preamble.named_header = Some(preamble.titles.len());
                }
                preamble.titles.push(Line { number, bytes });
            }
        }
        if let (Some(chosen), Some(title)) = (&flags.columns, preamble.titles.first())
            && flags.need_header()
            && preamble.named_header.is_none()
        {
            let [from, to] = chosen.ends.each_ref().map(|end| quoted(end.to_string()));
            let problem = format!("no header has the columns {from} and {to}");
            return Err(Error::malformed(text.path, title.number, problem));
        }
        Err(preamble.nothing_found(text, wanted))
    }

    fn opening(
        &self,
        line: &[u8],
        text: &mut Text,
        flags: &FileFlags,
    ) -> Result<Option<Opening>, Error> {
        if matrix_market::is_banner(line.trim_ascii()) {
            return Ok(Some(Opening::Banner));
        }
        let by = |mark| Fields::new(line, mark);
        let is_pandas = |&mark| by(mark).count() > 2 && is_default_header(by(mark));
        let is_rule = line.iter().all(|byte| b"-=+|,;\" \t\r\n".contains(byte));
        if is_comment(line)
            || is_rule
            || self.named_header.is_none() && b",;|".iter().any(is_pandas)
        {
            return Ok(None);
        }
        let header = self.named_header.map(|title| &*self.titles[title].bytes);
        let under_header = header.and_then(|header| columns::header_separator(header, line, flags));
        Ok(match *tokens(line).take(3).collect::<Vec<_>>() {
            [b"p" | b"P", problem, ..] if problem.eq_ignore_ascii_case(b"sp") => {
                Some(Opening::Dimacs)
            }
            [b"p" | b"P", b"max" | b"MAX", count] if is_number(count) => Some(Opening::Dimacs),
            _ if let Some(mark) = under_header => {
                // A row of units has no number, and stands above rows that have their ends as ids.
                let count = |line| Fields::new(line, mark).filter(|it| is_number(it)).count();
                let lacks_ends = by(mark).take(2).all(<[u8]>::is_empty) && by(mark).count() < 4;
                let is_units =
                    count(line) == 0 && (lacks_ends || !flags.names && count(text.peek()?) >= 2);
                (!is_units).then_some(Opening::Row)
            }
            _ if flags.need_header() && header.is_none() && !tokens(line).any(is_number) => None,
            _ if flags.names => (!columns::is_header(line, flags)).then_some(Opening::Row),
            _ if has_chosen_ids(line, flags) => Some(Opening::Row),
            [b"p" | b"P" | b"a" | b"A", _, count] if is_number(count) => Some(Opening::Dimacs),
            [one] if is_number(one) => Some(Opening::Row),
            [one, other, ..] if is_number(one) && is_number(other) => Some(Opening::Row),
            _ => None,
        })
    }

    fn nothing_found(&self, text: &Text, wanted: Option<Opening>) -> Error {
        let (expected, hint) = match wanted {
            Some(Opening::Dimacs) => ("a DIMACS header (\"p sp\", \"p max\")", ""),
            Some(Opening::Banner) => ("a \"%%MatrixMarket\" banner", ""),
            _ => (
                "a graph's header, or rows that begin with two whole numbers",
                "; for vertices with names, give --columns with the header's names, or --names if there is no header",
            ),
        };
        let mut titles = (self.titles.iter()).filter(|title| !is_dimacs_comment(&title.bytes));
        match titles.next() {
            None if text.lines == 0 => text.error("the file is empty"),
            Some(title) => {
                let found = quoted(title.bytes.trim_ascii());
                let problem = format!("expected {expected}, found {found}{hint}");
                Error::malformed(text.path, title.number, problem)
            }
            None => text.error(format!("the file ends before {expected}")),
        }
    }
}

/// Whether a line has numbers in both the columns that `--columns` gives by number.
fn has_chosen_ids(line: &[u8], flags: &FileFlags) -> bool {
    let mut ends = flags.columns.iter().flat_map(|chosen| &chosen.ends);
    let field = |column| Fields::new(line, separator::of_row(line)).nth(column);
    flags.columns.is_some()
        && ends.all(|end| matches!(*end, Choice::Position(at) if field(at).is_some_and(is_number)))
}

fn is_comment(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [b'#' | b'%', ..] | [b'/', b'/', ..])
        && !tokens(line).next().is_some_and(spreadsheet::is_error)
}

fn is_dimacs_comment(line: &[u8]) -> bool {
    matches!(Fields::new(line, BLANKS).next(), Some(b"c" | b"C"))
}
