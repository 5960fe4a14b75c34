//! How an edge list is laid out, going by its first row and the header above it, if there is one.

use super::fields::{BLANKS, Fields};

const FROM_NAMES: [&str; 6] = ["source", "src", "from", "sourceid", "fromnodeid", "node1"];
const TO_NAMES: [&str; 8] = [
    "target",
    "dst",
    "dest",
    "destination",
    "to",
    "targetid",
    "tonodeid",
    "node2",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    From,
    To,
    Weight,
    /// Where a weight would be, had the first row one.
    NoWeight,
    Ignored,
    /// Past the header's last. A number here shows that the names do not line up with the row.
    Unnamed,
}

pub(super) struct Layout {
    pub separator: u8,
    /// Any later ones are ignored.
    pub columns: Vec<Column>,
}

impl Layout {
    pub fn new(header: Option<&[u8]>, first_row: &[u8]) -> Self {
        let separator = separator(first_row);
        let row: Vec<_> = Fields::new(first_row, separator).collect();
        let mut names: Vec<_> = Fields::new(header.unwrap_or_default(), separator).collect();
        // Words that outnumber the row's fields are a title. A row's empty last field goes unseen.
        if names.len() > row.len() + usize::from(separator != BLANKS) {
            names.clear();
        }
        let named = |choices: &[&str]| names.iter().position(|name| is_one_of(name, choices));
        let named_ends = named(&FROM_NAMES).zip(named(&TO_NAMES));
        let named_weight = named(&["weight"]);

        let (from, to) = named_ends.unwrap_or_else(|| {
            // Data frames write their row numbers first, under no name.
            let first = usize::from(names.len() > 2 && names[0].is_empty());
            let first = first + usize::from(named_weight == Some(first));
            (
                first,
                first + 1 + usize::from(named_weight == Some(first + 1)),
            )
        });
        let weight = named_weight.unwrap_or(from.max(to) + 1);
        let mut columns = vec![Column::Ignored; from.max(to).max(weight) + 1];
        (columns[from], columns[to]) = (Column::From, Column::To);
        columns[weight] = match row.get(weight).is_some_and(|field| is_filled(field)) {
            true => Column::Weight,
            false => Column::NoWeight,
        };

        let is_header = named_ends.is_some() || (separator == b',' && names.len() == 3);
        if is_header && names.len() <= columns.len() {
            columns.truncate(names.len());
            columns.push(Column::Unnamed);
        }
        Self { separator, columns }
    }
}

/// Whether a field holds anything but the start of a comment.
pub(super) fn is_filled(field: &[u8]) -> bool {
    !matches!(field, [] | [b'#', b' ' | b'\t', ..] | b"#")
}

pub(super) fn names_both_ends<'a>(names: impl Iterator<Item = &'a [u8]>) -> bool {
    let names: Vec<_> = names.collect();
    let has = |choices: &[&str]| names.iter().any(|name| is_one_of(name, choices));
    has(&FROM_NAMES) && has(&TO_NAMES)
}

/// Letter case, spaces and punctuation do not count.
fn is_one_of(name: &[u8], choices: &[&str]) -> bool {
    let letters = name.iter().filter(|byte| byte.is_ascii_alphanumeric());
    let letters = letters.map(u8::to_ascii_lowercase);
    choices
        .iter()
        .any(|choice| letters.clone().eq(choice.bytes()))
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
