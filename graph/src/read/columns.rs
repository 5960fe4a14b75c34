//! How an edge list is laid out, going by its first row and the header above it, if there is one.

use copycost_common::spreadsheet::letters;

use super::fields::{BLANKS, Fields, Problem, is_number};

const FROM_NAMES: &str = "source src from u sourceid fromid fromnode fromnodeid node1";
const TO_NAMES: &str = "target dst dest destination to v targetid toid tonode tonodeid node2";
/// These stand for `weight` where the ends do not come first, so that no column is the third.
const OTHER_WEIGHT_NAMES: &str = "cost distance length capacity";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    From,
    To,
    Weight,
    /// Where a weight would be, had the first row one.
    NoWeight,
    Ignored,
    /// Past the header's last, or the first row's. A number here shows that the row does not line up.
    Unnamed,
}

pub(super) struct Layout {
    pub separator: u8,
    /// Any later ones are ignored.
    pub columns: Vec<Column>,
}

impl Layout {
    /// Fails if the header leaves the ends in doubt.
    pub fn new(header: Option<&[u8]>, first_row: &[u8]) -> Result<Self, Problem> {
        let header = header.unwrap_or_default();
        let separator = shared_separator(header, first_row).unwrap_or(separator(first_row));
        let row: Vec<_> = Fields::new(first_row, separator).collect();
        let mut names: Vec<_> = Fields::new(header, separator).collect();
        // Words that outnumber the row's fields are a title. A row's empty last field goes unseen.
        if names.len() > row.len() + usize::from(separator != BLANKS) {
            names.clear();
        }
        let named = |choices| names.iter().position(|name| is_one_of(name, choices));
        let named_ends = named(FROM_NAMES).zip(named(TO_NAMES));

        // Data frames write their row numbers first, under no name.
        let first = usize::from(names.len() > 2 && names[0].is_empty());
        let (from, to) = named_ends.unwrap_or((first, first + 1));
        let next = from.max(to) + 1;
        let otherwise_named = named(OTHER_WEIGHT_NAMES).filter(|_| next > first + 2);
        let weight = named("weight").or(otherwise_named).unwrap_or(next);
        if named_ends.is_none() && weight != next {
            return Err(
                "the weight is not the third column, so the ends need the names \
                 source and target; if this is a title, begin it with #"
                    .into(),
            );
        }
        let mut columns = vec![Column::Ignored; next.max(weight + 1)];
        (columns[from], columns[to]) = (Column::From, Column::To);
        columns[weight] = match row.get(weight).is_some_and(|field| is_filled(field)) {
            true => Column::Weight,
            false => Column::NoWeight,
        };

        // A comma within a number makes a field too many. Between blanks, so does any name of two words.
        let width = match names.len() {
            width if named_ends.is_some() => Some(width),
            width @ 3.. if separator == b',' => Some(width),
            _ => Some(3).filter(|_| separator == b',' && row.len() == 3),
        };
        if let Some(width) = width.filter(|&width| separator != BLANKS || width <= columns.len()) {
            columns.resize(width, Column::Ignored);
            columns.push(Column::Unnamed);
        }
        Ok(Self { separator, columns })
    }

    /// Whether a line that begins like a comment could also be an arc with a label in front.
    pub fn could_be_labelled_arc(&self, fields: Fields) -> bool {
        let ends = (self.columns.iter().zip(fields)).filter(|(column, field)| {
            matches!(column, Column::From | Column::To) && is_number(field)
        });
        self.columns[0] == Column::Ignored && ends.count() == 2
    }
}

/// Whether a field holds anything but the start of a comment.
pub(super) fn is_filled(field: &[u8]) -> bool {
    !matches!(field, [] | [b'#', b' ' | b'\t', ..] | b"#")
}

pub(super) fn names_both_ends<'a>(names: impl Iterator<Item = &'a [u8]>) -> bool {
    let names: Vec<_> = names.collect();
    let has = |choices| names.iter().any(|name| is_one_of(name, choices));
    has(FROM_NAMES) && has(TO_NAMES)
}

/// Letter case, spaces and punctuation do not count.
fn is_one_of(name: &[u8], choices: &str) -> bool {
    let name = letters(name);
    choices.split(' ').any(|choice| choice == name)
}

/// The mark that cuts a header which names the ends, and its row, into as many fields.
fn shared_separator(header: &[u8], row: &[u8]) -> Option<u8> {
    b",;|\t".iter().copied().find(|&mark| {
        let names = Fields::new(header, mark);
        names_both_ends(names) && names.count() == Fields::new(row, mark).count()
    })
}

/// Whatever follows the first field.
fn separator(row: &[u8]) -> u8 {
    let mut in_quotes = false;
    let trimmed = row.trim_ascii();
    let first_field = trimmed.iter().position(|byte| {
        in_quotes ^= *byte == b'"';
        !in_quotes && b" \t,;|".contains(byte)
    });
    let gap = &trimmed[first_field.unwrap_or(0)..];
    // Between single tabs a field can be empty, which runs of blanks cannot express.
    let is_tabular = || {
        let mut fields = Fields::new(row, b'\t').take(3);
        !row.starts_with(b"\t")
            && !gap.starts_with(b"\t\t")
            && fields.all(|field| !field.contains(&b' '))
    };
    match (gap.first(), gap.trim_ascii_start().first()) {
        (_, Some(&mark @ (b',' | b';' | b'|'))) => mark,
        (Some(b'\t'), _) if is_tabular() => b'\t',
        _ => BLANKS,
    }
}
