//! What spreadsheets leave in the files that they save.

/// Whether a field is the mark of a failed formula, which must not pass for the start of a comment.
pub fn is_spreadsheet_error(field: &[u8]) -> bool {
    const MARKS: [&str; 7] = [
        "#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!",
    ];
    MARKS.iter().any(|mark| mark.as_bytes() == field)
}
