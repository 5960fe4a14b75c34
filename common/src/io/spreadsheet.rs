//! What spreadsheets leave in the files that they save.

use csv::ByteRecord;

/// Whether a field is the mark of a failed formula, which must not pass for the start of a comment.
pub fn is_error(field: &[u8]) -> bool {
    const MARKS: [&str; 7] = [
        "#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!",
    ];
    MARKS.iter().any(|mark| mark.as_bytes() == field)
}

/// Every row, however many fields it has, without the blanks around them.
pub fn records(text: &[u8], delimiter: u8) -> impl Iterator<Item = ByteRecord> {
    csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text)
        .into_byte_records()
        .map(|record| record.expect("any bytes in memory are flexible CSV"))
}

/// The line on which one of the [`records`] of `text` begins, counted from 1.
pub fn line_of(record: &ByteRecord, text: &[u8]) -> usize {
    // `csv` places a record where the one before it ended, ahead of any empty lines.
    let after_previous = record.position().map_or(0, |at| at.byte() as usize);
    let start = (after_previous..text.len())
        .find(|&at| !matches!(text[at], b'\r' | b'\n'))
        .unwrap_or(after_previous);
    let ends_a_line = |&at: &usize| match text[at..] {
        [b'\r', b'\n', ..] => false,
        _ => matches!(text[at], b'\r' | b'\n'),
    };
    1 + (0..start).filter(ends_a_line).count()
}

/// A column's name without its case, spaces and punctuation, or the byte order mark of a joined file.
pub fn letters(name: &[u8]) -> String {
    name.iter()
        .filter(|byte| byte.is_ascii_alphanumeric())
        .map(|byte| char::from(byte.to_ascii_lowercase()))
        .collect()
}
