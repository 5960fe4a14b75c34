//! NIST's Matrix Market coordinate format. Row i, column j is an arc from i to j.
//!
//! ```text
//! %%MatrixMarket matrix coordinate real general
//! % a comment
//! ROWS COLUMNS ENTRIES
//! ROW COLUMN VALUE
//! ```

use std::cmp::Ordering;

use super::body::{self, BatchOf, Grammar};
use super::fields::{Fields, Problem, quoted};
use super::header::Header;
use super::text::Text;
use crate::arc_list::ArcList;
use crate::{Error, Graph, Weight};

#[derive(Clone, Copy)]
enum Values {
    Pattern,
    Integer,
    Real,
}

struct Matrix {
    header: Header,
    values: Values,
}

pub(super) fn is_banner(line: &[u8]) -> bool {
    // Some collections write the banner with a single percent sign.
    let rest = line.strip_prefix(b"%%").or(line.strip_prefix(b"%"));
    rest.and_then(|rest| rest.get(..12))
        .is_some_and(|word| word.eq_ignore_ascii_case(b"matrixmarket"))
}

/// Reads from the banner, which is the current line, to the end of the file.
pub(super) fn read(text: &mut Text, undirected: bool) -> Result<Graph, Error> {
    let (values, symmetric) = text.parse(parse_banner)?;
    while text.line().trim_ascii().starts_with(b"%") {
        if !text.advance()? {
            return Err(text.error("the file ends before the matrix's size"));
        }
    }
    let (vertices, entries) = text.parse(parse_size)?;
    let header = Header::new(text, vertices, entries)?;
    let matrix = Matrix { header, values };

    let mut list = ArcList::default();
    if let Values::Real = values {
        list.weights.made_real();
    }
    body::read(text, &matrix, |batch| list.append(&batch.list))?;
    matrix.header.check_complete(text, list.len())?;
    let has = |side| {
        list.ends
            .iter()
            .any(|[row, column]| row.cmp(column) == side)
    };
    if symmetric && has(Ordering::Less) && has(Ordering::Greater) {
        let notice =
            "a symmetric matrix has entries on both sides of its diagonal, and each is mirrored";
        text.notices.push(notice.into());
    }
    Graph::from_list(matrix.header.vertices, list, symmetric || undirected)
}

fn parse_banner(fields: &mut Fields) -> Result<(Values, bool), Problem> {
    let banner = fields.word("the banner")?;
    if !is_banner(banner) {
        let found = quoted(banner);
        return Err(format!(
            "expected a \"%%MatrixMarket\" banner, found {found}"
        ));
    }
    fields.choice("the object", &[("matrix", ())])?;
    fields.choice("the format", &[("coordinate", ())])?;
    let values = fields.choice(
        "the type of the values",
        &[
            ("pattern", Values::Pattern),
            ("integer", Values::Integer),
            ("real", Values::Real),
            ("double", Values::Real),
        ],
    )?;
    let symmetric = fields.choice("the symmetry", &[("general", false), ("symmetric", true)])?;
    fields.end()?;
    Ok((values, symmetric))
}

fn parse_size(fields: &mut Fields) -> Result<(u64, u64), Problem> {
    let mut count = |what| fields.whole(what);
    let rows = count("the number of rows")?;
    let columns = count("the number of columns")?;
    let entries = count("the number of entries")?;
    fields.end()?;
    if rows != columns {
        return Err(format!(
            "a graph's matrix is square, but this one is {rows} by {columns}"
        ));
    }
    Ok((rows, entries))
}

impl Grammar for Matrix {
    type End = u32;
    type Remark = ();

    fn header(&self) -> Option<&Header> {
        Some(&self.header)
    }

    #[inline(always)]
    fn line(&self, fields: &mut Fields, batch: &mut BatchOf<Self>) -> Result<(), Problem> {
        if let None | Some(b'%') = fields.peek() {
            return Ok(());
        }
        let from = fields.vertex("the row", self.header.vertices)?;
        let to = fields.vertex("the column", self.header.vertices)?;
        let weight = match self.values {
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
        batch.list.push(from, to, weight);
        fields.end()
    }
}
