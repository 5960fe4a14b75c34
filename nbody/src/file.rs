//! Bodies as CSV: a header that names the columns, then a body to each row.

use std::{
    cmp::Reverse,
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use copycost_common::{
    note,
    spreadsheet::{self, letters, line_of, records},
};
use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytes;

use crate::{
    body::{Body, MOST_BODIES},
    real::Precision,
};

/// A file with no header in its first so many bytes is refused without reading the rest.
const HEADER_WITHIN_BYTES: u64 = 1 << 16;

/// Mass and position come first among [`Body::COLUMNS`]. Bodies with no velocity start at rest.
const REQUIRED_COLUMNS: usize = 4;

/// Each number has the fewest digits that read back as the same number.
pub fn write(bodies: &[Body], precision: Precision, file: &mut dyn Write) -> io::Result<()> {
    let text = |number: f64| match precision {
        Precision::F32 => format!("{:?}", number as f32),
        Precision::F64 => format!("{number:?}"),
    };
    writeln!(file, "{}", Body::COLUMNS.join(","))?;
    bodies
        .iter()
        .try_for_each(|body| writeln!(file, "{}", body.numbers().map(text).join(",")))
}

pub fn read(path: &Path) -> Result<Vec<Body>> {
    let mut file = DecodeReaderBytes::new(File::open(path)?);
    let mut text = Vec::new();
    (&mut file)
        .take(HEADER_WITHIN_BYTES)
        .read_to_end(&mut text)?;
    let rows_by = |&delimiter| records(&text, delimiter).map(move |row| (delimiter, row));
    // A title can name some columns too, so the header is the first row that names the most.
    let (delimiter, header) = (b",;\t|".iter().flat_map(rows_by))
        .min_by_key(|(_, row)| Reverse(required_names_in(row)))
        .filter(|(_, row)| required_names_in(row) >= 2)
        .context("no line is a CSV header that names the columns, such as mass,x,y,z,vx,vy,vz")?;
    file.read_to_end(&mut text)?;

    let place = |row: &ByteRecord| format!("line {}", line_of(row, &text));
    let mut rows = records(&text, delimiter).skip_while(|row| start_of(row) < start_of(&header));
    let header = rows.next().context("the header is cut off")?;
    let mut layout = Layout::new(&header, delimiter).with_context(|| place(&header))?;
    let (mut bodies, mut first_left_out) = (Vec::new(), None);
    for row in rows.filter(|row| !row.as_slice().is_empty() && row != &header) {
        let swallows_lines = row.as_slice().iter().any(|byte| b"\r\n".contains(byte));
        ensure!(
            !swallows_lines,
            "{}: a quote is not closed on this line",
            place(&row)
        );
        if !is_comment(&row) {
            ensure!(bodies.len() < MOST_BODIES, "more than {MOST_BODIES} bodies");
            bodies.push(layout.body(&row).with_context(|| place(&row))?);
        } else if row.len() == header.len() {
            first_left_out.get_or_insert(row);
        }
    }
    ensure!(!bodies.is_empty(), "no bodies follow the header");

    let left_out = first_left_out.map(|row| format!("{} is taken as a comment", place(&row)));
    for notice in layout.notice(&header).into_iter().chain(left_out) {
        note!("{}: {notice}", path.display());
    }
    Ok(bodies)
}

/// A record's own position is that of the empty lines before it.
fn start_of(row: &ByteRecord) -> u64 {
    row.position().map_or(0, csv::Position::byte)
}

fn required_names_in(row: &ByteRecord) -> usize {
    let names: Vec<_> = row.iter().map(column_name).collect();
    let required = Body::COLUMNS[..REQUIRED_COLUMNS].iter();
    required
        .filter(|&wanted| names.iter().any(|name| name == wanted))
        .count()
}

fn is_comment(row: &ByteRecord) -> bool {
    row[0].starts_with(b"#") && !spreadsheet::is_error(&row[0])
}

/// `V_x (km/s)` is `vx`, and `m` is `mass`.
fn column_name(field: &[u8]) -> String {
    let unit = field.iter().position(|byte| b"([".contains(byte));
    let name = letters(&field[..unit.unwrap_or(field.len())]);
    if name == "m" { "mass".into() } else { name }
}

struct Layout {
    /// Where each of [`Body::COLUMNS`] is.
    columns: Vec<usize>,
    width: usize,
    /// Between semicolons it is whichever comes first, of a point and a comma.
    decimal_mark: Option<char>,
}

impl Layout {
    fn new(header: &ByteRecord, delimiter: u8) -> Result<Self> {
        let names: Vec<_> = header.iter().map(column_name).collect();
        let (required, velocity) = Body::COLUMNS.split_at(REQUIRED_COLUMNS);
        let moves = names.iter().any(|name| velocity.contains(&name.as_str()));
        let wanted = required.iter().chain(velocity.iter().filter(|_| moves));
        let column = |&wanted: &&str| {
            let mut found = (0..names.len()).filter(|&column| names[column] == wanted);
            match (found.next(), found.next()) {
                (Some(column), None) => Ok(column),
                (None, _) => bail!("the header has no column `{wanted}`"),
                _ => bail!("the header has two columns `{wanted}`"),
            }
        };
        Ok(Self {
            columns: wanted.map(column).collect::<Result<_>>()?,
            width: header.len(),
            decimal_mark: (delimiter != b';').then_some('.'),
        })
    }

    /// Velocities under other names must not quietly pass for bodies at rest.
    fn notice(&self, header: &ByteRecord) -> Option<String> {
        let unused = (0..header.len()).filter(|column| !self.columns.contains(column));
        let names: Vec<_> = unused
            .map(|column| format!("`{}`", String::from_utf8_lossy(&header[column])))
            .collect();
        (self.columns.len() == REQUIRED_COLUMNS && !names.is_empty()).then(|| {
            let names = names.join(", ");
            format!("with no columns vx, vy and vz, the bodies start at rest; ignoring {names}")
        })
    }

    fn body(&mut self, row: &ByteRecord) -> Result<Body> {
        ensure!(
            row.iter().skip(self.width).all(<[u8]>::is_empty),
            "the row has {} fields, and the header {}",
            row.len(),
            self.width
        );
        ensure!(
            !row.iter().any(|field| field.eq_ignore_ascii_case(b"total")),
            "this row looks like a total; remove it, or give the body another name"
        );
        let mut numbers = [0.0; 7];
        for ((number, name), &column) in numbers.iter_mut().zip(Body::COLUMNS).zip(&self.columns) {
            let field = String::from_utf8_lossy(row.get(column).unwrap_or_default());
            *number = parse(field.trim(), &mut self.decimal_mark).context(name)?;
        }
        let body = Body::from_numbers(numbers);
        ensure!(body.mass >= 0.0, "the mass {} is negative", body.mass);
        Ok(body)
    }
}

fn parse(field: &str, decimal_mark: &mut Option<char>) -> Result<f64> {
    ensure!(!field.is_empty(), "the value is missing");
    let shown = || field.chars().take(40).collect::<String>();
    for found in field.chars().filter(|&mark| mark == '.' || mark == ',') {
        let mark = *decimal_mark.get_or_insert(found);
        ensure!(
            found == mark,
            "{:?} has a `{found}` where the decimal mark is `{mark}`",
            shown()
        );
    }
    let number = field.replace(',', ".").replace('−', "-").parse().ok();
    number
        .filter(|number: &f64| number.is_finite())
        .with_context(|| format!("{:?} is not a finite number", shown()))
}
