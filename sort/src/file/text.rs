//! Keys as text. Every number below the titles is one, so whatever may be no list of keys is refused.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use copycost_common::{note, spreadsheet};
use encoding_rs_io::DecodeReaderBytes;

use crate::keys::MOST_KEYS;

const SEPARATORS: &[u8] = b" \t,;|";
const LONGEST_QUOTE: usize = 40;

pub fn read(file: impl Read) -> Result<Vec<u32>> {
    let mut reader = BufReader::new(DecodeReaderBytes::new(file));
    ensure!(
        !reader.fill_buf()?.contains(&0),
        "it is not text; for 4-byte keys, use --format binary"
    );
    let (mut list, mut bytes, mut number) = (List::default(), Vec::new(), 0);
    while reader.read_until(b'\n', &mut bytes)? > 0 {
        for line in bytes.trim_ascii_end().split(|&byte| byte == b'\r') {
            number += 1;
            list.add(line, number)
                .with_context(|| format!("line {number}"))?;
        }
        bytes.clear();
    }
    list.finish()
}

#[derive(Default)]
struct List {
    keys: Vec<u32>,
    lines_of_keys: usize,
    /// The last line of words above the keys, and its number.
    heading: Option<(u64, Vec<u8>)>,
    /// The first line that may be one number with its thousands set apart.
    grouped: Option<(u64, String)>,
    /// Whether some line is surely several keys.
    has_lists: bool,
}

impl List {
    fn add(&mut self, line: &[u8], number: u64) -> Result<()> {
        let Some(first) = fields(line).next().filter(|first| !is_comment(first)) else {
            return Ok(());
        };
        if self.keys.is_empty() && is_word(first) {
            let rest: Vec<_> = fields(line).skip(1).collect();
            let last_keys = rest
                .iter()
                .rev()
                .take_while(|field| key(field).is_ok())
                .count();
            ensure!(
                last_keys < 2 && (rest.len(), last_keys, first.last()) != (1, 1, Some(&b':')),
                "{} may be a title or hold keys; put # before a title, and keys on lines of their own",
                quoted(line)
            );
            self.heading = Some((number, line.into()));
            return Ok(());
        }
        let before = self.keys.len();
        for field in fields(line) {
            self.keys.push(key(field)?);
        }
        ensure!(
            self.keys.len() <= MOST_KEYS,
            "there are more than {MOST_KEYS} keys"
        );
        self.lines_of_keys += 1;
        let count = self.keys.len() - before;
        if count == 1 {
            return Ok(());
        }
        if let (0, Some((_, heading))) = (before, &self.heading) {
            ensure!(
                !names_columns(heading, count),
                "this is a table with the columns {}; keep only the column of keys",
                quoted(heading)
            );
        }
        if may_be_one_number(line) {
            self.grouped.get_or_insert_with(|| (number, quoted(line)));
        } else {
            self.has_lists = true;
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<u32>> {
        // A file of one number is not worth sorting, so a single line is a list.
        if let Some((number, line)) = self
            .grouped
            .filter(|_| !self.has_lists && self.lines_of_keys > 1)
        {
            bail!(
                "line {number}: {line} may be one key or several; write one key to a line, with no thousands separator"
            );
        }
        if let Some((number, heading)) = self.heading {
            note!("the keys begin below {} on line {number}", quoted(&heading));
        }
        Ok(self.keys)
    }
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let fields = line
        .split(|byte| SEPARATORS.contains(byte))
        .map(|field| match field {
            [b'"', inner @ .., b'"'] => inner,
            field => field,
        });
    fields.filter(|field| !field.is_empty())
}

fn is_comment(field: &[u8]) -> bool {
    field.starts_with(b"#") && !spreadsheet::is_error(field)
}

/// Not a number, nor a broken one.
fn is_word(field: &[u8]) -> bool {
    let field = field.strip_prefix(b"\"").unwrap_or(field);
    field
        .first()
        .is_some_and(|first| !b"0123456789+-.#".contains(first))
}

fn key(field: &[u8]) -> Result<u32> {
    // Data frames write whole numbers so, once one is missing.
    let digits = field.strip_suffix(b".0").unwrap_or(field);
    let key = str::from_utf8(digits)
        .ok()
        .and_then(|digits| digits.parse().ok());
    key.with_context(|| {
        format!(
            "{} is not a whole number from 0 to {}",
            quoted(field),
            u32::MAX
        )
    })
}

fn names_columns(heading: &[u8], count: usize) -> bool {
    let parts = |separator| heading.split(|byte| byte == separator).count();
    fields(heading).count() == count
        || SEPARATORS[1..]
            .iter()
            .any(|separator| parts(separator) >= count)
}

/// Such as `12,345` or `1 000 000`.
fn may_be_one_number(line: &[u8]) -> bool {
    let mut groups = line.trim_ascii().split(|byte| b", ".contains(byte));
    groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()))
        && groups.all(|group| group.len() == 3 && group.iter().all(u8::is_ascii_digit))
}

fn quoted(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    format!("{:?}", text.chars().take(LONGEST_QUOTE).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_read_the_same_however_they_are_saved() {
        for text in [
            "7\n100\n4294967295\n",
            "7 100 4294967295",
            "7,100,4294967295\r\n",
            "7\r100\r4294967295\r",
            "\u{feff}\"Key\"\r\n\"7\"\r\n\r\n\"100\"\r\n\"4294967295\"",
            "Keys of 3 May;;\nkey;;\n7;;\n;;\n100;;\n4294967295;;\n",
            "# made today\n 7.0\n\t+100\n# the last\n4294967295 \n",
            "7, 100\n4294967295, ,\n",
        ] {
            assert_eq!(read(text.as_bytes()).unwrap(), [7, 100, u32::MAX], "{text}");
        }
    }

    #[test]
    fn what_may_be_no_list_of_keys_is_refused_with_its_line() {
        for (text, message) in [
            ("1\n-2\n", "line 2: \"-2\" is not a whole number"),
            ("1\r\n\r\n4294967296\r\n", "line 3: \"4294967296\""),
            ("keys: 9 8\n3\n", "line 1: \"keys: 9 8\" may be a title"),
            ("1.5\n", "line 1: \"1.5\""),
            ("#N/A\n1\n", "line 1: \"#N/A\""),
            ("1\n2\nTotal,3\n", "line 3: \"Total\""),
            ("key\n\"1,500\"\n", "line 2"),
            (
                "12\n1,500\n3\n",
                "line 2: \"1,500\" may be one key or several",
            ),
            ("12\n1 000 000\n", "line 2: \"1 000 000\" may be"),
            (
                "id,key\n1,70\n",
                "line 2: this is a table with the columns \"id,key\"",
            ),
            (",key\n0,70\n", "this is a table"),
            ("\x07\0\0\0", "--format binary"),
        ] {
            let error = format!("{:#}", read(text.as_bytes()).unwrap_err());
            assert!(error.contains(message), "{text:?}: {error}");
        }
    }
}
