//! NIST's Matrix Market coordinate format. Row i, column j is an arc from i to j.
//!
//! ```text
//! %%MatrixMarket matrix coordinate real general
//! % a comment
//! ROWS COLUMNS ENTRIES
//! ROW COLUMN VALUE
//! ```

use super::fields::Fields;
use super::header::Header;
use super::lines::Lines;
use crate::arc_list::ArcList;
use crate::{Error, Graph, Weight};

#[derive(Clone, Copy)]
enum Values {
    Pattern,
    Integer,
    Real,
}

struct Banner {
    values: Values,
    symmetric: bool,
}

pub(super) fn begins_with(line: &str) -> bool {
    // Some collections write the banner with a single percent sign.
    line.strip_prefix('%').is_some_and(|rest| {
        rest.trim_start_matches('%')
            .to_ascii_lowercase()
            .starts_with("matrixmarket")
    })
}

/// Reads from the banner, which is the current line, to the end of the file.
pub(super) fn read(lines: &mut Lines, undirected: bool) -> Result<Graph, Error> {
    let banner = lines.parse(parse_banner)?;
    if !advance_past_comments(lines)? {
        return Err(lines.error("the file ends before the matrix's size"));
    }
    let (vertices, entries) = lines.parse(parse_size)?;
    let header = Header::new(lines, vertices, entries)?;

    let mut list = ArcList::default();
    if let Values::Real = banner.values {
        list.weights.made_real();
    }
    while advance_past_comments(lines)? {
        let (from, to, weight) =
            lines.parse(|fields| parse_entry(fields, header.vertices, banner.values))?;
        header.check_room(lines, &list)?;
        list.push(from, to, weight);
    }
    header.check_complete(lines, &list)?;
    Graph::from_list(header.vertices, list, banner.symmetric || undirected)
}

fn advance_past_comments(lines: &mut Lines) -> Result<bool, Error> {
    while lines.advance()? {
        if !lines.text().starts_with('%') {
            return Ok(true);
        }
    }
    Ok(false)
}

fn parse_banner(mut fields: Fields) -> Result<Banner, String> {
    fields.word("the banner")?;
    fields.choice("the object", &[("matrix", ())])?;
    fields.choice("the format", &[("coordinate", ())])?;
    let values = fields.choice(
        "the type of the values",
        &[
            ("pattern", Values::Pattern),
            ("integer", Values::Integer),
            ("real", Values::Real),
        ],
    )?;
    let symmetric = fields.choice("the symmetry", &[("general", false), ("symmetric", true)])?;
    fields.end()?;
    Ok(Banner { values, symmetric })
}

fn parse_size(mut fields: Fields) -> Result<(u64, u64), String> {
    let rows = fields.count("the number of rows")?;
    let columns = fields.count("the number of columns")?;
    let entries = fields.count("the number of entries")?;
    fields.end()?;
    if rows != columns {
        return Err(format!(
            "a graph's matrix is square, but this one is {rows} by {columns}"
        ));
    }
    Ok((rows, entries))
}

fn parse_entry(
    mut fields: Fields,
    vertices: u32,
    values: Values,
) -> Result<(u32, u32, Weight), String> {
    let from = fields.vertex("the row", vertices)?;
    let to = fields.vertex("the column", vertices)?;
    let weight = match values {
        Values::Pattern => Weight::Integer(1),
        Values::Real => fields.real_weight()?,
        Values::Integer => match fields.weight()? {
            Weight::Real(weight) if weight.fract() != 0.0 => {
                return Err(format!(
                    "the banner says \"integer\", but the weight is {weight}"
                ));
            }
            weight => weight,
        },
    };
    fields.end()?;
    Ok((from, to, weight))
}
