//! One arc to a row, as SNAP and spreadsheets write them. The vertices are the ids that appear.
//!
//! ```text
//! # a comment
//! [HEADER]
//! FROM TO [WEIGHT [IGNORED ...]]
//! ```

use copycost_common::spreadsheet;

use super::body::{self, BatchOf, Grammar};
use super::columns::{Column, Layout, is_filled};
use super::fields::{BLANKS, Fields, Problem, is_number, quoted, unlike_the_first};
use super::header::Header;
use super::numbering::Numbering;
use super::preamble::{Preamble, Title, tokens};
use super::text::Text;
use crate::{Error, Graph, Weight, ids::Ids};

/// Reads from the first row, which is the current line, to the end of the file.
///
/// If the format is only `guessed`, rows that begin with what may be their own count are refused.
pub(super) fn read(
    text: &mut Text,
    preamble: &Preamble,
    guessed: bool,
    undirected: bool,
) -> Result<Graph, Error> {
    let header = preamble.last.as_ref().map(|title| &*title.bytes);
    let header_line = preamble.last.as_ref().map_or(1, |title| title.line);
    let layout = Layout::new(header, text.line())
        .map_err(|problem| Error::malformed(text.path, header_line, problem))?;
    if let Some(title) = &preamble.last {
        refuse_if_half_an_arc(text, title, layout.separator)?;
    }
    let in_doubt = guessed && header.is_none() && preamble.declared.is_none();
    let sizes = sizes_in(text).filter(|_| in_doubt && layout.separator == BLANKS);
    text.put_back();

    let mut numbering = Numbering::default();
    body::read(text, &layout, |batch| numbering.append(&batch.list))?;
    if let Some(declared) = &preamble.declared {
        declared.check_complete(text, numbering.entries())?;
    }
    let (ids, list) = numbering.finish(text)?;
    let fits = |sizes: &Header| {
        let later_ends = list.ends[1..].as_flattened();
        let is_within = |&end: &u32| ids[end as usize] <= sizes.vertices.into();
        sizes.entries == list.len() as u64 - 1 && later_ends.iter().all(is_within)
    };
    if let Some(sizes) = sizes.filter(fits) {
        let problem = "this row may be an arc, or the numbers of vertices and arcs; \
             add --format snap if it is an arc, and otherwise remove it";
        return Err(Error::malformed(text.path, sizes.line, problem));
    }
    let mut graph = Graph::from_list(ids.len() as u32, list, undirected)?;
    graph.ids = Ids::new(ids);
    Ok(graph)
}

/// A first row with a typo in it must not pass for a header.
fn refuse_if_half_an_arc(text: &Text, title: &Title, separator: u8) -> Result<(), Error> {
    let is_name =
        |field: &[u8]| field.first().is_some_and(u8::is_ascii_alphabetic) && !is_number(field);
    // As in `Node 1,Node 2`.
    let has_two_names = Fields::new(&title.bytes, separator)
        .take(2)
        .filter(|field| is_name(field))
        .count()
        == 2;
    if has_two_names || !tokens(&title.bytes).take(2).any(is_number) {
        return Ok(());
    }
    let problem = format!(
        "expected two whole numbers or the names of the columns, found {}; begin a title with #",
        quoted(title.bytes.trim_ascii())
    );
    Err(Error::malformed(text.path, title.line, problem))
}

/// The current line, read as `VERTICES ARCS` or as a matrix's `VERTICES VERTICES ARCS`.
fn sizes_in(text: &Text) -> Option<Header> {
    let fields = &mut Fields::new(text.line(), BLANKS);
    let mut number = || fields.whole("a size").ok();
    let (vertices, entries) = match (number()?, number()?, number()) {
        (rows, columns, Some(entries)) if rows == columns => (rows, entries),
        (vertices, entries, None) => (vertices, entries),
        _ => return None,
    };
    // A count of one or none matches too easily to mean anything.
    Header::new(text, vertices, entries)
        .ok()
        .filter(|_| entries > 1)
}

impl Grammar for Layout {
    type End = u64;
    type Remark = ();

    fn separator(&self) -> u8 {
        self.separator
    }

    fn header(&self) -> Option<&Header> {
        None
    }

    #[inline(always)]
    fn line(&self, fields: &mut Fields, batch: &mut BatchOf<Self>) -> Result<(), Problem> {
        if !matches!(fields.peek(), Some(b'0'..=b'9')) && holds_no_arc(*fields) {
            return match self.could_be_labelled_arc(*fields) {
                true => Err(
                    "this may be a comment or an arc; remove it, or quote its first field".into(),
                ),
                false => Ok(()),
            };
        }
        let (mut from, mut to, mut weight) = (0, 0, Weight::Integer(1));
        // The usual columns come first, since a jump for each is slow.
        let mut columns = &self.columns[..];
        if let [Column::From, Column::To, later @ ..] = columns {
            from = fields.whole("the arc's start")?;
            to = fields.whole("the arc's target")?;
            columns = later;
        }
        for &column in columns {
            match (column, fields.peek()) {
                (Column::Weight, None) => return Err(unlike_the_first(false)),
                (Column::Weight, _) if self.separator == b';' => {
                    refuse_if_grouped(*fields)?;
                    weight = fields.weight()?;
                }
                (Column::Weight, _) => weight = fields.weight()?,
                (Column::From, _) => from = fields.whole("the arc's start")?,
                (Column::To, _) => to = fields.whole("the arc's target")?,
                (_, None) => {}
                (_, Some(_)) => *fields = skip(column, *fields)?,
            }
        }
        batch.list.push(from, to, weight);
        Ok(())
    }
}

/// A comment, or a row of empty fields.
fn holds_no_arc(mut fields: Fields) -> bool {
    let is_error = { fields }.next().is_some_and(spreadsheet::is_error);
    (matches!(fields.peek(), Some(b'#' | b'%')) && !is_error)
        || fields.take_prefix(b"//")
        || fields.all(<[u8]>::is_empty)
}

/// Where semicolons separate fields, a point often separates thousands.
fn refuse_if_grouped(mut fields: Fields) -> Result<(), Problem> {
    match fields.next().unwrap_or_default() {
        field @ [b'1'..=b'9', .., b'.', _, _, b'0'..=b'9']
            if field.len() <= 7 && !field.iter().any(u8::is_ascii_alphabetic) =>
        {
            Err(format!(
                "the point in {} may separate thousands; if so leave it out, \
             and otherwise separate the fields with commas",
                quoted(field)
            ))
        }
        _ => Ok(()),
    }
}

fn skip(column: Column, mut fields: Fields) -> Result<Fields, Problem> {
    let field = fields.next().unwrap_or_default();
    match column {
        Column::NoWeight if is_filled(field) => Err(unlike_the_first(true)),
        Column::Unnamed if is_number(field) => Err(format!(
            "there is no name for the number {}; name its column in a header, \
             or if it is part of another number, write that without a comma",
            quoted(field)
        )),
        _ => Ok(fields),
    }
}
